import { packed } from "../../core/deep-json";
import { type JsonObject, sortedBy, stableJson } from "../../core/json";
import * as read from "../../core/readers";
import { ALL_ALLOWED, ALL_OFF, isUniform, type PermissionTable, widest } from "./table";
import {
  type BuiltInKeys,
  ENFORCED,
  type GivenTool,
  type McpKeys,
  readTool,
  type ToolsetReading,
  writeBuiltIn,
  writeMcp,
} from "./toolset";

// Builders return these, and upgrading the package must never make a diff: they stay when the vendor moves on.
export const BUILT_IN_TOOLSET = "agent_toolset_20260401";
export const BROWSER_TOOLSET = "browser_toolset_20260714";

export const BUILT_IN_PATTERN = /^agent_toolset_\d{8}$/;
export const BROWSER_PATTERN = /^browser_toolset_\d{8}$/;

export type Family = "builtIn" | "mcp" | "custom" | "browser" | "raw";

/** Classifies a tool type, ignoring its date. Every type that this package does not know is `raw`. */
export function toolFamily(type: unknown): Family {
  if (typeof type !== "string") return "raw";
  if (BUILT_IN_PATTERN.test(type)) return "builtIn";
  if (BROWSER_PATTERN.test(type)) return "browser";
  return type === "mcp_toolset" ? "mcp" : type === "custom" ? "custom" : "raw";
}

export type CustomTool = { type: "custom"; name: string; description: unknown; inputSchema: unknown };

/** One entry of a normalized `tools` list. The browser toolset has only its `type`. */
export type Tool =
  | ({ type: string } & BuiltInKeys)
  | ({ type: "mcp_toolset"; mcpServerName: string } & McpKeys)
  | CustomTool
  | { type: "raw"; wire: JsonObject };

/** The meaning of a `tools` list, independent of its order and spelling. */
export interface Toolbox {
  builtInType: string;
  builtIn: PermissionTable;
  /** By server, for the servers that have a toolset. */
  mcp: Map<string, PermissionTable>;
  custom: Map<string, CustomTool>;
  browserType?: string;
  /** Wire objects by their type. */
  raw: Map<string, JsonObject[]>;
}

export function emptyToolbox(): Toolbox {
  return { builtInType: BUILT_IN_TOOLSET, builtIn: ALL_OFF, mcp: new Map(), custom: new Map(), raw: new Map() };
}

const toolList = read.list(readTool);
const readWire = read.object({ type: read.text });

export const readTools = (tools: unknown): GivenTool[] => toolList(tools) ?? [];

export function readToolbox(tools: unknown, reading: ToolsetReading = ENFORCED): Toolbox {
  const box = emptyToolbox();
  for (const tool of readTools(tools)) {
    const { type = "", name = "", mcpServerName: server = "" } = tool;
    switch (toolFamily(type)) {
      case "builtIn":
        box.builtIn = box.builtIn === ALL_OFF ? reading.builtIn(tool) : widest([box.builtIn, reading.builtIn(tool)]);
        if (!isUniform(box.builtIn, "off")) box.builtInType = type;
        break;
      case "mcp":
        box.mcp.set(server, widest([box.mcp.get(server) ?? ALL_OFF, reading.mcp(tool)]));
        break;
      case "custom":
        box.custom.set(name, {
          type: "custom",
          name,
          description: tool.description,
          inputSchema: packed(tool.inputSchema),
        });
        break;
      case "browser":
        box.browserType = type;
        break;
      case "raw": {
        const wire = readWire(packed(tool.wire)) ?? {};
        const { type: key = "" } = wire;
        box.raw.set(key, sortedBy([...(box.raw.get(key) ?? []), wire], stableJson));
      }
    }
  }
  return box;
}

/** Writes the canonical `tools` list for a toolbox. */
export function writeToolbox(box: Toolbox): Tool[] {
  const inOrder = <T>(entries: Map<string, T>): [string, T][] => sortedBy(entries, ([name]) => name);
  return [
    ...(isUniform(box.builtIn, "off") ? [] : [{ type: box.builtInType, ...writeBuiltIn(box.builtIn) }]),
    ...(box.browserType ? [{ type: box.browserType }] : []),
    ...inOrder(box.mcp).map(([mcpServerName, table]) => ({ type: "mcp_toolset", mcpServerName, ...writeMcp(table) })),
    ...inOrder(box.custom).map(([, tool]) => tool),
    ...inOrder(box.raw).flatMap(([, wires]) => wires.map((wire) => ({ type: "raw", wire }))),
  ];
}

const serverList = read.list(read.object({ name: read.text, url: read.text }));

/** Reads `mcpServers`, which need not be valid. A name or a URL that is no text, such as a variable, is "". */
export const readServers = (mcpServers: unknown): { name: string; url: string }[] =>
  (serverList(mcpServers) ?? []).map(({ name = "", url = "" }) => ({ name, url }));

export const serverNames = (mcpServers: unknown): string[] => readServers(mcpServers).map(({ name }) => name);

/** Lists the servers that no toolset in `tools` names. */
export function serversWithoutToolset(tools: unknown, mcpServers: unknown): string[] {
  const named = readTools(tools).map(({ mcpServerName }) => mcpServerName);
  return serverNames(mcpServers).filter((name) => !named.includes(name));
}

/** The vendor does not say what a server without a toolset grants, so assume that it grants everything. */
export const impliedTable = (server: string, mcpServers: unknown): PermissionTable =>
  serverNames(mcpServers).includes(server) ? ALL_ALLOWED : ALL_OFF;
