import type { Command } from "commander";
import type { InitOptions } from "../init/init";

export function register(program: Command): void {
  program
    .command("init")
    .summary("write a deployment repository")
    .description(
      "Writes a Pulumi project, a folder of declarations and GitHub workflows, in a folder where this package is " +
        "installed. In a subfolder of a Git repository, the workflows go to its top, named after the subfolder. " +
        "It overwrites nothing, and writes nothing to Qoder.",
    )
    .option("--import", "declare all that the account has, for the last stack, in place of one example agent")
    .option(
      "-s, --stack <name>",
      "a stack that the workflows deploy, as name or org/name; repeat it in the order of promotion (default: dev)",
      (name: string, earlier: string[] = []) => [...earlier, name],
    )
    .option("-C, --cwd <dir>", "the folder (default: the current one)")
    .option("-y, --yes", "do not ask first")
    .addHelpText("after", "\nExample:\n  pulumi-qoder init --stack acme/staging --stack acme/production --import")
    .action(async (options: InitOptions) => (await import("../init/init.js")).runInit(options));
}
