import { asObject, asObjects, asText, asTexts, type JsonObject, sortedBy, withoutEmpty } from "./json";

export type Level = "off" | "ask" | "allow";

const RANK: Record<Level, number> = { off: 0, ask: 1, allow: 2 };

export const rises = (from: Level, to: Level): boolean => RANK[to] > RANK[from];

/** What a toolset means: a level for every name there is or will be. No exception equals the default. */
export interface Table {
  others: Level;
  exceptions: ReadonlyMap<string, Level>;
}

export function table(others: Level, levels: Iterable<readonly [string, Level]> = []): Table {
  const exceptions = [...levels].filter(([, level]) => level !== others);
  return { others, exceptions: new Map(sortedBy(exceptions, ([name]) => name)) };
}

export const ALL_OFF = table("off");
export const ALL_ALLOWED = table("allow");

export const levelIn = (of: Table, name: string): Level => of.exceptions.get(name) ?? of.others;
export const isUniform = (of: Table, level: Level): boolean => of.others === level && of.exceptions.size === 0;

/** The most that any of the tables grants. For repeated entries, whose meaning the vendor does not state. */
export function widest(tables: readonly Table[]): Table {
  const names = tables.flatMap((each) => [...each.exceptions.keys()]);
  return table(
    highest(tables.map((each) => each.others)),
    names.map((name) => [name, highest(tables.map((each) => levelIn(each, name)))]),
  );
}

const highest = (levels: Level[]): Level => levels.reduce((a, b) => (rises(a, b) ? b : a), "off");

export const POLICIES: Readonly<Record<Level, string>> = {
  off: "always_deny",
  ask: "always_ask",
  allow: "always_allow",
};

/** A policy that this package does not know is read as the worst case. */
function policyLevel(config: unknown): Level | undefined {
  const { type } = asObject(asObject(config).permissionPolicy);
  if (type == null) return undefined;
  return type === POLICIES.off ? "off" : type === POLICIES.ask ? "ask" : "allow";
}

/**
 * Reads a built-in or MCP toolset. What the service is not known to honour is read as granted:
 * `defaultConfig.enabled: false` turns nothing off, and `enabled: true` reaches past the allow-list.
 */
export function readTable(toolset: JsonObject): Table {
  const allowList = asTexts(toolset.enabledTools);
  const denyList = asTexts(toolset.disallowedTools);
  const configs = asObjects(toolset.configs);
  const baseline = policyLevel(toolset.defaultConfig) ?? "allow";
  const closed = allowList.length > 0;

  const level = (name: string, config: JsonObject): Level => {
    if (denyList.includes(name) || config.enabled === false) return "off";
    if (closed && !allowList.includes(name) && config.enabled !== true) return "off";
    return policyLevel(config) ?? baseline;
  };
  const levels = new Map([...allowList, ...denyList].map((name) => [name, level(name, {})]));
  const configured = new Map<string, Level>();
  for (const config of configs) {
    const name = asText(config.name);
    configured.set(name, highest([configured.get(name) ?? "off", level(name, config)]));
  }
  return table(closed ? "off" : baseline, new Map([...levels, ...configured]));
}

const policy = (level: Level): JsonObject => ({ permissionPolicy: { type: POLICIES[level] } });

/** The keys of a built-in toolset. Not for a table that is all off: an empty allow-list grants everything. */
export function writeBuiltIn({ others, exceptions }: Table): JsonObject {
  const entries = [...exceptions];
  const baseline = others === "off" ? "allow" : others;
  return withoutEmpty({
    enabledTools: others === "off" ? entries.map(([name]) => name) : [],
    disallowedTools: entries.filter(([, level]) => level === "off").map(([name]) => name),
    configs: entries
      .filter(([, level]) => level !== "off" && level !== baseline)
      .map(([name, level]) => ({ name, ...policy(level) })),
    defaultConfig: others === "ask" ? policy(others) : undefined,
  });
}

/** The keys of an MCP toolset, which has no name lists. */
export function writeMcp({ others, exceptions }: Table): JsonObject {
  return withoutEmpty({
    configs: [...exceptions].map(([name, level]) => ({
      name,
      ...(level === "off" ? { enabled: false } : policy(level)),
    })),
    defaultConfig: others === "allow" ? undefined : policy(others),
  });
}
