// Our resources as a plan finds them and leaves them, in the terms of the access model.
import type { Key, Node, NodeKind } from "../../access";
import type { Spec } from "../../core/fields";
import { asObject, jsonEqual, UNKNOWN, withoutEmpty } from "../../core/json";
import { findKind } from "../../kinds";
import type { Kind } from "../../kinds/kind";
import { desiredNode, type NodeFacts } from "../../kinds/node";
import { findPins } from "../../kinds/references";
import { changedLeaves, type Paths } from "../../records/leaves";
import { isVersionPlaceholder, substitute } from "../../records/placeholders";
import type { Leaf } from "../../records/types";
import { resourceName } from "../engine/names";
import type { PlannedRecord } from "./preview";

export interface PlannedObject {
  record: PlannedRecord;
  kind: Kind;
  name: string;
  /** Its id, or its URN if the plan creates it. */
  key: Key;
  /** The record's `after`, with each new object's key in place of its placeholder. */
  after?: Spec;
  /** The keys of the agents whose own rows show what the object's pins move onto. */
  follows: Key[];
  /** A pin moves over versions that no row of the plan shows, or to another agent. */
  skipsVersions: boolean;
  /** The object as it is now. */
  live?: Node;
  /** The object as the plan writes it. */
  written?: Node;
}

export const kindOf = ({ type }: PlannedRecord): Kind => findKind(type)!;

/** Lists all that a record changes: the object's values, and the resource's settings and options. */
export const leavesOf = (kind: Kind, record: PlannedRecord, wholePaths?: Paths): Leaf[] => [
  ...changedLeaves(kind, record, wholePaths),
  ...(record.options ?? []),
];

/** A replacement keeps its key, so that only what differs counts. One that may land in another parent does not. */
export function keyOf(kind: Kind, { urn, id, action }: { urn: string; id?: string; action: string }): Key {
  return !id || action === "create" || (action === "replace" && kind.remote.parent) ? urn : id;
}

/** For these kinds a new object opens nothing, but one that exists may. Any other new object shows all that it grants. */
const UNKNOWN_UNTIL_ADOPTED: Partial<Record<NodeKind, string>> = { vault: "credentials", environment: "config" };

export function plannedObjects(records: PlannedRecord[]): PlannedObject[] {
  const keys = Object.fromEntries(records.map((record) => [record.urn, keyOf(kindOf(record), record)]));
  const byKey = new Map(records.map((record) => [keys[record.urn], record]));

  return records.map((record) => {
    const { urn, id, action, before, version, updatedAt } = record;
    const [kind, key, { name }] = [kindOf(record), keys[urn]!, resourceName({ urn, type: "" })];
    const after = substitute(record.after, keys);
    const { follows, skipsVersions } = reviewPins(kind, record, after ?? before ?? {}, byKey);
    const node = (spec: Spec, facts: Partial<NodeFacts>): Node =>
      desiredNode(kind, { key, name, follows, ...facts }, withLabels(spec, record.otherLabels));
    const hosts = (side: "before" | "after"): Partial<NodeFacts> =>
      withoutEmpty({ secretHosts: record.secretHosts?.[side] });

    const live = id && before ? node(before, { key: id, version, updatedAt, ...hosts("before") }) : undefined;
    const pending = action === "adopt" && !id ? UNKNOWN_UNTIL_ADOPTED[kind.node.kind] : undefined;
    // A new vault has no credentials but those of the plan. An existing one keeps what is read of it.
    const facts = key === urn ? { unknown: pending ? { [pending]: "pending" as const } : {} } : {};
    // A program may pin the version that this very plan makes, as in `version: 1` on a new agent.
    const next = action === "replace" ? {} : { version: (before ? (version ?? 0) : 0) + 1 };
    const isWritten =
      after && (key === urn || (kind.node.fields && (action === "replace" || !jsonEqual(before, after))));
    return {
      record,
      kind,
      name,
      key,
      after,
      follows,
      skipsVersions,
      live,
      written: isWritten ? node(after, { ...facts, ...next, ...hosts("after") }) : undefined,
    };
  });
}

const withLabels = (spec: Spec, others?: Spec): Spec =>
  others && spec.metadata !== UNKNOWN ? { ...spec, metadata: { ...others, ...asObject(spec.metadata) } } : spec;

function reviewPins(
  kind: Kind,
  { before = {}, follows: followed = [] }: PlannedRecord,
  spec: Spec,
  byKey: Map<Key | undefined, PlannedRecord>,
): Pick<PlannedObject, "follows" | "skipsVersions"> {
  const earlier = findPins(kind, before);
  const follows: Key[] = [];
  let skipsVersions = false;
  for (const { field, id, entry } of findPins(kind, spec)) {
    const [agent, pinned] = [byKey.get(id), earlier.find((pin) => pin.id === id)?.entry.version];
    const isFollowing = followed.includes(id) || (followed.includes(UNKNOWN) && isVersionPlaceholder(entry.version));
    // A pin that lags behind what the stack last saw is treated as one that is moved by hand.
    if (isFollowing && [undefined, agent?.version, agent?.recordedVersion].includes(pinned as number)) follows.push(id);
    const moves = pinned !== undefined && entry.version !== undefined && entry.version !== pinned;
    const isSwapped = pinned === undefined && field === "agent" && earlier.length > 0;
    skipsVersions ||= isSwapped || (moves && !(isFollowing && pinned === agent?.version));
  }
  return { follows, skipsVersions };
}
