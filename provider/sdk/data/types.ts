import type { Input, InvokeOptions, OutputInstance } from "@pulumi/pulumi";
import type { Agent } from "../resources/agent";
import type { Deployment } from "../resources/deployment";
import type { Environment } from "../resources/environment";
import type { File } from "../resources/file";
import type { MemoryStore } from "../resources/memory-store";
import type { Skill } from "../resources/skill";
import type { Vault } from "../resources/vault";

/** Chooses a data source's account: that of a `qoder.Provider`, or of the one that `parent` gives its children. */
export type LookupOptions = Pick<InvokeOptions, "provider" | "parent">;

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

export interface ListArgs {
  /** Selects those with exactly this name. */
  name?: string;
  /** Selects those that have all these labels. */
  metadata?: Record<string, string>;
  /** Lists archived ones too. */
  includeArchived?: boolean;
}

export type GetFilesArgs = Pick<ListArgs, "name" | "metadata">;

export interface GetVaultsArgs extends Pick<ListArgs, "metadata" | "includeArchived"> {
  /** Selects those with exactly this name. */
  displayName?: string;
}

export interface GetCredentialsArgs extends Pick<ListArgs, "metadata" | "includeArchived"> {
  /** The vault that holds them. */
  vaultId: string;
}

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

/** Some outputs of a resource, as plain values. */
type Values<Resource, Name extends keyof Resource> = {
  -readonly [Key in Name]: Resource[Key] extends OutputInstance<infer Value> ? Value : never;
};

interface ArchivableInfo extends ObjectInfo {
  archived: boolean;
}

/** One version of an agent. None of its fields is secret. */
export type AgentInfo = ArchivableInfo &
  Values<Agent, "name" | "version" | "model" | "description" | "system"> &
  Values<Agent, "tools" | "mcpServers" | "skills" | "multiagent" | "capabilities">;

export type EnvironmentInfo = ArchivableInfo & Values<Environment, "name" | "description" | "config">;
export type VaultInfo = ArchivableInfo & Values<Vault, "displayName">;
export type MemoryStoreInfo = ArchivableInfo & Values<MemoryStore, "name" | "description" | "entryCount" | "totalSize">;
export type FileInfo = ObjectInfo & Values<File, "name" | "filename" | "mimeType" | "sizeBytes">;

/** Any variable may be a secret, so `environmentVariables` is a secret output. */
export type DeploymentInfo = ArchivableInfo &
  Values<Deployment, "name" | "description" | "agent" | "environmentId" | "initialEvents" | "schedule" | "resources"> &
  Values<Deployment, "vaultIds" | "tunnelId" | "budget" | "paused" | "pausedReason" | "upcomingRunsAt"> & {
    environmentVariables: Deployment["environmentVariables"];
  };

export interface SkillInfo extends ObjectInfo, Values<Skill, "displayTitle"> {
  /** The `type` with which an agent binds it. */
  source: "custom" | "qoder";
  /** A string of digits, or "" if it has no version left. */
  latestVersion: string;
}

export interface CredentialInfo extends ArchivableInfo {
  vaultId: string;
  /** What the secret is for, with the keys of a `Credential`'s `auth`. It never has the secret. */
  auth: { type: string; mcpServerUrl?: string; secretName?: string; [key: string]: unknown };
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

export interface GetSessionsArgs {
  /** Selects this agent's own sessions. Those in which it is only a roster member are left out. */
  agentId?: string;
  /** Selects those that started on this version of their agent. */
  agentVersion?: number;
  /** Selects those that this deployment started. */
  deploymentId?: string;
  /** Selects those with one of these statuses. */
  statuses?: ("idle" | "running" | "rescheduling" | "terminated")[];
  /** Lists archived ones too. */
  includeArchived?: boolean;
}

/** A session. It holds no secret, no variable's value and no event. */
export interface SessionInfo {
  id: string;
  title: string;
  /** `idle`, `running`, `rescheduling` or `terminated`. A session can act unless it is terminated or archived. */
  status: string;
  archived: boolean;
  /** When it was started, in RFC 3339. */
  createdAt: string;
  /** When it was last changed, in RFC 3339. */
  updatedAt: string;
  /** The agent and the version that it started on. */
  agent: { id: string; version: number; name: string };
  /** What the session's own copy of the agent may do, without its roster's members. It can differ from that version. */
  capabilities: Record<string, "allow" | "ask" | "deny">;
  environmentId: string;
  vaultIds: string[];
  environmentVariableNames: string[];
  metadata: Record<string, string>;
  /** The deployment that started it, if any. */
  deploymentId?: string;
  /** What it has cost so far. Absent if Qoder does not say. */
  totalCredits?: number;
}
