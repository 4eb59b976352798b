import * as tools from "./resources/tools";

export { tools };
export { builtInTools } from "./model/built-in-tools";
export { Agent } from "./resources/agent";
export type { AgentArgs, McpServer, Model, MultiagentArgs, SkillBinding } from "./resources/agent-args";
export type { BuiltInToolName, Tool } from "./resources/tool-args";
export { getToolCatalog, getToolCatalogOutput } from "./data/catalog";
export type { CatalogTool, GetToolCatalogArgs, GetToolCatalogOutputArgs, ToolCatalog } from "./data/catalog";
export { agentsFromDirectory, loadAgent } from "./resources/directory";
export type { AgentsFromDirectoryOptions, LoadAgentOptions } from "./resources/directory";
