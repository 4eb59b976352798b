import { completeObject } from "../account/complete";
import { isOlder } from "../account/listing";
import { ApiError } from "../api/errors";
import { declaredPaths } from "../core/changes";
import { UserError } from "../core/errors";
import { recordedOnlyNames, type Spec } from "../core/fields";
import { asText, jsonEqual, type JsonObject, omit } from "../core/json";
import { findKind } from "../kinds";
import type { Kind, Observed } from "../kinds/kind";
import { markerStack } from "../kinds/observe";
import { currentVersion } from "../kinds/references";
import { describeOwner } from "../state/ownership";
import {
  decodeOutputs,
  encodeOutputs,
  expectedMarker,
  type PriorRecord,
  type ResourceRecord,
  type StateHeader,
} from "../state/record";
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

/** Gives the new outputs, or none if the resource leaves the state. */
export async function refresh(job: Job, prior: PriorRecord): Promise<JsonObject | undefined> {
  const { kind, run } = job;
  const { header } = prior;
  const read = run.account.getBatched(kind, prior, markerStack(expectedMarker(header)));
  // The engine begins with a vault before its credentials, which then need not read it again.
  run.notes.object(prior.id).isLive ??= read.then(isLive, () => undefined);
  const found = await read;
  const live = await liveOrGone(job, prior, found);
  if (!live || (await hasLostParent(job, prior))) return recordAsGone(job, prior, found ? "archived" : "deleted");
  warnOfOtherOwner(job, prior, live);
  return refreshedOutputs(kind, prior, live, run.account.identity());
}

/** Gives the outputs that keep the removal as drift, or none if the object may simply be created again. */
function recordAsGone({ kind, run, name }: Job, prior: PriorRecord, gone: StateHeader["gone"]): JsonObject | undefined {
  const { controls, header } = prior;
  run.print(`${name} was ${gone} outside Pulumi`);
  if (!kind.removal.revokes || header.lookup || run.options.revertDrift) return undefined;
  return encodeOutputs(kind, prior, controls, { ...header, gone, ...run.account.identity() });
}

/** Qoder may still answer for a credential whose vault is gone. Moving it to a new vault would give its access back. */
async function hasLostParent({ kind, run }: Job, { spec, header }: PriorRecord): Promise<boolean> {
  const { parent } = kind.remote;
  if (!parent || !kind.removal.revokes || header.lookup) return false;
  const id = asText(spec[parent.field]);
  const read = (): Promise<boolean> => run.account.get(findKind(parent.type)!, { id, spec: {} }).then(isLive);
  return !((await (run.notes.object(id).isLive ??= read())) ?? (await read()));
}

const isLive = (found?: Observed): boolean => found?.archived === false;

function warnOfOtherOwner(job: Job, { id, header }: PriorRecord, { marker }: Observed): void {
  if (header.lookup || !marker || marker === expectedMarker(header)) return;
  const remedy = `Remove this resource from the program: that leaves the ${job.kind.noun} alone.`;
  warn(job, `${id} now belongs to ${describeOwner(marker, header.owner)}. ${remedy}`);
}

/** The object with which a step is compared. */
export interface Baseline {
  /** For an object that is gone, the record in the state. */
  prior: PriorRecord;
  /** The record in the state. */
  stored: PriorRecord;
  isGone?: boolean;
  /** The state is behind the live object. */
  isStale?: boolean;
  /** All of the live object's metadata. `prior` has only the declared keys. */
  liveMetadata?: unknown;
}

export const storedBaseline = (stored: PriorRecord): Baseline => ({
  prior: stored,
  stored,
  isGone: stored.header.gone !== undefined,
});

/** Reads the record that a refresh would save. It includes the optional leaves that `desired` newly declares. */
export async function readBaseline(job: Job, stored: PriorRecord, desired: Spec): Promise<Baseline> {
  const { kind, run } = job;
  const { id, header } = stored;
  if (header.gone) return storedBaseline(stored);
  // A listing is shared with other resources, so in an update it may be older than a write of this run.
  const found = await (run.options.planning ? readInPlan(job, stored) : run.account.get(kind, stored));
  const live = await liveOrGone(job, stored, found).catch((error: unknown) => {
    if (!found && !(error instanceof ApiError)) run.gate?.send({ unseenAt: run.api.settings.baseUrl });
    throw error;
  });
  if (!live) return { prior: stored, stored, isGone: true, isStale: true };
  warnOfOtherOwner(job, stored, live);
  const declared = [...(header.declared ?? []), ...declaredPaths(kind.fields, desired)];
  const outputs = refreshedOutputs(kind, { ...stored, header: { ...header, declared } }, live, run.account.identity());
  const read = decodeOutputs(kind, id, JSON.parse(JSON.stringify(outputs)) as JsonObject);
  const prior = { ...read, header: { ...read.header, declared: header.declared } };
  return {
    prior,
    stored,
    liveMetadata: live.spec.metadata,
    isStale: !jsonEqual(lastingParts(kind, stored), lastingParts(kind, prior)),
  };
}

async function readInPlan(job: Job, stored: PriorRecord): Promise<Observed | undefined> {
  const { kind, run } = job;
  const given = await run.gate?.readByCommand(job, stored.id);
  if (given && !isOlder(given, stored.computed)) return given;
  return run.account.getBatched(kind, stored, markerStack(expectedMarker(stored.header)));
}

/** Leaves out what changes by itself, such as a store's size or a deployment's next runs. */
const lastingParts = (kind: Kind, record: PriorRecord): unknown[] => [
  omit(record.spec, recordedOnlyNames(kind.fields)),
  currentVersion(kind, record),
  record.marker,
  record.header.unfinished,
  record.hasUnsupportedSettings,
  Object.keys(record.computed).filter((key) => record.computed[key] === true),
];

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
