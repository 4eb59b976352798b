import { errorMessage, UserError } from "../../model/errors";
import type { ApplyOptions } from "../types";
import { refuseUnknownProviders } from "./accounts";
import type { Engine, EngineEvent, RunRequest } from "./engine";
import { EventLog } from "./events";

export interface RunOptions extends Omit<RunRequest, "operation">, Pick<ApplyOptions, "signal" | "onWarning"> {
  /** Sees each event. If it throws, the engine is stopped and the run fails with that error. */
  watch?: (event: EngineEvent) => void;
}

/** Runs the engine once, and returns all that it reported. */
export async function runEngine(
  engine: Engine,
  operation: RunRequest["operation"],
  options: RunOptions,
): Promise<EventLog> {
  const { targets, parallel, policyPacks, policyPackConfigs, skipCheckpoints, signal, watch } = options;
  if (signal?.aborted) throw new UserError("Interrupted.");
  const scope = operation === "refresh" ? { targets } : { policyPacks, policyPackConfigs };
  const { refresh, keepDrift, plannedVersions } = options;
  const log = new EventLog(options.onWarning);
  const stopper = new AbortController();
  const errors: unknown[] = [];
  const onEvent = (event: EngineEvent): void => {
    try {
      log.add(event);
      watch?.(event);
    } catch (error) {
      errors.push(error);
      stopper.abort();
    }
  };
  const stop = AbortSignal.any([stopper.signal, ...(signal ? [signal] : [])]);
  await engine
    .run({ operation, refresh, parallel, skipCheckpoints, keepDrift, plannedVersions, ...scope }, onEvent, stop)
    .catch((error: unknown) => {
      errors.push(new UserError(log.failure() ?? errorMessage(error)));
    });
  if (errors.length > 0) throw errors[0];
  log.assertComplete();
  if (operation === "preview") refuseUnknownProviders(log.steps);
  return log;
}
