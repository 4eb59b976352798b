/**
 * The resources, tool builders and data sources of `pulumi-qoder`.
 *
 * **Arguments** are the API's fields in camelCase, and any part of one may be an output. Keys inside `metadata`,
 * `inputSchema` and `environmentVariables` are yours, and are never re-cased. An unknown key, or a value past a limit,
 * fails the preview. The engine stops at the first invalid resource.
 *
 * - An omitted field is managed and empty, unless it says otherwise: removing `description` clears it, and one that is
 *   added in the console is drift. Keys that this package does not know are kept.
 * - Order does not count in tools, name lists, servers, skills, rosters or mounts. Absent, null and empty are equal, and
 *   so are a default and its absence. Equal means no diff, no request and no new version.
 * - If Qoder's reply lacks a restriction, a network, a budget or a `read_only` that was sent, the write fails and names it.
 * - What a data source gives can be passed as arguments, without its `id`. Read-only keys are ignored.
 * - `ignoreChanges` takes a whole field or `metadata.<key>`. Pass it, `retainOnDelete` and `deleteBeforeReplace` to the
 *   resource itself: the provider does not see an option that a parent or a transformation adds.
 * - Pulumi cannot carry the keys `__proto__`, `__pulumiOutput` and its relatives, or its own signature key, so they are
 *   refused. One that the service has reads as `__proto__ (escaped)`, and is written back unchanged.
 * - A schema or a raw tool of more than 24 levels is JSON text under the key `pulumi.json` in state, diffs and policies.
 *   Programs get the object; apply `JSON.stringify` before you export it from the stack.
 *
 * **Data sources** read every page, in previews too, and so need a credential. Their results are plain values: wrap a
 * secret prompt in `pulumi.secret`. Names match exactly, and `metadata` selects what has all the given labels.
 *
 * @packageDocumentation
 */
import * as tools from "./sdk/resources/tools";

export { tools };
export { builtInTools } from "./access/tools/built-in-tools";
export { Agent } from "./sdk/resources/agent";
export type { AgentArgs, McpServer, Model, MultiagentArgs, SkillBinding } from "./sdk/resources/agent-args";
export { checkAgent } from "./sdk/resources/check-agent";
export type { CheckAgentOptions } from "./sdk/resources/check-agent";
export type { BuiltInToolName, Tool } from "./sdk/resources/tool-args";
export { getToolCatalog, getToolCatalogOutput } from "./sdk/data/catalog";
export type { CatalogTool, GetToolCatalogArgs, GetToolCatalogOutputArgs, ToolCatalog } from "./sdk/data/catalog";
export { getMcpTools, getMcpToolsOutput } from "./sdk/data/mcp-tools";
export type { GetMcpToolsArgs, GetMcpToolsOutputArgs, McpTool, McpTools } from "./sdk/data/mcp-tools";
export { agentsFromDirectory, fromDirectory, loadAgent, loadDirectory } from "./sdk/resources/directory";
export type {
  AgentsFromDirectoryOptions,
  DirectoryArguments,
  DirectoryResources,
  FromDirectoryOptions,
  LoadAgentOptions,
  LoadDirectoryOptions,
} from "./sdk/resources/directory";
export { Credential } from "./sdk/resources/credential";
export type { CredentialArgs } from "./sdk/resources/credential";
export { Deployment } from "./sdk/resources/deployment";
export type { DeploymentArgs, DeploymentResource } from "./sdk/resources/deployment-args";
export { Environment } from "./sdk/resources/environment";
export type { EnvironmentArgs } from "./sdk/resources/environment";
export { File } from "./sdk/resources/file";
export type { FileArgs } from "./sdk/resources/file";
export { Memory } from "./sdk/resources/memory";
export type { MemoryArgs } from "./sdk/resources/memory";
export { MemoryStore } from "./sdk/resources/memory-store";
export type { MemoryStoreArgs } from "./sdk/resources/memory-store";
export { Provider } from "./sdk/resources/provider";
export type { ProviderArgs } from "./sdk/resources/provider";
export { Skill } from "./sdk/resources/skill";
export type { SkillArgs } from "./sdk/resources/skill";
export { Vault } from "./sdk/resources/vault";
export type { VaultArgs } from "./sdk/resources/vault";
export { getAgent, getAgents, getAgentVersions, getEnvironments, getModels, getSkills } from "./sdk/data/lookups";
export { getAgentOutput, getAgentsOutput, getAgentVersionsOutput } from "./sdk/data/lookups";
export { getEnvironmentsOutput, getModelsOutput, getSkillsOutput } from "./sdk/data/lookups";
export { getSessions, getSessionsOutput } from "./sdk/data/lookups";
export { getCredentials, getDeployments, getFiles, getMemoryStores, getVaults } from "./sdk/data/lookups";
export { getCredentialsOutput, getDeploymentsOutput, getFilesOutput } from "./sdk/data/lookups";
export { getMemoryStoresOutput, getVaultsOutput } from "./sdk/data/lookups";
export type { CredentialInfo, DeploymentInfo, FileInfo, MemoryStoreInfo, VaultInfo } from "./sdk/data/types";
export type { SessionInfo } from "./sdk/data/types";
export type { AgentInfo, EnvironmentInfo, ModelInfo, SkillInfo } from "./sdk/data/types";
