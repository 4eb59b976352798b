import { loadRules } from "../files/rules";
import { BOOLEAN, CALLBACK, oneOf, checkOptions, type OptionType, TEXT } from "../model/options";
import { auditAccounts } from "../operations/audit";
import type { AuditReport, AuditSettings } from "../operations/audit/types";
import { ACCOUNT_OPTION_TYPES, withChosenTarget } from "./account-options";
import type { AccountOptions } from "./account-options";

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
