// Under `--on-drift keep` or `QODER_ON_DRIFT=keep`, an update aims at the live object with the program's own changes merged in.
import { summarize, widens } from "../access/review";
import { dropUndeclared } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { hasUnknown, nestedValues, pick, UNKNOWN, withoutEmpty } from "../core/json";
import { findPins } from "../kinds/references";
import type { PriorRecord, ResourceRecord } from "../state/record";
import { joinClauses, reviewApply, reviewContext, reviewDrift } from "../state/review";
import { withOwnWrites } from "../state/unfinished";
import { decideKeepingDrift } from "./conflict";
import { withCaughtUpPins, withLivePins } from "./pins";
import { type Job, warn } from "./run";

/** What an update aims at. */
export interface Target extends ResourceRecord {
  /** Sums up the outside edits that it leaves in place. */
  kept?: string;
}

/** Gives the desired record, unless drift is kept or a pin is kept from moving. */
export function updateTarget(
  job: Job,
  prior: PriorRecord,
  desired: ResourceRecord,
  applied = job.run.notes.resource(desired.header.owner).applied,
): Target {
  const { run } = job;
  if (!run.options.keepDrift || !applied) return withLivePins(job, desired, prior);
  const { spec, kept, warnings } = withDrift(job, applied, desired, prior);
  warn(job, ...warnings);
  return { ...withLivePins(job, { ...desired, spec }, prior), kept };
}

interface Merged {
  spec: Spec;
  /** Sums up how the spec differs from the program's. */
  kept?: string;
  /** These name the edits that are kept, and those that the program overwrites. */
  warnings: string[];
}

/** Gives the desired spec with each edit that was made to `live` since `applied`, except in a leaf that both changed. */
function withDrift(job: Job, applied: ResourceRecord, desired: ResourceRecord, live: PriorRecord): Merged {
  const { kind } = job;
  const base = withCaughtUpPins(job, withOwnWrites(applied.spec, live), desired, live.spec);
  const edited = reviewDrift(kind, { ...applied, spec: base }, live.spec).changes.map(({ field }) => field);
  if (edited.length === 0) return { spec: desired.spec, warnings: [] };

  // Unknown entries cannot be matched with live ones, so their field is merged only in the update. A pin's version is no entry.
  const pins = findPins(kind, desired.spec).filter(({ entry }) => entry.version === UNKNOWN);
  const isOpaque = ([field, value]: [string, unknown]): boolean =>
    nestedValues(value).filter((it) => it === UNKNOWN).length > pins.filter((pin) => pin.field === field).length;
  const opaque = Object.entries(desired.spec).filter(isOpaque);
  const ours = withoutEmpty({ ...desired.spec, ...Object.fromEntries(opaque.map(([field]) => [field, base[field]])) });
  const context = reviewContext(kind, desired, live);
  const { onConflict } = desired.controls;
  const { spec, warnings } = decideKeepingDrift(kind, { base, ours, theirs: live.spec, onConflict }, context);
  const declared = reviewContext(kind, desired);
  const merged = dropUndeclared(kind.fields, spec, declared, () => true);
  const recorded = Object.entries(desired.spec).filter(([field]) => kind.fields[field]?.recordedOnly);
  const ignore = [...context.ignored, ...Object.keys(ours).filter((field) => hasUnknown(ours[field]))];
  const program = { ...desired, spec: ours, header: { ...desired.header, ignore } };
  const review = reviewDrift(kind, program, merged, { secretFields: context.secret });
  // A field with an unknown value cannot be reviewed, so it is only named.
  const named = edited.filter((field) => hasUnknown(desired.spec[field]));
  const summary = review.changes.length > 0 ? summarize(review, "past") || "was changed" : "";
  const kept = joinClauses(summary, named.length > 0 ? `changed ${[...new Set(named)].join(", ")}` : "");
  return {
    spec: { ...merged, ...Object.fromEntries([...opaque, ...recorded]) },
    kept,
    warnings,
  };
}

/**
 * Nothing is written to an object that is kept as gone. A change that only takes access away, or moves a pin along with
 * its agent or a credential along with its vault, is no reason to stop the rest of the stack.
 */
export function refuseWriteToRemoved({ kind }: Job, prior: PriorRecord, target: Target, isReplaced: boolean): void {
  const pinnedVersions = new Map(findPins(kind, prior.spec).map(({ id, entry }) => [id, entry.version]));
  const spec = structuredClone({ ...target.spec, ...pick(prior.spec, [kind.remote.parent?.field ?? ""]) });
  for (const { id, entry } of findPins(kind, spec)) {
    if (target.header.follows?.includes(id)) entry.version = pinnedVersions.get(id) ?? entry.version;
  }
  const review = reviewApply(kind, { ...target, spec }, prior);
  if (!isReplaced && !widens(review) && review.other.length + review.rotated.length === 0) return;
  throw new UserError(
    `The ${kind.noun} ${prior.id} was archived or deleted outside Pulumi, so it cannot be both kept that way and updated. ` +
      "Remove it from the program, or choose `revert` instead of `keep` to create it again.",
  );
}
