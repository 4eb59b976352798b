import { asObject, asObjects, asText, asTexts, isEmpty, isObject, type JsonObject } from "../../model/json";
import { standardToolName } from "../../model/permissions/built-in-tools";
import { toolFamily } from "../../model/permissions/toolbox";
import { type Refused, withoutRefused } from "../carry";
import { memberKey, rosterMembers, serverKey, skillKey, toolKey } from "./entries";
import { extraKeys, grantTheSame, hasUnknownPolicy, KNOWN_KEYS, type Part, toolPart } from "./unsupported";

// A write replaces whole lists, and a PUT replaces the whole agent. This file copies unsupported settings from the live
// agent into the request, so that the write does not erase them.

/** Copies the unknown keys of the live agent's entries onto the matching entries of a request body. */
export function carry(body: JsonObject, reply: JsonObject): JsonObject {
  const roster = asObject(body.multiagent);
  const model = isObject(body.model) ? body.model : { id: body.model };
  const modelExtras = asObject(reply.model).id === model.id ? extraKeys("model", reply.model) : {};
  return {
    ...body,
    model: isEmpty(modelExtras) ? body.model : { ...modelExtras, ...model },
    tools: asObjects(body.tools).map((tool) => carryTool(tool, asObjects(reply.tools))),
    mcp_servers: carryList("server", body.mcp_servers, reply.mcp_servers, serverKey),
    skills: carryList("skill", body.skills, reply.skills, skillKey),
    multiagent: body.multiagent && {
      ...extraKeys("roster", reply.multiagent),
      ...roster,
      agents: carryList("member", roster.agents, rosterMembers(reply), memberKey),
    },
  };
}

function carryList(part: Part, ours: unknown, live: unknown, entryKey: (entry: JsonObject) => unknown): JsonObject[] {
  const byKey = new Map(asObjects(live).map((entry) => [entryKey(entry), entry]));
  return asObjects(ours).map((entry) => ({ ...extraKeys(part, byKey.get(entryKey(entry))), ...entry }));
}

function carryTool(tool: JsonObject, liveTools: JsonObject[]): JsonObject {
  const family = toolFamily(tool.type);
  const live = liveTools.find((other) => toolKey(other) === toolKey(tool));
  if (!live || family === "raw") return tool;
  // Both sides are read as enforced, so a live restriction that has no effect never replaces ours.
  if (grantTheSame(live, tool)) return live;

  const standardName = (name: unknown): string =>
    family === "builtIn" ? standardToolName(asText(name)) : asText(name);
  let result = { ...extraKeys(toolPart(live), live), ...tool };
  const defaultConfig = { ...extraKeys("config", live.default_config), ...asObject(tool.default_config) };
  if (!isEmpty(defaultConfig)) result.default_config = defaultConfig;
  for (const config of asObjects(live.configs).map((each) => ({ ...each, name: standardName(each.name) }))) {
    if (!hasUnknownPolicy(config) && isEmpty(extraKeys("config", config))) continue;
    // Keep the whole config if it still grants what is desired. Otherwise keep only its unknown keys.
    const configs = asObjects(result.configs);
    const others = configs.filter(({ name }) => name !== config.name);
    const own = configs.find(({ name }) => name === config.name) ?? { name: config.name };
    const whole = { ...result, configs: [...others, config] };
    const keepsMeaning = grantTheSame(whole, tool) && !asTexts(tool.disallowed_tools).includes(config.name);
    result = keepsMeaning ? whole : { ...result, configs: [...others, { ...extraKeys("config", config), ...own }] };
  }
  return result;
}

/** Removes the refused keys, but never a known one, which may be a restriction. */
export function withoutRefusedExtras(agent: JsonObject, refused: Refused): JsonObject {
  const extras = refused.filter((key) => !Object.values(KNOWN_KEYS).flat().includes(key));
  return withoutRefused(agent, extras);
}
