// The options of the functions that work on a whole account, and need no stack.

import type { Stack } from "@pulumi/pulumi/automation";
import { auditAccounts } from "../commands/audit";
import type { AuditReport, AuditSettings } from "../commands/audit/types";
import type { Target } from "../commands/coverage";
import { revokeInAccounts } from "../commands/revoke";
import type { RevokeReport, RevokeSettings } from "../commands/revoke/types";
import { UserError } from "../core/errors";
import { isObject } from "../core/json";
import { BOOLEAN, CALLBACK, checkOptions, oneOf, type OptionType, SIGNAL, TEXT, TEXT_LIST } from "../core/options";
import { loadRules } from "../files/rules";
import { stackEngine } from "../pipeline/engine/stack-engine";
import { withTarget } from "../pipeline/engine/target";

export interface AccountOptions {
  /** Covers all of each account of this stack: that of its config and environment, and those of its providers. */
  stack?: Stack;
  /**
   * Without a stack, the variables that give the address and the credential.
   *
   * @default process.env
   */
  env?: Record<string, string | undefined>;
}

/** @internal */
export const ACCOUNT_OPTION_TYPES: Record<keyof AccountOptions, OptionType> = {
  stack: { expected: "a Stack", accepts: (value) => isObject(value) && isObject(value.workspace) },
  env: { expected: "a map of variables", accepts: isObject },
};

/** @internal */
export function withChosenTarget<T>(
  caller: string,
  { stack, env }: AccountOptions,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  if (stack && env) throw new UserError(`${caller}: Give stack or env, not both.`);
  return withTarget(stack && stackEngine(stack), env, work);
}

export interface AuditOptions extends AuditSettings, AccountOptions {
  /**
   * The path of the rules file.
   *
   * @default qoder.rules.yaml beside the Pulumi.yaml of `stack`, if there is one
   */
  rules?: string;
}

const AUDIT_OPTIONS: Record<keyof AuditOptions, OptionType> = {
  can: TEXT,
  unasked: BOOLEAN,
  reaches: TEXT,
  holds: TEXT,
  failOn: oneOf("high", "medium", "low"),
  usage: {
    expected: "a whole number of days from 1",
    accepts: (value) => Number.isInteger(value) && Number(value) > 0,
  },
  rules: TEXT,
  skipForward: BOOLEAN,
  onProgress: CALLBACK,
  ...ACCOUNT_OPTION_TYPES,
};

/**
 * Reports what each agent, deployment and live session of the account can do and reach. It needs no stack, and writes
 * nothing. A part that cannot be read is a result and not an error: check `passed`.
 *
 * @example
 * const report = await audit({ can: "Bash", unasked: true, failOn: "high" });
 * if (!report.passed) throw new Error(formatAudit(report, "text"));
 */
export async function audit(options: AuditOptions = {}): Promise<AuditReport> {
  checkOptions("audit", options, AUDIT_OPTIONS);
  const ruleSet = await loadRules(options.rules, options.stack?.workspace.workDir);
  return withChosenTarget("audit", options, (target) => auditAccounts(target, options, ruleSet));
}

export interface RevokeOptions extends RevokeSettings, AccountOptions {}

const REVOKE_OPTIONS: Record<keyof RevokeOptions, OptionType> = {
  capabilities: TEXT_LIST,
  agents: TEXT_LIST,
  all: BOOLEAN,
  pause: BOOLEAN,
  archiveSessions: BOOLEAN,
  skipForward: BOOLEAN,
  confirm: CALLBACK,
  onProgress: CALLBACK,
  signal: SIGNAL,
  ...ACCOUNT_OPTION_TYPES,
};

/**
 * Takes capabilities from agents, and from the rosters, deployments and live sessions that have them. It needs no stack,
 * writes to the service directly, and only narrows. What it could not narrow is a result and not an error: check
 * `outcome`.
 *
 * @example
 * const report = await revoke({ capabilities: ["Bash"], agents: ["researcher"], pause: true });
 * if (report.outcome !== "revoked") throw new Error(formatRevoke(report, "text"));
 */
export async function revoke(options: RevokeOptions): Promise<RevokeReport> {
  checkOptions("revoke", options, REVOKE_OPTIONS);
  return withChosenTarget("revoke", options, (target) => revokeInAccounts(target, options));
}
