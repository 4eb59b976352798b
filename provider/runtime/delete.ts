import { isNotFound, objectPath } from "../account/account";
import { ApiError } from "../api/errors";
import type { Observed, RemovalRoute } from "../kinds/kind";
import { describeOwner } from "../state/ownership";
import { expectedMarker, type PriorRecord } from "../state/record";
import { findDependents, refuseIfStillUsed, warnOfDependents } from "./dependents";
import { refuseLossyDelete } from "./losses";
import { reread } from "./read";
import { type Job, warn } from "./run";

/** Reads the object first, since nothing can be unarchived. An object that now has another owner is left alone. */
export async function remove(job: Job, prior: PriorRecord): Promise<void> {
  const { run } = job;
  const { id } = prior;
  if (prior.header.gone) return;
  if (run.notes.isClaimed(id)) return warn(job, `left ${id} in place, since the program still manages it.`);
  run.gate?.approveRemoval(job, id);
  // The engine deletes in parallel, and an object that is being deleted is no dependent to warn of.
  run.notes.object(id).isRemoved = true;
  try {
    await removeIfSafe(job, prior);
  } catch (error) {
    run.notes.object(id).isRemoved = false;
    throw error;
  }
}

async function removeIfSafe(job: Job, prior: PriorRecord): Promise<void> {
  const { kind, run } = job;
  const { id, header, controls } = prior;
  const live = await reread(job, prior);
  if (!live) return;
  if (live.marker && live.marker !== expectedMarker(header)) {
    run.notes.object(id).isRemoved = false;
    return warn(job, `left ${id} in place, since it now belongs to ${describeOwner(live.marker, header.owner)}.`);
  }
  run.gate?.refuseIfEditedSincePlan(job, live);
  const dependents = await findDependents(job, id);
  refuseIfStillUsed(job, id, header.owner, dependents);
  await refuseLossyDelete(job, prior, live);
  await archiveOrDelete(job, live, controls.onDelete);
  if (kind.removal.loses) run.print(`${job.name}: ${controls.onDelete}d ${id}, with ${kind.removal.loses}`);
  warnOfDependents(job, id, header.owner, dependents);
}

export async function archiveOrDelete(job: Job, live: Observed, how: RemovalRoute): Promise<void> {
  const { kind, run } = job;
  const path = objectPath(kind, live);
  try {
    if (how === "archive") await run.api.request({ method: "POST", path: `${path}/archive`, repeatable: true });
    else await run.api.request({ method: "DELETE", path, repeatable: true });
  } catch (error) {
    if (isNotFound(error)) return;
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    // Archiving twice, as after a lost reply, may answer 409.
    if ((await run.account.get(kind, live))?.archived !== false) return;
    if (how === "archive" || !kind.removal.routes.includes("archive")) throw error;
    await archiveOrDelete(job, live, "archive");
    warn(job, `archived ${live.id}: Qoder refused to delete it, since something still refers to it.`);
  }
}
