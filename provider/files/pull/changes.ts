import { type Change, changePath, declaredPaths, diffSpecs, EVERYTHING } from "../../core/changes";
import type { Spec } from "../../core/fields";
import { merge } from "../../core/merge";
import type { Kind } from "../../kinds/kind";

export interface PullSides {
  /** What the file declares. */
  declared: Spec;
  /** What the stack last applied or, before its first apply, what `import` saw. */
  applied?: Spec;
  live: Spec;
  /** The older version to roll back to. */
  older?: Spec;
  /** The values that the file and the object have both changed, where `applied` is not known and has the object's. */
  contested?: Change[];
}

export interface PullChanges {
  /** The changes that the file lacks. */
  changes: Change[];
  /** The drift that the file already has. */
  alreadyInFile: Change[];
  /** The file's own changes that the live object lacks. A pull must not overwrite them. */
  localEdits: Change[];
  /** The optional values, such as metadata keys, that the file does not declare. */
  unmanaged: Change[];
  /** There is no drift and no rollback, so nothing says which side has changed, and `changes` is every difference. */
  overwrites: boolean;
}

/** Compares a file with its object. Only drift is pulled where the state shows it, so a `transform` adds nothing. */
export function findChanges({ fields }: Kind, sides: PullSides, ignored: readonly string[]): PullChanges {
  const { declared, applied, live, older } = sides;
  const target = older ?? live;
  const peers = [declared, applied ?? {}, live, target];
  // A rollback also restores the optional values that were added or removed since.
  const restored = diffSpecs(fields, live, target, EVERYTHING).map(changePath);
  const managed = [...declaredPaths(fields, declared), ...declaredPaths(fields, applied ?? {}), ...restored];
  const scope = { ignored, declared: managed };
  // The diff runs from the target and is then reversed, so that what a declaration leaves open is no change.
  const changesFrom = (spec: Spec): Change[] =>
    diffSpecs(fields, target, spec, scope, peers).map((change) => ({ ...change, from: change.to, to: change.from }));

  const drift = applied && !older ? changesFrom(applied) : [];
  const differences = changesFrom(declared);
  const differing = new Set(differences.map(changePath));
  const overwrites = !applied || (!older && drift.length === 0);
  const accounted = [...managed, ...[...drift, ...differences].map(changePath)];
  return {
    changes: drift.length > 0 ? drift.filter((change) => differing.has(changePath(change))) : differences,
    alreadyInFile: drift.filter((change) => !differing.has(changePath(change))),
    localEdits: overwrites ? [] : merge(fields, { base: applied, ours: declared, theirs: live }, scope, peers).pending,
    unmanaged: diffSpecs(fields, target, applied ?? declared, { ignored, declared: "all" }).filter(
      (change) => fields[change.field]?.optional && change.to === undefined && !accounted.includes(changePath(change)),
    ),
    overwrites,
  };
}
