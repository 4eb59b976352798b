import { fingerprintOf, type Settings } from "../../api/settings";
import { errorMessage, UserError } from "../../core/errors";
import { exchange } from "../../records/channel";
import type { AccountObjects, Entry, GateRequest, Refusal, StepRecord } from "../../records/types";
import type { ApplyOptions } from "../types";
import type { Engine, EngineEvent, RunRequest } from "./engine";
import { EventLog } from "./events";

export interface RunOptions
  extends Omit<RunRequest, "operation" | "variables">, Pick<ApplyOptions, "signal" | "onWarning"> {
  /** Sees each event. If it throws, the run goes on, and then fails with that error. */
  watch?: (event: EngineEvent) => void;
  /** Gives the objects that the provider need not read itself. Each provider process asks once. */
  readObjects?: () => Promise<AccountObjects[]>;
}

/** What the provider processes of one run reported. */
export interface ProviderReport {
  /** By URN. */
  records: Map<string, StepRecord>;
  refusals: Refusal[];
  /** The settings of each account, by its fingerprint. */
  accounts: Map<string, Settings>;
  /** The address of an account in which the stack's objects were not found. */
  unseenAt?: string;
}

export interface EngineRun extends ProviderReport {
  log: EventLog;
  /** Why the run failed, if it did. */
  error?: Error;
}

const OPERATIONS = { plan: "preview", update: "up", refresh: "refresh" } as const;

/** Runs the engine once, with the provider as the gate, and returns all that the two reported. */
export async function runEngine(engine: Engine, gate: GateRequest, options: RunOptions): Promise<EngineRun> {
  const { refresh, targets, replace, parallel, policyPacks, policyPackConfigs, skipCheckpoints, signal, watch } =
    options;
  if (signal?.aborted) throw new UserError("Interrupted.");
  const operation = OPERATIONS[gate.mode];
  const { clearPendingCreates } = options;
  const specific =
    operation === "refresh" ? { clearPendingCreates } : { refresh, replace, policyPacks, policyPackConfigs };
  const log = new EventLog(options.onWarning);
  let error: Error | undefined;
  const onEvent = (event: EngineEvent): void => {
    try {
      log.add(event);
      watch?.(event);
    } catch (thrown) {
      error ??= thrown as Error;
    }
  };
  const run = (variables: Record<string, string>): Promise<void> =>
    engine
      .run({ operation, targets, parallel, skipCheckpoints, variables, ...specific }, onEvent, signal)
      .catch((cause: unknown) => void (error = new UserError(log.failure() ?? errorMessage(cause))));
  const entries = await exchange(gate, run, options.readObjects);
  if (!error) log.assertComplete();
  const report = sortEntries(entries);
  return { ...report, log, error: error && report.unseenAt ? wrongAccount(report.unseenAt) : error };
}

export function sortEntries(entries: Entry[]): ProviderReport {
  const report: ProviderReport = { records: new Map(), refusals: [], accounts: new Map() };
  for (const entry of entries) {
    if ("step" in entry) report.records.set(entry.step.urn, entry.step);
    else if ("refusal" in entry) report.refusals.push(entry.refusal);
    else if ("settings" in entry) report.accounts.set(fingerprintOf(entry.settings), entry.settings);
    else report.unseenAt = entry.unseenAt;
  }
  return report;
}

/** The provider would say this once for each resource. */
const wrongAccount = (address: string): UserError =>
  new UserError(
    `The credential sees none of this stack's objects at ${address}, so it probably belongs to another account or ` +
      "workspace. Check the credential and qoder:region.",
  );
