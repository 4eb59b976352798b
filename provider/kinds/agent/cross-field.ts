import { isUniform } from "../../access/tools/table";
import { readToolbox, serverNames } from "../../access/tools/toolbox";
import { DECLARED } from "../../access/tools/toolset";
import { asList, asObject, asText, type JsonObject, UNKNOWN } from "../../core/json";
import type { Fault } from "../kind";
import { memberKey, rosterMembers } from "./entries";
import { hasUnknownTools } from "./normalize";

const MAX_MEMBERS = 20;

/** Checks the rules that a merge of two valid agents can break. A declaration must follow them too. */
export function crossFieldErrors(agent: JsonObject): Fault[] {
  return [...checkToolNames(agent), ...checkRoster(agent)];
}

function* checkToolNames({ tools, mcpServers }: JsonObject): Generator<Fault> {
  const servers = serverNames(mcpServers);
  const serversKnown = ![mcpServers, ...asList(mcpServers), ...servers].includes(UNKNOWN);
  const customNames = new Set<string>();
  for (const [i, { type, name, mcpServerName: server }] of asList(tools).map(asObject).entries()) {
    if (type === "mcp_toolset" && serversKnown && isKnownText(server) && !servers.includes(server)) {
      const notIn = (key: string): string =>
        `names ${JSON.stringify(server)}, which is not in ${key}. Add the server, or remove its toolset.`;
      yield { path: ["tools", i, "mcpServerName"], message: notIn("mcpServers"), fileMessage: notIn("mcp_servers") };
    }
    if (type !== "custom" || !isKnownText(name)) continue;
    const message = "is the name of another custom tool, ignoring case. Give each its own name.";
    if (customNames.has(name.toLowerCase())) yield { path: ["tools", i, "name"], message };
    customNames.add(name.toLowerCase());
  }
}

const isKnownText = (value: unknown): value is string => asText(value) !== "" && value !== UNKNOWN;

function* checkRoster(agent: JsonObject): Generator<Fault> {
  const { length } = rosterMembers(agent).filter((entry) => entry !== UNKNOWN && memberKey(entry) !== "advisor");
  const path = ["multiagent", "agents"];
  if (length > MAX_MEMBERS) yield { path, message: `has more than the limit of ${MAX_MEMBERS} members. Remove some.` };
  if (length > 0 && !hasUnknownTools(agent.tools) && isUniform(readToolbox(agent.tools, DECLARED).builtIn, "off")) {
    const add = (toolset: string): string => `needs a built-in toolset that grants something. Add ${toolset} to tools.`;
    const fileMessage = add("{ type: agent_toolset_20260401, enabled_tools: [Read] }");
    yield { path, message: add('tools.builtIn({ allow: ["Read"] })'), fileMessage };
  }
}
