// The vendor's rules for one tool call, read afresh from its documentation. It works on the wire shape, one call at a
// time, and shares no code with the provider, so that a mistake there does not repeat here.

export const BUNDLED = [
  "Bash",
  "Read",
  "Write",
  "Edit",
  "Glob",
  "Grep",
  "WebFetch",
  "WebSearch",
  "DeliverArtifacts",
].concat(["ImageSearch", "ImageGen"]);
/** Built-ins that are newer than the package. */
export const NEWER = ["Notebook", "Deploy"];
export const SERVERS = ["github", "a/b"];
export const MCP_TOOLS = ["read", "push", "b/push"];
export const CUSTOM = ["lookup", "refund"];

export type Call = { builtIn: string } | { server: string; tool: string } | { custom: string } | { browser: true };

/** Every call that the generators can tell apart. No declaration ever names "Unnamed". */
export const CALLS: Call[] = [
  ...[...BUNDLED, ...NEWER, "Unnamed"].map((builtIn) => ({ builtIn })),
  ...SERVERS.flatMap((server) => [...MCP_TOOLS, "Unnamed"].map((tool) => ({ server, tool }))),
  ...CUSTOM.map((custom) => ({ custom })),
  { browser: true },
];

export function outcome(agent, call: Call): "off" | "ask" | "allow" {
  const find = (test) => (agent.tools ?? []).find(test);
  if ("browser" in call) return find(({ type }) => type.startsWith("browser_toolset_")) ? "allow" : "off";
  if ("custom" in call) return find(({ type, name }) => type === "custom" && name === call.custom) ? "allow" : "off";
  if ("server" in call) {
    if (!agent.mcp_servers?.some(({ name }) => name === call.server)) return "off";
    return byPolicy(find((tool) => tool.mcp_server_name === call.server) ?? {}, call.tool);
  }
  const toolset = find(({ type }) => type.startsWith("agent_toolset_"));
  if (!toolset || toolset.disallowed_tools?.includes(call.builtIn)) return "off";
  if (toolset.enabled_tools?.length && !toolset.enabled_tools.includes(call.builtIn)) return "off";
  return byPolicy(toolset, call.builtIn);
}

function byPolicy(toolset, name) {
  const config = toolset.configs?.find((each) => each.name === name);
  if (config?.enabled === false) return "off";
  const policy = config?.permission_policy ?? toolset.default_config?.permission_policy ?? { type: "always_allow" };
  return ({ always_allow: "allow", always_ask: "ask", always_deny: "off" } as const)[policy.type]!;
}

export const outcomes = (agent) => CALLS.map((call) => outcome(agent, call));

/** A call's level as the manual says to read it from a `capabilities` map. */
export function documented(capabilities, call: Call) {
  let value;
  if ("browser" in call) value = capabilities.browser;
  else if ("custom" in call) value = capabilities[`custom:${call.custom}`];
  else if ("server" in call) {
    const server = `mcp:${encodeURIComponent(call.server)}`;
    value = capabilities[`${server}/${call.tool}`] ?? capabilities[`${server}/*`];
  } else value = capabilities[call.builtIn] ?? (BUNDLED.includes(call.builtIn) ? undefined : capabilities["*"]);
  return value === undefined || value === "deny" ? "off" : value;
}
