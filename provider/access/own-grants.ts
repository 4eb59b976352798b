// These functions give what an object grants by itself, without following its references.

import { omit } from "../core/json";
import { type Grant, type GrantSet, unknownGrants } from "./grants";
import type { Graph } from "./graph";
import { type AgentSetup, type Node, type NodeGrant, storedGrants } from "./nodes";
import type { Capabilities } from "./tools/capabilities";

type Names = Pick<Graph, "nameOf">;

const withNames = (graph: Names, grants: NodeGrant[]): Grant[] =>
  grants.map((grant) => ({ ...grant, name: grant.name ?? graph.nameOf(grant.target) }));

/** Only the root delegates, so an agent that runs as a member grants nothing through its own roster. */
export function agentGrants(graph: Names, setup: AgentSetup, role: "root" | "member"): GrantSet {
  const grants = withNames(graph, setup.grants);
  if (role === "root") return { capabilities: setup.capabilities, grants };
  const capabilities = omit(setup.capabilities, ["delegate"]) as Capabilities;
  return { capabilities, grants: grants.filter(({ field }) => field !== "multiagent") };
}

export function ownGrants(graph: Names, node: Node): GrantSet {
  if (node.kind === "agent") return agentGrants(graph, node.setup, "root");
  return { capabilities: {}, grants: withNames(graph, storedGrants(node) ?? unknownGrants(node.unknown)) };
}
