import type { RunReport, RunSettings } from "../commands/run/types";
import type { TestReport, TestSettings } from "../commands/tests/types";
import { UserError } from "../core/errors";
import { isObject } from "../core/json";
import {
  ANY,
  BOOLEAN,
  CALLBACK,
  checkOptions,
  COUNT,
  OBJECT,
  type OptionType,
  SIGNAL,
  TEXT,
  TEXT_LIST,
  TEXT_MAP,
} from "../core/options";
import type { GivenCases, TestFolder } from "../pipeline/candidates/types";
import { stackEngine } from "../pipeline/engine/stack-engine";
import { ACCOUNT_OPTION_TYPES, withChosenTarget } from "./accounts";
import type { AccountOptions } from "./accounts";

export interface RunAgentOptions extends RunSettings, AccountOptions {}
export interface RunTestsOptions extends TestSettings, GivenCases, TestFolder, AccountOptions {}

const POSITIVE: OptionType = { expected: "a number above 0", accepts: (it) => Number.isFinite(it) && Number(it) > 0 };
const SHARED = { budget: POSITIVE, timeoutSeconds: POSITIVE, verbose: BOOLEAN, signal: SIGNAL };

const RUN_OPTIONS: Record<keyof RunAgentOptions, OptionType> = {
  ...{ agent: TEXT, message: TEXT, deployment: TEXT, version: COUNT, environment: TEXT, vaults: TEXT_LIST },
  ...{ results: TEXT_MAP, approve: CALLBACK, onEntry: CALLBACK, ...SHARED, ...ACCOUNT_OPTION_TYPES },
};

/**
 * Sends a live agent one message, or triggers a deployment, and waits for the turn. It spends credits, and the agent's
 * tools really run. A turn that does not complete is a result and not an error: check `status`.
 *
 * @example
 * const { status, reply } = await runAgent({ agent: "refunds", message: "What is the refund window?" });
 */
export async function runAgent(options: RunAgentOptions): Promise<RunReport> {
  checkOptions("runAgent", options, RUN_OPTIONS);
  const { runOnce } = await import("../commands/run/index.js");
  return withChosenTarget("runAgent", options, (target) => runOnce(target, options));
}

const FOLDER_OPTIONS: Record<keyof TestFolder, OptionType> = {
  ...{ directory: TEXT, only: TEXT_LIST, changed: BOOLEAN, deployed: BOOLEAN, vars: OBJECT },
};
const CASES_OPTIONS: Record<keyof GivenCases, OptionType> = {
  agent: { expected: "an agent's arguments, name or id", accepts: (it) => TEXT.accepts(it) || isObject(it) },
  ...{ cases: ANY, environment: TEXT, vaults: TEXT_LIST, extraBuiltInTools: TEXT_LIST },
};
const TEST_OPTIONS: Record<keyof RunTestsOptions, OptionType> = {
  ...{ ...CASES_OPTIONS, ...FOLDER_OPTIONS },
  ...{ allowLive: BOOLEAN, parallel: COUNT, onProgress: CALLBACK, ...SHARED, ...ACCOUNT_OPTION_TYPES },
};

/**
 * Runs test cases on a harmless scratch copy of an agent, and removes the copy. Give `agent` and `cases`, or
 * `directory`. It spends credits. A case that does not pass is a result and not an error: check `passed`.
 *
 * @example
 * const report = await runTests({
 *   agent: { model: "auto", system: "Refund only within 30 days." },
 *   cases: [{ name: "late", say: "Refund my order from last year.", expect: { reply: { contains: "30 days" } } }],
 * });
 * if (!report.passed) throw new Error(formatTests(report, "text"));
 */
export async function runTests(options: RunTestsOptions): Promise<TestReport> {
  checkOptions("runTests", options, TEST_OPTIONS);
  const { directory, stack, agent } = options;
  const [mode, others] = directory === undefined ? ["agent", FOLDER_OPTIONS] : ["directory", CASES_OPTIONS];
  const stray = Object.keys(others).find((key) => options[key as keyof RunTestsOptions] !== undefined);
  if (directory === undefined && agent === undefined)
    throw new UserError("runTests: Give agent and cases, or directory.");
  if (stray) throw new UserError(`runTests: ${stray} does not go with ${mode}. Remove it.`);
  const { testAgent, testFolder } = await import("../pipeline/candidates/suites.js");
  return withChosenTarget("runTests", options, (target) =>
    directory === undefined
      ? testAgent(target, options)
      : testFolder(target, stack && stackEngine(stack), { ...options, directory }),
  );
}
