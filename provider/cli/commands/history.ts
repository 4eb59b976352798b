import { type Command, InvalidArgumentError } from "commander";
import { UserError } from "../../model/errors";
import { printableJson } from "../../model/render";
import { printable } from "../../model/text";
import { formatOption } from "../arguments";
import { addStackOptions, type StackOptions, withEveryAccount } from "../context";
import { print, printNote, showStatus } from "../output";

interface Options extends StackOptions {
  all?: boolean;
  since?: number;
  format: "text" | "json";
}

export function register(program: Command): void {
  const command = program
    .command("history")
    .summary("show each version of an agent as a capability change")
    .description("Shows what each version of an agent gained, lost and changed. It prints no prompt and no URL.")
    .argument("[agent]", "the agent's stem, address, name or id")
    .option("--all", "every agent that is not archived")
    .option("--since <date>", "only the versions from then on, as in 2026-11-01 or 2026-11-01T09:00Z", parseTime)
    .addOption(formatOption("json"));
  addStackOptions(command).action(show);
}

/** A day starts at midnight UTC, and a time needs its zone, so that the answer is the same on every machine. */
function parseTime(text: string): number {
  const day = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.exec(text)?.[1];
  // `Date` would take 30 February for a day in March.
  if (day && !Number.isNaN(Date.parse(text)) && new Date(day).toISOString().startsWith(day)) return Date.parse(text);
  throw new InvalidArgumentError("It must be a date such as 2026-11-01, or a time with its zone: 2026-11-01T09:00Z.");
}

async function show(nameOrId: string | undefined, options: Options): Promise<void> {
  const { all = false, since, format } = options;
  if (all === (nameOrId !== undefined)) throw new UserError("Give either an agent's name or id, or --all.");
  showStatus("Reading the versions");
  const loading = import("../../operations/history.js");
  const histories = await withEveryAccount(options, async (target) =>
    (await loading).historiesIn(target, { agent: nameOrId, since }),
  );
  const { formatHistory } = await loading;
  const changed = histories.filter(({ versions }) => versions.length > 0);

  if (format === "json") {
    const report = { format: 1, report: "history", agents: all ? changed : histories };
    print(printableJson(report));
  } else if (changed.length === 0) {
    printNote(since === undefined ? "The account has no agents." : "No version was written since then.");
  } else {
    const blocks = changed.map((it) => [...(all ? [printable(`${it.name} (${it.id})`)] : []), ...formatHistory(it)]);
    print(blocks.map((lines) => lines.join("\n")).join("\n\n"));
  }
  if (histories.some(({ archived }) => archived)) printNote("The agent is archived.");
}
