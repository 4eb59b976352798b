import { type Change, diffSpecs, keepIgnoredFields, applyChanges, changePath, type Scope } from "./changes";
import type { Fields, Spec } from "./fields";
import { jsonEqual } from "./json";
import { mergeParts } from "./merge-parts";

export interface Sides {
  /** The object as we last saw it. */
  base: Spec;
  /** The program's declaration. */
  ours: Spec;
  /** The live object. */
  theirs: Spec;
}

export interface Merge {
  /** The merged spec: our value for each leaf that we changed, and their value for the rest. */
  spec: Spec;
  /** The part of our change that is not live yet. */
  pending: Change[];
  /** Their changes to leaves, or parts of leaves, that we left alone. */
  kept: Change[];
  /** Their changes to leaves that we changed in another way. */
  conflicts: Change[];
}

/** Merges three ways, leaf by leaf. `morePeers` are further specs whose leaves are compared too. */
export function merge(fields: Fields, sides: Sides, scope: Scope, morePeers: Spec[] = []): Merge {
  const { base, theirs } = sides;
  const ours = keepIgnoredFields(sides.ours, base, scope);
  const peers = [base, ours, theirs, ...morePeers];
  const paths = (changes: Change[]): Set<string> => new Set(changes.map(changePath));

  const ourChanges = paths(diffSpecs(fields, base, ours, scope, peers));
  const theirChanges = diffSpecs(fields, base, theirs, scope, peers);
  const theirChangeAt = new Map(theirChanges.map((change) => [changePath(change), change]));
  const resolutions = diffSpecs(fields, theirs, ours, scope, peers)
    .filter((change) => ourChanges.has(changePath(change)))
    .map((change) => resolve(fields, change, theirChangeAt.get(changePath(change))));
  const wanted = resolutions.map(({ write }) => write);
  const spec = applyChanges(fields, theirs, wanted, peers);
  // This can be less than we changed: a toolset that we remove stays if their exceptions need it.
  const pending = diffSpecs(fields, theirs, spec, scope, peers);
  const stillDiffers = paths(pending);
  return {
    spec,
    pending,
    kept: [
      ...theirChanges.filter((change) => !ourChanges.has(changePath(change))),
      ...resolutions.flatMap(({ kept }) => kept ?? []),
    ],
    conflicts: resolutions.flatMap(({ conflicts }) =>
      conflicts && stillDiffers.has(changePath(conflicts)) ? conflicts : [],
    ),
  };
}

/** Gives what to write to a leaf that we changed, and which part of their change to it survives and which does not. */
function resolve(fields: Fields, ours: Change, theirs?: Change): { write: Change; kept?: Change; conflicts?: Change } {
  const field = fields[ours.field];
  if (!theirs || !field?.mergeLeaf) return { write: ours, conflicts: theirs };
  const base = theirs.from;
  const value = field.mergeLeaf({ base, ours: ours.to, theirs: theirs.to });
  const write = { ...ours, to: value };
  if (jsonEqual(value, ours.to)) {
    // Their change may have been a part of ours, as when both add one host and we add a second.
    const isContained = jsonEqual(mergeParts({ base, ours: theirs.to, theirs: value }), value);
    return { write, conflicts: isContained ? undefined : theirs };
  }
  if (jsonEqual(value, theirs.to)) return { write, kept: theirs };
  /** Their change, cut down to the difference between two values. */
  const partOfTheirs = (from: unknown, to: unknown): Change | undefined =>
    jsonEqual(from, to) ? undefined : { ...theirs, to: mergeParts({ base: from, ours: to, theirs: base }) };
  const ifTheyWon = field.mergeLeaf({ base, ours: theirs.to, theirs: ours.to });
  return { write, kept: partOfTheirs(ours.to, value), conflicts: partOfTheirs(value, ifTheyWon) };
}
