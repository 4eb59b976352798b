/** How the emulated service behaves. `configure` changes any of these while it runs. */
export interface EmulatorSettings {
  /**
   * `merge` updates an agent by POST and calls its prompt `system`; `replace` uses PUT and `instructions`.
   * @default "merge"
   */
  dialect?: "merge" | "replace";
  /** How long each request waits before it is handled. */
  latencyMs?: number;
  /** Qoder requests past this many in one second get 429 with `Retry-After`. Unlimited by default. */
  requestsPerSecond?: number;
  /**
   * Whether creating an agent honours `Idempotency-Key`. No other create ever does.
   * @default true
   */
  idempotency?: boolean;
  /** Reverses, in agent replies, the arrays whose order has no meaning. */
  reorderArrays?: boolean;
  /** New objects get ids like `agent_019e...`, as before July 2026. Those sort above the later `agent_00...`. */
  legacyIds?: boolean;
  /** Collections are listed by descending id and not by age, so that objects with `legacyIds` come first. */
  listById?: boolean;
  /** A collection's listing ignores `before_id`, and gives its first page. */
  ignoreBeforeId?: boolean;
  /** Built-in tool names to accept besides the documented ones. */
  extraBuiltInTools?: string[];
  /** Documented built-in names to refuse, as the China service may refuse `VideoGen`. */
  refusedBuiltInTools?: string[];
  /** Tool types to accept besides the documented ones. Their entries are stored unchecked. */
  extraToolTypes?: string[];
  /** Model ids to accept besides the emulator's own. They take the options of `ultimate`. */
  extraModels?: string[];
  /** The maximum lifetime of a service-account token, whatever the client asks for. */
  tokenTtlSeconds?: number;
  /** Accepts an MCP toolset's own `permission_policy`, but does not store it. */
  dropMcpPolicy?: boolean;
  /** Leaves `auth.networking` out of credential replies. */
  dropCredentialNetworking?: boolean;
  /** Enforces a toolset's `default_config`, which is otherwise only stored. */
  honorDefaultConfig?: boolean;
  /** An MCP toolset's own `always_deny` also denies the tools whose configs allow them. */
  mcpDenyBeatsConfigs?: boolean;
  /** Every tool of a toolset runs, whatever its lists and policies say. */
  ignorePolicies?: boolean;
  /** An MCP toolset's own `always_deny` hides the tools that it covers, so that they leave no event. */
  mcpDenyHides?: boolean;
  /** An agent update with a stale `version` succeeds. */
  acceptStaleVersion?: boolean;
  /** An update ignores `""`, `[]` and `null`, so that no field and no metadata key can be cleared. */
  ignoreClearing?: boolean;
  /** A `merge` update of an agent empties the fields that it omits, except the name, the model and metadata. */
  wipeOmittedFields?: boolean;
  /** A toolset's `configs` are accepted but not stored. */
  dropToolConfigs?: boolean;
  /** Environment replies lack `config.networking`. */
  dropEnvironmentNetworking?: boolean;
  /** An environment that is sent with `config.networking` gets 400, as an unknown field. */
  refuseNetworking?: boolean;
  /** An environment whose network has the type `allowed_hosts` gets 400. */
  refuseAllowedHostsType?: boolean;
  /**
   * The network of a cloud environment that is sent without one.
   * @default "limited"
   */
  defaultNetworking?: "limited" | "unrestricted";
  /**
   * The hosts that a `limited` network reaches besides its own list. With `[]` it reaches only its list.
   * @default ["github.com", "pypi.org", "registry.npmjs.org"]
   */
  limitedNetworkHosts?: string[];
  /** A sandbox reaches every host, whatever its environment's `networking` says. */
  ignoreNetworking?: boolean;
  /** Every route of the Forward API answers 404. */
  noForward?: boolean;
  /** The token exchange answers 400 to a request for the scope `forward.access`. */
  refuseForwardScope?: boolean;
  /** Forward lists archived templates too when no `status` is given. */
  listArchivedTemplates?: boolean;
  /** The header `qoder-workspace-id` selects the account that `addAccount` was given that id for. Any other id gets 404. */
  honorWorkspaceHeader?: boolean;
  /** A roster or a deployment pins the agent's current version, whichever was sent. */
  ignorePinnedVersion?: boolean;
  /** Giving a paused deployment a schedule unpauses it. */
  scheduleUnpauses?: boolean;
  /** An agent without a built-in toolset has every built-in tool. */
  noToolsetGrantsAll?: boolean;
  /** Every route with one of these in its path answers 403, such as `sessions`, `credentials` or `events`. */
  forbiddenCollections?: string[];

  /**
   * Decides what the model does in each turn, so that a reply can depend on the prompt. If it returns nothing, the
   * model calls the tools that the message names and replies "Done.". The emulator still enforces the agent's tools.
   *
   * @example
   * startEmulator({ model: (agent) => ({ reply: agent.system.includes("30 days") ? "Too late." : "Approved." }) });
   */
  model?: (agent: ModelAgent, message: string) => ModelTurn | undefined;
  /** The URLs of MCP servers that refuse Qoder. Creating a session fails if its agent or a roster member has one. */
  refusingMcpServers?: string[];
  /** Each turn stays `running`, before its first call, until `releaseTurn` or a cancel. */
  holdTurns?: boolean;
  /** How long a turn lasts after it is canceled. With `Infinity` it lasts until `releaseTurn`. */
  cancelDelayMs?: number;
  /** The scripted model answers without calling any tool. */
  modelCallsNothing?: boolean;
  /** The reply to sent events has an empty `data`, and so gives no cursor. */
  emptySendReply?: boolean;
  /** Sending events honours `Idempotency-Key`. */
  idempotentEvents?: boolean;
  /** `session.status_running` comes before the echo of the message that starts a turn, and not after it. */
  runningBeforeEcho?: boolean;
  /**
   * The `stop_reason` of a turn that spends the last of its session's budget. Qoder does not name one.
   * @default "end_turn"
   */
  spentBudgetStopReason?: string;
  /** The grader of an outcome has only the tools that its session runs unasked. Otherwise it has every built-in. */
  graderObeysTools?: boolean;
  /**
   * How a session's threads show that of a grader: with no agent, with the session's, or not at all.
   * @default "no-agent"
   */
  graderThread?: "no-agent" | "session-agent" | "unlisted";
  /** A patch of a session's `agent` is accepted but not stored. */
  dropSessionPatch?: boolean;
  /** A patch of a session's `agent` gets 409 while a turn runs or waits. */
  refusePatchDuringTurn?: boolean;
  /** A running turn and a pending confirmation obey a patch. Otherwise it holds from the next turn. */
  turnsObeyPatch?: boolean;
  /** A child thread of the roster entry `self` obeys a patch. Other members' threads never do. */
  childThreadsObeyPatch?: boolean;
  /** Archiving or deleting a session gets 409 while a turn runs or waits. */
  refuseArchiveDuringTurn?: boolean;
  /** A call that asks runs even if it is denied. */
  ignoreDenial?: boolean;
  /** An archived session still accepts events. */
  archivedSessionsRun?: boolean;
  /** A live session also blocks deleting its agents, vaults and memory stores. */
  sessionsBlockAllDeletes?: boolean;
  /** The `agent_id` filter also finds the sessions in which the agent is only a roster member. */
  listSessionsByMember?: boolean;
  /** A session's event list includes the events of its child threads. */
  listChildEvents?: boolean;
  /** An MCP call's event has the name `mcp__<server>__<tool>`. */
  prefixMcpEventNames?: boolean;
  /**
   * How a session's `agent` shows its roster: as ids and versions, as whole agents with their tools, or not at all.
   * @default "pins"
   */
  sessionRoster?: "pins" | "embedded" | "absent";
  /** The only form of the `statuses` and `types` filters that works: `a,b` or repeated `name[]`. Both by default. */
  listFilterSpelling?: "comma" | "brackets" | "none";
}

/** An agent as a `model` function gets it: the session's own copy. */
export interface ModelAgent {
  id: string;
  /** The name of a scratch copy, which `pulumi-qoder test` runs, starts with the name of the original. */
  name: string;
  /** The system prompt, or "". */
  system: string;
  /** In the API's shape. */
  tools: Wire[];
  /** The text of each file of its skills, by path, as in `refund-policy/SKILL.md`. */
  skillFiles: Record<string, string>;
  /** The agents of its roster, at the versions that the session started with. */
  members: ModelAgent[];
}

/** What the model does in one turn. */
export interface ModelTurn {
  /** The calls to try, in order. A tool is named as for `toolAccess`, and `member` is a roster member's name or id. */
  calls?: (string | { tool: string; input?: object; member?: string })[];
  /**
   * The final answer. A function gets the text of each result, by tool.
   * @default "Done."
   */
  reply?: string | ((results: Record<string, string>) => string);
  /** Ends the turn with a `session.error` that has this message, in place of a reply. */
  error?: string;
  /**
   * The model credits that the turn costs. The service reports them as the turn starts.
   * @default 0.02
   */
  credits?: number;
  /** How long the turn runs before its first call. */
  durationMs?: number;
}

/** What the service does with a call: the model never sees the tool, is refused, waits for an answer, or runs it. */
export type ToolAccess = "hidden" | "denied" | "asks" | "runs";

/** A call that a session's scripted model tried to make. */
export interface ToolCall {
  /** Named as for `toolAccess`. */
  tool: string;
  /** The roster member that it was delegated to, as the message named it. */
  member?: string;
  /** The grader of an outcome made it. */
  byGrader?: boolean;
  /** A call that `asks` becomes `runs` or `denied` when it is answered. */
  outcome: ToolAccess;
}

export interface EmulatorOptions extends EmulatorSettings {
  /** The loopback port. A free one by default. */
  port?: number;
}

/** A JSON value in the service's snake_case. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests read it at any depth
export type Wire = any;

/** An object as the service returns it. */
export interface WireObject {
  id: string;
  [field: string]: Wire;
}

export type CollectionName =
  | "agents"
  | "environments"
  | "skills"
  | "vaults"
  | "credentials"
  | "memory_stores"
  | "files"
  | "deployments"
  | "memories"
  | "memory_versions"
  | "sessions"
  | "deployment_runs"
  | "templates";

export interface LoggedRequest {
  method: string;
  /** Relative to its API's base: `/agents/agent_x`, `/templates`, `/serviceToken/exchange`, `/agent/tools`. */
  path: string;
  /** The values of a repeated parameter are joined with commas. */
  query: Record<string, string>;
  /** Names are in lower case. */
  headers: Record<string, string>;
  /** The parsed JSON. For an upload, its text parts, and the filenames of each file part. */
  body: Wire;
  /** 0 until it is answered. It stays 0 if the request is dropped or left hanging. */
  status: number;
}

/** A failure or an action to apply to matching requests. */
export interface Fault {
  /** Any method by default. */
  method?: string;
  /** The whole path as it is logged, or a pattern. Any path by default. */
  path?: string | RegExp;
  /**
   * How many requests it hits; `Infinity` is allowed.
   * @default 1
   */
  times?: number;
  /** How many matching requests pass unaffected first. */
  skip?: number;
  /** Runs, and is awaited, before the request is handled. */
  before?: (request: LoggedRequest) => void | Promise<void>;
  /** Answers with this status; without a `body`, in the API's error envelope. */
  status?: number;
  /** Answers with this body: a string as it is, an object as JSON. The status defaults to 200. */
  body?: string | object | ((request: LoggedRequest) => string | object);
  /** Added to the reply. */
  headers?: Record<string, string>;
  /** Destroys the connection instead of answering. */
  drop?: boolean;
  /** Never answers. */
  hang?: boolean;
  /** Lets the request take effect first, so that only its reply is lost. */
  afterHandling?: boolean;
}

/**
 * Runs sessions. No model runs: a scripted one calls the tools that a message names, or follows `model`, and the emulator enforces the
 * session's own copy of its agent.
 */
export interface SessionControls {
  /**
   * Starts an idle session, on the agent's latest version by default. The other fields are those of the API. Without
   * `environment_id` it uses an environment named `emulator-sessions`, which it creates if needed.
   */
  startSession(
    agentId: string,
    fields?: { version?: number; environment_id?: string; [field: string]: Wire },
  ): WireObject;
  /**
   * Sends a message, and returns the calls made before the turn ended or paused. With `hold`, the turn stays `running`
   * and makes no call until `releaseTurn`.
   *
   * The scripted model calls what the text names, in order: `Bash` (case matters), `mcp:github/get_issue`, `custom:lookup` or
   * `browser`. After `delegate:<name or id>`, that member makes the calls. `Bash` with `curl -w '%{http_code}' https://HOST`
   * gives 200 if the sandbox reaches that host, with no connection. A call's input and result repeat the text, and a turn
   * costs 0.03 credits.
   *
   * @example
   * cloud.sendMessage(id, "Use Bash, then delegate:researcher mcp:github/get_issue");
   */
  sendMessage(sessionId: string, text: string, options?: { hold?: boolean }): ToolCall[];
  /** Answers the call that asks. Returns it and the calls that followed. */
  answerCall(sessionId: string, result: "allow" | "deny"): ToolCall[];
  /** Lets a held turn continue, and returns its calls. */
  releaseTurn(sessionId: string): ToolCall[];
  /** Every call of the session, oldest first. It includes those of hidden tools, which leave no event. */
  toolCalls(sessionId: string): ToolCall[];
  /** The events of all its threads, oldest first. */
  sessionEvents(sessionId: string): WireObject[];
  /** Runs a deployment as its schedule would, and returns the run, which has the `session_id`. */
  runDeployment(id: string): WireObject;
}

/**
 * One account, as a person would use it in Qoder's console. Calls are synchronous, validated like the API's, not
 * logged and not affected by faults. They take and return copies in the `merge` dialect, and throw what the API refuses.
 */
export interface EmulatorConsole extends SessionControls {
  createAgent(body: object): WireObject;
  /** A merging update, which needs no `version`. */
  editAgent(id: string, patch: object): WireObject;
  agent(id: string): WireObject;
  /** Newest first. */
  agents(options?: { includeArchived?: boolean }): WireObject[];
  /** Newest first. */
  agentVersions(id: string): WireObject[];
  /**
   * What the service would do if an agent or a session called `tool`: `Bash`, `mcp:github/delete_repo`, `custom:lookup` or
   * `browser`. Any other name counts as a built-in that is added later. A custom tool always `asks`.
   */
  toolAccess(id: string, tool: string, options?: { version?: number }): ToolAccess;
  /** Whether the sandbox of a session, or of a new session in an environment, can connect to this host. */
  reachesHost(id: string, host: string): boolean;

  /** Newest first. */
  list(collection: CollectionName, options?: { includeArchived?: boolean }): WireObject[];
  get(id: string): WireObject;
  /**
   * Takes the API's body. A credential adds `vault_id`, and a memory `memory_store_id`. A file is
   * `{ name, content, metadata? }`, and a skill `{ files: { "<name>/SKILL.md": content }, display_title?, metadata? }`.
   * Their content is a string or bytes.
   */
  create(collection: CollectionName, body: object): WireObject;
  /**
   * Takes the API's update body, and also the fields that only the service sets: a deployment's `status` and `last_run_at`,
   * a memory store's `entry_count` and `total_size`, and a session's `status`.
   */
  edit(id: string, patch: object): WireObject;
  archive(id: string): WireObject;
  delete(id: string): void;

  /** Like `get`, but includes the write-only secrets of a credential, a deployment's `resources` and a bucket. */
  reveal(id: string): WireObject;
  fileContent(id: string): Buffer;
  /** Newest first. */
  skillVersions(id: string): WireObject[];
  /** The files of a version, the latest by default, by path: `<name>/SKILL.md`. */
  skillFiles(id: string, version?: string): Record<string, Buffer>;
  /** The permission bits of those files, such as `0o755`. A file that did not come in a zip has `0o644`. */
  skillFileModes(id: string, version?: string): Record<string, number>;
  /** Takes content by path, and returns the new version. */
  addSkillVersion(id: string, files: Record<string, string | Uint8Array>): WireObject;
}

export interface Emulator extends EmulatorConsole {
  /** `http://127.0.0.1:<port>/api/v1/cloud` */
  readonly baseUrl: string;
  /** The origin that exchanges service-account keys. */
  readonly authUrl: string;
  /** Snorbe's base URL. */
  readonly catalogUrl: string;
  /** A token of the default account, as is any other that starts with `pt-`. */
  readonly token: string;
  /** The variables that point the provider at this emulator. */
  readonly env: {
    QODER_BASE_URL: string;
    QODER_ACCESS_TOKEN: string;
    QODER_DIALECT: string;
    QODER_OPENAPI_BASE_URL: string;
    SNORBE_BASE_URL: string;
  };
  /** Changes the given settings. `undefined` restores a setting's default. */
  configure(settings: EmulatorSettings): void;

  /** Every request so far, in order of arrival. */
  readonly requests: LoggedRequest[];
  /** The requests that ask Qoder to change something, refused ones included. */
  readonly writes: LoggedRequest[];
  clearRequests(): void;

  /** Gives a token, or a service-account key, an empty account of its own. */
  addAccount(token: string): EmulatorConsole;
  /** Makes a token or a service-account key answer 401. */
  revokeToken(token: string): void;
  /** Lets a key be exchanged for tokens. */
  addServiceAccountKey(key: string): void;
  /** Expires every token that was exchanged for a key. */
  expireServiceTokens(): void;

  /** Replaces the tools in Snorbe's catalog. */
  setCatalog(tools: object[]): void;

  /** Runs `action` once, after the next write arrives and before it is handled. */
  beforeNextWrite(action: (request: LoggedRequest) => unknown): void;
  /** Adds a fault, and returns a function that removes it. */
  fault(fault: Fault): () => void;
  clearFaults(): void;

  /** Removes all objects, accounts, faults and logged requests, and restores the initial settings. */
  reset(): void;
  /** Stops listening and closes every connection, including hanging ones. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}
