import { z } from "zod";
import { invalid } from "../store/errors";
import { type Context, requireBeta } from "../store/kind";
import { anyObject, filled, firstRepeat, parse } from "../store/validation";

export type Tool = Record<string, unknown>;

export const builtInToolsetType = "agent_toolset_20260401";
const browserToolsetType = "browser_toolset_20260714";

const builtIns = [
  ...["Bash", "Read", "Write", "Edit", "Glob", "Grep"],
  ...["WebFetch", "WebSearch", "DeliverArtifacts", "ImageSearch", "ImageGen"],
];

const permissions = {
  enabled: z.boolean().optional(),
  permission_policy: z.strictObject({ type: z.enum(["always_allow", "always_ask", "always_deny"]) }).optional(),
};
const toolset = z.strictObject({
  type: z.string(),
  configs: z.array(z.strictObject({ name: filled(), ...permissions })).optional(),
  default_config: z.strictObject(permissions).optional(),
});
const builtInToolset = toolset.extend({
  enabled_tools: z.array(z.string()).optional(),
  disallowed_tools: z.array(z.string()).optional(),
});
const mcpToolset = toolset.extend({ mcp_server_name: filled() });
const browserToolset = z.strictObject({ type: z.string() });
const customTool = z.strictObject({
  type: z.string(),
  name: z.string().refine((name) => /^[\w-]{1,128}$/.test(name), "must be 1 to 128 letters, digits, '_' or '-'"),
  description: filled(),
  input_schema: anyObject.refine(({ type }) => type === "object", "must have the type 'object'"),
});

function checkBuiltInToolset(tool: z.infer<typeof builtInToolset>, known: string[]): void {
  const { enabled_tools = [], disallowed_tools = [], configs = [] } = tool;
  for (const name of [...enabled_tools, ...disallowed_tools, ...configs.map((config) => config.name)]) {
    if (!known.includes(name)) throw invalid(`unknown tool name '${name}'`);
  }
  const both = enabled_tools.find((name) => disallowed_tools.includes(name));
  if (both) throw invalid(`Tool '${both}' cannot be in both 'enabled_tools' and 'disallowed_tools'.`);
}

/** Refuses a `tools` array that the service would. One that passes is stored exactly as it came. */
export function checkTools(tools: Tool[], context: Context): void {
  const { extraBuiltInTools = [], extraToolTypes = [] } = context.settings;
  const known = [...builtIns, ...extraBuiltInTools];
  const customNames: string[] = [];

  for (const [index, tool] of tools.entries()) {
    const at = `tools[${index}]`;
    const type = parse(z.string(), tool.type, `${at}.type`);
    if (type === builtInToolsetType) {
      checkBuiltInToolset(parse(builtInToolset, tool, at), known);
    } else if (type === "mcp_toolset") {
      parse(mcpToolset, tool, at);
    } else if (type === browserToolsetType) {
      parse(browserToolset, tool, at);
      requireBeta(context, "browser-use-2026-07-14", `tools containing ${browserToolsetType}`);
    } else if (type === "custom") {
      const { name } = parse(customTool, tool, at);
      if (known.includes(name) || name.startsWith("mcp__")) throw invalid(`Custom tool name '${name}' is reserved.`);
      customNames.push(name.toLowerCase());
    } else if (!extraToolTypes.includes(type)) {
      throw invalid(`Tool type '${type}' is not supported.`);
    }
  }

  const repeated = firstRepeat(customNames);
  if (repeated) throw invalid(`Custom tool name '${repeated}' is used more than once.`);
}

/** The same tools, with every list whose order has no meaning reversed. */
export function reverseTools(tools: Tool[]): Tool[] {
  return tools.toReversed().map((tool) => {
    if (tool.type !== builtInToolsetType && tool.type !== "mcp_toolset") return tool;
    return Object.fromEntries(
      Object.entries(tool).map(([key, value]) => [key, Array.isArray(value) ? value.toReversed() : value]),
    );
  });
}
