import type { Command } from "commander";
import { preloadTransport } from "../../api/pool";
import { formatOption, wholeNumber } from "../arguments";
import { addStackOptions, openStack } from "../context";
import { showStatus } from "../output";
import { type PipelineOptions, printReport } from "../pipeline";

export function register(program: Command): void {
  const command = program
    .command("status")
    .summary("list what the stack has deployed, and what it costs")
    .description(
      "Lists each object of the stack as it is now: its address, name, version, model, id, and who pins it. An agent " +
        "or a deployment also has its sessions, their credits and the time of the last one. A roster member's work " +
        "counts for its coordinator, and a session for which Qoder gives no usage is unknown, not zero. It runs no " +
        "program, and writes nothing.",
    )
    .option("--days <number>", "count the sessions that started in this many days", wholeNumber(1), 30)
    .addOption(formatOption("markdown", "json"))
    .addHelpText("after", "\nExample:\n  pulumi-qoder status --stack production --days 7");
  addStackOptions(command).action(run);
}

async function run(options: PipelineOptions & { days: number }): Promise<void> {
  showStatus("Reading the account");
  // The engine's two reads run while this process loads its code.
  const engine = openStack(options);
  const reads = Promise.all([engine.exportState(), engine.config()]);
  preloadTransport();
  const [{ runStatus }] = await Promise.all([import("../../pipeline/inspect/status.js"), reads]);
  await printReport(await runStatus(engine, options), options);
}
