import * as tools from "./resources/tools";

export { tools };
export { builtInTools } from "./model/permissions/built-in-tools";
export { Agent } from "./resources/agent";
export type { AgentArgs, McpServer, Model, MultiagentArgs, SkillBinding } from "./resources/agent-args";
export { checkAgent } from "./resources/check-agent";
export type { CheckAgentOptions } from "./resources/check-agent";
export type { BuiltInToolName, Tool } from "./resources/tool-args";
export { getToolCatalog, getToolCatalogOutput } from "./data/catalog";
export type { CatalogTool, GetToolCatalogArgs, GetToolCatalogOutputArgs, ToolCatalog } from "./data/catalog";
export { agentsFromDirectory, fromDirectory, loadAgent, loadDirectory } from "./resources/directory";
export type {
  AgentsFromDirectoryOptions,
  DirectoryArguments,
  DirectoryResources,
  FromDirectoryOptions,
  LoadAgentOptions,
  LoadDirectoryOptions,
} from "./resources/directory";
export { Credential } from "./resources/credential";
export type { CredentialArgs } from "./resources/credential";
export { Deployment } from "./resources/deployment";
export type { DeploymentArgs, DeploymentResource } from "./resources/deployment-args";
export { Environment } from "./resources/environment";
export type { EnvironmentArgs } from "./resources/environment";
export { File } from "./resources/file";
export type { FileArgs } from "./resources/file";
export { Memory } from "./resources/memory";
export type { MemoryArgs } from "./resources/memory";
export { MemoryStore } from "./resources/memory-store";
export type { MemoryStoreArgs } from "./resources/memory-store";
export { Provider } from "./resources/provider";
export type { ProviderArgs } from "./resources/provider";
export { Skill } from "./resources/skill";
export type { SkillArgs } from "./resources/skill";
export { Vault } from "./resources/vault";
export type { VaultArgs } from "./resources/vault";
export { getAgent, getAgents, getAgentVersions, getEnvironments, getModels, getSkills } from "./data/lookups";
export { getAgentOutput, getAgentsOutput, getAgentVersionsOutput } from "./data/lookups";
export { getEnvironmentsOutput, getModelsOutput, getSkillsOutput } from "./data/lookups";
export { getSessions, getSessionsOutput } from "./data/lookups";
export { getCredentials, getDeployments, getFiles, getMemoryStores, getVaults } from "./data/lookups";
export { getCredentialsOutput, getDeploymentsOutput, getFilesOutput } from "./data/lookups";
export { getMemoryStoresOutput, getVaultsOutput } from "./data/lookups";
export type { CredentialInfo, DeploymentInfo, FileInfo, MemoryStoreInfo, VaultInfo } from "./data/types";
export type { SessionInfo } from "./data/session-types";
export type { AgentInfo, EnvironmentInfo, ModelInfo, SkillInfo } from "./data/types";
