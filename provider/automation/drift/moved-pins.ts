// A pin that was moved outside Pulumi widens or narrows by what its two versions grant.
import type { AgentVersions } from "../../account/versions";
import type { Observed } from "../../kinds/kind";
import { desiredNode } from "../../kinds/node";
import { type AccessChange, accessAt, effectiveChanges, Graph, type Node, type Pin } from "../../model/access";
import { pinsOf } from "../../model/access/nodes";
import { MASK } from "../../model/fields";
import { withoutDrift } from "../../state/review";
import type { ManagedResource } from "../engine/state";

/**
 * Gives what a resource gained and lost through each pin that now names another version of the same agent. A version
 * that cannot be read counts as granting anything. `names` has the names of the stack's resources, by id.
 */
export async function changesThroughMovedPins(
  versions: AgentVersions,
  { kind, applied, resource, secretFields }: ManagedResource,
  live: Observed,
  names: ReadonlyMap<string, string>,
): Promise<AccessChange[]> {
  const facts = { key: live.id, name: resource.name };
  const before = desiredNode(kind, facts, withoutDrift(kind, applied, live.spec));
  const after = desiredNode(kind, facts, live.spec);
  const moves = movedPins(before, after);
  if (moves.length === 0) return [];
  const { graph: read } = await versions.graphOf([before, after]);
  const role = after.kind === "agent" ? "member" : "agent";
  const isSecret = secretFields.includes(role === "member" ? "multiagent" : "agent");
  // An agent's own name may be a secret, so it goes by its resource's name or its id.
  const graph = new Graph(
    read.all.map((node) => ({ ...node, name: isSecret ? MASK : (names.get(node.key) ?? node.key) })),
    read.listed,
  );
  return moves
    .flatMap(([from, to]) => effectiveChanges(accessAt(graph, from, role), accessAt(graph, to, role)))
    .map(({ source, ...change }) => ({ ...change, via: isSecret ? [MASK] : source.via }));
}

function movedPins(before: Node, after: Node): [from: Pin, to: Pin][] {
  return pinsOf(after).flatMap((to): [Pin, Pin][] => {
    const from = pinsOf(before).find(({ agent }) => agent === to.agent);
    return from && from.version !== to.version ? [[from, to]] : [];
  });
}
