import { type Capabilities, capabilityLevel } from "../model/permissions/capabilities";
import { type Change, diffSpecs, keepIgnoredFields, applyChanges, changePath, type Scope } from "../model/changes";
import { UserError } from "../model/errors";
import type { Spec } from "../model/fields";
import { asObject } from "../model/json";
import { type Merge, merge, type Sides } from "../model/merge";
import { reviewChange, type ReviewContext } from "../model/review";
import { summarize } from "../model/summary";
import { grantsMore } from "../model/permissions/table";
import { formatPath } from "../model/text";
import type { Kind } from "../kinds/kind";
import { desiredNode } from "../kinds/node";
import { grantedOnlyTogether } from "../model/access/merged";
import type { Node } from "../model/access/nodes";
import type { Controls } from "../state/record";
import { shownPaths } from "../state/review";

/** The spec to write, and the warnings to print once it is written. */
export type Decision = Pick<Merge, "spec" | "pending"> & { warnings: string[] };

export interface Situation extends Sides {
  onConflict: Controls["onConflict"];
  /** The version of `theirs`, where there are versions. */
  version?: number;
}

/** Decides what to write, given what others did since we last saw the object. It throws if nothing may be written. */
export function decide(kind: Kind, situation: Situation, context: ReviewContext): Decision {
  const { base, theirs, onConflict, version } = situation;
  const ours = keepIgnoredFields(situation.ours, base, context);
  const merged = merge(kind.fields, situation, context);
  const contested = new Set([...merged.kept, ...merged.conflicts].map(changePath));
  const theirChanges = diffSpecs(kind.fields, base, theirs, context, [ours]).filter((change) =>
    contested.has(changePath(change)),
  );
  if (theirChanges.length === 0) return { spec: merged.spec, pending: merged.pending, warnings: [] };

  const describe = (changes: Change[]): string => {
    const changed = applyChanges(kind.fields, base, changes, [ours, theirs]);
    const summary = summarize(reviewChange(kind, base, changed, { ...context, follows: [] }), "past");
    return summary || `changed ${shownPaths(kind, changes, context).join(", ")}`;
  };
  const refusal = (reason: string): UserError =>
    new UserError(
      `It was changed outside Pulumi (${describe(theirChanges)}), and ${reason} Nothing was written. ` +
        "Run `pulumi preview --refresh` to see the change, then keep it or undo it.",
    );
  if (onConflict === "fail" && merged.pending.length > 0) throw refusal('onConflict is "fail".');

  const { spec, pending, kept, conflicts } =
    onConflict === "overwrite" ? overwrite(kind, { base, ours, theirs }, theirChanges, context) : merged;
  const reason = whyMergeIsInvalid(kind, spec, ours, theirs);
  if (reason) throw refusal(`the two changes do not fit together: ${reason}`);

  const warnings: string[] = [];
  if (kept.length > 0) {
    const remedy = "Copy it into the program, or the next `pulumi up` undoes it.";
    warnings.push(`kept a change made outside Pulumi (${describe(kept)}). ${remedy}`);
  }
  if (conflicts.length > 0) {
    const remedy = version ? ` Version ${version} still holds it.` : "";
    warnings.push(`overwrote a change made outside Pulumi (${describe(conflicts)}).${remedy}`);
  }
  return { spec, pending, warnings };
}

/** Like `merge`, but the program's value wins in every leaf that it manages. */
function overwrite({ fields }: Kind, { base, ours, theirs }: Sides, theirChanges: Change[], scope: Scope): Merge {
  const pending = diffSpecs(fields, theirs, ours, scope, [base]);
  const written = new Set(pending.map(changePath));
  const conflicts = theirChanges.filter((change) => written.has(changePath(change)));
  return { spec: applyChanges(fields, theirs, pending, [base, ours]), pending, kept: [], conflicts };
}

/** A merge may not be written if it breaks a rule, or if it grants what neither side does. */
function whyMergeIsInvalid(kind: Kind, merged: Spec, ours: Spec, theirs: Spec): string | undefined {
  const before = new Set(kind.inputs.crossFieldErrors?.(theirs).map(({ message }) => message));
  const fault = kind.inputs.crossFieldErrors?.(merged).find(({ message }) => !before.has(message));
  if (fault) return `${formatPath(fault.path)} ${fault.message}`;

  // If they removed a server whose URL we changed, the merge restores it with no toolset, which grants all its tools.
  const [both = {}, ...sides] = [merged, ours, theirs].map((spec) => knownCapabilities(kind, spec));
  const excess = [both, ...sides]
    .flatMap(Object.keys)
    .find((name) => sides.every((side) => grantsMore(capabilityLevel(side, name), capabilityLevel(both, name))));
  if (excess) return `together they would grant ${excess}, which neither does.`;

  const nodeOf = (spec: Spec): Node => desiredNode(kind, { key: "", name: "" }, spec);
  const fields = grantedOnlyTogether(nodeOf(merged), [nodeOf(ours), nodeOf(theirs)]);
  return fields.length > 0 ? `together, ${fields.join(" and ")} would allow what neither change does.` : undefined;
}

export const knownCapabilities = (kind: Kind, spec: Spec): Capabilities =>
  asObject(kind.access?.capabilities?.(spec)) as Capabilities;
