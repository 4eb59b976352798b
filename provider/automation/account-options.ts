// The options of the functions that work on a whole account, and need no stack.

import type { Stack } from "@pulumi/pulumi/automation";
import { UserError } from "../model/errors";
import { isObject } from "../model/json";
import type { OptionType } from "../model/options";
import type { Target } from "../operations/coverage";
import { stackEngine } from "./engine/stack-engine";
import { withTarget } from "./engine/target";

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
