import type { Field, Leaves, Spec } from "../../core/fields";
import { asText, jsonEqual, type JsonObject, omit } from "../../core/json";
import { builtInKey, mcpKey, mcpPrefix } from "./capabilities";
import { isUniform, type Level, levelIn, permissionTable } from "./table";
import { BUILT_IN_TOOLSET, emptyToolbox, impliedTable, readToolbox, serverNames, writeToolbox } from "./toolbox";
import type { CustomTool, Tool } from "./toolbox";

/**
 * A `level` without `server` is for built-ins, and one without `name` is the default. `configured` marks an MCP tool that has a
 * config of its own, which it keeps even when its level is the default.
 */
type ToolLeaf =
  | { is: "level"; server?: string; name?: string; level: Level; configured?: boolean }
  | { is: "builtInType"; type: string }
  | { is: "mcpServer" }
  | { is: "mcpToolset"; server: string }
  | { is: "browser"; type: string }
  | { is: "custom"; name: string; tool: CustomTool }
  | { is: "raw"; type: string; wires: JsonObject[] };

/**
 * Splits `tools` by meaning: a leaf for each default, and one for the level of each name that any side mentions.
 * Merging levels, and not lists, is what keeps two narrowings of one allow-list from adding up to "everything".
 * It must come after `mcpServers` in a table of fields.
 */
export const toolsField: Field<Tool[]> = {
  empty: [],
  publicNames: true,
  split,
  join,
  affects: { prompt: ({ leaf }) => leaf.startsWith("custom:") },
  text: (name, leaf?: ToolLeaf) =>
    name.startsWith("custom:") ? asText(leaf?.is === "custom" && leaf.tool.description) : undefined,
  display: (_name, value) => {
    const leaf = value as ToolLeaf;
    return leaf.is === "level" ? leaf.level : leaf.is === "custom" ? leaf.tool : leaf;
  },
  reported(value) {
    const leaf = value as ToolLeaf;
    if (leaf.is === "custom") return omit(leaf.tool, ["type", "name"]);
    if (leaf.is === "raw") return leaf.wires;
    return leaf.is === "mcpToolset" ? true : "type" in leaf ? leaf.type : undefined;
  },
  // A config that repeats the default changes no level, so it is no reason to write.
  satisfies: (live?: ToolLeaf, desired?: ToolLeaf) =>
    jsonEqual({ ...live, configured: undefined }, { ...desired, configured: undefined }),
  // What a server grants is in its levels, whether it has a toolset or not.
  isSpelling: (leaf) => (leaf as ToolLeaf).is === "mcpToolset",
  showsAsCapability(from, to, capabilities) {
    const leaf = (from ?? to) as ToolLeaf;
    if (leaf.is === "mcpToolset") return capabilities.some(({ name }) => name.startsWith(`${mcpPrefix(leaf.server)}/`));
    return leaf.is === "level" || (leaf.is !== "builtInType" && !(from && to));
  },
};

function split(tools: unknown, spec: Spec, peers: readonly Spec[]): Leaves {
  const box = readToolbox(tools);
  const boxes = peers.map((peer) => (peer === spec ? box : readToolbox(peer.tools)));
  const leaves = new Map<string, ToolLeaf>();

  if (box.builtInType !== BUILT_IN_TOOLSET) leaves.set("builtIn:type", { is: "builtInType", type: box.builtInType });
  leaves.set("*", { is: "level", level: box.builtIn.others });
  for (const name of boxes.flatMap((each) => [...each.builtIn.exceptions.keys()])) {
    leaves.set(builtInKey(name), { is: "level", name, level: levelIn(box.builtIn, name) });
  }
  const servers = [
    ...peers.flatMap((peer) => serverNames(peer.mcpServers)),
    ...boxes.flatMap((b) => [...b.mcp.keys()]),
  ];
  for (const server of new Set(servers)) {
    const own = box.mcp.get(server) ?? impliedTable(server, spec.mcpServers);
    // Adding or removing a server changes how the other leaves are written, even if no level changes.
    if (serverNames(spec.mcpServers).includes(server)) leaves.set(`server:${server}`, { is: "mcpServer" });
    if (box.mcp.has(server)) leaves.set(mcpPrefix(server), { is: "mcpToolset", server });
    leaves.set(mcpKey(server), { is: "level", server, level: own.others });
    for (const name of boxes.flatMap((each) => [...(each.mcp.get(server)?.named.keys() ?? [])])) {
      leaves.set(mcpKey(server, name), {
        is: "level",
        server,
        name,
        level: levelIn(own, name),
        configured: own.named.has(name),
      });
    }
  }
  if (box.browserType) leaves.set("browser", { is: "browser", type: box.browserType });
  for (const [name, tool] of box.custom) leaves.set(`custom:${name}`, { is: "custom", name, tool });
  for (const [type, wires] of box.raw) leaves.set(`unknown:${type}`, { is: "raw", type, wires });
  return leaves;
}

function join(leaves: Leaves, spec: Spec): Tool[] {
  const box = emptyToolbox();
  const levels = new Map<string | undefined, Map<string | undefined, Level>>();
  const withToolset = new Set<string>();
  const isConfigured = (server: string | undefined, name: string): boolean => {
    const leaf = server === undefined ? undefined : (leaves.get(mcpKey(server, name)) as ToolLeaf | undefined);
    return leaf?.is === "level" && leaf.configured === true;
  };
  for (const leaf of leaves.values() as Iterable<ToolLeaf>) {
    if (leaf.is === "level") levels.set(leaf.server, new Map(levels.get(leaf.server)).set(leaf.name, leaf.level));
    else if (leaf.is === "builtInType") box.builtInType = leaf.type;
    else if (leaf.is === "mcpToolset") withToolset.add(leaf.server);
    else if (leaf.is === "browser") box.browserType = leaf.type;
    else if (leaf.is === "custom") box.custom.set(leaf.name, leaf.tool);
    else if (leaf.is === "raw") box.raw.set(leaf.type, leaf.wires);
  }
  for (const [server, own] of levels) {
    const others = own.get(undefined) ?? "off";
    const named = [...own].filter((entry): entry is [string, Level] => entry[0] !== undefined);
    const merged = permissionTable(
      others,
      named.filter(([name, level]) => level !== others || isConfigured(server, name)),
    );
    if (server === undefined) box.builtIn = merged;
    else if (withToolset.has(server) || !isUniform(merged, impliedTable(server, spec.mcpServers).others)) {
      box.mcp.set(server, merged);
    }
  }
  return writeToolbox(box);
}
