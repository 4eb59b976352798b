import type { Input } from "@pulumi/pulumi";
import type { Agent } from "./agent";
import type { Metadata, ResourceArgs } from "./resource";

/** Every change is made in place. An omitted field is managed and empty; `metadata` and `tunnelId` are the exceptions. */
export interface DeploymentArgs extends ResourceArgs {
  /**
   * The name shown in the console, up to 256 characters. No other live deployment may have it.
   *
   * @default the resource's name
   */
  name?: Input<string>;
  /** What the deployment is for. */
  description?: Input<string>;
  /** The agent to run. An `Agent` is pinned to its version, and followed in the same `pulumi up`. */
  agent: Input<Agent | AgentPin>;
  /** The environment in which it runs. */
  environmentId: Input<string>;
  /** The 1 to 50 events with which each run starts, in order. */
  initialEvents: Input<Input<MessageEvent | OutcomeEvent>[]>;
  /** When it runs. Without a schedule it runs only when started by hand. Each run spends credits. */
  schedule?: Input<Schedule | null>;
  /** What each run gets mounted. Qoder replaces the list whole, so declare the token of every repository that has one. */
  resources?: Input<Input<DeploymentResource>[]>;
  /** Up to 50 vaults whose credentials each run can use. */
  vaultIds?: Input<Input<string>[]>;
  /** The MCP tunnel for its sessions, as a `tnl_` id. If omitted, one that was set elsewhere is kept. */
  tunnelId?: Input<string>;
  /**
   * Variables for each run. Qoder shows them, so keep secrets in a vault. No value may contain `;` or a line break.
   * `SERVER_ENDPOINT`, `USER_ID`, `WORK_DIR`, `CAW_*` and `QODER_*` are reserved.
   */
  environmentVariables?: Input<Record<string, Input<string>>>;
  /** A limit on what a run spends. */
  budget?: Input<Budget | null>;
  /**
   * Stops scheduled runs. A pause made elsewhere is drift, unless `ignoreChanges` names this. A deployment that is
   * created paused gets its schedule only after the pause.
   *
   * @default false
   */
  paused?: Input<boolean>;
  /** Up to 15 labels. Only the keys given here are managed. */
  metadata?: Metadata;
  /** A deployment cannot be deleted. Archiving it stops all runs and frees its name. */
  onDelete?: Input<"archive">;
}

/** One version of an agent. */
export interface AgentPin {
  /** The agent's id. */
  id: Input<string>;
  /** The version to run. `pulumi-qoder plan` judges a change of it by what the two versions grant. */
  version: Input<number>;
}

export interface MessageEvent {
  /** Who speaks. */
  type: "user.message" | "system.message";
  /** The message, in blocks of text. */
  content: Input<Input<{ type: "text"; text: Input<string> }>[]>;
}

export interface OutcomeEvent {
  /** Sets a goal, which the agent works at until it meets the rubric. */
  type: "user.define_outcome";
  /** The goal. */
  description: Input<string>;
  /** How the result is judged: a text, or an uploaded file. */
  rubric: Input<{ type: "text"; content: Input<string> } | { type: "file"; fileId: Input<string> }>;
  /** How many attempts it may make. */
  maxIterations?: Input<number>;
}

export interface Schedule {
  /** The only kind there is, and the default. */
  type?: Input<"cron">;
  /**
   * Five fields: minute, hour, day, month and weekday. Each takes `*`, numbers, names, ranges, lists and steps.
   * Weekdays 0 and 7 are both Sunday. `H`, `L`, `W`, `#`, `?` and `@daily` are refused.
   *
   * @example "0 2 * * 1-5"
   */
  expression: Input<string>;
  /** An IANA time zone, such as `UTC` or `Asia/Shanghai`. An abbreviation such as `CST` is refused. */
  timezone: Input<string>;
}

export interface Budget {
  /** The only kind there is, and the default. */
  type?: Input<"limit">;
  /** Credits, as a positive decimal with at most two places: `"12.50"`. */
  maxCreditCost: Input<string>;
}

export type DeploymentResource = FileMount | MemoryStoreMount | GitHubRepositoryMount | GitRepositoryMount;

export interface FileMount {
  /** Mounts an uploaded file. */
  type: "file";
  /** The file's id. */
  fileId: Input<string>;
  /** Where it appears. If omitted, Qoder chooses. */
  mountPath?: Input<string>;
}

export interface MemoryStoreMount {
  /** Mounts a memory store. */
  type: "memory_store";
  /** The store's id. */
  memoryStoreId: Input<string>;
  /**
   * Whether the agent may change the memories.
   *
   * @default "read_write"
   */
  access?: Input<"read_only" | "read_write">;
  /** Tells the agent how to use the store. */
  instructions?: Input<string>;
}

export interface RepositoryMount {
  /** The repository's URL, with no token in it. */
  url: Input<string>;
  /** Where it is cloned. If omitted, Qoder chooses. */
  mountPath?: Input<string>;
  /** The branch or commit to check out. */
  checkout?: Input<{ type: "branch"; name: Input<string> } | { type: "commit"; sha: Input<string> }>;
}

export interface GitHubRepositoryMount extends RepositoryMount {
  /** Clones a repository from GitHub. */
  type: "github_repository";
  /** A token that can read it. It is secret however it is passed. */
  authorizationToken?: Input<string>;
}

export interface GitRepositoryMount extends RepositoryMount {
  /** Clones a repository from another host. */
  type: "git_repository";
  /** A password or token that can read it. It is secret however it is passed. */
  password?: Input<string>;
}
