import { type Level, levelIn, type PermissionTable, permissionTable } from "../../access/tools/table";
import { emptyToolbox, impliedTable, readToolbox, type Toolbox, writeToolbox } from "../../access/tools/toolbox";
import type { JsonObject } from "../../core/json";
import { agentFromWire, agentToWire } from "../../kinds/agent/wire";

// Restrictions go through the provider's own writer and reader, so that a check tests what a deployment sends.

export const MCP_SERVER = "doctor";

export const levels = (others: Level, named: Record<string, Level> = {}): PermissionTable =>
  permissionTable(others, Object.entries(named));

const wireTools = (box: Partial<Toolbox>): unknown =>
  agentToWire({ name: "", model: "", tools: writeToolbox({ ...emptyToolbox(), ...box }) }).tools;

/** The fields of an agent with these built-in tools. */
export const withBuiltIns = (builtIn: PermissionTable): JsonObject => ({
  tools: wireTools({ builtIn }),
});

/** The fields of an agent whose only tools are those of one MCP server. */
export const withServer = (url: string, table: PermissionTable): JsonObject => ({
  mcp_servers: [{ name: MCP_SERVER, type: "url", url }],
  tools: wireTools({ mcp: new Map([[MCP_SERVER, table]]) }),
});

const toolboxOf = (agent: JsonObject) => readToolbox(agentFromWire(agent).tools);

export const builtInsOf = (agent: JsonObject): PermissionTable => toolboxOf(agent).builtIn;

export const serverToolsOf = (agent: JsonObject): PermissionTable =>
  toolboxOf(agent).mcp.get(MCP_SERVER) ?? impliedTable(MCP_SERVER, agent.mcp_servers);

/** A phrase for each level that differs between what was sent and what was read back. */
export function differences(sent: PermissionTable, read: PermissionTable): string[] {
  const names = new Set([...sent.named.keys(), ...read.named.keys()]);
  return [
    ["the default", sent.others, read.others],
    ...[...names].map((name) => [name, levelIn(sent, name), levelIn(read, name)]),
  ].flatMap(([name, from, to]) => (from === to ? [] : `${name} was sent as ${from} and reads as ${to}`));
}
