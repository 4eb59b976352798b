// Takes capabilities from an agent, or from a session's copy of one, in the API's own shape. It edits the lists in
// place of writing them anew, so that every other tool, and every key that this package does not know, stays.

import { CORE_TOOLS, standardToolName } from "../../access/tools/built-in-tools";
import { builtInKey, mcpKey, mcpPrefix } from "../../access/tools/capabilities";
import { isUniform, levelIn, type PermissionTable } from "../../access/tools/table";
import { toolFamily } from "../../access/tools/toolbox";
import { ENFORCED, POLICIES } from "../../access/tools/toolset";
import { isEmpty, omit } from "../../core/json";
import type { WireAgent, WireConfig, WireTool } from "../../kinds/agent/reply";
import { toolFromWire } from "../../kinds/agent/wire";

export interface NarrowOptions {
  /** Denies the last built-in tool instead of removing its toolset. A roster needs a toolset, even one that grants nothing. */
  keepToolset: boolean;
  /** Removes a server whose tools are all revoked instead of denying them, for a service that drops the denial. */
  removeServers: boolean;
}

export type ToolLists = Required<Pick<WireAgent, "tools" | "mcp_servers">>;

const DENY = { permission_policy: { type: POLICIES.off } };

/** Gives both lists without the `revoked` capabilities. `delegate` is in neither list, and is left to the caller. */
export function narrowTools(agent: WireAgent, revoked: readonly string[], options: NarrowOptions): ToolLists {
  const given = (agent.tools ?? []).map(writableTool);
  const isRemoved = (server = ""): boolean => options.removeServers && revoked.includes(mcpKey(server));
  const servers = (agent.mcp_servers ?? []).filter(({ name }) => !isRemoved(name));
  // If one of two toolsets were removed, a service that reads only the first would begin to grant the second.
  const keepToolset = options.keepToolset || given.filter(({ type }) => toolFamily(type) === "builtIn").length > 1;

  const narrowed = given.flatMap((tool): WireTool[] => {
    const unless = (key: string): WireTool[] => (revoked.includes(key) ? [] : [tool]);
    switch (toolFamily(tool.type)) {
      case "builtIn":
        return narrowBuiltIn(tool, revoked, keepToolset);
      case "mcp":
        return isRemoved(tool.mcp_server_name) ? [] : [narrowMcp(tool, revoked)];
      case "custom":
        return unless(`custom:${tool.name ?? ""}`);
      case "browser":
        return unless("browser");
      case "raw":
        return unless(`unknown:${tool.type ?? ""}`);
    }
  });
  // A server without a toolset counts as granting everything, so a denial needs a new toolset.
  const added = servers
    .filter(({ name }) => !given.some((tool) => tool.type === "mcp_toolset" && tool.mcp_server_name === name))
    .map(({ name }) => narrowMcp({ type: "mcp_toolset", mcp_server_name: name }, revoked))
    .filter((toolset) => !isUniform(mcpTable(toolset), "allow"));
  return { tools: [...narrowed, ...added], mcp_servers: servers };
}

const builtInTable = (toolset: WireTool): PermissionTable => ENFORCED.builtIn(toolFromWire(toolset));
const mcpTable = (toolset: WireTool): PermissionTable => ENFORCED.mcp(toolFromWire(toolset));

/** Sets a list, or leaves the key out if the list is empty. */
const withList = (toolset: WireTool, key: string, list: unknown[]): WireTool =>
  list.length > 0 ? { ...toolset, [key]: list } : omit(toolset, [key]);

function narrowBuiltIn(toolset: WireTool, revoked: readonly string[], keepToolset: boolean): WireTool[] {
  const table = builtInTable(toolset);
  const isGranted = (name: string): boolean => levelIn(table, name) !== "off";
  const taken = revoked.filter((key) => key === builtInKey(key) && isGranted(key));
  const closes = revoked.includes("*") && table.others !== "off";
  if (taken.length === 0 && !closes) return [toolset];

  const configs = (toolset.configs ?? []).filter(({ name = "" }) => !taken.includes(name));
  const { enabled_tools: enabled = [], disallowed_tools: disallowed = [] } = toolset;
  const rest = withList(toolset, "configs", configs);
  if (table.others !== "off" && !closes) return [{ ...rest, disallowed_tools: [...disallowed, ...taken] }];

  const listed = closes ? closedList(toolset, table).filter(isGranted) : enabled;
  const allowed = listed.filter((name) => !taken.includes(name));
  if (allowed.length > 0) return [{ ...rest, enabled_tools: allowed }];
  // An empty `enabled_tools` would grant every tool. So the toolset goes, or it lists one tool and denies that.
  if (!keepToolset && !configs.some((config) => config.enabled === true)) return [];
  return [denyingOnly(rest, taken[0] ?? "Read")];
}

/** The tools that an open toolset keeps when it is closed. `VideoGen` is among them only if the toolset names it. */
function closedList(toolset: WireTool, table: PermissionTable): string[] {
  // The service may honour this default, and then listing a tool would turn it on.
  if (toolset.default_config?.enabled === false) {
    return (toolset.configs ?? []).flatMap(({ name = "", enabled }) => (enabled === true ? name : []));
  }
  return [...new Set([...CORE_TOOLS, ...table.named.keys()])];
}

function denyingOnly(toolset: WireTool, name: string): WireTool {
  const disallowed = (toolset.disallowed_tools ?? []).filter((other) => other !== name);
  const configs = [...(toolset.configs ?? []).filter((config) => config.name !== name), { name, ...DENY }];
  return { ...withList(toolset, "disallowed_tools", disallowed), enabled_tools: [name], configs };
}

/** The tool that a capability names on this server, with the key's escapes undone. */
function mcpToolOf(key: string, server: string): string | undefined {
  const prefix = `${mcpPrefix(server)}/`;
  return key.startsWith(prefix) ? key.slice(prefix.length).replace(/%2[5A]/g, decodeURIComponent) : undefined;
}

function narrowMcp(toolset: WireTool, revoked: readonly string[]): WireTool {
  const { mcp_server_name: server = "", configs = [] } = toolset;
  const table = mcpTable(toolset);
  if (revoked.includes(mcpKey(server))) {
    if (isUniform(table, "off")) return toolset;
    const disabled = configs.map((config) => ({ ...config, enabled: false }));
    const denied = { ...toolset, ...DENY, default_config: { ...toolset.default_config, ...DENY } };
    return withList(denied, "configs", disabled);
  }
  const taken = revoked.flatMap((key) => mcpToolOf(key, server) ?? []).filter((it) => levelIn(table, it) !== "off");
  if (taken.length === 0) return toolset;
  const unnamed = taken.filter((name) => !table.named.has(name)).map((name) => ({ name }));
  const disable = (config: WireConfig): WireConfig =>
    taken.includes(config.name ?? "") ? { ...config, enabled: false } : config;
  return { ...toolset, configs: [...configs, ...unnamed].map(disable) };
}

/** A live toolset may say `bash` or hold a policy as a bare string, and a write may not. This changes no meaning. */
export function writableTool(tool: WireTool): WireTool {
  const family = toolFamily(tool.type);
  if (family !== "builtIn" && family !== "mcp") return tool;
  const standard = (name = ""): string => (family === "builtIn" ? standardToolName(name) : name);
  const names = (list: string[] = []): string[] => [...new Set(list.map(standard))];
  const [enabled, disallowed] = [names(tool.enabled_tools), names(tool.disallowed_tools)];
  const allowed = enabled.filter((name) => !disallowed.includes(name));
  const rewritten = {
    enabled_tools: allowed,
    disallowed_tools: disallowed,
    configs: tool.configs?.map((config) => ({ ...withPolicyObject(config), name: standard(config.name) })),
    default_config: withPolicyObject(tool.default_config ?? {}),
  };
  const present = Object.entries(rewritten).filter(([key]) => !isEmpty(tool[key]));
  const result = { ...withPolicyObject(tool), ...Object.fromEntries(present) };
  // No name may be in both lists, and the allow-list must not become empty.
  return enabled[0] !== undefined && allowed.length === 0 ? denyingOnly(result, enabled[0]) : result;
}

function withPolicyObject(part: WireConfig): WireConfig {
  const type = part.permission_policy;
  if (typeof type !== "string") return part;
  return type === "" ? omit(part, ["permission_policy"]) : { ...part, permission_policy: { type } };
}
