import { toolFamily } from "../../access/tools/toolbox";
import { asList, asObject, asText, isObject, type JsonObject } from "../../core/json";
import * as read from "../../core/readers";

// These functions identify the entries of an agent's lists. They accept the program's spelling and the API's.

const readEntry = read.object({
  type: read.text,
  id: read.text,
  name: read.text,
  mcpServerName: read.text,
  mcp_server_name: read.text,
});

/** Two tools with the same key are the same entry, whatever the date in their types. */
export function toolKey(given: JsonObject): string {
  const tool = readEntry(given);
  const family = toolFamily(tool.type);
  if (family === "mcp") return `mcp:${tool.mcpServerName ?? tool.mcp_server_name ?? ""}`;
  if (family === "custom") return `custom:${tool.name ?? ""}`;
  if (family !== "raw") return family;
  const { type = "", name = "" } = (tool.type === "raw" ? readEntry(tool.wire) : tool) ?? {};
  return `raw:${type}:${name}`;
}

export const serverKey = (server: JsonObject): string => asText(server.name);

export const skillKey = (skill: JsonObject): string => asText(skill.skillId ?? skill.skill_id);

/** A roster member is identified by its id, or by its type if it has none. */
export function memberKey(member: unknown): string {
  const { id, type = "" } = readEntry(isObject(member) ? member : { id: member });
  return id || type;
}

/** Lists the entries of `multiagent.agents`. In a preview, an entry may be unknown. */
export const rosterMembers = (agent: { multiagent?: unknown }): unknown[] => asList(asObject(agent.multiagent).agents);
