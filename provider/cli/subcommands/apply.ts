import { readFile } from "node:fs/promises";
import { type Command, Option } from "commander";
import { errorMessage, UserError } from "../../core/errors";
import { printable } from "../../core/text";
import type { PlanReport } from "../../pipeline/types";
import { openStack } from "../context";
import { askYesOrNo, EXIT, printNote, printWarning, showStatus, wantsColor } from "../output";
import { addProgramOptions, printReport, type ProgramOptions, toPlanOptions } from "../pipeline";

interface Options extends ProgramOptions {
  plan?: string;
  exact?: boolean;
  onDrift?: "fail" | "revert" | "keep";
  yes?: boolean;
  skipCheckpoints?: boolean;
}

const HELP = `
Without --yes it shows the plan and asks, which needs a terminal. A saved plan
brings its own --target and --replace. Use --skip-checkpoints only for a stack
of Qoder's resources: other providers cannot recover from a killed run.

Exits 0 when it has applied, 3 if it stopped with nothing written, and 1 on any
other failure.

Examples:
  pulumi-qoder apply --fail-on widening --yes
  pulumi-qoder apply --plan plan.json --exact --yes`;

export function register(program: Command): void {
  const onDrift =
    "if it would undo a change made outside Pulumi (default: QODER_ON_DRIFT, or else fail unless the saved plan shows that)";
  const command = program
    .command("apply")
    .summary("apply what plan would show")
    .addHelpText("after", HELP)
    .description("Plans, and applies that plan. A gate stops it before anything is written.")
    .option("--plan <file>", "write only the changes in this saved plan, from and to the values that it shows")
    .option("--exact", "with --plan, also stop unless all of its changes are made")
    .addOption(new Option("--on-drift <action>", onDrift).choices(["fail", "revert", "keep"]))
    .option("-y, --yes", "do not ask first")
    .option("--skip-checkpoints", "write the state once, at the end: much faster for a large stack");
  addProgramOptions(command).action(run);
}

async function run(options: Options): Promise<void> {
  if (!options.yes && !(process.stdin.isTTY && process.stderr.isTTY)) {
    throw new UserError("There is no terminal to confirm on. Pass --yes to apply without being asked.");
  }
  if (options.exact && options.plan === undefined) throw new UserError("--exact needs a saved plan. Pass --plan too.");
  const plan = options.plan === undefined ? undefined : await readPlan(options.plan);
  showStatus("Planning");
  const engine = openStack(options);
  // A plan needs the state first, so the engine exports it while this process loads its code.
  engine.exportEncrypted().catch(() => {});
  const [{ runApply }] = await Promise.all([import("../../pipeline/apply/apply.js"), engine.stackName()]);
  const { exact, onDrift, failOn, skipCheckpoints } = options;
  const report = await runApply(engine, {
    ...{ plan, exact, onDrift, failOn, skipCheckpoints },
    ...toPlanOptions(options),
    confirm: options.yes ? undefined : confirm,
    onWarning: printWarning,
    onProgress({ change, done, total }) {
      const line = `[${done}/${total}] ${change.action} ${change.name}`;
      if (process.stderr.isTTY) showStatus(line);
      else printNote(printable(line));
    },
  });
  // In a text report, the warnings would only repeat those that were just printed.
  await printReport(options.format === "text" ? { ...report, warnings: [] } : report, options);
  process.exitCode = report.outcome === "applied" ? EXIT.clean : EXIT.stopped;
}

async function readPlan(file: string): Promise<PlanReport> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new UserError(`The saved plan could not be read: ${errorMessage(error)}`);
  });
  try {
    return JSON.parse(new TextDecoder().decode(bytes)) as PlanReport;
  } catch {
    throw new UserError(`${file} is not JSON in UTF-8. Name a file that \`pulumi-qoder plan --save-plan\` wrote.`);
  }
}

async function confirm(plan: PlanReport): Promise<boolean> {
  const { formatReport } = await import("../../pipeline/report/index.js");
  showStatus("");
  process.stderr.write(`${formatReport({ ...plan, warnings: [] }, "text", { color: wantsColor(process.stderr) })}\n`);
  const isConfirmed = await askYesOrNo("Apply this?");
  showStatus("Checking that the plan is still current");
  return isConfirmed;
}
