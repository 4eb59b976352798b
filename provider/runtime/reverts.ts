// A write *reverts* an edit when it changes a leaf that someone else has changed since this stack last applied it.
import { applyChanges, type Change, changePath, declaredPaths, diffSpecs } from "../core/changes";
import type { Spec } from "../core/fields";
import { UNKNOWN } from "../core/json";
import type { Kind } from "../kinds/kind";
import type { PriorRecord, ResourceRecord } from "../state/record";
import { reviewContext } from "../state/review";

/**
 * Gives the live spec without the outside edits that writing `desired` reverts, if it reverts any. `applied` comes from
 * the old inputs, since the old outputs already contain any edit that a merge kept or a refresh found.
 */
export function withoutRevertedEdits(
  kind: Kind,
  applied: Spec,
  live: PriorRecord,
  desired: ResourceRecord,
): Spec | undefined {
  const writes = diffSpecs(kind.fields, live.spec, desired.spec, reviewContext(kind, desired, live), [applied]);
  // What our own failed write left is nobody's edit.
  const { unfinished = [] } = live.header;
  const isOverwritten = (edit: Change): boolean =>
    !unfinished.includes(edit.field) &&
    writes.some((it) => changePath(it) === changePath(edit) || (it.field === edit.field && it.to === UNKNOWN));
  const scope = { declared: declaredPaths(kind.fields, applied), ignored: [] };
  const lost = diffSpecs(kind.fields, live.spec, applied, scope, [desired.spec]).filter(isOverwritten);
  const matters = ({ field, from, to }: Change): boolean => !kind.fields[field]?.isSpelling?.(from ?? to);
  return lost.some(matters) ? applyChanges(kind.fields, live.spec, lost, [applied, desired.spec]) : undefined;
}
