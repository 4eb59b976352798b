import { type Command, InvalidArgumentError } from "commander";
import { preloadTransport } from "../../api/pool";
import { UserError } from "../../core/errors";
import { printableJson } from "../../core/render";
import { formatOption } from "../arguments";
import { addStackOptions, openStackIfAny, type StackOptions } from "../context";
import { print, printNote, showStatus, wantsColor } from "../output";

interface Options extends StackOptions {
  all?: boolean;
  since?: Date;
  diff?: boolean;
  format: "text" | "json";
}

const HELP = `
A text that is no longer secret is masked in older versions only if it was a
secret in the config of one of the stack's last 100 updates.

Example:
  pulumi-qoder history reviewer --diff`;

export function register(program: Command): void {
  const command = program
    .command("history")
    .summary("show each version of an agent as a capability change")
    .description(
      "Shows what each version of an agent gained, lost and changed. It prints no URL, and a prompt only with --diff.",
    )
    .argument("[agent]", "the agent's stem, address, name or id")
    .option("--all", "every agent that is not archived")
    .option("--since <date>", "only the versions from then on, as in 2026-11-01 or 2026-11-01T09:00Z", parseTime)
    .option("--diff", "also show the texts that changed, with the stack's secrets and any key or token masked")
    .addOption(formatOption("json"))
    .addHelpText("after", HELP);
  addStackOptions(command).action(show);
}

/** A day starts at midnight UTC, and a time needs its zone, so that the answer is the same on every machine. */
function parseTime(text: string): Date {
  const day = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.exec(text)?.[1];
  // `Date` would take 30 February for a day in March.
  if (day && !Number.isNaN(Date.parse(text)) && new Date(day).toISOString().startsWith(day)) return new Date(text);
  throw new InvalidArgumentError("It must be a date such as 2026-11-01, or a time with its zone: 2026-11-01T09:00Z.");
}

async function show(agent: string | undefined, options: Options): Promise<void> {
  const { all = false, since, diff, format } = options;
  if (all === (agent !== undefined)) throw new UserError("Give either one agent or --all.");
  showStatus("Reading the versions");
  // The engine's reads run while this process loads the client. `runHistory` gets their results, or their errors.
  const engine = openStackIfAny(options);
  void Promise.allSettled([engine?.config(), engine?.exportState()]);
  preloadTransport();
  const [{ runHistory }, { historyToText }] = await Promise.all([
    import("../../pipeline/inspect/history.js"),
    import("../../pipeline/report/text.js"),
  ]);
  const report = await runHistory(engine, undefined, { agent, since, diff });

  if (format === "json") print(printableJson(report));
  else if (report.agents.some(({ versions }) => versions.length > 0))
    print(historyToText(report, wantsColor(process.stdout), all));
  else printNote(since === undefined ? "The account has no agents." : "No version was written since then.");
  if (report.agents.some(({ archived }) => archived)) printNote("The agent is archived.");
}
