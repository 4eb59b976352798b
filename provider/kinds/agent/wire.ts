import { toolFamily } from "../../access/tools/toolbox";
import { ENFORCED, type ToolsetReading } from "../../access/tools/toolset";
import { unpacked, withPayload } from "../../core/deep-json";
import type { Planned } from "../../core/fields";
import { asObject, type JsonObject, mapKeys, withoutEmpty } from "../../core/json";
import { camelCase, snakeCase } from "../../core/text";
import type { Parsed } from "../kind";
import type { Wire } from "../wire";
import type { AgentSpec } from "./definition";
import { rosterMembers } from "./entries";
import { normalizeFields } from "./normalize";
import { membersOf, readAgent, type WireAgent, type WireMember } from "./reply";

/** The keys below these belong to the user or to a newer service, so their case is never changed. */
const OPAQUE = ["inputSchema", "input_schema", "metadata", "multiagent", "wire"];

export const toolFromWire = (tool: JsonObject): JsonObject =>
  toolFamily(tool.type) === "raw" ? { type: "raw", wire: tool } : (mapKeys(tool, camelCase, OPAQUE) as JsonObject);

const toolToWire = (tool: JsonObject): JsonObject =>
  asObject(tool.type === "raw" ? unpacked(tool.wire) : mapKeys(withPayload(tool, unpacked), snakeCase, OPAQUE));

/** Reads an agent of either dialect, as the service enforces it. Keys that the spec has no place for are left out. */
export function parseAgent(given: JsonObject, reading: ToolsetReading = ENFORCED): Parsed<AgentSpec> {
  const reply = readAgent(given);
  const args: Parsed<AgentSpec> = {
    name: reply.name,
    model: mapKeys(reply.model, camelCase, OPAQUE),
    description: reply.description,
    system: reply.system || reply.instructions,
    mcpServers: reply.mcp_servers,
    tools: reply.tools?.map(toolFromWire),
    skills: mapKeys(reply.skills, camelCase, OPAQUE),
    multiagent: { agents: membersOf(reply).map((entry) => memberFromWire(entry, reply.id)) },
  };
  return normalizeFields(args, reading);
}

/** Gives the spec, without `metadata`. A file has the same shape as a reply, and is read as `DECLARED`. */
export const agentFromWire = (reply: JsonObject, reading?: ToolsetReading): AgentSpec =>
  withoutEmpty(parseAgent(reply, reading));

/** Qoder does not document how it returns `self` and `latest`. It always returns a pin with its number. */
function memberFromWire(member: WireMember, ownId: string | undefined): WireMember {
  if (member.type !== "agent") return member;
  return member.id === ownId ? { type: "self" } : { ...member, version: member.version ?? "latest" };
}

/**
 * Restores an agent's pins on its own earlier versions. A spec reads its own id in the roster as `self`, but an earlier
 * version keeps its old tools, and so counts in what the agent can do.
 */
export function withOwnPins<S extends Planned<AgentSpec>>(spec: S, reply: WireAgent): S {
  const agents = rosterMembers(spec).map((member, index) => {
    const { id, version } = membersOf(reply)[index] ?? {};
    const isEarlier = id === reply.id && version != null && Number(version) < Number(reply.version);
    return isEarlier ? { type: "agent", id, version: Number(version) } : member;
  });
  return agents.length > 0 ? { ...spec, multiagent: { type: "coordinator", agents } } : spec;
}

/** Writes every field. An absent one gets an explicit empty value, since the service keeps a field that is omitted. */
export function agentToWire(spec: AgentSpec): Wire<AgentSpec> & JsonObject {
  return {
    name: spec.name,
    model: mapKeys(spec.model, snakeCase, OPAQUE),
    description: spec.description ?? "",
    system: spec.system ?? "",
    mcp_servers: spec.mcpServers ?? [],
    tools: (spec.tools ?? []).map(toolToWire),
    skills: mapKeys(spec.skills ?? [], snakeCase, OPAQUE),
    multiagent: spec.multiagent ?? null,
    metadata: spec.metadata ?? {},
  };
}
