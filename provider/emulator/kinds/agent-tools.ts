import { z } from "zod";
import { invalid } from "../store/errors";
import { type Context, requireBeta } from "../store/kind";
import { anyObject, anyText, firstRepeat, nonEmpty, parse } from "../store/validation";

export type Tool = Record<string, unknown>;

export const builtInToolsetType = "agent_toolset_20260401";
export const browserToolsetType = "browser_toolset_20260714";

export const builtInNames = [
  ...["Bash", "Read", "Write", "Edit", "Glob", "Grep"],
  ...["WebFetch", "WebSearch", "DeliverArtifacts", "ImageSearch", "ImageGen", "VideoGen"],
];

const foldName = (name: string): string => name.toLowerCase().replaceAll("_", "");
/** `web_fetch` is an alias of `WebFetch`. */
export const sameBuiltIn = (a: string, b: string): boolean => foldName(a) === foldName(b);

const policyType = z.enum(["always_allow", "always_ask", "always_deny"]);
const policyObject = z.strictObject({ type: policyType });

function toolsetSchemas<T>(policy: z.ZodType<T>) {
  const permission = z.strictObject({ enabled: z.boolean(), permission_policy: policy }).partial();
  const configs = z.array(permission.extend({ name: nonEmpty() }));
  const toolset = z.strictObject({ type: z.string(), configs, default_config: permission });
  return {
    builtIn: toolset.extend({ enabled_tools: z.array(z.string()), disallowed_tools: z.array(z.string()) }).partial(),
    mcp: toolset.extend({ permission_policy: policy }).partial().extend({ mcp_server_name: nonEmpty() }),
  };
}
const apiToolsets = toolsetSchemas(policyObject);
const consoleToolsets = toolsetSchemas(z.union([policyObject, policyType]));

export type Toolset = Partial<z.infer<typeof consoleToolsets.builtIn> & z.infer<typeof consoleToolsets.mcp>>;

const browserToolset = z.strictObject({ type: z.string() });
const customTool = z.strictObject({
  type: z.string(),
  name: z.string().refine((name) => /^[\w-]{1,128}$/.test(name), "must be 1 to 128 letters, digits, '_' or '-'"),
  description: nonEmpty(),
  input_schema: anyObject.refine(({ type }) => type === "object", "must have the type 'object'"),
});

function checkBuiltInToolset(toolset: Toolset, isKnown: (name: string) => boolean): void {
  const { enabled_tools = [], disallowed_tools = [], configs = [] } = toolset;
  for (const name of [...enabled_tools, ...disallowed_tools, ...configs.map((config) => config.name)]) {
    if (!isKnown(name)) throw invalid(`unknown tool name '${name}'`);
  }
  const both = enabled_tools.find((name) => disallowed_tools.includes(name));
  if (both) throw invalid(`Tool '${both}' cannot be in both 'enabled_tools' and 'disallowed_tools'.`);
}

/** Validates a `tools` array, and returns what is stored. Only the console may write aliases and bare policies. */
export function acceptTools(tools: Tool[], context: Context): Tool[] {
  const { extraBuiltInTools = [], refusedBuiltInTools = [], extraToolTypes = [], dropMcpPolicy } = context.settings;
  const known = [...builtInNames, ...extraBuiltInTools].filter((name) => !refusedBuiltInTools.includes(name));
  const isKnown = (name: string): boolean =>
    context.isConsole ? known.some((other) => sameBuiltIn(name, other)) : known.includes(name);
  const toolsets = context.isConsole ? consoleToolsets : apiToolsets;
  const customNames: string[] = [];

  for (const [index, tool] of tools.entries()) {
    const at = `tools[${index}]`;
    const type = parse(anyText, tool.type, `${at}.type`);
    if (type === builtInToolsetType) {
      checkBuiltInToolset(parse<Toolset>(toolsets.builtIn, tool, at), isKnown);
    } else if (type === "mcp_toolset") {
      parse<Toolset>(toolsets.mcp, tool, at);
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
  return tools.map((tool) => ({
    ...tool,
    ...(dropMcpPolicy && tool.type === "mcp_toolset" && { permission_policy: undefined }),
    ...(context.settings.dropToolConfigs && { configs: undefined }),
  }));
}

/** Reverses the tools, and every list in them whose order has no meaning. */
export function reverseTools(tools: Tool[]): Tool[] {
  return tools.toReversed().map((tool) => {
    if (tool.type !== builtInToolsetType && tool.type !== "mcp_toolset") return tool;
    return Object.fromEntries(
      Object.entries(tool).map(([key, value]) => [key, Array.isArray(value) ? value.toReversed() : value]),
    );
  });
}
