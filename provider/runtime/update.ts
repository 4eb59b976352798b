import { declaredPaths, diffSpecs } from "../core/changes";
import type { JsonObject } from "../core/json";
import type { Observed } from "../kinds/kind";
import { textHash } from "../state/applied-text";
import {
  type AccountIdentity,
  encodeOutputs,
  expectedMarker,
  hasExpectedMarker,
  type PriorRecord,
  type ResourceRecord,
} from "../state/record";
import { reviewContext } from "../state/review";
import { unfinishedByWrite } from "../state/unfinished";
import { updateTarget } from "./keep-drift";
import { noteVersion } from "./pins";
import { storedBaseline } from "./read";
import { type Job, warn } from "./run";
import { writeApproval } from "./steps";
import { WriteNotAppliedError } from "./verify";
import { write } from "./write";

/** What a create or an update gives the engine. With `error`, the call fails and the outputs are still recorded. */
export interface WriteResult {
  id: string;
  outputs: JsonObject;
  error?: Error;
}

export async function update(job: Job, stored: PriorRecord, desired: ResourceRecord): Promise<WriteResult> {
  const { kind, run } = job;
  const { prior, isGone } = run.gate?.baselineOf(desired.header.owner) ?? storedBaseline(stored);
  const { address, account } = prior.header;
  const context = reviewContext(kind, desired, prior);
  const marker = kind.fixedMarker ? expectedMarker(prior.header) : desired.header.owner;
  const renamed = marker !== expectedMarker(prior.header) && hasExpectedMarker(prior);

  if (isGone) {
    // The run keeps the removal, so only the record changes.
    const header = { ...desired.header, gone: prior.header.gone };
    return toWriteResult(job, { ...desired, header }, expectedMarker(prior.header), prior, {
      identity: { address, account },
    });
  }
  const { spec } = updateTarget(job, prior, desired);

  if (!renamed && diffSpecs(kind.fields, prior.spec, spec, context).length === 0) {
    // Only the record changes. No request is made, so the account that last saw the object stays the same.
    return toWriteResult(job, desired, marker, prior, { identity: { address, account } });
  }
  const { onConflict } = desired.controls;
  const approve = writeApproval(job, desired.header.owner, context);
  const written = write(job, {
    base: prior,
    desired: spec,
    declared: desired.spec,
    context,
    onConflict,
    marker,
    approve,
  });
  return toWriteResult(job, desired, marker, written, { prior });
}

interface Circumstances {
  /** The account that last saw the object, if that is not this run's. */
  identity?: AccountIdentity;
  /** The record that an update started from. */
  prior?: PriorRecord;
}

/** Builds the outputs for the object that a write left, even if the write was only partly applied. */
export async function toWriteResult(
  job: Job,
  desired: ResourceRecord,
  marker: string,
  written: Observed | Promise<Observed>,
  { identity = job.run.account.identity(), prior }: Circumstances = {},
): Promise<WriteResult> {
  const { kind } = job;
  const { spec, controls, header } = desired;
  const result = (live: Observed, error?: Error): WriteResult => {
    warn(job, ...(kind.remote.unconfirmedLimits?.(live.spec, spec) ?? []));
    noteVersion(job, live);
    const declared = declaredPaths(kind.fields, spec);
    const unfinished = error && unfinishedByWrite(kind, live.spec, spec, reviewContext(kind, desired, prior), prior);
    const recorded = { ...header, ...identity, marker, declared, unfinished, appliedHash: textHash(kind, spec) };
    const outputs = encodeOutputs(kind, live, controls, recorded);
    return { id: live.id, outputs, error };
  };
  try {
    return result(await written);
  } catch (error) {
    if (error instanceof WriteNotAppliedError) return result(error.live, error);
    throw error;
  }
}
