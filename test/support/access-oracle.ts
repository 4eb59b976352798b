// Who can do what in an account, read afresh from the vendor's documentation. It works on the emulator's wire records,
// answers one yes-or-no question at a time, and shares no code or type with the provider, so that a mistake there does
// not repeat here.

type Wire = Record<string, any>;

/** An account at one moment, archived objects included. */
export interface Records {
  /** Every version of each agent, newest first. */
  agents: Wire[][];
  environments: Wire[];
  vaults: Wire[];
  credentials: Wire[];
  /** With their repositories' tokens. */
  deployments: Wire[];
  sessions: Wire[];
}

export function recordsOf(cloud, sessions: Wire[] = []): Records {
  const all = (collection: string): Wire[] => cloud.list(collection, { includeArchived: true });
  return structuredClone({
    // Archiving makes no version, so the newest is taken from the agent itself.
    agents: all("agents").map((agent) => [agent, ...cloud.agentVersions(agent.id).slice(1)]),
    environments: all("environments"),
    vaults: all("vaults"),
    credentials: all("credentials"),
    deployments: all("deployments").map(({ id }) => cloud.reveal(id)),
    sessions,
  });
}

/** The tools, hosts and amounts to ask about: all that any of the records name, and one of each that none does. */
function questionsIn(moments: Records[]) {
  const tools = new Set(["Bash", "Read", "Write", "Edit", "Glob", "Grep", "WebFetch", "WebSearch", "Unnamed"]);
  const hosts = new Set(["unnamed.invalid"]);
  const amounts = new Set([Infinity]);
  JSON.stringify(moments, (key, value) => {
    if (key === "enabled_tools" || key === "disallowed_tools") value?.forEach((name) => tools.add(name));
    if (key === "configs") value?.forEach(({ name }) => tools.add(name));
    if (key === "allowed_hosts") value?.forEach((host) => hosts.add(host.toLowerCase().replace("*", "unnamed")));
    if ((key === "url" || key === "mcp_server_url") && URL.canParse(value)) hosts.add(new URL(value).hostname);
    if (key === "max_credit_cost") amounts.add(Number(value));
    return value;
  });
  return { tools: [...tools], hosts: [...hosts], amounts: [...amounts] };
}
type Questions = ReturnType<typeof questionsIn>;

const folded = (name: string) => name.toLowerCase().replaceAll("_", "");
const policyOf = (holder) => holder?.permission_policy?.type ?? holder?.permission_policy;

/** `default_config` is never read: the service is not known to enforce it. */
function builtInPolicy(agent: Wire, tool: string): string {
  const toolset = agent.tools?.find(({ type }) => type.startsWith("agent_toolset_"));
  const names = (list) => list?.some((name) => folded(name) === folded(tool));
  if (!toolset || names(toolset.disallowed_tools)) return "always_deny";
  const config = toolset.configs?.find(({ name }) => folded(name) === folded(tool));
  if (config?.enabled === false) return "always_deny";
  if (toolset.enabled_tools?.length && !names(toolset.enabled_tools)) return "always_deny";
  return policyOf(config) ?? "always_allow";
}

function serverPolicy(agent: Wire, server: string, tool: string): string {
  const toolset = agent.tools?.find(({ mcp_server_name }) => mcp_server_name === server);
  const config = toolset?.configs?.find(({ name }) => name === tool);
  return config?.enabled === false ? "always_deny" : (policyOf(config) ?? policyOf(toolset) ?? "always_allow");
}

function* ofAgent(agent: Wire, ask: Questions): Generator<string> {
  function* calls(what: string, policy: string) {
    if (policy !== "always_deny") yield `calls ${what}`;
    if (policy !== "always_deny" && policy !== "always_ask") yield `calls ${what} unasked`;
  }
  for (const tool of ask.tools) {
    yield* calls(folded(tool), builtInPolicy(agent, tool));
    for (const { name } of agent.mcp_servers ?? []) yield* calls(`${tool} on ${name}`, serverPolicy(agent, name, tool));
  }
  for (const { url } of agent.mcp_servers ?? []) yield* [`connects to ${url}`, `reaches ${new URL(url).hostname}`];
  for (const { skill_id } of agent.skills ?? []) yield `runs ${skill_id}`;
  let browses = ["WebFetch", "WebSearch"].some((tool) => builtInPolicy(agent, tool) !== "always_deny");
  for (const { type, name } of agent.tools ?? []) {
    if (type.startsWith("browser_toolset_")) browses = true;
    if (type === "custom") yield `calls custom ${name}`;
    else if (type !== "mcp_toolset" && !type.startsWith("agent_toolset_")) yield `calls ${type}`;
  }
  if (browses) yield* ask.hosts.map((host) => `reaches ${host}`);
}

function versionOf(records: Records, { id, version }: Wire): Wire | undefined {
  const versions = records.agents.find(([newest]) => newest.id === id) ?? [];
  return typeof version === "number" ? versions.find((each) => each.version === version) : versions[0];
}

/** The root and its members. A member does not delegate. */
function* ofTeam(records: Records, root: Wire | undefined, ask: Questions): Generator<string> {
  if (root) yield* ofAgent(root, ask);
  for (const entry of root?.multiagent?.agents ?? []) {
    const member = entry.type === "agent" && (entry.tools ? entry : versionOf(records, entry));
    if (member) yield* ofAgent(member, ask);
  }
}

const hasList = (networking?: Wire): boolean => ["limited", "allowed_hosts"].includes(networking?.type);

/** The service may not honour patterns, so the hosts that it admits without them are stated too. */
function admitted(networking: Wire | undefined, ask: Questions): string[] {
  const listed: string[] = (networking?.allowed_hosts ?? []).map((host) => host.toLowerCase());
  const isOpen = !hasList(networking);
  const fits = (host: string) => listed.some((pattern) => pattern.startsWith("*") && host.endsWith(pattern.slice(1)));
  return ask.hosts.flatMap((host) =>
    isOpen || listed.includes(host) ? [host, `${host} even without patterns`] : fits(host) ? [host] : [],
  );
}

function* ofEnvironment(environment: Wire | undefined, ask: Questions): Generator<string> {
  if (!environment) return;
  const { networking, storage } = environment.config;
  yield* admitted(networking, ask).map((host) => `reaches ${host}`);
  yield* admitted(networking, ask).map((host) => `reaches ${host} from its sandbox`);
  if (networking?.type !== "allowed_hosts") yield "may reach public services";
  if (!hasList(networking) || networking.allow_package_managers) yield "reaches package registries";
  if (!hasList(networking) || networking.allow_mcp_servers) yield "reaches MCP servers from its sandbox";
  for (const bucket of storage?.buckets ?? []) yield `mounts ${JSON.stringify(bucket)}`;
}

function* ofVault(records: Records, id: string, ask: Questions): Generator<string> {
  for (const { vault_id, archived_at, auth } of records.credentials) {
    if (vault_id !== id || archived_at) continue;
    yield `holds ${auth.secret_name ?? auth.mcp_server_url}`;
    if (auth.secret_name) yield* admitted(auth.networking, ask).map((host) => `sends ${auth.secret_name} to ${host}`);
  }
}

/** What a deployment and a session have alike. */
function* ofRun(records: Records, run: Wire, ask: Questions): Generator<string> {
  for (const id of run.vault_ids ?? []) yield* ofVault(records, id, ask);
  for (const { file_id, memory_store_id, url, access, authorization_token, password } of run.resources ?? []) {
    yield `reads ${file_id ?? memory_store_id ?? url}`;
    if (memory_store_id && access !== "read_only") yield `writes ${memory_store_id}`;
    if (authorization_token || password) yield `holds a token for ${url}`;
  }
  const variables = run.environment_variables ?? "";
  const names = typeof variables === "string" ? variables.match(/(?<=^|[;\n])\w+(?==)/g) : Object.keys(variables);
  for (const name of names ?? []) yield* [`holds ${name}`, ...ask.hosts.map((host) => `sends ${name} to ${host}`)];
  if (run.tunnel_id) yield `uses ${run.tunnel_id}`;
  const budget = Number(run.budget?.max_credit_cost ?? Infinity);
  yield* ask.amounts.filter((amount) => amount <= budget).map((amount) => `spends ${amount}`);
}

/**
 * By id, the true statements about each agent, deployment and live session, and about what a session that anyone starts
 * gets from each environment and vault. Give the moments to compare with as `others`, so that all are asked the same.
 */
export function accessIn(records: Records, ...others: Records[]): Map<string, Set<string>> {
  const ask = questionsIn([records, ...others]);
  const access = new Map<string, Set<string>>();
  const state = (object: Wire, ...facts: Iterable<string>[]) => {
    if (!object.archived_at && object.status !== "terminated")
      access.set(object.id, new Set(facts.flatMap((it) => [...it])));
  };
  for (const [agent] of records.agents) state(agent, ofTeam(records, agent, ask));
  for (const environment of records.environments) state(environment, ofEnvironment(environment, ask));
  for (const vault of records.vaults) state(vault, ofVault(records, vault.id, ask));
  for (const deployment of records.deployments) {
    const environment = records.environments.find(({ id }) => id === deployment.environment_id);
    state(
      deployment,
      ofTeam(records, versionOf(records, deployment.agent), ask),
      ofEnvironment(environment, ask),
      ofRun(records, deployment, ask),
      deployment.status === "paused" ? [] : deployment.schedule ? ["runs", "runs by itself"] : ["runs"],
    );
  }
  // A session keeps the network that it began with, so no later record says anything of it.
  for (const session of records.sessions)
    state(session, ofTeam(records, session.agent, ask), ofRun(records, session, ask));
  return access;
}

/**
 * Each statement that became true, as `<id> <statement>`. Empty if no access grew. A session that began meanwhile is no
 * growth, and neither is a new vault until something mounts it.
 */
export function growth(before: Records, after: Records): string[] {
  const [had, has] = [accessIn(before, after), accessIn(after, before)];
  const exempt = new Set([...after.sessions, ...after.vaults].map(({ id }) => id).filter((id) => !had.has(id)));
  return [...has]
    .filter(([id]) => !exempt.has(id))
    .flatMap(([id, facts]) => [...facts].filter((fact) => !had.get(id)?.has(fact)).map((fact) => `${id} ${fact}`));
}
