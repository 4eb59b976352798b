import type { Command } from "commander";
import { printableJson } from "../../core/render";
import { formatOption } from "../arguments";
import { addStackOptions, type StackOptions, withEveryAccount } from "../context";
import { print, showStatus } from "../output";

interface Options extends StackOptions {
  verbose?: boolean;
  format: "text" | "json";
}

export function register(program: Command): void {
  const command = program
    .command("logs")
    .summary("print the messages, calls and errors of a session")
    .description("Prints the newest session of an agent or a deployment, or the session with an id. It writes nothing.")
    .argument("<name>", "the stem, address, name or id of an agent or a deployment, or a session's id")
    .option("--verbose", "also print the inputs and results of calls, which may contain secrets")
    .addOption(formatOption("json"))
    .addHelpText("after", "\nExample:\n  pulumi-qoder logs deployments/nightly");
  addStackOptions(command).action(async (name: string, options: Options) => {
    showStatus("Reading the session");
    const loading = Promise.all([import("../../commands/run/index.js"), import("../../commands/run/format.js")]);
    const report = await withEveryAccount(options, async (target) =>
      (await loading)[0].readLogs(target, name, options.verbose),
    );
    print(options.format === "json" ? printableJson(report) : (await loading)[1].formatLogs(report));
  });
}
