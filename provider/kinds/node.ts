// Turns an object of any kind into its node in the access graph.

import type { Node, NodeKind } from "../access";
import type { NodeFacts, PlainNode } from "../access/nodes";
import type { Planned, Spec } from "../core/fields";
import { asText, type JsonObject } from "../core/json";
import type { Kind, Observed } from "./kind";
import { markerStack } from "./observe";

export type { NodeFacts };

/** How a kind's objects appear in the access graph. */
export interface NodeBuilder<S extends Spec = Spec> {
  kind: NodeKind;
  /** The fields that bear on access. While one is unknown, it may grant anything. */
  fields?: readonly string[];
  /** Gives the name for reports, if the kind has no `nameField`. */
  nameOf?(spec: Planned<S>): string;
  /** `reply` is given for a live object, and has what its spec has no place for. */
  build(facts: NodeFacts, spec: Planned<S>, reply?: JsonObject): Node;
}

/** Gives the builder for a kind whose objects grant nothing themselves. */
export const plainNodes = (kind: PlainNode["kind"]): NodeBuilder => ({
  kind,
  build: (facts) => ({ ...facts, kind }),
});

/** Gives the node of a desired object. Its spec may contain unknown values. */
export const desiredNode = (kind: Kind, facts: NodeFacts, spec: Spec): Node => kind.node.build(facts, spec);

/** Gives the node of a live or recorded object. It keeps no reference to the reply. */
export function liveNode(kind: Kind, live: Observed, facts: Partial<NodeFacts> = {}): Node {
  const { id, spec, computed, marker, archived, reply } = live;
  const known: NodeFacts = {
    key: id,
    name: (kind.node.nameOf?.(spec) ?? asText(spec[kind.inputs.nameField ?? "name"])) || id,
    managedBy: marker && markerStack(marker),
    ended: archived ? "archived" : undefined,
    updatedAt: computed.updatedAt,
    version: computed.version,
  };
  return kind.node.build({ ...known, ...facts }, spec, reply);
}
