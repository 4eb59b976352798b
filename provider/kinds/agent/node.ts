// What an agent grants.

import { type Grant, makeGrant, unknownGrants } from "../../access/grants";
import { hostOfUrl } from "../../access/hosts";
import {
  fingerprint,
  hasUnknownEntry,
  hasUnknownVersion,
  keyAt,
  link,
  pinGrants,
  readPin,
  unknownFields,
} from "../../access/node-parts";
import type { AgentNode, AgentSetup, NodeFacts } from "../../access/nodes";
import { agentCapabilities, mcpPrefix } from "../../access/tools/capabilities";
import { readTools, toolFamily } from "../../access/tools/toolbox";
import { known, knownEntries, type Planned } from "../../core/fields";
import { hasUnknown, UNKNOWN } from "../../core/json";
import { groupBy } from "../../core/memo";
import * as read from "../../core/readers";
import type { NodeBuilder } from "../node";
import type { AgentSpec, McpServer } from "./definition";
import { readAgent, type WireAgent } from "./reply";
import { hasIneffectiveDefault } from "./unsupported";
import { withOwnPins } from "./wire";

/** A roster's entry. In a session's copy of its agent, a member may have its own tools too. */
type RosterEntry = Planned<AgentSpec> & { type?: string; id?: string; version?: unknown };

const readWire = read.object({ type: read.text });

export const node: NodeBuilder<AgentSpec> = {
  kind: "agent",
  fields: ["tools", "mcpServers", "skills", "multiagent"],
  build(facts, spec, given) {
    if (!given) return agentNode({ ...facts, ineffective: [] }, spec);
    const reply = readAgent(given);
    return agentNode({ ...facts, ineffective: ineffectiveToolsets(reply) }, withOwnPins(spec, reply));
  },
};

function ineffectiveToolsets({ tools = [] }: WireAgent): string[] {
  return tools
    .filter((tool) => tool.default_config != null && hasIneffectiveDefault(tool))
    .map(({ type, mcp_server_name: server = "" }) => (toolFamily(type) === "mcp" ? mcpPrefix(server) : "built-in"));
}

export function agentNode(facts: NodeFacts & { ineffective?: string[] }, spec: Planned<AgentSpec>): AgentNode {
  const { follows, capabilities, secretHosts, ineffective = [], ...identity } = facts;
  return { ...identity, kind: "agent", setup: agentSetup(facts, spec), ineffective, labels: spec.metadata };
}

export function agentSetup(facts: Omit<NodeFacts, "name">, spec: Planned<AgentSpec>): AgentSetup {
  const { key, follows = [], secretHosts } = facts;
  const agents = known(spec.multiagent)?.agents;
  const roster: RosterEntry[] = knownEntries(agents);
  // The service may give `self` back as the agent's own id. A pin on an earlier version of itself is a member.
  const isSelf = ({ type, id, version }: RosterEntry): boolean =>
    type === "self" || (id === key && !(Number(version) < (facts.version ?? Infinity)));
  const isMember = (entry: RosterEntry): boolean => entry.type === "agent" && !isSelf(entry);
  const members = roster.filter(isMember).map((entry, index) => ({
    ...readPin(entry, follows, key, "multiagent", index),
    ...(entry.tools !== undefined && { snapshot: agentSetup({ key: entry.id ?? "" }, entry) }),
  }));
  // These entries name no other agent: `self`, an advisor, or an entry of a newer type.
  const otherEntries = roster
    .filter((entry) => !isMember(entry) && entry.type !== UNKNOWN)
    .map((entry) => (isSelf(entry) ? { type: "self" } : entry));
  const rawTools = readTools(spec.tools).flatMap(({ type, wire }) => (type === "raw" ? [readWire(wire) ?? {}] : []));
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
    ...knownEntries(spec.mcpServers).map(serverGrant),
    ...[...groupBy(rawTools, ({ type = "" }) => type)].map(([type, tools]) =>
      makeGrant("raw-tool", "tools", { target: `unknown:${type}`, value: fingerprint(tools) }),
    ),
    ...knownEntries(spec.skills).map(({ skillId, type }, index) =>
      link("skill", "skills", keyAt(skillId, key, "skills", index), type),
    ),
    ...members.flatMap((pin) => pinGrants("member", "multiagent", pin)),
    ...otherEntries.map((it) => makeGrant("member", "multiagent", { target: it.type ?? "", value: fingerprint(it) })),
  ];
  // One unknown field must not hide what the known ones grant.
  const own = agentCapabilities(Object.fromEntries(Object.entries(spec).filter(([, value]) => value !== UNKNOWN)));
  const advisors = roster.filter(({ type }) => type === "advisor");
  const models = [spec, ...advisors].flatMap(({ model }) => (typeof model === "object" ? model.id : model) ?? []);
  return { capabilities: facts.capabilities ?? known(own) ?? {}, grants, members, models, secretHosts };
}

function serverGrant({ name = "", type, url }: Partial<McpServer>): Grant {
  const host = hostOfUrl(url ?? "");
  const sort = isQodersOwnServer(url ?? "") && { type: "qoder" };
  return makeGrant("server", "mcpServers", { target: name, value: fingerprint([type, url]), host, ...sort });
}

/** Qoder hosts an MCP server whose tools administer the account. */
const isQodersOwnServer = (url: string): boolean =>
  ["mcp.qoder.com", "mcp.qoder.cn"].includes(hostOfUrl(url)) && /\/servers\/+qca(\/|$)/i.test(new URL(url).pathname);
