import type { Command } from "commander";
import { preloadTransport } from "../../api/pool";
import type { DriftOptions } from "../../pipeline/types";
import { openStack } from "../context";
import { EXIT, showStatus } from "../output";
import { addPipelineOptions, type PipelineOptions, printReport } from "../pipeline";

const HELP = `
It reports each object that was changed, archived, deleted or taken over, each
unfinished replacement, and each pin on an agent that has a newer version. A pin
whose version the program states is listed, but is no drift. --account leaves
out memories, the vendor's skills, and the files that sessions made. An object
that another stack adopted counts as unmanaged until that stack changes it.

Exits 0 with no drift, 2 with drift, and 1 if anything could not be read.

Example:
  pulumi-qoder drift --account --format markdown`;

export function register(program: Command): void {
  const command = program
    .command("drift")
    .summary("show what was changed outside Pulumi")
    .addHelpText("after", HELP)
    .description("Compares the service with what was last applied. It does not run the program, and writes nothing.")
    .option("--unmanaged", "also report the agents that no stack manages")
    .option("--account", "also report the objects of every kind that no stack manages");
  addPipelineOptions(command).action(run);
}

async function run(options: PipelineOptions & DriftOptions): Promise<void> {
  showStatus("Looking for drift");
  // The engine's two reads run while this process loads its code.
  const engine = openStack(options);
  const reads = Promise.all([engine.exportState(), engine.config()]);
  preloadTransport();
  const [{ runDrift }] = await Promise.all([import("../../pipeline/drift/drift.js"), reads]);
  const report = await runDrift(engine, options);
  await printReport(report, options);
  process.exitCode = report.drifted ? EXIT.changes : EXIT.clean;
}
