// The options of the functions that work on a whole account, and need no stack.

import type { Stack } from "@pulumi/pulumi/automation";
import type { QoderClient } from "../api/client";
import { UserError } from "../model/errors";
import { isObject } from "../model/json";
import type { OptionType } from "../model/options";
import { createClient } from "./engine/client";
import { stackEngine } from "./engine/stack-engine";

export interface AccountOptions {
  /** Takes the address and the credential from this stack's config and environment. The whole account is still covered. */
  stack?: Stack;
  /**
   * Without a stack, the variables to take them from.
   *
   * @default process.env
   */
  env?: Record<string, string | undefined>;
}

/** @internal */
export const FUNCTION: OptionType = { expected: "a function", accepts: (value) => typeof value === "function" };

/** @internal */
export const ACCOUNT_OPTION_TYPES: Record<keyof AccountOptions, OptionType> = {
  stack: { expected: "a Stack", accepts: (value) => isObject(value) && isObject(value.workspace) },
  env: { expected: "a map of variables", accepts: isObject },
};

/** @internal */
export async function withClient<T>(
  caller: string,
  { stack, env }: AccountOptions,
  work: (client: QoderClient) => Promise<T>,
): Promise<T> {
  if (stack && env) throw new UserError(`${caller}: Give stack or env, not both.`);
  const client = await createClient(stack && stackEngine(stack), env);
  return work(client).finally(() => client.close());
}
