import { type Command, Option } from "commander";
import type { AuditFormat, AuditReport, AuditSettings } from "../../commands/audit/types";
import type { Target } from "../../commands/coverage";
import { UserError } from "../../core/errors";
import { formatOption, wholeNumber } from "../arguments";
import { addStackOptions, rulesOption, skipForwardOption, type StackOptions, withEveryAccount } from "../context";
import { printError, printWarning, showStatus } from "../output";

interface Options extends StackOptions, AuditSettings {
  format: AuditFormat;
  rules?: string;
}

/** Commander would keep only the last value of a repeated option, and the report would answer another question. */
const once =
  (flag: string) =>
  (text: string, previous?: string): string => {
    if (previous === undefined) return text;
    throw new UserError(`${flag} takes one value. Run the command once for each.`);
  };

const HELP = `
A subject must meet every query that is given, and only its findings count. It
also matches if something unknown could make it match, which reads "may".
mcp:github/* means any tool of that server, and *.example.com any host below it.

--usage reads the events of each session of those days, and counts every call,
a denied one too. It prints the tools to keep, ready to paste, and suggests
nothing if any session cannot be read. A deleted session leaves no trace, and a
tool that is needed once a quarter looks unused in a month.

Markdown has a graph of up to 40 boxes. No format has a secret's or a variable's
value, a call's input or result, or more of a URL than its host.

Exits 0 if all was read, 1 if a part was not, and 3 at a gate.

Examples:
  pulumi-qoder audit --can Bash --unasked
  pulumi-qoder audit --holds DB_PASSWORD --reaches github.com
  pulumi-qoder audit --usage 30 --fail-on high`;

export function register(program: Command): void {
  const command = program
    .command("audit")
    .summary("show what each agent, deployment and live session can do and reach")
    .addHelpText("after", HELP)
    .description(
      "Reads each account of the stack, or else that of the environment. It runs no program, and writes nothing. " +
        "It exits 3 if anything breaks a rule and has no exception.",
    )
    .option("--can <capability>", "keep what has this capability, as in Bash or mcp:github/delete_repo", once("--can"))
    .option("--unasked", "count only what needs no approval")
    .option("--reaches <host>", "keep what can send to this host", once("--reaches"))
    .option(
      "--holds <name>",
      "keep what holds this secret: a variable, a server's host, or a vault or credential by stem, address, name or id",
      once("--holds"),
    )
    .option("--usage <days>", "also find the granted tools that no session of these days called", wholeNumber(1))
    .addOption(
      new Option("--fail-on <severity>", "exit 3 if a finding is this severe").choices(["high", "medium", "low"]),
    )
    .addOption(rulesOption())
    .addOption(skipForwardOption())
    .addOption(formatOption("markdown", "json", "csv"));
  addStackOptions(command).action(run);
}

async function run(options: Options): Promise<void> {
  showStatus("Reading the account");
  const audit = async (target: Target): Promise<AuditReport> => {
    const [{ auditAccounts }, { loadRules }] = await Promise.all([
      import("../../commands/audit/index.js"),
      import("../../files/rules/index.js"),
    ]);
    return auditAccounts(
      target,
      { ...options, onProgress: showStatus },
      await loadRules(options.rules, options.cwd ?? ""),
    );
  };
  const [report, { FORMATS }, { auditExitCode }] = await Promise.all([
    withEveryAccount(options, audit),
    import("../../commands/audit/format.js"),
    import("../../commands/audit/report.js"),
  ]);
  await printPieces(FORMATS[options.format](report));
  report.warnings?.forEach((warning) => printWarning(warning));
  if (report.unread.length > 0) printError("The report is incomplete. It names the parts that could not be read.");
  process.exitCode = auditExitCode(report, options.failOn);
}

const BATCH_LENGTH = 32_768;

/** Waits for each batch to be written, so that a slow reader does not leave the whole report in memory. */
async function printPieces(pieces: Iterable<string>): Promise<void> {
  const write = (text: string): Promise<unknown> => new Promise((done) => process.stdout.write(text, done));
  showStatus("");
  let batch = "";
  for (const piece of pieces) {
    batch += piece;
    if (batch.length < BATCH_LENGTH) continue;
    await write(batch);
    batch = "";
  }
  await write(batch);
}
