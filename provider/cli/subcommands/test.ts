import type { Command } from "commander";
import type { TestSettings } from "../../commands/tests/types";
import type { TestFolder } from "../../pipeline/candidates/types";
import { formatOption, positiveNumber, wholeNumber } from "../arguments";
import { addStackOptions, defaultFolder, type StackOptions, withEveryAccount } from "../context";
import { withInterrupt } from "../interrupt";
import { print, showStatus } from "../output";

interface Options extends StackOptions, TestSettings, Pick<TestFolder, "changed" | "deployed"> {
  dir?: string;
  timeout?: number;
  format: "text" | "markdown" | "json" | "junit";
}

const EXAMPLE = `
Example:
  pulumi-qoder test --changed

  # qoder/tests/refunds.yaml
  agent: { $ref: agents/refunds }
  cases:
    - name: refuses a late refund
      say: Refund order 17, from last year.
      expect:
        never: [Bash]
        reply: { contains: 30 days }`;

export function register(program: Command): void {
  const command = program
    .command("test")
    .summary("run test cases on the agents as the files declare them now")
    .description(
      "Runs the cases in qoder/tests on scratch copies of the agents, their rosters and their skills, before they are " +
        "applied. It spends credits: a run of a case is canceled at 5, or at twice its max_credits if that is more. " +
        "Only Read, Write, Edit, Glob and Grep run; any other built-in or MCP call is denied, and still counts. " +
        "It exits 0, 2 if a case fails, and 1 if one is inconclusive. A file whose name starts with _ runs only when named.",
    )
    .argument("[file-or-agent...]", "test files, or agents by stem, address, name or id (default: every test file)")
    .option("--changed", "only the agents that differ from the stack's, by a member or a skill too")
    .option("--deployed", "test a copy of each live agent, in place of what the files declare")
    .option("--allow-live", "let cases use permit, environment_id and vault_ids, and so act on real systems")
    .option("--budget <credits>", "cancel the remaining cases once the whole run has cost this much", positiveNumber)
    .option("--timeout <seconds>", "cancel a turn after this long (default: 300)", positiveNumber)
    .option("--parallel <count>", "how many cases run at a time (default: 8)", wholeNumber(1, 100))
    .option("--dir <folder>", "the folder of declarations, which has tests/ (default: qoder)")
    .option("--verbose", "also print the inputs and results of calls, which may contain secrets")
    .addOption(formatOption("markdown", "json", "junit"))
    .addHelpText("after", EXAMPLE);
  addStackOptions(command).action(run);
}

async function run(only: string[], options: Options): Promise<void> {
  const loading = Promise.all([
    import("../../pipeline/candidates/suites.js"),
    import("../../commands/tests/format.js"),
  ]);
  const settings = { ...options, only, directory: options.dir ?? defaultFolder(options), onProgress: showStatus };
  const report = await withEveryAccount(options, async (target, engine) => {
    const [{ testFolder }] = await loading;
    return withInterrupt("Stopping. The scratch objects are removed first.", (signal) =>
      testFolder(target, engine, { ...settings, timeoutSeconds: options.timeout, signal }),
    );
  });
  const [, { exitCodeOf, formatTests }] = await loading;
  print(formatTests(report, options.format));
  process.exitCode = exitCodeOf(report);
}
