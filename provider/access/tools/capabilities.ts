import type { Spec } from "../../core/fields";
import { sortedBy, UNKNOWN, type Unknown } from "../../core/json";
import { builtInTools, CORE_TOOLS } from "./built-in-tools";
import { ALL_ALLOWED, grantsMore, type Level, levelIn } from "./table";
import { readToolbox, serverNames } from "./toolbox";

/** What an agent may do, by name. It contains no description, schema or URL, since those may be secret. */
export type Capabilities = Record<string, string>;

// A name that would read as another key is escaped, so that no capability can impersonate another.
const escape = (name: string, special: RegExp): string =>
  name.replace(special, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);

export const builtInKey = (name: string): string => escape(name, /[%:*]|^b(?=rowser$)|^d(?=elegate$)/g);
export const mcpPrefix = (server: string): string => `mcp:${escape(server, /[%/]/g)}`;
/** Without `tool`, this gives the key of the server's default. */
export const mcpKey = (server: string, tool?: string): string =>
  `${mcpPrefix(server)}/${tool === undefined ? "*" : escape(tool, /[%*]/g)}`;

export function agentCapabilities({ tools, mcpServers, multiagent }: Spec): Capabilities | Unknown {
  if (tools === UNKNOWN || mcpServers === UNKNOWN) return UNKNOWN;
  const box = readToolbox(tools);
  const found = new Map<string, string>();
  const publicLevel = (level: Level): string => (level === "off" ? "deny" : level);

  if (box.builtIn.others !== "off") found.set("*", box.builtIn.others);
  for (const name of [...builtInTools, ...box.builtIn.exceptions.keys()]) {
    const level = levelIn(box.builtIn, name);
    // A core tool that is absent is off. Any other would fall under `*`, so its denial is spelled out.
    const needsDenial = box.builtIn.others !== "off" && !CORE_TOOLS.includes(name);
    if (level !== "off" || needsDenial) found.set(builtInKey(name), publicLevel(level));
  }
  for (const server of new Set([...serverNames(mcpServers), ...box.mcp.keys()])) {
    const { others, exceptions } = box.mcp.get(server) ?? ALL_ALLOWED;
    if (others !== "off") found.set(mcpKey(server), others);
    for (const [tool, level] of exceptions) found.set(mcpKey(server, tool), publicLevel(level));
  }
  for (const name of box.custom.keys()) found.set(`custom:${name}`, "allow");
  for (const type of box.raw.keys()) found.set(`unknown:${type}`, "allow");
  if (box.browserType) found.set("browser", "allow");
  if (multiagent) found.set("delegate", multiagent === UNKNOWN ? UNKNOWN : "allow");
  return Object.fromEntries(sortedBy(found, ([key]) => key));
}

/** Gives the level of one key, whether the map names it or covers it with a `*`. An unknown level counts as `allow`. */
export function capabilityLevel(capabilities: Capabilities, key: string): Level {
  if (!Object.hasOwn(capabilities, key)) {
    const wildcard = coveringWildcard(key);
    return wildcard && wildcard !== key ? capabilityLevel(capabilities, wildcard) : "off";
  }
  const value = capabilities[key];
  return value === "deny" ? "off" : value === "ask" ? "ask" : "allow";
}

function coveringWildcard(key: string): string | undefined {
  if (key.startsWith("mcp:")) return `${key.slice(0, key.indexOf("/"))}/*`;
  return isBuiltInKey(key) && !CORE_TOOLS.includes(key) ? "*" : undefined;
}

/** Whether the key is that of a built-in tool, or `*`, which covers all of them. */
export const isBuiltInKey = (key: string): boolean => !key.includes(":") && key !== "browser" && key !== "delegate";

/** Lists the keys of a map that `*` or `mcp:<server>/*` covers, including the wildcard's own. */
export const keysUnder = (capabilities: Capabilities, wildcard: string): string[] =>
  Object.keys(capabilities).filter(wildcard === "*" ? isBuiltInKey : (key) => key.startsWith(wildcard.slice(0, -1)));

export interface CapabilityChange {
  name: string;
  from: Level;
  to: Level;
}

export const isGain = ({ from, to }: CapabilityChange): boolean => grantsMore(from, to);

/** Lists every key whose level differs, by name, with `*` last. */
export function compareCapabilities(before: Capabilities, after: Capabilities): CapabilityChange[] {
  const names = new Set([...Object.keys(before), ...Object.keys(after)]);
  return sortedBy(names, (name) => (name === "*" ? "1" : `0${name}`))
    .map((name) => ({ name, from: capabilityLevel(before, name), to: capabilityLevel(after, name) }))
    .filter(({ from, to }) => from !== to);
}

/** Gives the name of every capability that needs no declaration, followed by the `others`. */
export const capabilityNames = (others: Iterable<string>): string[] => [
  ...new Set([...builtInTools, "*", "browser", "delegate", ...others]),
];

/** Finds the capability that a user meant, whatever the case and separators: `web_fetch` gives `WebFetch`. */
export function likelyCapability(typed: string, names: readonly string[]): string | undefined {
  const plain = (name: string): string => name.trim().replace(/[_-]/g, "").toLowerCase();
  return names.find((name) => plain(name) === plain(typed));
}
