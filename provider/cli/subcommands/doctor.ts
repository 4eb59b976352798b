import type { Command } from "commander";
import type { DoctorOptions } from "../../commands/doctor";
import { formatOption } from "../arguments";
import { addStackOptions, type StackOptions, withClient } from "../context";
import { withInterrupt } from "../interrupt";
import { print, showStatus } from "../output";

type Options = StackOptions & DoctorOptions & { format: "text" | "json" };

const HELP = `
With --run, the model is asked to run "echo doctor" with Bash, and every request
for approval is denied. A hidden tool leaves no event, so silence counts only if
the same prompt did call the tool in a control session. A budget does not stop a
turn, so it is no exact cap, and a turn of over three minutes proves nothing.

--unlisted-host adds 3 sessions that fetch https://HOST/, so name a public host.
--mcp adds 5 that really call the tool, so choose a harmless one that needs no
arguments, on a server that needs no credential.

Qoder cannot delete a deployment or a used environment, so a few stay archived.

Examples:
  pulumi-qoder doctor --run --unlisted-host github.com
  pulumi-qoder doctor --run --mcp https://mcp.example.com/mcp --mcp-tool get_time`;

export function register(program: Command): void {
  const command = program
    .command("doctor")
    .summary("check this package's assumptions against your account")
    .addHelpText("after", HELP)
    .description(
      "Checks that Qoder behaves as this package assumes. With no option it only reads. " +
        "It exits 0, 2 if a check fails, and 1 on an error or if a check proves nothing.",
    )
    .option("--write", "also check writes, on scratch objects that it removes again")
    .option("--run", "also check restrictions in scratch sessions, which spends credits (implies --write)")
    .option("--unlisted-host <host>", "with --run, also check that limited networks do not reach this host")
    .option("--mcp <url>", "with --run, also check restrictions on this MCP server")
    .option("--mcp-tool <name>", "a tool of that server that is harmless to call")
    .addOption(formatOption("json"));
  addStackOptions(command).action(run);
}

async function run(options: Options): Promise<void> {
  const loading = import("../../commands/doctor/index.js");
  const report = await withClient(options, async (client) => {
    const { doctor } = await loading;
    return withInterrupt("Stopping. The scratch objects are removed first.", (signal) =>
      doctor(client, { ...options, signal, onProgress: showStatus }),
    );
  });
  const { exitCodeOf, formatReport } = await loading;
  print(formatReport(report, options.format));
  process.exitCode = exitCodeOf(report);
}
