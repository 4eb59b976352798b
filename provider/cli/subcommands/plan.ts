import { writeFile } from "node:fs/promises";
import type { Command } from "commander";
import { errorMessage, UserError } from "../../core/errors";
import { printable } from "../../core/text";
import { failedGates, hasChanges } from "../../pipeline/plan/fail-on";
import { openStack } from "../context";
import { EXIT, printNote, showStatus } from "../output";
import { addProgramOptions, printReport, type ProgramOptions, toPlanOptions } from "../pipeline";

interface Options extends ProgramOptions {
  savePlan?: string;
}

const HELP = `
Widening rows come first. A delete or a replacement counts as destroying, and
so does one that only may happen. A model that the account lacks is refused.
Markdown is cut to fit a pull request's comment, and says what it left out.

Exits 0 with no change, 2 with changes, and 1 on an error. Exits 3 at a gate,
or if the change adds or worsens a violation of the rules.

Examples:
  pulumi-qoder plan --fail-on widening,destroy
  pulumi-qoder plan --format markdown --save-plan plan.json`;

export function register(program: Command): void {
  const command = program
    .command("plan")
    .summary("show what an apply would grant, change and destroy")
    .addHelpText("after", HELP)
    .description("Reads the service, previews the program, and reports by capability. It writes nothing.")
    .option("--save-plan <file>", "save the plan, for apply --plan");
  addProgramOptions(command).action(run);
}

async function run(options: Options): Promise<void> {
  showStatus("Planning");
  const engine = openStack(options);
  // A plan needs the state first, so the engine exports it while this process loads its code.
  engine.exportEncrypted().catch(() => {});
  const [{ runPlan }, { formatReport }, { listed }, { blocks }] = await Promise.all([
    import("../../pipeline/plan/plan.js"),
    import("../../pipeline/report/index.js"),
    import("../../access/sentences.js"),
    import("../../access/rules/wording.js"),
    engine.stackName(),
  ]);
  const report = await runPlan(engine, toPlanOptions(options));
  if (options.savePlan !== undefined) {
    await writeFile(options.savePlan, formatReport(report, "json")).catch((error: unknown) => {
      throw new UserError(`The plan could not be saved: ${errorMessage(error)}`);
    });
  }
  await printReport(report, options);

  const failed = failedGates(report, options.failOn);
  if (failed.length > 0) printNote(`Stopped by --fail-on ${failed.join(",")}.`);
  // The report flags the rows that widen or destroy, but not these.
  for (const gate of failed.filter((name) => name === "code" || name === "prompt")) {
    const rows = report.changes.filter((change) => (gate === "code" ? change.changesCode : change.changesPrompt));
    printNote(
      printable(`These change ${gate === "code" ? "code" : "a prompt"}: ${listed(rows.map(({ name }) => name))}.`),
    );
  }
  const isStopped = failed.length > 0 || report.violations.some(blocks);
  process.exitCode = isStopped ? EXIT.stopped : hasChanges(report) ? EXIT.changes : EXIT.clean;
}
