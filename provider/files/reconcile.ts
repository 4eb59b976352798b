import { canonical } from "../kinds/agent/canonical";
import { fromWire } from "../kinds/agent/wire";
import { asList, asObject, isEmpty, isObject, type JsonObject, same, UNKNOWN } from "../model/json";
import { familyOf } from "../model/tools";
import { counterparts, entryKey } from "./entries";
import type { Path } from "./source";
import { isSchemaPath } from "./template";

// Brings a file's data to new values with the fewest changes, and never at the cost of a variable.

const isVar = (value: unknown): boolean => isObject(value) && "$var" in value;

export function holdsVar(value: unknown, path: Path): boolean {
  if (typeof value !== "object" || value === null || isSchemaPath(path)) return false;
  return isVar(value) || Object.entries(value).some(([key, item]) => holdsVar(item, [...path, key]));
}

export interface Target {
  /** The new values, as a file would hold them. */
  form: JsonObject;
  /** The keys to change, `mcp_servers` before `tools`. */
  keys: readonly string[];
  /** The names of the MCP servers that the agent has. */
  servers: readonly string[];
}

/** What the file should hold. The places that a variable keeps from changing go to `blocked`. */
export function reconcileFile(mine: JsonObject, { form, keys, servers }: Target, blocked: Path[]): JsonObject {
  const theirs: JsonObject = { metadata: {}, ...form };
  // The short form of a model has no place for the file's variables.
  if (isObject(mine.model) && !isObject(form.model)) theirs.model = { id: form.model };
  const wanted = { ...mine };
  for (const key of keys) {
    const value = key === "tools" ? toolsFor(wanted, asList(theirs.tools), servers) : theirs[key];
    wanted[key] = reconcile(mine[key], value, [key], blocked);
    if (isEmpty(wanted[key])) delete wanted[key];
  }
  return wanted;
}

/** A toolset goes with its server. A server that stayed in the file would, without its toolset, grant all its tools. */
function toolsFor(file: JsonObject, theirs: unknown[], theirServers: readonly string[]): unknown[] {
  const servers = asList(file.mcp_servers).map((server) => asObject(server).name);
  const isOpen = isVar(file.mcp_servers) || servers.some((name) => typeof name !== "string");
  const sideOf = (tool: unknown): "mine" | "theirs" | "neither" => {
    const { type, mcp_server_name: name } = asObject(tool);
    if (type !== "mcp_toolset" || typeof name !== "string") return "theirs";
    if (!isOpen && !servers.includes(name)) return "neither";
    return theirServers.includes(name) ? "theirs" : "mine";
  };
  return [
    ...theirs.filter((tool) => sideOf(tool) === "theirs"),
    ...asList(file.tools).filter((tool) => sideOf(tool) === "mine"),
  ];
}

function reconcile(mine: unknown, theirs: unknown, path: Path, blocked: Path[]): unknown {
  if (isSchemaPath(path)) return theirs;
  // An unknown is what the variable itself became, and so no change.
  if (theirs === UNKNOWN) return mine;
  if (Array.isArray(mine) && Array.isArray(theirs ?? [])) {
    const list = reconcileList(mine, (theirs ?? []) as unknown[], path, blocked);
    return list.length > 0 ? list : theirs;
  }
  if (isObject(mine) && isObject(theirs) && !hangsOnVar(mine, theirs, path)) {
    const keys = [...new Set([...Object.keys(mine), ...Object.keys(theirs)])];
    const entries = keys.map((key) => [key, reconcile(own(mine, key), own(theirs, key), [...path, key], blocked)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (!holdsVar(mine, path)) return theirs;
  blocked.push(path);
  return mine;
}

/** Whether no key can be changed on its own: a toolset's mean something only together, and a model's options with its id. */
function hangsOnVar(mine: JsonObject, theirs: JsonObject, path: Path): boolean {
  if (isVar(mine)) return true;
  if (path[0] === "model") return isVar(mine.id) && theirs.id !== UNKNOWN;
  return (
    path[0] === "tools" && path.length === 2 && ["builtIn", "mcp"].includes(familyOf(mine.type)) && holdsVar(mine, path)
  );
}

const own = (object: JsonObject, key: string): unknown => (Object.hasOwn(object, key) ? object[key] : undefined);

function reconcileList(mine: unknown[], theirs: unknown[], path: Path, blocked: Path[]): unknown[] {
  const places = counterparts(mine, theirs);
  const added = theirs.filter((_entry, index) => !places.includes(index));
  // A new entry may be what a variable stands for, or an entry that was renamed with its secret in it.
  const isInDoubt = (entry: unknown, index: number): boolean =>
    places[index] === -1 && holdsVar(entry, [...path, index]) && (added.length > 0 || entryKey(entry) === undefined);
  const kept = mine.flatMap((entry, index) => {
    const counterpart = theirs[places[index] ?? -1];
    if (counterpart === undefined) return isInDoubt(entry, index) ? [entry] : [];
    return [reconcile(entry, spelledAs(entry, counterpart, path), [...path, index], blocked)];
  });
  if (!mine.some(isInDoubt)) return [...kept, ...added];
  blocked.push(path);
  return kept;
}

/** `theirs`, spelled as `mine` wherever that means the same: a default that is written out stays. */
function spelledAs(mine: unknown, theirs: unknown, path: Path): unknown {
  const [field] = path;
  if (path.length > 1 && field !== "multiagent") return theirs;
  const meaning = (entry: unknown): unknown =>
    field === "multiagent"
      ? canonical({ multiagent: { agents: [entry] } })
      : fromWire({ [String(field)]: [asObject(entry).type === "raw" ? asObject(entry).wire : entry] });
  const wanted = meaning(theirs);
  if (!holdsVar(mine, [...path, 0]) && same(meaning(mine), wanted)) return mine;
  if (!isObject(mine) || !isObject(theirs)) return theirs;

  let result = theirs;
  for (const key of new Set([...Object.keys(mine), ...Object.keys(theirs)])) {
    const candidate = { ...result, [key]: mine[key] };
    if (!holdsVar(mine[key], [...path, 0, key]) && same(meaning(candidate), wanted)) result = candidate;
  }
  return result;
}
