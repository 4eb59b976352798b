import type { Command } from "commander";
import { UserError } from "../../core/errors";
import { formatOption } from "../arguments";
import { openStack } from "../context";
import { EXIT, showStatus } from "../output";
import { type PipelineOptions, printReport } from "../pipeline";

export function register(program: Command): void {
  program
    .command("diff")
    .summary("show how what two stacks have deployed differs")
    .description(
      "Compares what was last applied to two stacks, by capability and with diffs of texts. Each line reads from the " +
        "first stack to the second. Ids and version numbers are no difference, and of a secret it says only that it " +
        "differs. It reads the stacks' states and never Qoder, so use drift for edits made in the console. It exits " +
        "with 2 if they differ.",
    )
    .argument("<from>", "the first stack")
    .argument("<to>", "the second stack")
    .option("-C, --cwd <dir>", "the folder of the Pulumi project (default: the current folder)")
    .addOption(formatOption("markdown", "json"))
    .addHelpText("after", "\nExample:\n  pulumi-qoder diff staging production")
    .action(run);
}

async function run(from: string, to: string, options: PipelineOptions): Promise<void> {
  if (from === "" || to === "") throw new UserError("A stack's name is empty. Name two stacks.");
  showStatus("Reading both stacks");
  const { runDiff } = await import("../../pipeline/inspect/diff.js");
  const report = await runDiff(openStack({ ...options, stack: from }), openStack({ ...options, stack: to }));
  await printReport(report, options);
  process.exitCode = report.differs ? EXIT.changes : EXIT.clean;
}
