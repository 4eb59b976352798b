import { readToolbox, type Tool, writeToolbox } from "../../access/tools/toolbox";
import { DECLARED, type ToolsetReading } from "../../access/tools/toolset";
import type { Planned } from "../../core/fields";
import {
  asList,
  asObject,
  asObjects,
  asText,
  hasUnknown,
  isObject,
  type JsonObject,
  sortedBy,
  UNKNOWN,
  type Unknown,
  withoutEmpty,
} from "../../core/json";
import type { Parsed, Raw } from "../kind";
import { buildSpec } from "../normalize";
import { type AgentSpec, fields, normalizeModel } from "./definition";

export function normalizeAgent(args: Raw<AgentSpec>): Planned<AgentSpec> {
  return buildSpec(fields, { ...normalizeFields(args, DECLARED), metadata: args.metadata });
}

/** Gives each meaning one spelling. Arguments and replies both pass through here, so that they can be compared. */
export function normalizeFields(args: Raw<AgentSpec>, reading: ToolsetReading): Parsed<AgentSpec> {
  return {
    name: args.name,
    model: normalizeModel(args.model),
    description: args.description,
    system: args.system,
    mcpServers: sorted(args.mcpServers, "name", ({ name, type, url }) => ({
      name,
      // Older servers call it `http`.
      type: type == null || type === "http" ? "url" : type,
      url,
    })),
    tools: normalizeTools(args.tools, reading),
    skills: sorted(args.skills, "skillId", ({ type, skillId, version }) =>
      withoutEmpty({ type, skillId, version: skillVersion(version) }),
    ),
    multiagent: normalizeRoster(args.multiagent),
  };
}

/** An unknown description or schema of a custom tool leaves the permissions known. Any other unknown does not. */
export function hasUnknownTools(tools: unknown): boolean {
  const isUnknown = (tool: unknown): boolean =>
    isObject(tool) && tool.type === "custom" ? tool.name === UNKNOWN : hasUnknown(tool);
  return tools === UNKNOWN || asList(tools).some(isUnknown);
}

export function normalizeTools(tools: unknown, reading: ToolsetReading): Tool[] | Unknown {
  return hasUnknownTools(tools) ? UNKNOWN : writeToolbox(readToolbox(tools, reading));
}

/**
 * A list with an unknown key is unknown as a whole. Sorted one way in the preview and another way at the apply, it
 * would break the engine's update plans.
 */
function sorted(list: unknown, key: string, normalize: (entry: JsonObject) => JsonObject): JsonObject[] | Unknown {
  if (list === UNKNOWN || asList(list).some((entry) => entry === UNKNOWN || asObject(entry)[key] === UNKNOWN)) {
    return UNKNOWN;
  }
  return sortedBy(asObjects(list).map(normalize), (entry) => asText(entry[key]));
}

/** Older servers give a number. */
const skillVersion = (version: unknown): unknown =>
  version === "latest" ? undefined : typeof version === "number" ? String(version) : version;

/** The roster keeps the user's order, so that a member whose id is unknown hides nothing about the others. */
function normalizeRoster(multiagent: unknown): unknown {
  const { agents } = asObject(multiagent);
  if (multiagent === UNKNOWN || agents === UNKNOWN) return UNKNOWN;
  const members = asList(agents).map(normalizeMember);
  return members.length === 0 ? undefined : { type: "coordinator", agents: members };
}

function normalizeMember(entry: unknown): unknown {
  if (entry === UNKNOWN) return entry;
  if (!isObject(entry)) return { type: "agent", id: entry };
  if (entry.type === "agent") {
    // The service may give a pin as a string of digits.
    const version = /^\d+$/.test(asText(entry.version)) ? Number(entry.version) : entry.version;
    return withoutEmpty({ type: "agent", id: entry.id, version });
  }
  if (entry.type === "self") return { type: "self" };
  // An advisor's keys are not documented, and a newer type of entry has keys of its own, so all keys are kept.
  return withoutEmpty(entry);
}
