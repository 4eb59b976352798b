// The functions that say what is deployed, and how it came to be. None of them writes anything.
import type { Stack } from "@pulumi/pulumi/automation";
import { UserError } from "../core/errors";
import { BOOLEAN, checkOptions, COUNT, type OptionType, TEXT } from "../core/options";
import { stackEngine } from "../pipeline/engine/stack-engine";
import type {
  DiffReport,
  HistoryReport,
  HistorySettings,
  StatusOptions,
  StatusReport,
} from "../pipeline/inspect-types";
import { runDiff } from "../pipeline/inspect/diff";
import { runHistory } from "../pipeline/inspect/history";
import { runStatus } from "../pipeline/inspect/status";
import { ACCOUNT_OPTION_TYPES } from "./accounts";
import type { AccountOptions } from "./accounts";

/**
 * Lists the stack's objects as they are now, with who pins each, and the sessions and credits of its agents and
 * deployments. It does not run the program.
 *
 * @example
 * const report = await status(stack, { days: 7 });
 * console.log(formatReport(report, "text"));
 */
export async function status(stack: Stack, options: StatusOptions = {}): Promise<StatusReport> {
  checkOptions("status", options, { days: COUNT });
  return runStatus(stackEngine(stack), options);
}

/**
 * Says how what `to` has deployed differs from what `from` has. It reads only their states and configs.
 *
 * @example
 * const report = await diff(staging, production);
 * if (report.differs) console.log(formatReport(report, "markdown"));
 */
export async function diff(from: Stack, to: Stack): Promise<DiffReport> {
  if (![from, to].every((stack) => ACCOUNT_OPTION_TYPES.stack.accepts(stack)))
    throw new UserError("diff: Give two stacks of the Automation API.");
  return runDiff(stackEngine(from), stackEngine(to));
}

export interface HistoryOptions extends HistorySettings, AccountOptions {}

const HISTORY_OPTIONS: Record<keyof HistoryOptions, OptionType> = {
  agent: TEXT,
  since: { expected: "a valid Date", accepts: (value) => value instanceof Date && !Number.isNaN(value.getTime()) },
  diff: BOOLEAN,
  ...ACCOUNT_OPTION_TYPES,
};

/**
 * Reports what each version of an agent gained, lost and changed. It needs no stack, but only a stack knows its secrets.
 *
 * @example
 * const report = await history({ stack, agent: "reviewer", diff: true });
 * console.log(formatReport(report, "text"));
 */
export async function history(options: HistoryOptions = {}): Promise<HistoryReport> {
  checkOptions("history", options, HISTORY_OPTIONS);
  const { stack, env } = options;
  if (stack && env) throw new UserError("history: Give stack or env, not both.");
  return runHistory(stack && stackEngine(stack), env, options);
}
