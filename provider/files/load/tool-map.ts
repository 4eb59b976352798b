// As a map, `tools` has the lists of the builders in `qoder.tools`, for built-ins and MCP tools together.
import { isUniform, type Level, permissionTable, type PermissionTable } from "../../access/tools/table";
import {
  BROWSER_TOOLSET,
  BUILT_IN_TOOLSET,
  readToolbox,
  serverNames,
  serversWithoutToolset,
} from "../../access/tools/toolbox";
import { DECLARED, enforceable, policy, writeBuiltIn, writeMcp } from "../../access/tools/toolset";
import {
  asList,
  asObject,
  asObjects,
  isObject,
  jsonEqual,
  type JsonObject,
  omit,
  someNested,
  withoutEmpty,
} from "../../core/json";
import { groupBy } from "../../core/memo";
import * as read from "../../core/readers";
import { normalizeTools } from "../../kinds/agent/normalize";
import { toolFromWire } from "../../kinds/agent/wire";
import type { Fault } from "../../kinds/kind";
import { toSnake } from "../../kinds/wire";
import type { Path } from "../yaml/source";
import { catalogIds, catalogTools } from "./tool-catalog";

/** `mcp__<server>__<tool>`. With no tool, or `*`, it means all of the server's tools. */
export const MCP_NAME = /^mcp__(.+?)(?:__\*|__(.+))?$/;

export const LEVELS = { allow: "allow", ask: "ask", deny: "off" } as const;
export type ListName = keyof typeof LEVELS;
export const LISTS = Object.keys(LEVELS) as ListName[];
const KEYS = [...LISTS, "others", "custom", "catalog", "browser"];

/** Reads what is usable of `custom`. `toolMapFaults` reports the rest. */
const readCustom = read.list(read.record);

export const isToolMap = (tools: unknown): tools is JsonObject => isObject(tools) && !("$var" in tools);

/** Gives the list that the tools which the map does not name count as being in. */
export const othersOf = (map: JsonObject): ListName => LISTS.find((list) => list === map.others) ?? "deny";

/** One name in one of the lists. A built-in has no `server`, and a whole server has no `tool`. */
interface Named {
  server?: string;
  tool?: string;
  list: ListName;
  path: Path;
}

const namesIn = (map: JsonObject): Named[] =>
  LISTS.flatMap((list) =>
    (read.texts(map[list]) ?? []).map((name, index) => {
      const [, server, tool] = MCP_NAME.exec(name) ?? [];
      return { server, tool: server === undefined ? name : tool, list, path: ["tools", list, index] };
    }),
  );

/** The level of a server's own name, or else `others`, is the level of the tools that are not named. */
function tableOf(named: Named[], others: ListName): PermissionTable {
  const levels = named.flatMap(({ tool, list }) => (tool === undefined ? [] : [[tool, LEVELS[list]] as const]));
  return permissionTable(LEVELS[named.find(({ tool }) => tool === undefined)?.list ?? others], levels);
}

/** Gives the toolsets, in a file's spelling, that the map means. Its custom tools come first, and then the catalog's. */
export function mapToToolsets(map: JsonObject, mcpServers: unknown, file?: string): JsonObject[] {
  const byServer = groupBy(namesIn(map), ({ server }) => server);
  const builtIn = tableOf(byServer.get(undefined) ?? [], othersOf(map));
  // A closed list does not need the denied names, but validation must see them to refuse a misspelt one.
  const disallowedTools = [...builtIn.named].flatMap(([name, level]) => (level === "off" ? [name] : []));
  // A server with no toolset would grant all its tools.
  const servers = new Set([...byServer.keys(), ...serverNames(mcpServers)].flatMap((name) => name || []));
  const toolsets = [
    ...(isUniform(enforceable(builtIn), "off")
      ? []
      : [{ type: BUILT_IN_TOOLSET, ...withoutEmpty({ ...writeBuiltIn(builtIn), disallowedTools }) }]),
    ...[...servers].map((mcpServerName) => ({
      type: "mcp_toolset",
      mcpServerName,
      ...writeMcp(tableOf(byServer.get(mcpServerName) ?? [], othersOf(map))),
    })),
    ...(map.browser === true ? [{ type: BROWSER_TOOLSET }] : []),
  ];
  return [
    ...(readCustom(map.custom) ?? []).map((tool) => ({ ...tool, type: "custom" })),
    ...catalogTools(map, file),
    ...asObjects(toSnake(toolsets)),
  ];
}

/** Gives each server that a variable names, and that `tools` does not, the level of the others. */
export function closeServers(args: JsonObject, others: ListName): JsonObject {
  const closed = serversWithoutToolset(args.tools, args.mcpServers).map((mcpServerName) => ({
    type: "mcp_toolset",
    mcpServerName,
    ...policy(LEVELS[others]),
  }));
  return { ...args, tools: [...asList(args.tools), ...closed] };
}

/** Checks the map's own shape. The rules for toolsets check what it expands to. */
export function* toolMapFaults(map: JsonObject): Generator<Fault> {
  const at = (message: string, ...below: Path): Fault => ({ path: ["tools", ...below], message });
  if ("type" in map) {
    yield at("has a toolset in place of a list of them. Put the toolset in a list.");
    return;
  }
  for (const key of Object.keys(map).filter((each) => !KEYS.includes(each))) {
    yield at(`is not a known key. Use one of: ${KEYS.join(", ")}.`, key);
  }
  for (const list of LISTS.filter((each) => map[each] != null && map[each] !== read.texts(map[each]))) {
    yield at(
      "needs a list of names, as in [Read, mcp__github__get_issue]. For other names in one stack, use stacks.",
      list,
    );
  }
  if (map.others != null && map.others !== othersOf(map)) {
    yield at('is not one of the allowed values. Use "allow" or "ask" or "deny".', "others");
  }
  if (map.browser != null && typeof map.browser !== "boolean") {
    yield at("has the wrong type. Give true or false: Qoder takes no policy for the browser.", "browser");
  }
  if (map.catalog != null && !jsonEqual(map.catalog, catalogIds(map))) {
    yield at("needs a list of ids, as in [search]. `pulumi-qoder catalog` lists Snorbe's.", "catalog");
  }
  const isTool = (tool: unknown): boolean => isToolMap(tool) && (tool.type ?? "custom") === "custom";
  if (map.custom != null && !(Array.isArray(map.custom) && map.custom.every(isTool))) {
    yield at("needs a list of tools, each with a name, a description and an input_schema.", "custom");
  }

  for (const [server, named] of groupBy(namesIn(map), (each) => each.server)) {
    for (const [first, ...rest] of groupBy(named, ({ tool }) => tool).values()) {
      const message = `is in ${first?.list} too. Keep it in one list.`;
      yield* rest.filter(({ list }) => list !== first?.list).map(({ path }) => ({ path, message }));
    }
    // Whoever only denies a tool expects the rest to be granted, which they are not.
    const isClosed = tableOf(named, othersOf(map)).others === "off";
    const denial = named.find(({ list, tool }) => list === "deny" && tool !== undefined);
    if (!denial || !isClosed) continue;
    const needless = "denies a tool that nothing grants. Remove it, or grant the rest with";
    if (server === undefined) yield { path: denial.path, message: `${needless} others: allow or others: ask.` };
    else if (map.others == null && named.every(({ list, tool }) => list === "deny" && tool !== undefined)) {
      yield { path: denial.path, message: `${needless} mcp__${server} in allow or ask.` };
    }
  }
}

/** Turns a path in the toolsets that a map expands to into the path in the map. */
export function pathInToolMap(map: JsonObject, mcpServers: unknown, path: Path): Path {
  const [, index, ...rest] = path;
  if (typeof index !== "number") return path;
  const toolset = mapToToolsets(map, mcpServers)[index] ?? {};
  const inCatalog = index - asList(map.custom).length;
  if (toolset.type === "custom")
    return inCatalog < 0 ? ["tools", "custom", index, ...rest] : ["tools", "catalog", inCatalog];
  const name = rest.reduce<unknown>(
    (value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key],
    toolset,
  );
  const named = namesIn(map).filter(({ server }) => server === toolset.mcp_server_name);
  return (named.find(({ tool }) => tool === name) ?? named[0])?.path ?? ["tools"];
}

const isCustom = ({ type }: JsonObject): boolean => type === "custom";

/** Gives the map that means exactly these toolsets, if there is one. It keeps as much of a `written` map as it can. */
export function toolsetsToMap(
  toolsets: JsonObject[],
  mcpServers: unknown,
  written: JsonObject = {},
  file?: string,
): JsonObject | undefined {
  const granting = toolsets.filter((toolset) => !isCustom(toolset)).map(toolFromWire);
  const isReference = (value: unknown): boolean => "$var" in asObject(value);
  if (someNested(granting, isReference)) return undefined;
  const meaning = normalizeTools(granting, DECLARED);
  const saysTheSame = (map: JsonObject): boolean =>
    [...toolMapFaults(map)].length === 0 &&
    jsonEqual(normalizeTools(mapToToolsets(map, mcpServers).map(toolFromWire), DECLARED), meaning);

  const box = readToolbox(granting, DECLARED);
  const withOthers = (others: ListName): JsonObject => {
    const levels = new Map(others === "ask" ? box.builtIn.named : box.builtIn.exceptions);
    if (others === "ask") {
      for (const name of enforceable(permissionTable("ask")).named.keys()) {
        if (levels.get(name) === "ask") levels.delete(name);
        else if (!levels.has(name)) levels.set(name, "off");
      }
    }
    for (const [server, table] of box.mcp) {
      const onlyDenies = table.named.size > 0 && [...table.named.values()].every((level) => level === "off");
      if (table.others !== LEVELS[others] || (others === "deny" && onlyDenies))
        levels.set(`mcp__${server}`, table.others);
      for (const [tool, level] of table.named) levels.set(`mcp__${server}__${tool}`, level);
    }
    const lists = LISTS.map((list) => [list, namesAt(levels, LEVELS[list], read.texts(written[list]) ?? [])] as const);
    const isWritten = written.others != null || others !== "deny";
    return withoutEmpty({
      ...Object.fromEntries(lists),
      others: isWritten ? others : undefined,
      browser: box.browserType && true,
    });
  };
  const candidates = [
    omit(written, ["custom", "catalog"]),
    ...[othersOf(written), "deny" as const, "allow" as const].map(withOthers),
  ];
  const map = candidates.find(saysTheSame);
  // A tool of the catalog that was edited is no longer the locked one, so it is written out.
  const isAmong = (tools: JsonObject[], tool: JsonObject): boolean => tools.some((other) => jsonEqual(other, tool));
  const locked = catalogTools(written, file).filter((tool) => isAmong(toolsets, tool));
  const custom = toolsets
    .filter((tool) => isCustom(tool) && !isAmong(locked, tool))
    .map((tool) => omit(tool, ["type"]));
  return map && { ...map, ...withoutEmpty({ custom, catalog: locked.map(({ name }) => name) }) };
}

/** Lists the names at a level. Those that the file has already keep their order. */
function namesAt(levels: Map<string, Level>, level: Level, written: string[]): string[] {
  return [...new Set([...written, ...levels.keys()])].filter((name) => levels.get(name) === level);
}
