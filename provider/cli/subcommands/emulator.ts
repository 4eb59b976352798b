import { type Command, Option } from "commander";
import { UserError } from "../../core/errors";
import type { EmulatorOptions } from "../../emulator";
import { wholeNumber } from "../arguments";
import { print, printNote } from "../output";

const HELP = `
Example:
  pulumi-qoder emulator --port 8787`;

export function register(program: Command): void {
  program
    .command("emulator")
    .summary("serve Qoder's API on loopback")
    .addHelpText("after", HELP)
    .description("Serves Qoder's API on loopback, from memory. It prints its base URL first, and takes any pt- token.")
    .option("--port <number>", "the port (default: a free one)", wholeNumber(0, 65535))
    .addOption(new Option("--dialect <name>", "how agents are updated").choices(["merge", "replace"]).default("merge"))
    .action(serve);
}

async function serve(options: EmulatorOptions): Promise<void> {
  const { startEmulator } = await import("../../emulator/index.js");
  const cloud = await startEmulator(options).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw new UserError(`Port ${options.port} is in use. Name another, or leave --port out to take a free one.`);
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void cloud.close());
  print(cloud.baseUrl);
  const exports = Object.entries(cloud.env).map(([name, value]) => `  export ${name}=${value}`);
  printNote(["To point a stack at it:", ...exports, "Ctrl-C stops it, and its data is lost."].join("\n"));
}
