import { type Change, diff, leaveIgnored, overlay, pathOf } from "../model/changes";
import { UserError } from "../model/errors";
import type { Spec } from "../model/fields";
import { merge, type Sides } from "../model/merge";
import { review, type ReviewContext, shownPath } from "../model/review";
import { summarize } from "../model/summary";
import { formatPath } from "../model/text";
import type { Kind } from "../kinds/kind";
import type { Controls } from "./state";

export interface Decision {
  /** What the object should hold. */
  spec: Spec;
  /** What of that it does not hold yet. */
  pending: Change[];
  /** To print once the object holds it. */
  warnings: string[];
}

export interface Situation extends Sides {
  onConflict: Controls["onConflict"];
  /** The version that holds `theirs`, where there are versions. */
  version?: number;
}

/** What to write, given what others have done since we last saw the object. Throws where nothing may be written. */
export function decide(kind: Kind, situation: Situation, context: ReviewContext): Decision {
  const { base, theirs, onConflict, version } = situation;
  const ours = leaveIgnored(situation.ours, base, context);
  const { spec, pending, kept, clashed } = merge(kind.fields, situation, context);
  if (kept.length + clashed.length === 0) return { spec, pending, warnings: [] };

  const tell = (changes: Change[]): string => {
    const changed = overlay(kind.fields, base, changes, [ours, theirs]);
    const told = summarize(review(kind, base, changed, { ...context, follows: [] }), "past");
    return told || `changed ${[...new Set(changes.map((c) => shownPath(kind.fields, c, context.secret)))].join(", ")}`;
  };
  const overwrote = (changes: Change[]): string =>
    `overwrote a change made outside Pulumi (${tell(changes)}).${version ? ` Version ${version} still holds it.` : ""}`;

  if (onConflict === "overwrite") {
    const all = diff(kind.fields, theirs, ours, context, [base]);
    const lost = [...kept, ...clashed].filter((change) => all.some((other) => pathOf(other) === pathOf(change)));
    const warnings = lost.length > 0 ? [overwrote(lost)] : [];
    return { spec: overlay(kind.fields, theirs, all, [base, ours]), pending: all, warnings };
  }
  const theirEdit = `It was changed outside Pulumi (${tell([...kept, ...clashed])})`;
  const remedy = "Nothing was written. Run `pulumi preview --refresh` to see the change, then keep it or undo it.";
  if (onConflict === "fail" && pending.length > 0)
    throw new UserError(`${theirEdit}, and onConflict is "fail". ${remedy}`);

  const before = new Set(kind.incoherence?.(theirs).map(({ message }) => message));
  const fault = kind.incoherence?.(spec).find(({ message }) => !before.has(message));
  if (fault) {
    const reason = `${formatPath(fault.path)} ${fault.message}`;
    throw new UserError(`${theirEdit}, and the two changes do not fit together: ${reason} ${remedy}`);
  }
  const keptIt = (): string =>
    `kept a change made outside Pulumi (${tell(kept)}). Copy it into the program, or the next \`pulumi up\` undoes it.`;
  return {
    spec,
    pending,
    warnings: [...(kept.length > 0 ? [keptIt()] : []), ...(clashed.length > 0 ? [overwrote(clashed)] : [])],
  };
}
