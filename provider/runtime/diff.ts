import { changesThatReplace } from "../kinds/fields";
import type { Kind } from "../kinds/kind";
import { type Change, changePath, declaredPaths } from "../model/changes";
import { UserError } from "../model/errors";
import { hasUnknown, type JsonObject, jsonEqual, UNKNOWN } from "../model/json";
import { engineSeesChange } from "../model/pulumi";
import { summarize } from "../model/summary";
import { hasStaleHash } from "../state/applied-text";
import { ownedElsewhere } from "../state/ownership";
import { addressMismatch, decodeInputs, impliedInputs, type PriorRecord, type ResourceRecord } from "../state/record";
import { reviewApply, reviewDrift } from "../state/review";
import { refuseResend } from "./omitted";
import { refuseWriteToRemoved, updateTarget } from "./keep-drift";
import { refuseLossyReplacement } from "./losses";
import { noteDiff } from "./pins";
import { type Job, warn } from "./run";

export interface DiffResult {
  /** If this is unset, the engine compares the inputs itself and prints those that differ. `true` prints them all. */
  changes?: boolean;
  replaces?: string[];
  deleteBeforeReplace?: boolean;
}

export async function diff(job: Job, prior: PriorRecord, news: JsonObject): Promise<DiffResult> {
  const { kind, run } = job;
  const desired = decodeInputs(kind, news);
  const { owner } = desired.header;
  const checked = run.checked.get(owner);
  run.checked.delete(owner);
  // The two owners differ when the resource was renamed.
  const seen = { id: prior.id, createdAt: prior.computed.createdAt };
  run.priors.set(prior.header.owner, seen).set(owner, seen);
  warn(job, ...(kind.remote.unconfirmedLimits?.(prior.spec, desired.spec) ?? []));
  if (run.justRead.delete(prior.id) && !checked) return diffAfterRefresh(job, prior, desired, news);

  const declared = { ...desired, spec: checked?.declared ?? desired.spec };
  const target = updateTarget(job, prior, desired);
  const review = reviewApply(kind, target, prior);
  const writes = review.changes.length > 0;
  // With no `check` before it, the engine only asks whether the replacement of a dependency replaces this resource.
  const replacing = changesThatReplace(kind, review.changes).filter(
    (change) => checked ?? mustReplaceWithDependency(kind, desired, change),
  );
  if (checked) {
    if (!checked.isNew && replacing.length === 0) run.claims.claim(prior.id, owner);
    refuseUnsafeUpdate(job, prior, desired, writes);
    if (writes) refuseWriteToRemoved(job, prior.id);
    noteDiff(job, prior, declared, target);
    // A value that is not known yet may turn out the same. The apply asks again.
    const certain = replacing.filter(({ to }) => !hasUnknown(to));
    if (certain.length > 0) refuseReplacement(kind, desired, certain, checked.isNew);
    refuseResend(job, owner, review.changes, prior.spec);
    const suffix = replacing.length > 0 ? `; ${certain.length > 0 ? "is" : "may be"} replaced${lossClause(kind)}` : "";
    if (writes) run.print(`${job.name}: ${summarize(review)}${suffix}`);
  }
  // Without a `check`, the unknown value is the id of a dependency that is being replaced.
  if (replacing.some(({ to }) => !checked || !hasUnknown(to))) {
    await refuseLossyReplacement(job, prior, desired, checked?.retained);
  }
  if (!writes && !recordDiffers(kind, prior, declared)) return { changes: false };
  return {
    changes: checked?.inputsDiffer && !checked.isNew ? undefined : true,
    replaces: [...new Set(replacing.map(({ field }) => field))],
    // The resource classes set the same default, since `--replace` does not call `diff`.
    deleteBeforeReplace: !kind.fixedMarker,
  };
}

/**
 * A dependency is being replaced. True means that the engine deletes this resource first and never calls `diff` again,
 * so anything that might be refused, be created first or turn out to be an update must wait for its own `diff`.
 */
function mustReplaceWithDependency(kind: Kind, { controls }: ResourceRecord, { field }: Change): boolean {
  return kind.fields[field]?.replaces === true && !kind.fixedMarker && !controls.adoptId;
}

/** A refresh passes the object that it has just read as the old side, and the recorded inputs as the new. */
function diffAfterRefresh(job: Job, live: PriorRecord, applied: ResourceRecord, inputs: JsonObject): DiffResult {
  if (job.run.options.keepDrift) job.run.refreshed.set(live.header.owner, { applied, live });
  const review = reviewDrift(job.kind, applied, live.spec);
  if (review.changes.length === 0) return { changes: false };
  const isOwn = review.changes.every(({ field }) => live.header.unfinished?.includes(field));
  const cause = isOwn ? "was left unfinished by a failed run" : "was changed outside Pulumi";
  job.run.print(`${job.name} ${cause}: ${summarize(review, "past")}`);
  // The engine can compare the inputs itself only in a plan, where `read` has given it the live ones.
  return job.run.options.planning && engineSeesChange(impliedInputs(job.kind, live), inputs) ? {} : { changes: true };
}

/** Whether the outputs must be written again though the object need not, since `delete` and `read` see only them. */
function recordDiffers(kind: Kind, prior: PriorRecord, { spec, controls, header }: ResourceRecord): boolean {
  const declared = declaredPaths(kind.fields, spec);
  return (
    !jsonEqual(prior.controls, controls) ||
    hasStaleHash(kind, prior, spec) ||
    (["owner", "ignore", "secret"] as const).some((key) => !jsonEqual(prior.header[key], header[key])) ||
    !jsonEqual(prior.header.follows?.toSorted(), header.follows?.toSorted()) ||
    (prior.header.declared ?? []).some((path) => !declared.includes(path))
  );
}

function refuseUnsafeUpdate(job: Job, { id, header }: PriorRecord, desired: ResourceRecord, writes: boolean): void {
  const { adoptId, onConflict } = desired.controls;
  const mismatch = addressMismatch(header, job.run.api.settings.baseUrl);
  if (mismatch) throw new UserError(mismatch);
  if (adoptId && adoptId !== id && adoptId !== UNKNOWN) {
    throw new UserError(
      `adoptId names another ${job.kind.noun} than ${id}, which this resource manages. Remove adoptId, and adopt the ` +
        "other one with a resource of its own.",
    );
  }
  // The holder is this resource itself if a run that renamed it was interrupted.
  if (writes && header.holder && header.holder !== desired.header.owner && onConflict !== "overwrite") {
    throw ownedElsewhere(id, header.holder, header.owner);
  }
}

function refuseReplacement(kind: Kind, { controls }: ResourceRecord, causes: Change[], requested: boolean): void {
  const cause = `Qoder cannot update ${causes.map(changePath).join(" or ")}, so the ${kind.noun} would be replaced`;
  if (controls.adoptId) {
    throw new UserError(`${cause}, but adoptId still names it. Undo the change, or remove adoptId to replace it.`);
  }
  if (kind.removal.replaceOnlyOnRequest && !requested) {
    throw new UserError(`${cause}${lossClause(kind)}. Undo the change, or pass --replace with this resource's URN.`);
  }
}

const lossClause = ({ removal: { loses } }: Kind): string => (loses ? `, which loses ${loses}` : "");
