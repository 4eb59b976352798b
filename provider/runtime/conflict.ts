import { grantedOnlyTogether } from "../access/gains";
import type { Node } from "../access/nodes";
import { describeBothValues, lostEdits } from "../access/overwrites";
import { knownCapabilities, reviewChange, type ReviewContext, summarize } from "../access/review";
import { capabilityLevel } from "../access/tools/capabilities";
import { grantsMore } from "../access/tools/table";
import { applyChanges, type Change, changePath, diffSpecs, keepIgnoredFields, type Scope } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { type Merge, merge, type Sides } from "../core/merge";
import type { Masker } from "../core/secret-texts";
import { formatPath } from "../core/text";
import type { Kind } from "../kinds/kind";
import { desiredNode } from "../kinds/node";
import type { Controls } from "../state/record";
import { reportedPaths } from "../state/review";

/** The spec to write, and the warnings to print once it is written. */
export type Decision = Pick<Merge, "spec" | "pending"> & { warnings: string[] };

export interface Situation extends Sides {
  onConflict: Controls["onConflict"];
  /** The version of `theirs`, where there are versions. */
  version?: number;
  /** The run keeps every outside edit, as under `--on-drift keep`. It then never overwrites, whatever `onConflict` is. */
  keepsDrift?: boolean;
}

/** Both sides changed one leaf. The message has no values, since they must be masked before they are cut to length. */
class ConflictError extends UserError {
  constructor(
    message: string,
    readonly withValues: (mask: (text: string) => string) => UserError,
  ) {
    super(message);
  }
}

/** Gives the error to report: for a conflict, one that quotes both values with their secrets masked. */
export const withQuotedValues = (error: unknown, mask: Masker): unknown =>
  error instanceof ConflictError ? error.withValues(mask) : error;

const MAX_QUOTED = 5;

/** Decides what to write, given what others did since we last saw the object. It throws if nothing may be written. */
export function decide(kind: Kind, situation: Situation, context: ReviewContext): Decision {
  const { base, theirs, onConflict, version, keepsDrift } = situation;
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
    return summary || `changed ${reportedPaths(kind, changes, context).join(", ")}`;
  };
  const refusal = (reason: string, alternative = ""): UserError => {
    const remedy = keepsDrift
      ? "To keep their edit, copy it into the program. To undo it, choose `revert` instead of `keep` for this run."
      : `Run \`pulumi up --refresh\` to review their edit, then keep it or undo it${alternative}.`;
    const found = `It was changed outside Pulumi (${describe(theirChanges)}), and ${reason}`;
    return new UserError(`${found} Nothing was written. ${remedy}`);
  };
  if (onConflict === "fail" && merged.pending.length > 0) throw refusal('onConflict is "fail".');

  const sides = { base, ours, theirs };
  const overwrites = onConflict === "overwrite" && !keepsDrift;
  const { spec, pending, kept, conflicts } = overwrites ? overwrite(kind, sides, theirChanges, context) : merged;
  const reason = whyMergeIsInvalid(kind, spec, ours, theirs);
  if (reason) throw refusal(`the two changes do not fit together: ${reason}`);

  const lost = overwrites ? [] : lostEdits(kind, sides, merged, context);
  if (lost.length > 0) {
    const contest = (parts: string[]): UserError => {
      const more = parts.length > MAX_QUOTED ? `; and ${parts.length - MAX_QUOTED} more` : "";
      const cause = `the program changes the same part: ${parts.slice(0, MAX_QUOTED).join("; ")}${more}.`;
      return refusal(cause, ', or set onConflict: "overwrite"');
    };
    throw new ConflictError(contest(reportedPaths(kind, lost, context)).message, (mask) =>
      contest(lost.map((change) => describeBothValues(kind.fields, change, context.secret, mask))),
    );
  }

  const warnings: string[] = [];
  if (kept.length > 0) {
    const remedy = "It stays drift until you copy it into the program or undo it.";
    warnings.push(`kept a change made outside Pulumi (${describe(kept)}). ${remedy}`);
  }
  if (conflicts.length > 0) {
    const remedy = version ? ` Version ${version} still holds it.` : "";
    warnings.push(`overwrote a change made outside Pulumi (${describe(conflicts)}).${remedy}`);
  }
  return { spec, pending, warnings };
}

/** Decides what to write on an object whose edits since the last apply were all reviewed, and are to be kept. */
export function decideKeepingDrift(kind: Kind, situation: Situation, context: ReviewContext): Decision {
  // Keeping an edit is no conflict, so "fail" only refuses to write over one.
  const fails = situation.onConflict === "fail" && merge(kind.fields, situation, context).conflicts.length > 0;
  return decide(kind, { ...situation, onConflict: fails ? "fail" : "merge", keepsDrift: true }, context);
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
