import { specAfter, summarize } from "../access/review";
import { type Change, changePath, declaredPaths, diffSpecs } from "../core/changes";
import { UserError } from "../core/errors";
import { hasUnknown, jsonEqual, type JsonObject, UNKNOWN } from "../core/json";
import { changesThatReplace } from "../kinds/fields";
import type { Kind } from "../kinds/kind";
import { hasStaleHash } from "../state/applied-text";
import { HIDDEN_INPUT } from "../state/hidden-input";
import { ownedElsewhere } from "../state/ownership";
import {
  addressMismatch,
  decodeInputs,
  hasExpectedMarker,
  type PriorRecord,
  type ResourceRecord,
} from "../state/record";
import { describeSecretVariables, joinClauses, reviewApply, reviewContext, reviewDrift } from "../state/review";
import { refuseWriteToRemoved, updateTarget } from "./keep-drift";
import { previewWildcards, refuseMissingTools } from "./lock";
import { refuseLossyReplacement } from "./losses";
import { refuseResend } from "./omitted";
import { noteDiff } from "./pins";
import { readBaseline, storedBaseline } from "./read";
import { refuseRecreation, refuseRegrant } from "./regrants";
import { refuseViolations } from "./rules";
import { type Job, printPreview, warn } from "./run";
import { submitUpdate } from "./steps";

export interface DiffResult {
  /** If this is unset, the engine compares the inputs itself and prints those that differ. `true` prints them all. */
  changes?: boolean;
  replaces?: string[];
  deleteBeforeReplace?: boolean;
}

export async function diff(job: Job, stored: PriorRecord, news: JsonObject): Promise<DiffResult> {
  const { kind, run } = job;
  const { gate } = run;
  const desired = decodeInputs(kind, news);
  const { owner } = desired.header;
  const notes = run.notes.resource(owner);
  const { checked } = notes;
  notes.checked = undefined;
  // The two owners differ when the resource was renamed.
  const seen = { id: stored.id, createdAt: stored.computed.createdAt };
  notes.prior = run.notes.resource(stored.header.owner).prior = seen;
  const object = run.notes.object(stored.id);
  const followsRefresh = object.justRead && !checked;
  object.justRead = false;
  if (followsRefresh) return gate ? { changes: false } : diffAfterRefresh(job, stored, desired);

  const mismatch = (checked ?? gate) && addressMismatch(stored.header, run.api.settings.baseUrl);
  if (mismatch) throw new UserError(mismatch);
  const baseline = gate?.mustRead(stored.id) ? await readBaseline(job, stored, desired.spec) : storedBaseline(stored);
  gate?.noteBaseline(owner, baseline);
  if (!checked) return diffForDependency(job, stored, desired);
  const { prior, isGone, isStale } = baseline;
  await refuseMissingTools(job, desired, () => prior.id);
  if (isGone && !run.options.keepDrift) {
    refuseRecreation(job, prior, desired, checked.isProtected);
    return replacement(kind, [HIDDEN_INPUT]);
  }
  warn(job, ...(kind.remote.unconfirmedLimits?.(prior.spec, desired.spec) ?? []));

  // In a plan, this has a placeholder for each id and version that the engine does not know yet.
  const linked = gate?.declarationOf(owner).record ?? desired;
  const isRequested = gate?.isReplacementRequested(owner) === true;
  const wanted = updateTarget(job, prior, linked);
  if (isGone) refuseWriteToRemoved(job, prior, wanted, isRequested);
  if (isGone) warn(job, `${prior.id} was archived or deleted outside Pulumi, and this run keeps it that way.`);
  const target = isGone ? { ...wanted, spec: prior.spec } : wanted;
  const changes = diffSpecs(kind.fields, prior.spec, target.spec, reviewContext(kind, target, prior));
  const writes = changes.length > 0;
  const replacing = changesThatReplace(kind, changes);
  const isReplaced = isRequested || replacing.length > 0;
  if (!checked.isNew && !isReplaced) run.notes.claim(prior.id, owner);
  refuseUnsafeUpdate(job, prior, desired, writes);
  noteDiff(job, prior, desired, linked === desired || isGone ? target : updateTarget(job, prior, desired));
  // A value that is not known yet may turn out the same. The apply asks again.
  const certain = replacing.filter(({ to }) => !hasUnknown(to) && !gate?.mayStayTheSame(to));
  if (certain.length > 0) refuseReplacement(kind, desired, certain, checked.isNew || isRequested);
  refuseResend(job, owner, changes, prior.spec);
  if (writes) await refuseRegrant(job, notes.applied?.spec, prior, target);

  if (certain.length > 0 || isRequested) await refuseLossyReplacement(job, prior, desired, checked.retained);

  const isUncertain = isReplaced && certain.length === 0 && !isRequested;
  if (gate && isReplaced) gate.noteReplacement(owner, isUncertain);
  else if (gate) await submitUpdate(job, gate, baseline, target, changes);
  else if (writes) {
    const after = specAfter(kind.fields, prior.spec, target.spec, changes);
    await refuseViolations(job, desired.header, { id: prior.id, before: prior.spec, after });
    const suffix = isReplaced ? `; ${isUncertain ? "may be" : "is"} replaced${lossClause(kind)}` : "";
    const line = joinClauses(describeSecretVariables(desired, prior), summarize(reviewApply(kind, target, prior)));
    printPreview(job, checked.parentName, line + suffix);
    previewWildcards(job, checked.parentName, prior.spec, target.spec);
  }

  if (isRequested) return replacement(kind, [HIDDEN_INPUT]);
  // An update with nothing to write makes no request, and brings the state up to date.
  if (!writes && !recordDiffers(kind, prior, desired) && (!isStale || isGone)) return { changes: false };
  const fields = replacing.map(({ field }) => field);
  return { ...replacement(kind, fields), changes: checked.inputsDiffer && !checked.isNew ? undefined : true };
}

function replacement(kind: Kind, fields: string[]): DiffResult {
  // The resource classes set the same default, since `--replace` does not call `diff`.
  return { changes: true, replaces: [...new Set(fields)], deleteBeforeReplace: !kind.fixedMarker };
}

/** With no `check` before it, the engine only asks whether the replacement of a dependency replaces this resource. */
async function diffForDependency(job: Job, prior: PriorRecord, desired: ResourceRecord): Promise<DiffResult> {
  const { kind } = job;
  const changes = diffSpecs(kind.fields, prior.spec, desired.spec, reviewContext(kind, desired, prior));
  if (changes.length === 0 && !recordDiffers(kind, prior, desired)) return { changes: false };
  const replacing = changesThatReplace(kind, changes).filter((it) => mustReplaceWithDependency(kind, desired, it));
  if (replacing.length > 0) await refuseLossyReplacement(job, prior, desired);
  return replacement(
    kind,
    replacing.map(({ field }) => field),
  );
}

/**
 * A dependency is being replaced. True means that the engine deletes this resource first and never calls `diff` again,
 * so anything that might be refused, be created first or turn out to be an update must wait for its own `diff`.
 */
function mustReplaceWithDependency(kind: Kind, { controls }: ResourceRecord, { field }: Change): boolean {
  return kind.fields[field]?.replaces === true && !kind.fixedMarker && !controls.adoptId;
}

/** A refresh passes the object that it has just read as the old side, and the recorded inputs as the new. */
function diffAfterRefresh(job: Job, live: PriorRecord, applied: ResourceRecord): DiffResult {
  warn(job, ...(job.kind.remote.unconfirmedLimits?.(live.spec, applied.spec) ?? []));
  if (live.header.gone) return { changes: true };
  const review = reviewDrift(job.kind, applied, live.spec);
  if (review.changes.length === 0) return { changes: false };
  const isOwn = review.changes.every(({ field }) => live.header.unfinished?.includes(field));
  const cause = isOwn ? "was left unfinished by a failed run" : "was changed outside Pulumi";
  job.run.print(`${job.name} ${cause}: ${summarize(review, "past")}`);
  return { changes: true };
}

/** Whether the outputs must be written again though the object need not, since `delete` and `read` see only them. */
function recordDiffers(kind: Kind, prior: PriorRecord, { spec, controls, header }: ResourceRecord): boolean {
  const declared = declaredPaths(kind.fields, spec);
  return (
    !jsonEqual(prior.controls, controls) ||
    hasStaleHash(kind, prior, spec) ||
    (["owner", "ignore", "secret", "secretVariables"] as const).some(
      (key) => !jsonEqual(prior.header[key], header[key]),
    ) ||
    !jsonEqual(prior.header.follows?.toSorted(), header.follows?.toSorted()) ||
    (prior.header.declared ?? []).some((path) => !declared.includes(path))
  );
}

function refuseUnsafeUpdate(job: Job, prior: PriorRecord, desired: ResourceRecord, writes: boolean): void {
  const { id, header, marker } = prior;
  const { adoptId, onConflict } = desired.controls;
  if (adoptId && adoptId !== id && adoptId !== UNKNOWN) {
    throw new UserError(
      `adoptId names another ${job.kind.noun} than ${id}, which this resource manages. Remove adoptId, and adopt the ` +
        "other one with a resource of its own.",
    );
  }
  // The object has this resource's new marker if a run that renamed it was interrupted.
  const isTaken = marker && !hasExpectedMarker(prior) && marker !== desired.header.owner;
  if (writes && isTaken && onConflict !== "overwrite") throw ownedElsewhere(id, marker, header.owner);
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
