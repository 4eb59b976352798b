import { standardToolName } from "../../access/tools/built-in-tools";
import { toolFamily } from "../../access/tools/toolbox";
import { asObject, isEmpty, isObject, type JsonObject } from "../../core/json";
import { type Refused, withoutRefused } from "../carry";
import { memberKey, serverKey, skillKey, toolKey } from "./entries";
import { membersOf, readAgent, type WireTool } from "./reply";
import { extraKeys, grantTheSame, hasUnknownPolicy, KNOWN_KEYS, type Part, toolPart } from "./unsupported";

// A write replaces whole lists, and a PUT replaces the whole agent. This file copies unsupported settings from the live
// agent into the request, so that the write does not erase them.

/** Copies the unknown keys of the live agent's entries onto the matching entries of a request body. */
export function carry(wire: JsonObject, live: JsonObject): JsonObject {
  const [body, reply] = [readAgent(wire), readAgent(live)];
  const model = isObject(body.model) ? body.model : { id: body.model };
  const modelExtras = asObject(reply.model).id === model.id ? extraKeys("model", reply.model) : {};
  return {
    ...body,
    model: isEmpty(modelExtras) ? body.model : { ...modelExtras, ...model },
    tools: body.tools?.map((tool) => carryTool(tool, reply.tools)),
    mcp_servers: carryList("server", body.mcp_servers, reply.mcp_servers, serverKey),
    skills: carryList("skill", body.skills, reply.skills, skillKey),
    multiagent: body.multiagent
      ? {
          ...extraKeys("roster", reply.multiagent),
          ...body.multiagent,
          agents: carryList("member", membersOf(body), membersOf(reply), memberKey),
        }
      : null,
  };
}

function carryList(
  part: Part,
  ours: JsonObject[] = [],
  live: JsonObject[] = [],
  entryKey: (entry: JsonObject) => unknown,
): JsonObject[] {
  const byKey = new Map(live.map((entry) => [entryKey(entry), entry]));
  return ours.map((entry) => ({ ...extraKeys(part, byKey.get(entryKey(entry))), ...entry }));
}

function carryTool(tool: WireTool, liveTools: WireTool[] = []): WireTool {
  const family = toolFamily(tool.type);
  const live = liveTools.find((other) => toolKey(other) === toolKey(tool));
  if (!live || family === "raw") return tool;
  // Both sides are read as enforced, so a live restriction that has no effect never replaces ours.
  if (grantTheSame(live, tool)) return live;

  const standardName = (name = ""): string => (family === "builtIn" ? standardToolName(name) : name);
  let result: WireTool = { ...extraKeys(toolPart(live), live), ...tool };
  const defaultConfig = { ...extraKeys("config", live.default_config), ...tool.default_config };
  if (!isEmpty(defaultConfig)) result.default_config = defaultConfig;
  for (const config of (live.configs ?? []).map((each) => ({ ...each, name: standardName(each.name) }))) {
    if (!hasUnknownPolicy(config) && isEmpty(extraKeys("config", config))) continue;
    // Keep the whole config if it still grants what is desired. Otherwise keep only its unknown keys.
    const { configs = [] } = result;
    const others = configs.filter(({ name }) => name !== config.name);
    const own = configs.find(({ name }) => name === config.name) ?? { name: config.name };
    const whole = { ...result, configs: [...others, config] };
    const keepsMeaning = grantTheSame(whole, tool) && !tool.disallowed_tools?.includes(config.name);
    result = keepsMeaning ? whole : { ...result, configs: [...others, { ...extraKeys("config", config), ...own }] };
  }
  return result;
}

/** Removes the refused keys, but never a known one, which may be a restriction. */
export function withoutRefusedExtras(agent: JsonObject, refused: Refused): JsonObject {
  const extras = refused.filter((key) => !Object.values(KNOWN_KEYS).flat().includes(key));
  return withoutRefused(agent, extras);
}
