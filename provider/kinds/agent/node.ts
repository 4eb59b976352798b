// What an agent grants.

import { type Grant, makeGrant, unknownGrants } from "../../model/access/grants";
import { hostOfUrl } from "../../model/access/hosts";
import {
  fingerprint,
  hasUnknownEntry,
  hasUnknownVersion,
  keyAt,
  link,
  pinGrants,
  readPin,
  unknownFields,
} from "../../model/access/node-parts";
import type { AgentNode, AgentSetup, NodeFacts } from "../../model/access/nodes";
import { asObject, asObjects, asText, hasUnknown, type JsonObject, UNKNOWN } from "../../model/json";
import { groupBy } from "../../model/memo";
import { agentCapabilities, mcpPrefix } from "../../model/permissions/capabilities";
import { toolFamily } from "../../model/permissions/toolbox";
import type { NodeBuilder } from "../node";
import { hasIneffectiveDefault } from "./unsupported";
import { withOwnPins } from "./wire";

export const node: NodeBuilder = {
  kind: "agent",
  fields: ["tools", "mcpServers", "skills", "multiagent"],
  build: (facts, spec, reply) =>
    agentNode({ ...facts, ineffective: ineffectiveToolsets(reply) }, reply ? withOwnPins(spec, reply) : spec),
};

function ineffectiveToolsets(reply: JsonObject = {}): string[] {
  return asObjects(reply.tools)
    .filter((tool) => tool.default_config != null && hasIneffectiveDefault(tool))
    .map((tool) => (toolFamily(tool.type) === "mcp" ? mcpPrefix(asText(tool.mcp_server_name)) : "built-in"));
}

export function agentNode(facts: NodeFacts & { ineffective?: string[] }, spec: JsonObject): AgentNode {
  const { follows, capabilities, ineffective = [], ...identity } = facts;
  return { ...identity, kind: "agent", setup: agentSetup(facts, spec), ineffective };
}

export function agentSetup(facts: Omit<NodeFacts, "name">, spec: JsonObject): AgentSetup {
  const { key, follows = [] } = facts;
  const { agents } = asObject(spec.multiagent);
  const roster = asObjects(agents);
  // The service may give `self` back as the agent's own id. A pin on an earlier version of itself is a member.
  const isSelf = ({ type, id, version }: JsonObject): boolean =>
    type === "self" || (id === key && !(Number(version) < (facts.version ?? Infinity)));
  const isMember = (entry: JsonObject): boolean => entry.type === "agent" && !isSelf(entry);
  const members = roster.filter(isMember).map((entry, index) => ({
    ...readPin(entry, follows, key, "multiagent", index),
    ...(entry.tools !== undefined && { snapshot: agentSetup({ key: asText(entry.id) }, entry) }),
  }));
  // These entries name no other agent: `self`, an advisor, or an entry of a newer type.
  const otherEntries = roster
    .filter((entry) => !isMember(entry) && entry.type !== UNKNOWN)
    .map((entry) => (isSelf(entry) ? { type: "self" } : entry));
  const rawTools = asObjects(spec.tools).flatMap(({ type, wire }) => (type === "raw" ? [asObject(wire)] : []));
  const unknown = unknownFields(facts.unknown, {
    tools: hasUnknownEntry(spec.tools),
    mcpServers: hasUnknown(spec.mcpServers),
    skills: hasUnknownEntry(spec.skills),
    multiagent:
      spec.multiagent === UNKNOWN ||
      hasUnknownEntry(agents) ||
      roster.some((entry) => entry.type === UNKNOWN || hasUnknownVersion(entry, follows)),
  });

  const grants = [
    ...unknownGrants(unknown),
    ...asObjects(spec.mcpServers).map(serverGrant),
    ...[...groupBy(rawTools, ({ type }) => asText(type))].map(([type, tools]) =>
      makeGrant("raw-tool", "tools", { target: `unknown:${type}`, value: fingerprint(tools) }),
    ),
    ...asObjects(spec.skills).map(({ skillId, type }, index) =>
      link("skill", "skills", keyAt(skillId, key, "skills", index), asText(type)),
    ),
    ...members.flatMap((pin) => pinGrants("member", "multiagent", pin)),
    ...otherEntries.map((it) => makeGrant("member", "multiagent", { target: asText(it.type), value: fingerprint(it) })),
  ];
  // One unknown field must not hide what the known ones grant.
  const known = agentCapabilities(Object.fromEntries(Object.entries(spec).filter(([, value]) => value !== UNKNOWN)));
  return { capabilities: facts.capabilities ?? (known === UNKNOWN ? {} : known), grants, members };
}

function serverGrant({ name, type, url }: JsonObject): Grant {
  const host = hostOfUrl(asText(url));
  const sort = isQodersOwnServer(asText(url)) && { type: "qoder" };
  return makeGrant("server", "mcpServers", { target: asText(name), value: fingerprint([type, url]), host, ...sort });
}

/** Qoder hosts an MCP server whose tools administer the account. */
const isQodersOwnServer = (url: string): boolean =>
  ["mcp.qoder.com", "mcp.qoder.cn"].includes(hostOfUrl(url)) && /\/servers\/+qca(\/|$)/i.test(new URL(url).pathname);
