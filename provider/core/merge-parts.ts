// These functions merge one leaf that both sides changed, for leaves whose parts mean something by themselves.
import { asList, asText, isEmpty, isObject, type JsonObject, jsonEqual, ownValue, withoutEmpty } from "./json";

/** The three values of a leaf. Where the leaf is absent, its value is `undefined`. */
export type LeafSides = Record<"base" | "ours" | "theirs", unknown>;

/**
 * Merges objects of one `type` key by key, and sets of names name by name. Where both sides changed one part, ours wins.
 * Entries of a set with the same `nameOf` are one part, as two versions of a package are.
 */
export function mergeParts(sides: LeafSides, nameOf = (entry: string): string => entry): unknown {
  const { base, ours, theirs } = sides;
  if (jsonEqual(base, ours)) return theirs;
  const values = [base, ours, theirs];
  const eachSide = (part: (side: unknown) => unknown): LeafSides => ({
    base: part(base),
    ours: part(ours),
    theirs: part(theirs),
  });

  if (values.every((value) => value === undefined || Array.isArray(value))) {
    const names = new Set(values.flatMap(asList).map((entry) => nameOf(asText(entry))));
    const entries = [...names].flatMap((name) => {
      const part = eachSide((side) => asList(side).filter((entry) => nameOf(asText(entry)) === name));
      return asList(jsonEqual(part.base, part.ours) ? part.theirs : part.ours);
    });
    return isEmpty(entries) ? undefined : entries.sort();
  }
  if (!values.every(isObject) || new Set(values.map(({ type }) => type)).size > 1) return ours;
  const keys = new Set(values.flatMap(Object.keys));
  const mergeKey = (key: string): unknown =>
    mergeParts(
      eachSide((side) => ownValue(side as JsonObject, key)),
      nameOf,
    );
  return withoutEmpty(Object.fromEntries([...keys].map((key) => [key, mergeKey(key)])));
}

/** Like `mergeParts`, for an entry that grants something by being there. Editing it does not undo their removal of it. */
export function mergeGrantingEntry(sides: LeafSides): unknown {
  return sides.base !== undefined && sides.theirs === undefined ? undefined : mergeParts(sides);
}
