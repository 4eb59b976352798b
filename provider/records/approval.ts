// These functions compare what a step does with what was approved for it. The command uses them to check its own plan
// against a saved one, and the provider to check each write against the plan.
import { MASK } from "../core/fields";
import { hasUnknown, isObject, jsonEqual, ownValue, stableJson, UNKNOWN } from "../core/json";
import type { Kind } from "../kinds/kind";
import { findPins } from "../kinds/references";
import { CAPABILITIES, changedLeaves, leavesBetween, nameOfPath, unknownPaths } from "./leaves";
import { nameInPlaceholder, substitute } from "./placeholders";
import type { Leaf, StepRecord } from "./types";

/** Whether a value is the approved one, in which each unknown part may have become anything. */
export function fits(approved: unknown, actual: unknown): boolean {
  if (approved === UNKNOWN) return true;
  if (!hasUnknown(approved)) return jsonEqual(approved, actual);
  if (isObject(approved)) {
    const keys = isObject(actual) ? Object.keys({ ...approved, ...actual }) : undefined;
    return keys?.every((key) => fits(ownValue(approved, key), ownValue(actual as typeof approved, key))) ?? false;
  }
  // A list is sorted by values that were not known, so its entries may come in any order.
  if (!Array.isArray(approved) || !Array.isArray(actual)) return false;
  return matchUp(approved, actual, fits).every((left) => left.length === 0);
}

/** Pairs the items of two lists, and gives those of each that are left over. Unknown values are paired last. */
function matchUp<T>(approved: T[], actual: T[], matches: (approved: T, actual: T) => boolean): [T[], T[]] {
  const left = [...actual];
  const ordered = [...approved.filter((it) => !hasUnknown(it)), ...approved.filter(hasUnknown)];
  const unmatched = ordered.filter((each) => {
    const index = left.findIndex((other) => matches(each, other));
    return index < 0 || left.splice(index, 1).length === 0;
  });
  return [unmatched, left];
}

function isSameChange(approved: Leaf, actual: Leaf): boolean {
  if (!jsonEqual(approved.path, actual.path) || !fits(approved.to, actual.to)) return false;
  // An unknown value may turn out to be a secret, which then hides the value that it replaces.
  const isHidden = hasUnknown(approved.to) && stableJson([approved.from, actual.from]).includes(MASK);
  return isHidden || jsonEqual(approved.from, actual.from);
}

export interface LeafDifferences {
  /** The changes that were not approved, each with the approved change of that leaf, if it has one. */
  unapproved: { actual: Leaf; approved?: Leaf }[];
  /** The approved changes that are not made. An unknown value may turn out unchanged, so it is never among them. */
  omitted: Leaf[];
}

export function compareLeaves(approved: Leaf[], actual: Leaf[]): LeafDifferences {
  const [left, extra] = matchUp(approved, actual, isSameChange);
  const at = (leaves: Leaf[], { path }: Leaf): Leaf | undefined => leaves.find((it) => jsonEqual(it.path, path));
  return {
    unapproved: extra.map((leaf) => ({ actual: leaf, approved: at(left, leaf) })),
    omitted: left.filter((leaf) => !fits(leaf.to, leaf.from) && !at(extra, leaf)),
  };
}

/**
 * Names the differences by their paths alone, since a plain value may have a secret pasted into it. `nameOf` gives the
 * name of an object whose id or placeholder is a part of a path.
 */
export function describeDifferences(
  { unapproved, omitted }: LeafDifferences,
  nameOf: (key: string) => string | undefined = nameInPlaceholder,
): string {
  const name = ({ path }: Leaf): string =>
    path[0] === CAPABILITIES ? (path[1] ?? "") : nameOfPath(path.map((key) => nameOf(key) ?? key));
  const clauses = [
    ...unapproved.map(({ actual, approved }) => {
      if (actual.path[0] === CAPABILITIES)
        return `sets ${name(actual)} from ${String(actual.from)} to ${String(actual.to)}`;
      if (!approved) return `changes ${name(actual)}`;
      return fits(approved.to, actual.to)
        ? `${name(actual)} has changed since the plan`
        : `gives ${name(actual)} another value than the plan showed`;
    }),
    ...omitted.map((leaf) => `leaves out the planned change to ${name(leaf)}`),
  ];
  return [...new Set(clauses)].join("; ");
}

const isInPlace = ({ action }: StepRecord): boolean => action === "same" || action === "update";

const ACTIONS = { same: "keeps", update: "updates", create: "creates", adopt: "adopts", replace: "replaces" };

/**
 * Says how a step of the update differs from its approved record, if it does. A step may not do less either, since that
 * can give another resource more: a coordinator's new member would still have the tool that the plan took from it.
 */
export function findDeparture(kind: Kind, approved: StepRecord | undefined, actual: StepRecord): string | undefined {
  if (!approved) return "the plan does not have this resource";
  if (approved.action !== actual.action && !(isInPlace(actual) && (isInPlace(approved) || approved.uncertain))) {
    return `${ACTIONS[actual.action]} the ${kind.noun}, and the plan ${ACTIONS[approved.action]} it`;
  }
  if (approved.id !== actual.id) return `is about another ${kind.noun} than the plan`;
  if (approved.action === "same" && actual.action === "same") return undefined;

  const after = substitute(approved.after, actual.references ?? {});
  // Nearly every step is exactly the planned one, and need not be split into leaves.
  if (jsonEqual([approved.before, after, approved.settings], [actual.before, actual.after, actual.settings]))
    return undefined;
  const planned = changedLeaves(kind, { ...approved, after });
  const wholePaths = unknownPaths(planned);
  const { unapproved, omitted } = compareLeaves(planned, changedLeaves(kind, actual, wholePaths));
  if (omitted.length === 0 || (approved.action === "replace" && actual.action !== "replace")) {
    return describeDifferences({ unapproved, omitted: [] }) || undefined;
  }
  // Someone else may have made a planned change by now, and the pin guard may keep a pin where it is.
  const done = approved.before && actual.before ? leavesBetween(kind, approved.before, actual.before, wholePaths) : [];
  const pinFields = findPins(kind, approved.after ?? {}).map(({ field }) => field);
  const isPinMove = ({ path }: Leaf): boolean => pinFields.includes(path[0] ?? "") && path.at(-1) === "version";
  const [missing] = matchUp(omitted, done, isSameChange);
  return describeDifferences({ unapproved, omitted: missing.filter((leaf) => !isPinMove(leaf)) }) || undefined;
}
