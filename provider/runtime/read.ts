import { completeObject } from "../account/complete";
import type { Kind, Observed } from "../kinds/kind";
import { markerStack } from "../kinds/observe";
import { UserError } from "../model/errors";
import type { JsonObject } from "../model/json";
import { describeOwner } from "../state/ownership";
import { encodeOutputs, expectedMarker, type PriorRecord, type ResourceRecord } from "../state/record";
import { refreshedOutputs } from "../state/unfinished";
import { type Job, warn } from "./run";

/** Reads an object again, by id. No result means that it is archived or deleted. */
export async function reread(job: Job, seen: Observed | PriorRecord): Promise<Observed | undefined> {
  return liveOrGone(job, seen, await job.run.account.get(job.kind, seen));
}

async function liveOrGone(
  { kind, run }: Job,
  seen: Observed | PriorRecord,
  found?: Observed,
): Promise<Observed | undefined> {
  // A 404 needs no proof for an object that this run has itself seen in the account.
  if (!found && "header" in seen) await run.account.confirmDeleted(kind, seen);
  return found && !found.archived ? completeObject(kind, run.api, found, { source: "state", ...seen }) : undefined;
}

/** Gives the new outputs, or none if the object is archived or deleted. */
export async function refresh(job: Job, prior: PriorRecord): Promise<JsonObject | undefined> {
  const { kind, run } = job;
  const { id, header, controls } = prior;
  const found = await run.account.getBatched(kind, prior, markerStack(expectedMarker(header)));
  const live = await liveOrGone(job, prior, found);
  if (!live) {
    run.print(`${job.name} was ${found ? "archived" : "deleted"} outside Pulumi`);
    if (!run.options.keepDrift || header.lookup) return undefined;
    // The record stays, so that the object is not created again and its removal is still drift.
    run.keptRemovals.add(id);
    run.justRead.add(id);
    return encodeOutputs(kind, prior, controls, header);
  }
  if (!header.lookup && live.marker && live.marker !== expectedMarker(header)) {
    const remedy = `Remove this resource from the program: that leaves the ${kind.noun} alone.`;
    warn(job, `${id} now belongs to ${describeOwner(live.marker, header.owner)}. ${remedy}`);
  }
  run.justRead.add(id);
  return refreshedOutputs(kind, prior, live, run.account.identity());
}

/** Gives the outputs of a `.get`. The engine would silently accept a blank id here, so a missing object must throw. */
export async function lookUp({ kind, run }: Job, id: string, record: ResourceRecord): Promise<JsonObject> {
  const { spec, controls, header } = record;
  const found = await run.account.getBatched(kind, { id, spec }, markerStack(header.owner));
  const live = requireLive(kind, id, found, "Check the id, the credential and qoder:region.");
  return encodeOutputs(kind, live, controls, {
    ...header,
    keepsPrior: undefined,
    retained: undefined,
    ...run.account.identity(),
  });
}

export function requireLive(kind: Kind, id: string, found: Observed | undefined, remedy: string): Observed {
  if (found && !found.archived) return found;
  throw new UserError(`The ${kind.noun} ${id} ${found ? "is archived" : "does not exist in this account"}. ${remedy}`);
}
