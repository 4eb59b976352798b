import * as pulumi from "@pulumi/pulumi";
import { asOutput, listKind, lookUp, type Option } from "./source";
import type {
  AgentInfo,
  CredentialInfo,
  DeploymentInfo,
  EnvironmentInfo,
  FileInfo,
  GetAgentArgs,
  GetAgentVersionsArgs,
  GetCredentialsArgs,
  GetFilesArgs,
  GetSessionsArgs,
  GetSkillsArgs,
  GetVaultsArgs,
  ListArgs,
  LookupOptions,
  MemoryStoreInfo,
  ModelInfo,
  OutputArgs,
  SessionInfo,
  SkillInfo,
  VaultInfo,
} from "./types";

/**
 * Reads one agent, by id or by name.
 *
 * @example
 * const { id, version } = await qoder.getAgent({ name: "reviewer" });
 */
export function getAgent(args: GetAgentArgs, opts?: LookupOptions): Promise<AgentInfo> {
  return lookUp("getAgent", [args, opts], ["id", "name", "version"], (api, { oneAgent }) => oneAgent(api, args));
}

/** Lists every version of an agent, newest first. */
export function getAgentVersions(args: GetAgentVersionsArgs, opts?: LookupOptions): Promise<AgentInfo[]> {
  return lookUp("getAgentVersions", [args, opts], ["id"], (api, { agentVersions }) => agentVersions(api, args));
}

/** Lists the models that the account can see, with their options. */
export function getModels(opts?: LookupOptions): Promise<ModelInfo[]> {
  return lookUp("getModels", [{}, opts], [], (api, { models }) => models(api));
}

/** Lists the account's agents, newest first. */
export function getAgents(args: ListArgs = {}, opts?: LookupOptions): Promise<AgentInfo[]> {
  return listKind("getAgents", "Agent", [args, opts], ["name", "includeArchived"]);
}

/** Lists the account's environments, newest first. */
export function getEnvironments(args: ListArgs = {}, opts?: LookupOptions): Promise<EnvironmentInfo[]> {
  return listKind("getEnvironments", "Environment", [args, opts], ["name", "includeArchived"]);
}

/** Lists the account's vaults, newest first. */
export function getVaults(args: GetVaultsArgs = {}, opts?: LookupOptions): Promise<VaultInfo[]> {
  return listKind("getVaults", "Vault", [args, opts], ["displayName", "includeArchived"]);
}

/** Lists the account's memory stores, newest first. */
export function getMemoryStores(args: ListArgs = {}, opts?: LookupOptions): Promise<MemoryStoreInfo[]> {
  return listKind("getMemoryStores", "MemoryStore", [args, opts], ["name", "includeArchived"]);
}

/** Lists the account's files, newest first. */
export function getFiles(args: GetFilesArgs = {}, opts?: LookupOptions): Promise<FileInfo[]> {
  return listKind("getFiles", "File", [args, opts], ["name"]);
}

/** Lists the skills that the account can bind. */
export function getSkills(args: GetSkillsArgs = {}, opts?: LookupOptions): Promise<SkillInfo[]> {
  return listKind("getSkills", "Skill", [args, opts], ["displayTitle", "source"]);
}

/** Lists the credentials of one vault, newest first. Qoder never gives their secrets back. */
export function getCredentials(args: GetCredentialsArgs, opts?: LookupOptions): Promise<CredentialInfo[]> {
  return listKind("getCredentials", "Credential", [args, opts], ["vaultId", "includeArchived"]);
}

/** Lists the account's deployments, newest first. The variables of each are a secret output. */
export async function getDeployments(args: ListArgs = {}, opts?: LookupOptions): Promise<DeploymentInfo[]> {
  const options: Option[] = ["name", "includeArchived"];
  const found = await listKind<DeploymentInfo>("getDeployments", "Deployment", [args, opts], options);
  return found.map((each) => ({ ...each, environmentVariables: pulumi.secret(each.environmentVariables) }));
}

/** Lists the account's sessions, newest first. A session is not a resource: it runs and ends by itself. */
export function getSessions(args: GetSessionsArgs = {}, opts?: LookupOptions): Promise<SessionInfo[]> {
  const options: Option[] = ["agentId", "agentVersion", "deploymentId", "statuses", "includeArchived"];
  return lookUp("getSessions", [args, opts], options, (api, { sessions }) => sessions(api, args));
}

type NeedsArgs<Args, Result> = (args: OutputArgs<Args>, opts?: LookupOptions) => pulumi.Output<Result>;
type Listing<Args, Info> = (args?: OutputArgs<Args>, opts?: LookupOptions) => pulumi.Output<Info[]>;

/** `getAgent` for arguments that may be outputs, and for programs that cannot `await`. */
export const getAgentOutput: NeedsArgs<GetAgentArgs, AgentInfo> = asOutput(getAgent);

/** `getModels` as an output. */
export const getModelsOutput = (opts?: LookupOptions): pulumi.Output<ModelInfo[]> =>
  asOutput(() => getModels(opts))({}, opts);

/** `getAgentVersions` as an output. */
export const getAgentVersionsOutput: NeedsArgs<GetAgentVersionsArgs, AgentInfo[]> = asOutput(getAgentVersions);

/** `getAgents` as an output. */
export const getAgentsOutput: Listing<ListArgs, AgentInfo> = asOutput(getAgents);

/** `getEnvironments` as an output. */
export const getEnvironmentsOutput: Listing<ListArgs, EnvironmentInfo> = asOutput(getEnvironments);

/** `getVaults` as an output. */
export const getVaultsOutput: Listing<GetVaultsArgs, VaultInfo> = asOutput(getVaults);

/** `getMemoryStores` as an output. */
export const getMemoryStoresOutput: Listing<ListArgs, MemoryStoreInfo> = asOutput(getMemoryStores);

/** `getFiles` as an output. */
export const getFilesOutput: Listing<GetFilesArgs, FileInfo> = asOutput(getFiles);

/** `getSkills` as an output. */
export const getSkillsOutput: Listing<GetSkillsArgs, SkillInfo> = asOutput(getSkills);

/** `getCredentials` as an output. */
export const getCredentialsOutput: NeedsArgs<GetCredentialsArgs, CredentialInfo[]> = asOutput(getCredentials);

/** `getDeployments` as an output. */
export const getDeploymentsOutput: Listing<ListArgs, DeploymentInfo> = asOutput(getDeployments);

/** `getSessions` as an output. */
export const getSessionsOutput: Listing<GetSessionsArgs, SessionInfo> = asOutput(getSessions);
