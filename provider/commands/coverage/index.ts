// Reads each account that `audit` or `revoke` works on, and records what was left out.

import { EMPTY_LOCK, type Lock, lockedServerOf, unlockedCapabilities } from "../../access/tools/lock";
import { seesStack, type StackObject } from "../../account/sees-stack";
import type { QoderClient } from "../../api/client";
import { credentialTexts } from "../../api/settings";
import { asUserError, UserError } from "../../core/errors";
import { count } from "../../core/render";
import { askForward } from "./forward";
import type { Coverage, CoverageSettings, NamedAccount, UnreadPart } from "./types";
import { describeAccount } from "./wording";

/** The accounts to work on: those of a stack, or the one that the environment names. */
export interface Target {
  /** As `<project>/<stack>`. */
  stack?: string;
  accounts: TargetAccount[];
  /** What a report must mask, besides the accounts' credentials. */
  secrets?: string[];
  /** Reads the project's `qoder.lock.json`. */
  readLock?: () => Lock | undefined;
}

/** Warns of each MCP tool that the lock lacks, and gives the capabilities whose server it does not have at all. */
export function compareWithLock(
  { readLock }: Target,
  keys: readonly string[],
): { warnings: string[]; notLocked: string[] } {
  try {
    const lock = (keys.some((key) => key.startsWith("mcp:")) && readLock?.()) || EMPTY_LOCK;
    const notLocked = keys.filter((key) => lockedServerOf(lock, key) === undefined);
    return { warnings: unlockedCapabilities(lock, keys), notLocked };
  } catch (error) {
    // A damaged lock must not delay a revocation.
    return { warnings: [asUserError(error).message], notLocked: [...keys] };
  }
}

export const secretsOf = ({ accounts, secrets = [] }: Target): string[] => [
  ...secrets,
  ...accounts.flatMap(({ api }) => credentialTexts(api.settings)),
];

export interface TargetAccount {
  api: QoderClient;
  /** The objects that the stack's state has in this account. */
  objects: StackObject[];
}

/** The way to go on in an incident, when a stack is in the way. */
export const WITHOUT_STACK =
  "To work without the stack, set QODER_ACCESS_TOKEN and run the command outside the project's folder, with no --stack.";

export interface Survey<T> {
  /** One for each account that could be read. `account` is its name, if the report has several to tell apart. */
  readings: (T & { account?: string })[];
  /** The accounts that could not be read. */
  failed: UnreadPart[];
  /** Waits for Forward's answers. `unread` has the accounts that failed, and Forward where it counts as unread. */
  coverage(): Promise<Coverage>;
}

/**
 * Calls `read` for each account, and meanwhile asks Forward. An account that fails, or that has none of the stack's
 * objects, does not stop the work on the others. If none is left, this throws.
 */
export async function surveyAccounts<T extends object>(
  { stack, accounts }: Target,
  { skipForward }: CoverageSettings,
  read: (account: TargetAccount) => Promise<T>,
): Promise<Survey<T>> {
  const failures: { part: string; error: UserError }[] = [];
  const visit = async (account: TargetAccount) => {
    const identity = identify(account.api);
    try {
      if (!(await seesStack(account.api, account.objects))) throw notTheStacks(identity, account, stack);
      const forward = askForward(account.api, skipForward);
      const reading = { ...(await read(account)), ...(accounts.length > 1 && { account: identity.name }) };
      return [{ identity, forward, reading }];
    } catch (error) {
      failures.push({ part: `the account of ${identity.name}`, error: asUserError(error) });
      return [];
    }
  };
  const visited = (await Promise.all(accounts.map(visit))).flat();
  const failed = failures.map(({ part, error }) => ({ part, reason: error.message }));
  if (visited.length === 0) {
    const reasons = new Set(failed.map(({ reason }) => reason));
    throw reasons.size === 1 ? failures[0]!.error : new UserError([...reasons].join("\n"));
  }

  const coverage = async (): Promise<Coverage> => {
    const result: Coverage = { stack: stack ?? null, accounts: [], unread: [...failed] };
    for (const { identity, forward, reading } of visited) {
      const { status, reason } = await forward;
      result.accounts.push({ ...identity, forward: status });
      if (reason) result.unread.push(...inAccount(reading.account, [{ part: "Forward", reason }]));
    }
    return result;
  };
  return { readings: visited.map(({ reading }) => reading), failed, coverage };
}

/** Says to which account the parts belong, if the report has several. */
export const inAccount = (account: string | undefined, parts: readonly UnreadPart[]): UnreadPart[] =>
  parts.map(({ part, reason }) => ({ part: account ? `${part}, in the account of ${account}` : part, reason }));

function identify(api: QoderClient): NamedAccount {
  const { provider, credential, baseUrl } = api.settings;
  const name = provider ? `the provider ${provider}` : (credential?.source ?? "the default provider");
  return { name, address: baseUrl, fingerprint: api.fingerprint() };
}

const notTheStacks = (identity: NamedAccount, { objects }: TargetAccount, stack = ""): UserError =>
  new UserError(
    `The stack ${stack} has ${count(objects.length, "object")} that ${describeAccount(identity)} should have, and ` +
      `none is there, so that account was left alone. Use the stack's own credential and region. ${WITHOUT_STACK}`,
  );
