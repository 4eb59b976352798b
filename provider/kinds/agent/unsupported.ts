import { standardToolName } from "../../access/tools/built-in-tools";
import { toolFamily } from "../../access/tools/toolbox";
import { toolsField } from "../../access/tools/tools-field";
import { DECLARED, ENFORCED, POLICIES, policyType, type ToolsetReading } from "../../access/tools/toolset";
import { diffSpecs, EVERYTHING } from "../../core/changes";
import { asObject, isEmpty, type JsonObject, omit, withoutEmpty } from "../../core/json";
import { normalizeTools } from "./normalize";
import { membersOf, type WireAgent, type WireConfig, type WireTool } from "./reply";
import { toolFromWire } from "./wire";

// A newer service, or its console, may give an agent settings that the spec cannot express. This file finds them.

const READ_ONLY = ["id", "type", "version", "archived", "archived_at", "created_at", "updated_at"];
const WRITTEN = ["name", "model", "description", "system", "instructions", "metadata"];
const TOOLSET = ["enabled_tools", "disallowed_tools", "configs", "default_config"];
/** By part of an agent, the wire's keys that the spec expresses or that cannot be written. Any other is an extra. */
export const KNOWN_KEYS = {
  agent: [...READ_ONLY, ...WRITTEN, "tools", "mcp_servers", "skills", "multiagent"],
  model: ["id", "effort", "context_window", "effective_context_window"],
  tool: ["type", "name", "description", "input_schema", "mcp_server_name", ...TOOLSET],
  mcpToolset: ["type", "mcp_server_name", "configs", "default_config", "permission_policy"],
  config: ["name", "enabled", "permission_policy"],
  server: ["name", "type", "url"],
  skill: ["type", "skill_id", "version"],
  roster: ["type", "agents"],
  member: ["type", "id", "version", "name", "model"],
};
export type Part = keyof typeof KNOWN_KEYS;

export const extraKeys = (part: Part, value: unknown): JsonObject =>
  withoutEmpty(omit(asObject(value), KNOWN_KEYS[part]));

export const toolPart = (tool: JsonObject): Part => (toolFamily(tool.type) === "mcp" ? "mcpToolset" : "tool");

/** Compares two wire tools by what they grant. The first is always read as the service enforces it. */
export function grantTheSame(a: JsonObject, b: JsonObject, readingOfB: ToolsetReading = ENFORCED): boolean {
  const [before, after] = [normalizeTools([toolFromWire(a)], ENFORCED), normalizeTools([toolFromWire(b)], readingOfB)];
  return diffSpecs({ tools: toolsField }, { tools: before }, { tools: after }, EVERYTHING).length === 0;
}

/** Whether rewriting one of the reply's lists from its spec alone would lose something. */
export function hasUnsupportedSettings(reply: WireAgent): boolean {
  const has = (part: Part, values: unknown[] = []): boolean => values.some((v) => !isEmpty(extraKeys(part, v)));
  const tools = (reply.tools ?? []).filter((tool) => toolFamily(tool.type) !== "raw");
  return (
    has("model", [reply.model]) ||
    tools.some((tool) => has(toolPart(tool), [tool]) || has("config", allConfigs(tool)) || hasAmbiguousSetting(tool)) ||
    has("server", reply.mcp_servers) ||
    has("skill", reply.skills) ||
    has("roster", [reply.multiagent]) ||
    has("member", membersOf(reply))
  );
}

const allConfigs = ({ configs = [], default_config = {} }: WireTool): WireConfig[] => [...configs, default_config];

export function hasUnknownPolicy(config: JsonObject): boolean {
  const type = policyType(config.permission_policy);
  return type != null && !Object.values<unknown>(POLICIES).includes(type);
}

/** Whether a toolset has a setting that we read as a grant, though the service may take it for less. */
function hasAmbiguousSetting(tool: WireTool): boolean {
  const allowList = (tool.enabled_tools ?? []).map((name) => standardToolName(name));
  const enablesUnlistedTool = ({ name = "", enabled }: WireConfig): boolean =>
    enabled === true && allowList.length > 0 && !allowList.includes(standardToolName(name));
  return (
    tool.default_config?.enabled === false ||
    (tool.configs ?? []).some(enablesUnlistedTool) ||
    [tool, ...allConfigs(tool)].some(hasUnknownPolicy)
  );
}

/** Whether a live toolset has a restriction that is only in `default_config`, where it has no effect. */
export const hasIneffectiveDefault = (tool: JsonObject): boolean => !grantTheSame(tool, tool, DECLARED);

/** Whether a live toolset looks more restricted than it is known to be. */
export const isReadAsGranted = (tool: WireTool): boolean => hasAmbiguousSetting(tool) || hasIneffectiveDefault(tool);

/** Gives the unknown top-level keys, which a PUT would erase. */
export const agentExtras = (reply: JsonObject): JsonObject => extraKeys("agent", reply);
