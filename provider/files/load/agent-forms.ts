import { toolFamily } from "../../access/tools/toolbox";
import {
  asList,
  asObject,
  asTexts,
  isEmpty,
  isObject,
  jsonEqual,
  type JsonObject,
  omit,
  parseJson,
} from "../../core/json";
import type { Fault } from "../../kinds/kind";
import { formatFault } from "../yaml/faults";
import type { Path, Source } from "../yaml/source";
import { trimPart } from "./text-parts";
import { isToolMap, toolMapFaults } from "./tool-map";
import { denialRemedy, expandToolForms, namesToToolsets, shortFormNames } from "./tool-names";
import { isUnknownType } from "./tool-types";

// Only an agent's file has forms that its arguments lack: a Markdown body, tools by name, and those of older replies.

/** Replaces a value whose fault is already reported, so that validation skips it. */
export const UNREADABLE = Symbol("unreadable");

export const isInUnknownTool = ([field, index]: Path, root: JsonObject): boolean =>
  field === "tools" && isUnknownType(asObject(asList(root.tools)[Number(index)]).type);

/** Every reply has these keys. */
const REPLY_KEYS = ["id", "version", "created_at", "updated_at"];
/** Only a person writes these keys. */
const FILE_ONLY_KEYS = [
  "on_conflict",
  "on_delete",
  "ignore_changes",
  "protect",
  "retain_on_delete",
  "aliases",
  "stacks",
  "only_in",
  "$schema",
];

/** Whether the file looks like an unedited reply to a `GET`, which is JSON. */
function isReply({ format, parts }: Source): boolean {
  const data = format === "markdown" ? {} : asObject(parseJson(parts.yaml));
  return REPLY_KEYS.every((key) => key in data) && !FILE_ONLY_KEYS.some((key) => key in data);
}

/** Rewrites the `declared` part of an agent file's data without those forms. */
export function expandAgentForms(source: Source, declared: JsonObject, faults: Fault[]): JsonObject {
  const { data } = source;
  const body = trimPart(source.parts.body);
  const result = omit(expandToolForms(declared, source.file), ["instructions"]);
  // The usual advice for an unknown key is to remove it, which would lift these restrictions.
  for (const key of Object.keys(data).filter((each) => /^(enabled|(dis)?allowed)[_-]?tools$/i.test(each))) {
    const remedy = /^dis/i.test(key)
      ? denialRemedy(data, shortFormNames(data[key]) ?? [])
      : "Write the names of the tools to grant as tools: [...].";
    faults.push({ path: [key], message: `is not a key of an agent. ${remedy}` });
    delete result[key];
  }
  const names = shortFormNames(data.tools) ? [] : asTexts(data.tools);
  if (names.length > 0) {
    const toolsets = namesToToolsets(names).map((toolset) => JSON.stringify(toolset));
    faults.push({
      path: ["tools"],
      message: `mixes names with objects. Replace the names with ${toolsets.join(", ")}`,
    });
    result.tools = UNREADABLE;
  }
  const mapFaults = isToolMap(data.tools) ? [...toolMapFaults(data.tools)] : [];
  if (mapFaults.length > 0) result.tools = UNREADABLE;
  faults.push(...mapFaults);

  const key = isEmpty(data.system) && !isEmpty(data.instructions) ? "instructions" : "system";
  if (key === "system" && !isEmpty(data.instructions) && data.instructions !== data.system) {
    faults.push({ path: ["instructions"], message: "differs from system, and is another name for it. Keep one." });
  }
  if (body) result.system = isEmpty(data[key]) ? body : [data[key], body].flat();
  else if (key in data) result.system = data[key];

  const each = (list: unknown, change: (entry: JsonObject) => JsonObject): unknown =>
    Array.isArray(list) ? list.map((entry: unknown) => (isObject(entry) ? change(entry) : entry)) : list;
  const { model, multiagent } = result;
  if (isObject(model)) result.model = omit(model, ["effective_context_window"]);
  result.mcp_servers &&= each(result.mcp_servers, (it) => (it.type === "http" ? { ...it, type: "url" } : it));
  // In a reply, an empty list is every built-in. Elsewhere its last name was deleted or commented out, which is refused.
  result.tools &&= each(result.tools, (it) => {
    if (toolFamily(it.type) !== "builtIn" || !(it.enabled_tools === null || jsonEqual(it.enabled_tools, []))) return it;
    return isReply(source) ? omit(it, ["enabled_tools"]) : { ...it, enabled_tools: [] };
  });
  if ("id" in data && isObject(multiagent)) {
    const agents = each(multiagent.agents, (it) => (it.id === data.id ? { type: "self" } : it));
    result.multiagent = isEmpty(agents) ? null : { ...multiagent, agents };
  }
  return result;
}

/** Warns where a valid file grants other tools than its author is likely to expect. */
export function toolWarnings({ source }: { source: Source }): string[] {
  const { data, format, file } = source;
  // Claude Code's subagent files have these keys.
  if (format !== "markdown" || "tools" in data || !("name" in data || "description" in data)) return [];
  const has = isEmpty(data.mcp_servers) ? "no tools" : "every tool of its MCP servers and no built-in";
  const message =
    `tools is missing, so the agent has ${has}, though in a Claude Code subagent that means all of them. Name the ` +
    "tools to grant, as in `tools: Read, Grep`, or write `tools: []` for none.";
  return [formatFault({ file, line: source.findLine(["tools"]), message })];
}
