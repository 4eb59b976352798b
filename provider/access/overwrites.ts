// Where the program and someone else changed one leaf, these functions say whether the program's value may still be written.
import { applyChanges, type Change, changePath } from "../core/changes";
import { type Fields, MASK, type Spec } from "../core/fields";
import { asObject, hasUnknown, stableJson } from "../core/json";
import type { Merge, Sides } from "../core/merge";
import { reportedPath, type Reviewable, reviewChange, type ReviewContext, widens } from "./review";

/** Gives the pending changes, from their value to ours, by which a merge would lose an edit that it must not lose. */
export function lostEdits(kind: Reviewable, sides: Sides, merged: Merge, context: ReviewContext): Change[] {
  const baseValues = new Map(merged.conflicts.map((theirs) => [changePath(theirs), theirs.from]));
  return merged.pending.filter(
    (change) =>
      baseValues.has(changePath(change)) &&
      // A value that is not known yet may turn out to be theirs. The update decides again.
      !hasUnknown(change.to) &&
      !movesPinFurther(baseValues.get(changePath(change)), change, context) &&
      !onlyTakesAccessAway(kind, merged.spec, change, [sides.base, sides.ours, sides.theirs], context),
  );
}

/**
 * Whether they moved a pin to a newer version, as `revoke` does, and ours follows the agent to one that is newer still.
 * That version was written on top of theirs.
 */
function movesPinFurther(base: unknown, { from, to }: Change, { follows }: ReviewContext): boolean {
  const [was, theirs, ours] = [asObject(base), asObject(from), asObject(to)];
  return (
    follows.some((id) => [was, theirs, ours].every((pin) => pin.id === id)) &&
    Number(was.version) < Number(theirs.version) &&
    Number(theirs.version) < Number(ours.version)
  );
}

/** Whether ours is a lower level or a tighter limit than theirs, or removes an entry that grants something. */
function onlyTakesAccessAway(
  kind: Reviewable,
  merged: Spec,
  change: Change,
  peers: Spec[],
  context: ReviewContext,
): boolean {
  const withTheirs = applyChanges(kind.fields, merged, [{ ...change, to: change.from }], peers);
  const review = reviewChange(kind, withTheirs, merged, { ...context, follows: [] });
  const narrows = !widens(review) && review.capabilities.length + review.grants.length > 0;
  // A mount that becomes read-only may lose their instructions too.
  const effects = Object.values(kind.fields[change.field]?.affects ?? {});
  return narrows && (change.to === undefined || !effects.some((applies) => applies === true || applies(change)));
}

const EXCERPT_LENGTH = 200;
const EXCERPT_LEAD = 40;

/** Gives both values of a leaf, as in `system is "A" in Qoder and "B" in the program`. `mask` hides a text's secrets. */
export function describeBothValues(
  fields: Fields,
  change: Change,
  secret: readonly string[],
  mask: (text: string) => string,
): string {
  const path = reportedPath(fields, change, secret);
  const field = fields[change.field];
  const isSecret = !field?.mask && [change.field, field?.derivedFrom ?? ""].some((name) => secret.includes(name));
  const [theirs = "", ours = ""] = [change.from, change.to].map((value) => {
    if (value === undefined) return "absent";
    const visible = isSecret ? MASK : (field?.mask ?? field?.display)?.(change.leaf, value);
    return mask(stableJson(visible ?? value));
  });
  if (theirs === ours) return `${path} has one secret value in Qoder and another in the program`;
  let common = 0;
  while (theirs[common] === ours[common]) common++;
  // A prompt can fill pages, so a long text is cut down to the place where the two begin to differ.
  const excerpt = (text: string): string => {
    const start = text.length > EXCERPT_LENGTH ? Math.max(0, common - EXCERPT_LEAD) : 0;
    const end = start + EXCERPT_LENGTH;
    return (start > 0 ? "..." : "") + text.slice(start, end) + (end < text.length ? "..." : "");
  };
  return `${path} is ${excerpt(theirs)} in Qoder and ${excerpt(ours)} in the program`;
}
