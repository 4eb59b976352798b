import type { Command } from "commander";
import { wholeNumber } from "../arguments";
import { addStackOptions } from "../context";
import type { ImportOptions } from "../import";

const HELP = `
A stem comes from the object's name: "Code Review" becomes code-review.yaml. An
id becomes a $ref. It needs a stack whose resources are all in one account.

--update leaves the fields under ignore_changes alone, puts a text into its
$file, and puts a moved pin into the adopt file. It skips a file that it cannot
update, with a warning. With --version it also holds back former secrets, but it
cannot recognise an excerpt of one, so read the diff before you commit.

Examples:
  pulumi-qoder import --account
  pulumi-qoder import --update
  pulumi-qoder import reviewer --update --version 1`;

export function register(program: Command): void {
  // Otherwise the program's own --version would answer for this command's.
  program.enablePositionalOptions();
  const command = program
    .command("import")
    .summary("write files for existing agents, or for the whole account")
    .description(
      "Writes a file for each object, and its id into _adopt.<stack>.yaml, so that the next apply takes it over. " +
        "It writes nothing to Qoder, and changes a file that exists only with --update.",
    )
    .argument("[object...]", "each object's stem, address, name or id")
    .option("--out <dir>", "the folder with a subfolder for each kind, or a folder of agent files (default: qoder)")
    .option("--all", "every agent of the account")
    .option("--account", "every object of the account, in a subfolder for each kind")
    .option("--update", "pull edits made outside Pulumi into the files; with no object, into all of the folder")
    .option(
      "--shared",
      "with --update in a project of several stacks, change every stack, and not only stacks.<this stack>",
    )
    .option(
      "--version <number>",
      "take this version of the one agent, not its latest; exits 1 if --update restores only a part",
      wholeNumber(1),
    )
    .addHelpText("after", HELP);
  addStackOptions(command).action(run);
}

const run = async (names: string[], options: ImportOptions): Promise<void> =>
  (await import("../import.js")).runImport(names, options);
