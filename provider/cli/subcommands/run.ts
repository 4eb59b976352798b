import type { Command } from "commander";
import type { RunSettings } from "../../commands/run/types";
import { printableJson } from "../../core/render";
import { printable } from "../../core/text";
import { formatOption, positiveNumber, wholeNumber } from "../arguments";
import { addStackOptions, type StackOptions, withEveryAccount } from "../context";
import { withInterrupt } from "../interrupt";
import { askYesOrNo, EXIT, print, showStatus } from "../output";

interface Options extends StackOptions, Pick<RunSettings, "budget" | "environment" | "version" | "verbose"> {
  vault?: string[];
  timeout?: number;
  format: "text" | "json";
}

export function register(program: Command): void {
  const command = program
    .command("run")
    .summary("send a deployed agent a message, or trigger a deployment")
    .description(
      "Starts a session and prints its calls, its answer and its credits. The agent's tools really run. A call that " +
        "needs approval is asked about on a terminal, and is denied elsewhere. A custom tool gets an error. Ctrl-C " +
        "cancels the turn. An agent's session is then archived, and `logs` can read it. It exits 0 if the turn ended " +
        "by itself, and 2 if not.",
    )
    .argument("<name>", "the stem, address, name or id of an agent, or with no message of a deployment")
    .argument("[message]", "what to send the agent")
    .option("--budget <credits>", "cancel the turn at this cost (default: 5; none for a deployment)", positiveNumber)
    .option(
      "--timeout <seconds>",
      "cancel the turn after this long (default: 1800; none for a deployment)",
      positiveNumber,
    )
    .option("--environment <name>", "the environment (default: a scratch one with a limited network)")
    .option("--vault <name>", "a vault to mount; repeat it for more", (name, all: string[] = []) => [...all, name])
    .option("--version <number>", "the agent's version (default: the newest)", wholeNumber(1))
    .option("--verbose", "also print the inputs and results of calls, which may contain secrets")
    .addOption(formatOption("json"))
    .addHelpText(
      "after",
      '\nExamples:\n  pulumi-qoder run refunds "What is the refund window?"\n  pulumi-qoder run nightly',
    );
  addStackOptions(command).action(run);
}

async function run(name: string, message: string | undefined, options: Options): Promise<void> {
  const { budget, environment, version, verbose, vault: vaults, timeout: timeoutSeconds, format } = options;
  const loading = Promise.all([import("../../commands/run/index.js"), import("../../commands/run/format.js")]);
  const report = await withEveryAccount(options, async (target) => {
    const [{ runOnce }, { transcriptLines }] = await loading;
    const onEntry: RunSettings["onEntry"] = (entry) => {
      if (format === "text") transcriptLines([entry]).forEach(print);
      showStatus("Waiting for the agent");
    };
    showStatus("Starting the session");
    return withInterrupt("Canceling the turn.", (signal) =>
      runOnce(target, {
        ...(message === undefined ? { deployment: name } : { agent: name, message }),
        ...{ budget, environment, version, verbose, vaults, timeoutSeconds, onEntry, signal },
        approve: process.stdin.isTTY && process.stderr.isTTY ? (call) => ask(call, signal) : undefined,
      }),
    );
  });
  print(format === "json" ? printableJson(report) : (await loading)[1].runSummary(report));
  process.exitCode =
    report.cleanup.left.length > 0 ? EXIT.error : report.status === "completed" ? EXIT.clean : EXIT.changes;
}

/** Nobody can approve a call without its input, so the question has it even without `--verbose`. */
function ask(call: { capability: string; member?: string; input?: string }, signal: AbortSignal): Promise<boolean> {
  const question = `Allow ${call.member ?? "the agent"} to call ${call.capability} with ${call.input}?`;
  // While the question waits, Ctrl-C is a key and raises no signal.
  return askYesOrNo(printable(question), signal, () => process.emit("SIGINT", "SIGINT"));
}
