// One plain preview gives a plan all that it needs. The provider's records describe our resources, and the engine's
// events add what no provider of ours is asked about: deletes, options, outputs and other providers' resources.
import { preloadTransport } from "../../api/pool";
import { onDriftIn, type Settings } from "../../api/settings";
import { UserError } from "../../core/errors";
import { loadTokenFinder } from "../../core/tokens";
import type { AccountObjects, Leaf, StepRecord } from "../../records/types";
import { refuseUnknownProviders, withAccounts } from "../engine/accounts";
import type { Engine, EngineEvent, ExportedState } from "../engine/engine";
import type { EventLog, Step } from "../engine/events";
import { findKindByType, isImplicit, resourceName } from "../engine/names";
import { type EngineRun, runEngine, type RunOptions } from "../engine/run";
import { isOfOtherProvider, type ManagedResource, resourceFinder } from "../engine/state";
import type { ApplyOptions, PlannedChange } from "../types";
import { changedOptions, changedOutputs, describeOther, parentNameOf } from "./others";
import { readAhead } from "./read-ahead";
import { refuseUnmatchedTargets, resolveReplacement, resolveTarget } from "./targets";

/** A record, with what only the engine knows of its resource. */
export interface PlannedRecord extends StepRecord {
  parent?: string;
  /** The changes to options such as `protect`. */
  options?: Leaf[];
  /** An earlier run deleted the object for a replacement, and did not create the new one. */
  finishesReplacement?: boolean;
}

/** One of our objects that leaves the state: by a delete, or because its resource is replaced. */
export interface Removal extends ManagedResource {
  cause: "delete" | "replace" | "old-copy";
  parent?: string;
  /** The option `retainOnDelete` keeps the object. */
  isRetained: boolean;
}

export interface Preview {
  records: PlannedRecord[];
  removals: Removal[];
  /** The rows of components and of other providers' resources. */
  others: PlannedChange[];
  outputs: Leaf[];
  /** How many resources without a record stay as they are. */
  unchanged: number;
  /** The settings of each account, by its fingerprint. */
  accounts: Map<string, Settings>;
  warnings: string[];
}

/** The options `target` and `replace` as the engine and the provider take them. */
export interface Selection extends Pick<RunOptions, "targets" | "replace"> {
  replaceOurs: string[];
}

/** Previews the program against the live objects. It writes nothing. */
export async function runPreview(
  engine: Engine,
  options: ApplyOptions,
): Promise<{ preview: Preview; log: EventLog; scope: Selection }> {
  // An empty list, such as a script's filter may give, must not turn into the whole stack.
  if (options.target?.length === 0) throw new UserError("target is empty. Name a resource, or leave the option out.");
  // Until the preview finds a change, only the types of the stored resources matter, unless an option names one.
  const namesResources = options.target !== undefined || Boolean(options.replace?.length);
  const state = await (namesResources ? engine.exportState() : engine.exportEncrypted());
  const replaced = (options.replace ?? []).map((given) => resolveReplacement(given, state));
  const urnsOf = (isOurs: boolean): string[] =>
    replaced.filter(({ type }) => Boolean(findKindByType(type)) === isOurs).map(({ urn }) => urn);
  const scope = {
    targets: options.target?.map((given) => resolveTarget(given, state)),
    replace: urnsOf(false),
    replaceOurs: urnsOf(true),
  };

  const keepDrift = (options.onDrift ?? onDriftIn(engine.env)) === "keep";
  const gate = { mode: "plan" as const, keepDrift, replace: scope.replaceOurs };
  const refresh = (state.resources ?? []).some(isOfOtherProvider);
  const run = await withAccounts(engine, (accounts) => {
    let prepared: Promise<unknown> | undefined;
    let objects: Promise<AccountObjects[]> | undefined;
    // With targets, the engine asks about only a few of the objects.
    const readObjects = (): Promise<AccountObjects[]> => (objects ??= readAhead(accounts, scope.targets ? {} : state));
    // Both of these read the config, which the engine may still be writing before its first event.
    const watch = ({ resourcePreEvent }: EngineEvent): void => {
      void readObjects();
      if (resourcePreEvent && !["same", "refresh"].includes(resourcePreEvent.metadata.op))
        prepared ??= prepareReview(engine);
    };
    return runEngine(engine, gate, { ...options, ...scope, refresh, watch, readObjects });
  });
  if (run.error) throw run.error;
  refuseUnknownProviders(run.log.steps);
  refuseUnmatchedTargets(options.target ?? [], state, run.log.steps);
  const removes = run.log.steps.some((step) => step.old && (!step.new || step.op === "replace"));
  return { preview: toPreview(run, removes ? await engine.exportState() : state), log: run.log, scope };
}

/** Starts on what the review of a change needs. The review itself reports any failure. */
function prepareReview(engine: Engine): Promise<unknown> {
  preloadTransport();
  return Promise.allSettled([engine.config(), engine.exportState(), loadTokenFinder()]);
}

const CHANGING_OPS = ["create", "import", "update", "replace", "delete", "create-replacement", "delete-replaced"];

/** Gives one step for each declared resource that changes or stays, and one for each old copy that is still to be deleted. */
export function resourceSteps(allSteps: Step[]): Step[] {
  const steps = allSteps.filter((step) => !isImplicit(step) && (step.op === "same" || CHANGING_OPS.includes(step.op)));
  const replaced = new Map<string | undefined, Step>();
  for (const step of steps.filter(({ op }) => op === "replace")) replaced.set(step.urn, step).set(step.old?.urn, step);
  // An old copy that an earlier run left has the same URN, but its deletion is a change of its own.
  const isHalfOfReplacement = ({ op, urn, old }: Step): boolean =>
    op !== "replace" && replaced.has(urn) && (op === "create-replacement" || old?.id === replaced.get(urn)?.old?.id);
  return steps.filter((step) => !isHalfOfReplacement(step));
}

function toPreview({ log, records, accounts }: EngineRun, state: ExportedState): Preview {
  const findStored = resourceFinder(state);
  const pending = new Set((state.resources ?? []).filter((it) => it.pendingReplacement).map(({ urn }) => urn));
  const preview: Preview = {
    records: [],
    removals: [],
    others: [],
    outputs: changedOutputs(log),
    unchanged: 0,
    accounts,
    warnings: [...log.warnings],
  };
  for (const step of resourceSteps(log.steps)) {
    const { op, urn, old } = step;
    const record = step.new && records.get(urn);
    if (!findKindByType(step.type) || (op === "same" && !record)) {
      const row = describeOther(step, log.refreshBefore(step));
      if (row) preview.others.push(row);
      else preview.unchanged++;
      continue;
    }
    const parent = parentNameOf(step);
    const stored = old && (!step.new || op === "replace") ? findStored(old.urn, old.id) : undefined;
    // The state's entry for a `.get` is no object of the stack's.
    const isRemoved = stored && !stored.prior.header.lookup;
    if (isRemoved) {
      // For a resource that `pulumi state taint` has marked, the provider reports only a create. The delete gets a row too.
      const cause = record?.id ? "replace" : (record ?? old?.delete) ? "old-copy" : "delete";
      preview.removals.push({ ...stored, cause, parent, isRetained: old?.retainOnDelete === true });
    }
    if (!step.new) continue;
    if (!record) {
      throw new UserError(
        `${resourceName(step).name}: the provider did not report on this step, so it cannot be reviewed. Run the ` +
          "pulumi-qoder that the program has installed, node_modules/.bin/pulumi-qoder.",
      );
    }
    preview.records.push({
      ...record,
      parent,
      options: changedOptions(step),
      finishesReplacement: pending.has(old?.urn ?? ""),
    });
  }
  return preview;
}
