import { onDriftIn } from "../../api/settings";
import { UserError } from "../../core/errors";
import { hasUnknown, jsonEqual } from "../../core/json";
import { loadRules } from "../../files/rules";
import type { Refusal } from "../../records/types";
import type { Engine, EngineEvent, ExportedState } from "../engine/engine";
import type { Step } from "../engine/events";
import { isImplicit } from "../engine/names";
import { type EngineRun, runEngine } from "../engine/run";
import { pendingCreatesIn } from "../engine/state";
import { hasChanges } from "../plan/fail-on";
import { maskValues } from "../plan/masking";
import { changedOutputs } from "../plan/others";
import { buildPlan, type BuiltPlan, type PlanSetting, withSetting } from "../plan/plan";
import { runPreview } from "../plan/preview";
import { rulesOfStack } from "../plan/rules";
import { resolveReplacement } from "../plan/targets";
import type { ApplyOptions, ApplyReport, PlannedChange, Stop } from "../types";
import { rowKey } from "./approval";
import { checkGates, warningsBesideStops } from "./gates";
import { warnOfHolders } from "./holders";
import { clearFinishedCreates, refreshOthers } from "./refresh";
import { approvalOf, describeResult, keptEdits } from "./update";

/** Plans, and applies that plan unless a gate stops it. */
export async function runApply(engine: Engine, given: ApplyOptions = {}): Promise<ApplyReport> {
  if (given.exact && given.plan === undefined)
    throw new UserError("exact needs the saved plan to compare with. Give plan too.");
  if (given.plan !== undefined) (await import("./saved-plan.js")).checkSavedPlan(given.plan, await engine.stackName());
  const onDrift = given.onDrift ?? onDriftIn(engine.env);
  const options = { ...given, onDrift, target: scopeOption("target", given), replace: scopeOption("replace", given) };
  const ruleSet = await loadRules(options.rules, engine.workDir);
  const rules = ruleSet && (await rulesOfStack(engine, ruleSet));
  return withSetting(engine, options, (setting) => planAndApply(engine, { ...setting, rules }, options));
}

/** An apply of a saved plan has that plan's `target` and `replace`. */
function scopeOption(name: "target" | "replace", { plan, [name]: given }: ApplyOptions): string[] | undefined {
  if (!plan || !given || jsonEqual(given.toSorted(), plan[name]?.toSorted() ?? [])) return given ?? plan?.[name];
  throw new UserError(
    `The saved plan was made with another --${name}. Leave the option out to use the plan's, or plan again.`,
  );
}

async function planAndApply(engine: Engine, setting: PlanSetting, options: ApplyOptions): Promise<ApplyReport> {
  const { onDrift, exact, confirm, onProgress } = options;
  const warnings = new Set<string>();
  const warn = (warning: string): void => {
    if (!warnings.has(warning)) options.onWarning?.(warning);
    warnings.add(warning);
  };
  const makePlan = async (): Promise<BuiltPlan & Awaited<ReturnType<typeof runPreview>>> => {
    const previewed = await runPreview(engine, {
      ...options,
      onWarning: undefined,
      replace: options.replace && stillToReplace(options, await engine.exportState()),
    });
    const plan = await buildPlan(previewed.preview, setting);
    warningsBesideStops(plan).forEach(warn);
    return { ...previewed, ...plan };
  };
  let current = await makePlan();
  const result = (outcome: ApplyReport["outcome"], stops: Stop[] = []): ApplyReport => {
    const plan = current.report;
    return { format: 1, report: "apply", stack: plan.stack, outcome, plan, stops, warnings: [...warnings] };
  };

  let stops = checkGates(current, options);
  if (stops.length === 0 && confirm && hasChanges(current.report)) {
    const confirmed = current.report;
    if (!(await confirm(confirmed))) return result("declined");
    // The program and the live objects may have changed while the question was open.
    engine.forgetReads?.();
    current = await makePlan();
    stops = checkGates(current, { plan: confirmed, exact, onDrift: onDrift === "keep" ? onDrift : undefined });
  }
  const { scope, context } = current;
  const runOptions = { ...options, ...scope, onWarning: (warning: string) => warn(context.mask(warning)) };
  // A marker alone may be another state's. A pending create proves that this state made the object.
  const pendingCreates = pendingCreatesIn(await engine.exportState()).flatMap(({ marker }) => marker || []);
  if (stops.length === 0) stops = await refreshOthers(engine, current.log, runOptions);
  if (stops.length > 0) return result("stopped", stops);

  // The update runs even if no resource changes, since the state may be behind or the config may have changed.
  const gate = { ...approvalOf(current), pendingCreates, keepDrift: onDrift === "keep", replace: scope.replaceOurs };
  const update = await runEngine(engine, gate, {
    ...runOptions,
    watch: progressWatcher(current.report.changes, onProgress),
  });
  if (update.error && wroteNothing(update, current))
    return result(
      "stopped",
      update.refusals.map((it) => toStop(it, current)),
    );
  if (update.error)
    throw update.error instanceof UserError ? new UserError(context.mask(update.error.message)) : update.error;

  const finished = new Set(update.log.finished.map(stepKey));
  const skipped = current.report.changes.filter((row) => !finished.has(rowKey(row)));
  const omissions = skipped.map(
    ({ name, action }) => `${name}: its planned ${action} was not made, since the program changed during the apply.`,
  );
  if (exact && omissions.length > 0)
    throw new UserError([...omissions, "The rest was applied. Plan again."].join("\n"));
  omissions.forEach(warn);
  const applied = {
    ...describeResult(current, update.records, skipped),
    outputs: maskValues(changedOutputs(update.log), context.mask),
  };
  if (pendingCreates.length > 0) await clearFinishedCreates(engine, runOptions);
  await warnOfHolders(current, applied.changes, setting.accounts, runOptions.onWarning);
  return { ...result("applied"), result: applied, ...(onDrift === "keep" && { kept: keptEdits(current) }) };
}

/** An apply that finishes a saved plan must not replace again what the failed one has replaced. */
function stillToReplace({ plan, replace }: ApplyOptions, state: ExportedState): string[] | undefined {
  if (!plan) return replace;
  const ids = new Set((state.resources ?? []).flatMap((entry) => (entry.delete ? [] : entry.id)));
  return replace?.filter((given) => {
    const { urn } = resolveReplacement(given, state);
    return plan.changes.some((row) => row.urn === urn && ids.has(row.id));
  });
}

/** Whether the update failed only because the provider refused steps, and before any other step changed anything. */
function wroteNothing({ refusals, log }: EngineRun, { objects }: BuiltPlan): boolean {
  const unchanged = new Set(objects.filter(({ record }) => record.action === "same").map(({ record }) => record.urn));
  const mayHaveWritten = (step: Step): boolean =>
    !["same", "read", "replace"].includes(step.op) &&
    !isImplicit(step) &&
    !(step.op === "update" && unchanged.has(step.urn));
  const wasRefused = ({ urn }: Step): boolean =>
    refusals.some((it) => (it.urn ? it.urn === urn : urn.endsWith(`:${it.type}::${it.name}`)));
  return (
    refusals.length > 0 && !log.finished.some(mayHaveWritten) && log.failed.filter(mayHaveWritten).every(wasRefused)
  );
}

const toStop = ({ urn = "", type, name, reason }: Refusal, { context }: BuiltPlan): Stop => ({
  urn,
  type,
  name,
  gate: "plan",
  reason: context.mask(reason),
});

/** It equals the `rowKey` of the step's row. */
const stepKey = (step: Step): string => (step.new ? step.urn : `${step.urn} ${step.old?.id ?? ""}`);

/** Gives a listener that calls `onProgress` as each planned change is made. */
function progressWatcher(
  changes: PlannedChange[],
  onProgress: ApplyOptions["onProgress"],
): (event: EngineEvent) => void {
  const waiting = new Map(changes.map((change) => [rowKey(change), change]));
  let [done, total] = [0, changes.length];
  return ({ resOutputsEvent }) => {
    const step = resOutputsEvent?.metadata;
    // A replacement is counted once, when its new object has been created.
    if (!step || step.op === "replace") return;
    const key = stepKey(step);
    const change = waiting.get(key);
    if (!change || !waiting.delete(key)) return;
    // The engine changes a resource's options in a step that it calls `same`.
    if (step.op === "same" && (change.uncertain ?? change.leaves.some(({ to }) => hasUnknown(to)))) total--;
    else onProgress?.({ change, done: ++done, total });
  };
}
