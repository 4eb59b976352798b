import { structuredPatch } from "diff/lib/patch/create.js";
import { unreadName } from "../../access/graph";
import { reportedPath, withNamedLeaf } from "../../access/review";
import type { Change } from "../../core/changes";
import { sortedBy, UNKNOWN } from "../../core/json";
import { maskWholeSecrets } from "../../core/secret-texts";
import type { Kind } from "../../kinds/kind";
import type { Difference, PlannedChange } from "../types";

/** Past this many changed lines a diff is slow to compute, and says no more than both texts in full. */
const MAX_EDITS = 1000;

/** The remaining keys of a difference that has only a summary. */
export const noDetails = (): Pick<Difference, "widens" | "capabilities" | "grants" | "texts"> => ({
  widens: false,
  capabilities: { before: {}, after: {}, changes: [] },
  grants: [],
  texts: [],
});

/** Diffs the texts among the changes, line by line. It skips `secretFields`, and masks the stack's `secrets`. */
export function textDiffs(
  { fields, node }: Kind,
  changes: Change[],
  secretFields: readonly string[],
  secrets: readonly string[],
  nameOf?: (key: string) => string,
): Difference["texts"] {
  return changes.flatMap((change) => {
    const { field, leaf, from, to } = change;
    // A string that bears on access is an id, which the summary gives by name.
    const isPlainText = leaf === "" && !node.fields?.includes(field);
    const textOf = (value: unknown): unknown =>
      fields[field]?.text ? fields[field].text(leaf, value) : isPlainText ? (value ?? "") : undefined;
    const [before, after] = [from, to].map(textOf);
    if (secretFields.includes(field) || from === UNKNOWN || to === UNKNOWN) return [];
    if (typeof before !== "string" || typeof after !== "string") return [];
    const shown = (text: string): string => maskWholeSecrets(text, secrets).replaceAll(UNKNOWN, unreadName(UNKNOWN));
    const diff = lineDiff(shown(before), shown(after));
    return diff.length > 0 ? [{ field: reportedPath(fields, withNamedLeaf(change, nameOf), []), diff }] : [];
  });
}

/** Gives the lines of a unified diff. */
export function lineDiff(before: string, after: string): string[] {
  const terminated = (text: string): string => text && `${text}\n`;
  const patch = structuredPatch("", "", terminated(before), terminated(after), "", "", {
    context: 2,
    maxEditLength: MAX_EDITS,
  });
  if (!patch) return [...before.split("\n").map((line) => `-${line}`), ...after.split("\n").map((line) => `+${line}`)];
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}

export const destroys = ({ action }: Pick<PlannedChange, "action">): boolean =>
  action === "delete" || action === "replace";

/**
 * Puts what widens first, then what is risky in another way, then the rest. Within a group, a higher `stakes` from -1 to 8
 * comes first, and then the name decides.
 */
export function sortForReview<T extends Difference>(
  differences: T[],
  isRisky: (difference: T) => boolean,
  stakes: (difference: T) => number = () => 0,
): T[] {
  const group = (each: T): number => (each.widens ? 0 : isRisky(each) ? 1 : 2);
  return sortedBy(differences, (each) => `${group(each)}${8 - stakes(each)}${each.name}\n${each.urn}`);
}
