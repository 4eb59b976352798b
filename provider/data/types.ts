import type { Input, Unwrap } from "@pulumi/pulumi";
import type { McpServer, Model, Multiagent, SkillBinding } from "../resources/agent-args";
import type { CloudConfig, SelfHostedConfig } from "../resources/environment";
import type { Tool } from "../resources/tool-args";

/** The same options, each of which may be an output. */
export type OutputArgs<Args> = { [Key in keyof Args]: Input<Args[Key]> };

export interface GetAgentArgs {
  /** The agent's id. Give this or `name`. By id, an archived agent is found too. */
  id?: string;
  /** The exact name of one live agent. If several have it, the error lists them. */
  name?: string;
  /**
   * The version to read.
   *
   * @default the latest
   */
  version?: number;
}

export interface GetAgentVersionsArgs {
  /** The agent's id. */
  id: string;
}

export interface GetAgentsArgs {
  /** Selects those with exactly this name. */
  name?: string;
  /** Selects those that have all these labels. */
  metadata?: Record<string, string>;
  /** Lists archived ones too. */
  includeArchived?: boolean;
}

export type GetEnvironmentsArgs = GetAgentsArgs;

export interface GetSkillsArgs {
  /** Selects those with exactly this title. */
  displayTitle?: string;
  /** Selects those that have all these labels. */
  metadata?: Record<string, string>;
  /** Selects the account's own skills, or the vendor's. */
  source?: "custom" | "qoder";
}

export interface ObjectInfo {
  /** The id that Qoder gave it. */
  id: string;
  /** All its labels, without the ownership marker. */
  metadata: Record<string, string>;
  /** The `<project>/<stack>` whose marker it carries, if any. */
  managedBy?: string;
  /** When it was made, in RFC 3339. */
  createdAt: string;
  /** When it was last changed, in RFC 3339. */
  updatedAt: string;
}

/** One version of an agent. The fields are those of an `Agent`'s outputs. None of them is secret. */
export interface AgentInfo extends ObjectInfo {
  name: string;
  version: number;
  archived: boolean;
  model: string | Unwrap<Model>;
  description: string;
  system: string;
  tools: Unwrap<Tool>[];
  mcpServers: Unwrap<McpServer>[];
  skills: Unwrap<SkillBinding>[];
  multiagent: Multiagent | null;
  /** What this version may do. */
  capabilities: Record<string, "allow" | "ask" | "deny">;
}

/** The fields are those of an `Environment`'s outputs. */
export interface EnvironmentInfo extends ObjectInfo {
  name: string;
  archived: boolean;
  description: string;
  config: Unwrap<CloudConfig | SelfHostedConfig>;
}

export interface SkillInfo extends ObjectInfo {
  /** The title shown in the console. It need not be unique. */
  displayTitle: string;
  /** The `type` with which an agent binds it. */
  source: "custom" | "qoder";
  /** A string of digits, or "" if it has no version left. */
  latestVersion: string;
}

/** A model that the account can see. */
export interface ModelInfo {
  /** What an agent's `model` takes. */
  id: string;
  /** A label for people. */
  displayName: string;
  /** `system`, or `user` for one that the account has added. */
  source: string;
  /** Whether the account may use it. */
  isEnabled: boolean;
  /** The values that `model.effort` may have. Absent if it cannot be set. */
  efforts?: string[];
  /** The effort when none is set. */
  defaultEffort?: string;
  /** The values that `model.contextWindow` may have. Absent if it cannot be set. */
  availableContextWindows?: number[];
  /** The context window when none is set. */
  defaultContextWindow?: number;
  /** The service's other fields, such as `priceFactor`, in camelCase. */
  [field: string]: unknown;
}
