import { asObject, type JsonObject, withoutEmpty } from "../../core/json";
import * as read from "../../core/readers";
import { CORE_TOOLS, standardToolName } from "./built-in-tools";
import { highest, type Level, levelIn, permissionTable, type PermissionTable } from "./table";

// A toolset has two readings. A program or a file declares a default in `defaultConfig`, but Qoder does not enforce
// that field. So a declaration is read as it was meant, and then written in a form on which both readings agree.

type Policy = { permissionPolicy: { type: (typeof POLICIES)[Level] } };
type ToolConfig = { name: string; enabled?: false } & Partial<Policy>;
export type BuiltInKeys = { enabledTools?: string[]; disallowedTools?: string[]; configs?: ToolConfig[] };
export type McpKeys = { configs?: ToolConfig[]; defaultConfig?: Policy } & Partial<Policy>;

const readConfig = read.object({ name: read.text });

/** Reads an entry of `tools` as a program spells it. It need not be valid or in normal form. */
export const readTool = read.object({
  type: read.text,
  name: read.text,
  mcpServerName: read.text,
  enabledTools: read.texts,
  disallowedTools: read.texts,
  configs: read.list(readConfig),
});

export type GivenTool = read.Result<typeof readTool>;
type GivenConfig = read.Result<typeof readConfig>;

export interface ToolsetReading {
  builtIn(toolset: GivenTool): PermissionTable;
  mcp(toolset: GivenTool): PermissionTable;
}

/** How Qoder treats a toolset. Live agents, stored state and canonical specs are all read this way. */
export const ENFORCED: ToolsetReading = {
  builtIn: (toolset) => readBuiltIn(toolset, "allow"),
  mcp: (toolset) => readMcp(toolset, policyLevel(toolset) ?? "allow"),
};

/** What the author of a program or a file meant by a toolset. */
export const DECLARED: ToolsetReading = {
  builtIn: (toolset) => enforceable(readBuiltIn(toolset, declaredDefault(toolset))),
  mcp: (toolset) => readMcp(toolset, declaredDefault(toolset)),
};

export const POLICIES = {
  off: "always_deny",
  ask: "always_ask",
  allow: "always_allow",
} as const;

/** Old versions of an agent contain a policy as a bare string. */
export const policyType = (policy: unknown): unknown => (typeof policy === "string" ? policy : asObject(policy).type);

/** Reads an object's `permissionPolicy`. A policy that this package does not know counts as `allow`. */
export function policyLevel(toolsetOrConfig: unknown): Level | undefined {
  const type = policyType(asObject(toolsetOrConfig).permissionPolicy);
  if (type == null || type === "") return undefined;
  return type === POLICIES.off ? "off" : type === POLICIES.ask ? "ask" : "allow";
}

export const declaredDefault = (toolset: JsonObject): Level =>
  policyLevel(toolset) ?? policyLevel(toolset.defaultConfig) ?? "allow";

/**
 * Qoder has no field that makes future built-ins ask. A default of `ask` becomes a closed list of the tools that
 * every region accepts and those that the toolset names.
 */
export function enforceable(builtIn: PermissionTable): PermissionTable {
  if (builtIn.others !== "ask") return builtIn;
  return permissionTable(
    "off",
    [...CORE_TOOLS, ...builtIn.named.keys()].map((name) => [name, levelIn(builtIn, name)]),
  );
}

/** Whether `enabled: true` reaches past the allow-list is not known, so it is read as a grant. */
function readBuiltIn(toolset: GivenTool, fallback: Level): PermissionTable {
  const { enabledTools = [], disallowedTools = [], configs = [] } = toolset;
  const allowList = new Set(enabledTools.map((name) => standardToolName(name)));
  const denyList = new Set(disallowedTools.map((name) => standardToolName(name)));
  const closed = allowList.size > 0;
  const level = (name: string, config: GivenConfig): Level => {
    if (denyList.has(name) || (closed && !allowList.has(name) && config.enabled !== true)) return "off";
    return configLevel(config, fallback);
  };
  const listed = [...allowList, ...denyList].map((name) => [name, level(name, {})] as const);
  const renamed = configs.map((config) => ({ ...config, name: standardToolName(config.name ?? "") }));
  return permissionTable(closed ? "off" : fallback, new Map([...listed, ...configuredLevels(renamed, level)]));
}

/**
 * Whether a config's `always_allow` beats the toolset's `always_deny` is not known. It is read as a grant, so a tool
 * never has more than its level says.
 */
const readMcp = ({ configs = [] }: GivenTool, fallback: Level): PermissionTable =>
  permissionTable(
    fallback,
    configuredLevels(configs, (_name, config) => configLevel(config, fallback)),
  );

const configLevel = (config: GivenConfig, fallback: Level): Level =>
  config.enabled === false ? "off" : (policyLevel(config) ?? fallback);

/** A tool with several configs gets the most that any of them grants. */
function configuredLevels(
  configs: GivenConfig[],
  level: (name: string, config: GivenConfig) => Level,
): Map<string, Level> {
  const levels = new Map<string, Level>();
  for (const config of configs) {
    const { name = "" } = config;
    levels.set(name, highest([levels.get(name) ?? "off", level(name, config)]));
  }
  return levels;
}

export const policy = (level: Level): Policy => ({ permissionPolicy: { type: POLICIES[level] } });

/** Writes the keys of a built-in toolset. The table must not be all off: an empty allow-list grants everything. */
export function writeBuiltIn(builtIn: PermissionTable): BuiltInKeys {
  const { others, exceptions } = enforceable(builtIn);
  const namesAt = (wanted: Level): string[] => [...exceptions.keys()].filter((name) => exceptions.get(name) === wanted);
  return withoutEmpty({
    enabledTools: others === "off" ? [...exceptions.keys()] : [],
    disallowedTools: namesAt("off"),
    configs: namesAt("ask").map((name) => ({ name, ...policy("ask") })),
  });
}

/**
 * Writes the keys of an MCP toolset. Qoder enforces the toolset's own `permissionPolicy`. The vendor's SDKs still send
 * `defaultConfig`, so it gets the same value. No named tool depends on either: each has a config.
 */
export function writeMcp({ others, named }: PermissionTable): McpKeys {
  return withoutEmpty({
    configs: [...named].map(([name, level]) => ({ name, ...(level === "off" ? { enabled: false } : policy(level)) })),
    ...(others !== "allow" && { ...policy(others), defaultConfig: policy(others) }),
  });
}
