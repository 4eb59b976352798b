import { randomUUID } from "node:crypto";
import { restoreWriteOnlyFields } from "../account/complete";
import { ApiError } from "../api/errors";
import { diffSpecs } from "../core/changes";
import { errorMessage } from "../core/errors";
import type { Observed } from "../kinds/kind";
import { parseObject } from "../kinds/observe";
import { markerFor, withMarker } from "../state/ownership";
import type { ResourceRecord } from "../state/record";
import { reviewContext } from "../state/review";
import { adopt } from "./adopt";
import { archiveOrDelete } from "./delete";
import { refuseLossySuccessor } from "./losses";
import { type Creation, differencesIfSent, findMarked, isLeftover, recover } from "./recover";
import { type Job, warn } from "./run";
import { toWriteResult, type WriteResult } from "./update";
import { notApplied, WriteNotAppliedError } from "./verify";
import { write } from "./write";

const MAX_SENDS = 4;

/** Creates the object once, even if a reply is lost or an earlier run was interrupted. */
export async function create(job: Job, record: ResourceRecord): Promise<WriteResult> {
  if (record.controls.adoptId) return adopt(job, record, record.controls.adoptId);
  const { kind, run } = job;
  const { spec: desired, header } = record;
  const marker = markerFor(kind, header.owner, desired);
  const context = { ...reviewContext(kind, record), ignored: [] };
  const firstStep = kind.remote.firstStep?.(desired);
  const creation = { ...job, desired, firstStep, owner: header.owner, marker, context };
  const marked = await findMarked(creation, "existing");
  await refuseLossySuccessor(job, record, marked);
  const live = recover(creation, marked) ?? (await createNew(creation, marked));
  run.notes.claim(live.id, header.owner);
  run.notes.resource(header.owner).createdId = live.id;
  return toWriteResult(job, record, marker, writeRemainder(creation, live));
}

/** Creates a new object, and warns of `others` that carry the same marker. */
async function createNew(creation: Creation, others: Observed[]): Promise<Observed> {
  const { kind, run, owner } = creation;
  const ids = others.map(({ id }) => id).join(" and ");
  const created = await sendOnce(creation).catch((error: unknown) => {
    const earlier = ids || run.notes.resource(owner).prior?.id;
    if (!(error instanceof ApiError && error.status === 409 && earlier && !run.notes.isRemoved(earlier))) throw error;
    throw new ApiError(
      `${error.message} The earlier ${kind.noun} ${earlier} still exists. If Qoder allows only one of the two, ` +
        "declare the new one differently, or remove the earlier one first.",
      error,
    );
  });
  if (ids) {
    warn(
      creation,
      `created ${created.id} and did not take over ${ids}, which has the same marker. Unless this run replaces that ` +
        `${kind.noun}, it was retained, was left by an interrupted run, or belongs to a stack or resource that had ` +
        "this name before. Remove it only if nothing uses it.",
    );
  }
  return created;
}

/** Sends the create request until exactly one object results from it. */
async function sendOnce(creation: Creation): Promise<Observed> {
  const { kind, run, marker } = creation;
  const spec = creation.firstStep ?? creation.desired;
  // The key is random, since one derived from the inputs could replay an object that has been archived since.
  const key = randomUUID();

  for (let sends = 1; ; sends++) {
    let created: Observed | undefined;
    try {
      created = parseObject(kind, await kind.remote.create(run.api, withMarker(spec, marker), key));
    } catch (error) {
      // A 409 to a second send may be caused by the first, which is still under way.
      if (!(error instanceof ApiError && (error.ambiguous || (sends > 1 && error.status === 409)))) throw error;
      await run.api.pause(sends);
      // The key is not known to work on every route, so look for the object before sending again.
      [created] = await findMarked(creation, "added");
      if (!created && sends >= MAX_SENDS) throw error;
    }
    if (!created) continue;
    if (sends > 1) await removeDuplicates(creation, created.id);
    return restoreWriteOnlyFields(kind, created, { source: "sent", spec });
  }
}

/** A request that timed out may be applied after we looked for it. This never throws, since `id` must be recorded. */
async function removeDuplicates(creation: Creation, id: string): Promise<void> {
  try {
    for (const duplicate of await findMarked(creation, "added")) {
      if (duplicate.id === id || !isLeftover(creation, duplicate)) continue;
      await archiveOrDelete(creation, duplicate, creation.kind.removal.routes[0]);
      warn(creation, `removed ${duplicate.id}, a copy created by a request that arrived late.`);
    }
  } catch (error) {
    warn(creation, `could not check that sending the create again made no copy of ${id}. ${errorMessage(error)}`);
  }
}

/** Writes what the create request could not carry, and makes sure that the object is as declared. */
async function writeRemainder(creation: Creation, created: Observed): Promise<Observed> {
  const { kind, desired, firstStep, context, marker } = creation;
  const remainder = diffSpecs(kind.fields, created.spec, desired, context);
  if (remainder.length === 0) return created;
  // Without a second step, only the write-only fields of a recovered object can be left to write.
  if (!firstStep && differencesIfSent(creation, created, desired).length > 0) {
    throw notApplied(kind, created, remainder, context);
  }
  return write(creation, { base: created, desired, context, marker, onConflict: "merge" }).catch((error: unknown) => {
    throw error instanceof WriteNotAppliedError ? error : new WriteNotAppliedError(errorMessage(error), created);
  });
}
