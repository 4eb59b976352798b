// A pin that was moved outside Pulumi widens or narrows by what its two versions grant.
import { accessAt, type AccessChange, effectiveChanges, Graph, type Node, type Pin } from "../../access";
import { pinsOf } from "../../access/nodes";
import type { AgentVersions } from "../../account/versions";
import { MASK } from "../../core/fields";
import type { Observed } from "../../kinds/kind";
import { desiredNode } from "../../kinds/node";
import { findPins } from "../../kinds/references";
import { withoutDrift } from "../../state/review";
import type { ManagedResource } from "../engine/state";
import type { LaggingPin } from "../types";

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

/** A live object's reference to one version of an agent. */
export interface LivePin {
  owner: ManagedResource;
  field: string;
  id: string;
  version: number;
}

export function livePins(owner: ManagedResource, live: Observed): LivePin[] {
  return findPins(owner.kind, live.spec).flatMap(({ field, id, entry: { version } }) =>
    typeof version === "number" ? [{ owner, field, id, version }] : [],
  );
}

/** `agents` has the live agents by id, and `names` the names of the stack's resources by id. */
export function findLaggingPins(
  pins: LivePin[],
  agents: Map<string, Observed>,
  names: Map<string, string>,
): LaggingPin[] {
  return pins.flatMap(({ owner: { resource, kind, applied, secretFields }, field, id, version }) => {
    const latest = agents.get(id)?.computed.version ?? version;
    const declared = findPins(kind, applied.spec).find((pin) => pin.field === field && pin.id === id)?.entry.version;
    // The service may show `latest` as the number that it once resolved to.
    if (latest <= version || declared === "latest") return [];
    const deliberate = declared === version && !applied.header.follows?.includes(id);
    const name = secretFields.includes(field) ? "[secret]" : (names.get(id) ?? id);
    return [{ ...resource, agent: name, pinned: version, latest, deliberate }];
  });
}
