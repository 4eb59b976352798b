// The types of an agent in the API's shape: a reply, a session's copy of its agent, or a request's body.
import { toolFamily } from "../../access/tools/toolbox";
import { isObject } from "../../core/json";
import * as read from "../../core/readers";

const config = read.object({ name: read.text });

const knownTool = read.object({
  type: read.text,
  name: read.text,
  mcp_server_name: read.text,
  enabled_tools: read.texts,
  disallowed_tools: read.texts,
  configs: read.list(config),
  default_config: config,
});

const newerTool = read.object({ type: read.text });

export type WireConfig = read.Result<typeof config>;

/** A tool of a type that this package does not know may use the same keys for anything, so only its `type` is read. */
export type WireTool = read.Result<typeof knownTool>;

const tool: read.Reader<WireTool> = (value) =>
  isObject(value) && toolFamily(value.type) === "raw" ? newerTool(value) : knownTool(value);

const memberObject = read.object({ type: read.text, id: read.text });

export type WireMember = read.Result<typeof memberObject>;

/** A roster may name a member by its id alone. */
const member: read.Reader<WireMember> = (value) => memberObject(isObject(value) ? value : { type: "agent", id: value });

export const readAgent = read.object({
  id: read.text,
  name: read.text,
  system: read.text,
  instructions: read.text,
  tools: read.list(tool),
  mcp_servers: read.list(read.object({ name: read.text, type: read.text, url: read.text })),
  skills: read.list(read.object({ type: read.text, skill_id: read.text })),
  multiagent: read.object({ agents: read.list(member) }),
});

export type WireAgent = read.Result<typeof readAgent>;

export const membersOf = ({ multiagent }: WireAgent): WireMember[] => multiagent?.agents ?? [];
