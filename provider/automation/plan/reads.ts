// All that a plan asks of the service beyond the engine's refresh.
import { GraphReader } from "../../account/graph";
import type { QoderClient } from "../../api/client";
import { ifUserError } from "../../model/errors";
import { asText, type JsonObject } from "../../model/json";
import { memo } from "../../model/memo";
import type { Step } from "../engine/events";
import { type AccessGraphs, graphsOf, joinGraphs, needsAccount, readGraphs } from "./graphs";
import { modelsBeingSet, refuseMissingModels } from "./models";
import type { PlannedObject } from "./objects";

/** Gives the client of the account that a step's resource is in. There is none if its credential was not found. */
export type ClientFor = (step: Step) => Promise<QoderClient | undefined>;

export interface Reads {
  access: AccessGraphs;
  /** For each skill whose content changes, by URN, the hashes of its live files. */
  liveFiles: Map<string, Record<string, string>>;
  warnings: string[];
}

const NO_CREDENTIAL =
  "The plan could not read the account of a new provider, so it may not name all that a change reaches. Take the " +
  "provider's credential from the stack's config or from an environment variable.";

export async function readForPlan(objects: PlannedObject[], clientFor: ClientFor): Promise<Reads> {
  const reads: Reads = { access: graphsOf(objects), liveFiles: new Map(), warnings: [] };
  const hasWork = objects.some((it) => modelsBeingSet(it).length > 0 || it.context.outline?.files);
  if (!hasWork && !needsAccount(objects)) return reads;

  const accounts = new Map<QoderClient | undefined, PlannedObject[]>();
  for (const object of objects) memo(accounts, await clientFor(object.step), () => []).push(object);
  const parts = [...accounts].map(async ([api, own]) => {
    if (!api) {
      if (needsAccount(own)) reads.warnings.push(NO_CREDENTIAL);
      return graphsOf(own);
    }
    const [access] = await Promise.all([
      readAccess(api, own, reads.warnings),
      refuseMissingModels(api, own),
      ...own.map((object) => readLiveFiles(api, object, reads.liveFiles)),
    ]);
    return access;
  });
  return { ...reads, access: joinGraphs(await Promise.all(parts)) };
}

async function readAccess(api: QoderClient, objects: PlannedObject[], warnings: string[]): Promise<AccessGraphs> {
  if (!needsAccount(objects)) return graphsOf(objects);
  const reader = new GraphReader(api);
  const access = (await readGraphs(objects, reader).catch(ifUserError(undefined))) ?? graphsOf(objects);
  for (const { part, reason } of reader.unread) {
    warnings.push(`The plan could not read ${part}, so it may not name all that a change reaches. ${reason}`);
  }
  return access;
}

async function readLiveFiles(api: QoderClient, object: PlannedObject, found: Reads["liveFiles"]): Promise<void> {
  const { kind, step, context } = object;
  const id = context.adopted?.id ?? asText(step.old?.id);
  if (!id || !context.outline?.files || context.adopted?.differences.length === 0) return;
  const computed = (context.adopted?.computed ?? step.old?.outputs ?? {}) as JsonObject;
  const files = await kind.remote.fetchFiles?.(api, { id, computed }).catch(ifUserError(undefined));
  if (files) found.set(step.urn, files);
}
