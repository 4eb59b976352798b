import { createColors } from "picocolors";
import { printable } from "../model/text";

// Results go to stdout and all else to stderr, so that a report can be piped.

/** What a command sets `process.exitCode` to. Whatever it throws is an `error`. */
export const EXIT = { clean: 0, error: 1, changes: 2, stopped: 3 } as const;

export const wantsColor = (stream: NodeJS.WriteStream): boolean =>
  stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";

let statusShown = false;

/** Says on a terminal what is going on, in one line that whatever is printed next takes the place of. */
export function showStatus(text: string): void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb" || !(text || statusShown)) return;
  stderr.cursorTo(0);
  stderr.clearLine(0);
  stderr.write(printable(text).slice(0, (stderr.columns || 80) - 1));
  statusShown = text !== "";
}

/** Prints a result as it is. Users' text in it must already have been through `printable`. */
export function print(text: string): void {
  showStatus("");
  process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}

export function printNote(text: string): void {
  showStatus("");
  process.stderr.write(`${safe(text)}\n`);
}

export function printWarning(text: string): void {
  showStatus("");
  process.stderr.write(`${createColors(wantsColor(process.stderr)).yellow("warning:")} ${safe(text)}\n`);
}

export function printError(text: string): void {
  showStatus("");
  process.stderr.write(`${createColors(wantsColor(process.stderr)).red("error:")} ${safe(text)}\n`);
}

const safe = (text: string): string => text.split(/\r?\n/).map(printable).join("\n");
