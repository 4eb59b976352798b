import { UserError } from "../../model/errors";
import type { Engine } from "../engine/engine";
import { runEngine } from "../engine/run";
import { describeResult, buildPlan } from "../plan/plan";
import type { ApplyOptions, ApplyReport, Stop } from "../types";
import { checkGates } from "./gates";
import { warnOfHolders } from "./holders";
import { keptEdits } from "./keep-drift";
import { plannedVersions } from "./pins";
import { saveRefreshedState, withLiveDiffs } from "./refresh";
import { watchUpdate } from "./watch";

/** Plans, and applies that plan unless a gate stops it. */
export async function runApply(engine: Engine, options: ApplyOptions = {}): Promise<ApplyReport> {
  const { onDrift, exact, confirm, onProgress } = options;
  if (![undefined, "fail", "revert", "keep"].includes(onDrift))
    throw new UserError('onDrift must be "fail", "revert" or "keep".');
  if (![undefined, true, false].includes(exact)) throw new UserError("exact must be true or false.");
  if (exact && options.plan === undefined)
    throw new UserError("exact needs the saved plan to compare with. Give plan too.");
  if (options.plan !== undefined)
    (await import("./saved-plan.js")).checkSavedPlan(options.plan, await engine.stackName(), exact);

  const warnings = new Set<string>();
  const warn = (warning: string): void => {
    if (!warnings.has(warning)) options.onWarning?.(warning);
    warnings.add(warning);
  };
  const keepDrift = onDrift === "keep" || undefined;
  const runOptions = { ...options, keepDrift, onWarning: warn, expectsChanges: true };
  let current = await buildPlan(engine, runOptions);
  const result = (outcome: ApplyReport["outcome"], stops: Stop[] = []): ApplyReport => {
    const plan = current.report;
    return { format: 1, report: "apply", stack: plan.stack, outcome, plan, stops, warnings: [...warnings] };
  };

  let stops = checkGates(current, options);
  if (stops.length === 0 && confirm && current.report.changes.length > 0) {
    const confirmed = current.report;
    if (!(await confirm(confirmed))) return result("declined");
    // The program and the live objects may have changed while the question was open.
    engine.forgetReads?.();
    current = await buildPlan(engine, runOptions);
    stops = checkGates(current, { plan: confirmed, exact, onDrift: keepDrift && onDrift });
  }
  if (stops.length === 0) stops = await saveRefreshedState(engine, current, runOptions);
  if (stops.length > 0) return result("stopped", stops);

  // The update runs even if no resource changes, since the stack's outputs or config may have changed.
  const update = await runEngine(withLiveDiffs(engine, current), "up", {
    ...runOptions,
    plannedVersions: plannedVersions(current),
    watch: watchUpdate(current, { onProgress, warn, exact }),
  });
  const applied = describeResult(update, current);
  await warnOfHolders(engine, update.steps, applied.changes, warn);
  return { ...result("applied"), result: applied, ...(keepDrift && { kept: keptEdits(current) }) };
}
