// A change can affect what runs in the sandbox (`code`), or the instructions that the model gets (`prompt`).
import { diffSpecs, EVERYTHING } from "../../core/changes";
import type { Effect } from "../../core/fields";
import { UNKNOWN } from "../../core/json";
import { cached } from "../../core/memo";
import type { PlannedObject } from "./objects";

/** It compares the record's own `after`, in which the successor of a replaced object differs from that object. */
const changesOf = cached(({ kind, record: { before = {}, after } }: PlannedObject) =>
  after ? diffSpecs(kind.fields, before, after, EVERYTHING) : [],
);

export function affects(object: PlannedObject, effect: Effect): boolean {
  const causes = changesOf(object).filter((change) => {
    const test = object.kind.fields[change.field]?.affects?.[effect];
    // A field or an entry that is unknown may have changed in any way.
    const isOpaque = ["", UNKNOWN].includes(change.leaf) && change.to === UNKNOWN;
    return test !== undefined && (test === true || isOpaque || test(change));
  });
  return object.skipsVersions || causes.length > 0;
}
