import type { Change } from "../core/changes";
import { derivedField, type Field, type Leaves, scalarField, type Traits } from "../core/fields";
import { asList, asObject, isEmpty, isObject, type JsonObject, sortedBy, stableJson, UNKNOWN } from "../core/json";
import type { Kind } from "./kind";

/** Gives the changes that the API cannot make in place. */
export function changesThatReplace(kind: Kind, changes: readonly Change[]): Change[] {
  return changes.filter((change) => kind.fields[change.field]?.replaces || kind.remote.requiresReplacement?.(change));
}

/** An object of known keys with a leaf for each. The leaves of the `groups` inside it have names like `packages.pip`. */
export function objectField<T>(groups: readonly string[], traits: Traits = {}): Field<T> {
  const flatten = (value: unknown, prefix: string): [string, unknown][] =>
    Object.entries(asObject(value)).flatMap(([key, item]): [string, unknown][] => {
      const leaf = prefix + key;
      if (isEmpty(item)) return [];
      return groups.includes(leaf) && isObject(item) ? flatten(item, `${leaf}.`) : [[leaf, item]];
    });
  return { empty: {}, publicNames: true, split: (value) => new Map(flatten(value, "")), join: nest, ...traits };
}

/** Builds an object from the leaves of an `objectField`. */
export function nest(leaves: Leaves): JsonObject {
  const root: JsonObject = {};
  for (const [leaf, value] of leaves) {
    const keys = leaf.split(".");
    const parent = keys.slice(0, -1).reduce((object, key) => (object[key] ??= {}) as JsonObject, root);
    parent[keys.at(-1) ?? ""] = value;
  }
  return root;
}

/**
 * A list in which order means nothing. It is not sorted, so that one unknown entry does not make the others unknown.
 * Entries that share a key are numbered, as in `<key>#2`.
 */
export function unorderedListField<T>(entryKey: (entry: T) => string, traits: Traits = {}): Field<T[]> {
  return {
    empty: [],
    split(value) {
      const leaves: Leaves = new Map();
      for (const entry of sortedBy(asList(value), stableJson)) {
        const key = entry === UNKNOWN ? UNKNOWN : entryKey(entry as T);
        let leaf = key;
        for (let count = 2; key !== UNKNOWN && leaves.has(leaf); count++) leaf = `${key}#${count}`;
        leaves.set(leaf, entry);
      }
      return leaves;
    },
    join: (leaves) => [...leaves.values()],
    ...traits,
  };
}

/** The hash of an upload's exact bytes. It has no leaves, because `contentHash` decides what counts as a change. */
export const bytesHashField = derivedField(
  "path",
  scalarField({ recordedOnly: true, empty: undefined, split: () => new Map(), join: () => undefined }),
);

/** The traits of a hash of content. A diff of two hashes would be of no use to a reviewer. */
export const contentTraits: Traits = { describe: () => "its content", text: () => undefined };
