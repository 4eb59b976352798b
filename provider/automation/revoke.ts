import { BOOLEAN, CALLBACK, checkOptions, type OptionType, TEXT_LIST } from "../model/options";
import { revokeInAccounts } from "../operations/revoke";
import type { RevokeReport, RevokeSettings } from "../operations/revoke/types";
import { ACCOUNT_OPTION_TYPES, withChosenTarget } from "./account-options";
import type { AccountOptions } from "./account-options";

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
  signal: { expected: "an AbortSignal", accepts: (value) => value instanceof AbortSignal },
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
