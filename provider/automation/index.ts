/**
 * `pulumi-qoder/automation` offers the commands as functions. Each report is what the command prints with `--format json`,
 * whose `format` rises only when a key is removed or changes its meaning.
 *
 * For a local program in a plain `LocalWorkspace`, they run the workspace's `pulumi` command with its folder and
 * variables. An inline program or a custom workspace runs through the SDK.
 *
 * @packageDocumentation
 */
import type { Stack } from "@pulumi/pulumi/automation";
import {
  ANY,
  BOOLEAN,
  CALLBACK,
  checkOptions,
  COUNT,
  oneOf,
  type OptionType,
  SIGNAL,
  TEXT,
  TEXT_LIST,
} from "../core/options";
import { runApply } from "../pipeline/apply/apply";
import { runDrift } from "../pipeline/drift/drift";
import { stackEngine } from "../pipeline/engine/stack-engine";
import { PLAN_GATES } from "../pipeline/plan/fail-on";
import { runPlan } from "../pipeline/plan/plan";
import type { ApplyOptions, ApplyReport, DriftOptions, DriftReport, PlanOptions, PlanReport } from "../pipeline/types";

export type { RuleException, RulesReview, Violation } from "../access/rules/types";
export { formatAudit } from "../commands/audit/format";
export type { AuditFinding, AuditReport, AuditSubject } from "../commands/audit/types";
export { formatRevoke } from "../commands/revoke/format";
export type { RevokeReport } from "../commands/revoke/types";
export type { TestCase, TestExpectation } from "../kinds/test-case/types";
export type { RunReport, TranscriptEntry } from "../commands/run/types";
export { formatTests } from "../commands/tests/format";
export type { CaseReport, TestReport } from "../commands/tests/types";
export { runAgent, runTests } from "./run";
export type { RunAgentOptions, RunTestsOptions } from "./run";
export { audit } from "./accounts";
export type { AuditOptions } from "./accounts";
export { diff, history, status } from "./inspect";
export type { HistoryOptions } from "./inspect";
export type {
  DiffReport,
  HistoryReport,
  ObjectStatus,
  StackDifference,
  StatusOptions,
  StatusReport,
} from "../pipeline/inspect-types";
export { formatReport } from "../pipeline/report";
export { revoke } from "./accounts";
export type { RevokeOptions } from "./accounts";
export type { ApplyOptions, ApplyReport, DriftOptions, DriftReport, PlanOptions, PlanReport };
export type { PlanGate, PlannedChange, ValueChange } from "../pipeline/types";

const PLAN_OPTIONS: Record<keyof PlanOptions, OptionType> = {
  ...{ target: TEXT_LIST, replace: TEXT_LIST, parallel: COUNT, signal: SIGNAL, rules: TEXT },
  ...{ policyPacks: TEXT_LIST, policyPackConfigs: TEXT_LIST },
};
const GATE = oneOf(...Object.keys(PLAN_GATES));
const APPLY_OPTIONS: Record<keyof ApplyOptions, OptionType> = {
  ...PLAN_OPTIONS,
  ...{ plan: ANY, exact: BOOLEAN, onDrift: oneOf("fail", "revert", "keep"), skipCheckpoints: BOOLEAN },
  ...{ confirm: CALLBACK, onProgress: CALLBACK, onWarning: CALLBACK },
  failOn: {
    expected: `a list in which each is ${GATE.expected}`,
    accepts: (value) => Array.isArray(value) && value.every((it) => GATE.accepts(it)),
  },
};

/**
 * Reads the service, runs the program, and reports by capability what an apply would do. It writes neither the state
 * nor the service. The report is also the saved plan that `apply` takes.
 *
 * @example
 * const report = await plan(stack);
 * if (report.widens) await askForApproval(formatReport(report, "markdown"));
 * await apply(stack, { plan: report });
 */
export async function plan(stack: Stack, options: PlanOptions = {}): Promise<PlanReport> {
  checkOptions("plan", options, PLAN_OPTIONS);
  return runPlan(stackEngine(stack), options);
}

/**
 * Plans, and applies that plan unless a gate stops it. A stop is a result and not an error: check `outcome`.
 *
 * @example
 * const report = await apply(stack);
 * if (report.outcome !== "applied") throw new Error(formatReport(report, "text"));
 */
export async function apply(stack: Stack, options: ApplyOptions = {}): Promise<ApplyReport> {
  checkOptions("apply", options, APPLY_OPTIONS);
  return runApply(stackEngine(stack), options);
}

const DRIFT_OPTIONS: Record<keyof DriftOptions, OptionType> = {
  unmanaged: BOOLEAN,
  account: BOOLEAN,
  parallel: COUNT,
  rules: TEXT,
};

/**
 * Reports what was changed outside Pulumi since it was last applied. It does not run the program, and writes nothing.
 * It fails rather than report on what it could not read.
 *
 * @example
 * const report = await detectDrift(stack);
 * if (report.drifted) console.log(formatReport(report, "text"));
 */
export async function detectDrift(stack: Stack, options: DriftOptions = {}): Promise<DriftReport> {
  checkOptions("detectDrift", options, DRIFT_OPTIONS);
  return runDrift(stackEngine(stack), options);
}
