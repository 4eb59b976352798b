import type { Command } from "commander";
import type { Target } from "../../commands/coverage";
import type { RevokeReport } from "../../commands/revoke/types";
import { UserError } from "../../core/errors";
import { formatOption } from "../arguments";
import { addStackOptions, skipForwardOption, type StackOptions, withEveryAccount } from "../context";
import { withInterrupt } from "../interrupt";
import { askYesOrNo, EXIT, print, printNote, showStatus } from "../output";

interface Options extends StackOptions {
  agent?: string[];
  all?: boolean;
  pause?: boolean;
  archiveSessions?: boolean;
  skipForward?: boolean;
  yes?: boolean;
  format: "text" | "json";
}

const HELP = `
'*' takes only the built-ins that Qoder adds later, by closing the toolset.
'mcp:github/*' denies every tool of that server, or else removes the server.
A misspelt capability or an ambiguous name is refused before any write.

The scope is each named agent, in every account, and whatever runs or pins it.
A roster member that is not named keeps its tools, so a named coordinator loses
that member unless its newest version lacks the capability. One failure does not
stop the rest. After Ctrl-C it finishes the writes under way, and reports.

Exits 0 if nothing in scope can run with the capability, 1 if something can or
was not read, and 3 if nothing was written because nobody confirmed.

Examples:
  pulumi-qoder revoke Bash --agent researcher --pause
  pulumi-qoder revoke mcp:github/delete_repo --all --yes`;

export function register(program: Command): void {
  const command = program
    .command("revoke")
    .summary("take a capability from agents, their pins and their live sessions, in an incident")
    .addHelpText("after", HELP)
    .description("Writes to the service directly, only narrows, and verifies by reading back. It needs no stack.")
    .argument("<capability...>", "as in Bash, mcp:github/delete_repo, mcp:github/*, custom:lookup, browser or delegate")
    .option("--agent <agent...>", "the agents that lose it, each by stem, address, name or id")
    .option("--all", "every agent of every account that is covered")
    .option("--pause", "first pause each deployment that reaches it")
    .option("--archive-sessions", "archive the sessions that cannot be narrowed, which is final")
    .addOption(skipForwardOption())
    .option("-y, --yes", "do not ask first")
    .addOption(formatOption("json"));
  addStackOptions(command).action(run);
}

async function run(capabilities: string[], options: Options): Promise<void> {
  const { agent: agents, all = false } = options;
  if (all === (agents !== undefined)) throw new UserError("Give either --agent with a name or an id, or --all.");
  showStatus("Reading the account");
  await withEveryAccount(options, (target) => revoke(target, capabilities, options));
}

async function revoke(target: Target, capabilities: string[], options: Options): Promise<void> {
  const { agent: agents, all = false, pause, archiveSessions, skipForward, yes, format } = options;
  const [{ revokeInAccounts }, { formatRevoke }] = await Promise.all([
    import("../../commands/revoke/index.js"),
    import("../../commands/revoke/format.js"),
  ]);
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  const ask = (plan: RevokeReport, signal: AbortSignal): Promise<boolean> | false => {
    if (canAsk) printNote(formatRevoke(plan, "text"));
    return canAsk && askYesOrNo("Revoke this?", signal);
  };
  const report = await withInterrupt("Stopping, once the writes that are under way have ended.", (signal) =>
    revokeInAccounts(target, {
      ...{ capabilities, agents, all, pause, archiveSessions, skipForward, signal },
      confirm: yes ? undefined : (plan) => ask(plan, signal),
      onProgress: process.stderr.isTTY ? showStatus : everyFewSeconds(printNote),
    }),
  );

  const isDeclined = report.outcome === "declined";
  if (!(isDeclined && canAsk && format === "text")) print(formatRevoke(report, format));
  if (isDeclined) printNote(`Nothing was written.${canAsk ? "" : " There is no terminal to confirm on: pass --yes."}`);
  process.exitCode = { revoked: EXIT.clean, incomplete: EXIT.error, declined: EXIT.stopped }[report.outcome];
}

/** A log gets a line of progress now and then, and none from a quick run. */
function everyFewSeconds(show: (line: string) => void): (line: string) => void {
  let shownAt = Date.now();
  return (line) => {
    if (Date.now() - shownAt < 3000) return;
    shownAt = Date.now();
    show(line);
  };
}
