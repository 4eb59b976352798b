import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { createInterface } from "node:readline";
import { createColors } from "picocolors";
import { printable } from "../core/text";

// Results go to stdout and everything else to stderr, so that a report can be piped.

/** The values of `process.exitCode`. A command that throws exits with `error`. */
export const EXIT = { clean: 0, error: 1, changes: 2, stopped: 3 } as const;

export const wantsColor = (stream: NodeJS.WriteStream): boolean =>
  stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";

/** The HTTP client announces each reply on this channel. */
const REPLIES = "undici:request:headers";
const REDRAW_MS = 1000;

/** The wait that the status line describes. A new text continues it, and any other output ends it. */
let wait: { text: string; since: number; requests: number; timer: NodeJS.Timeout } | undefined;

const countRequest = (): void => void (wait && wait.requests++);

/** Shows progress on a terminal, in one line that the next output replaces. It counts the seconds and the requests. */
export function showStatus(text: string): void {
  if (!process.stderr.isTTY || process.env.TERM === "dumb" || !(text || wait)) return;
  if (!wait) {
    wait = { text, since: Date.now(), requests: 0, timer: setInterval(drawStatus, REDRAW_MS).unref() };
    subscribe(REPLIES, countRequest);
  }
  wait.text = text;
  if (!text) {
    clearInterval(wait.timer);
    unsubscribe(REPLIES, countRequest);
    wait = undefined;
  }
  drawStatus();
}

function drawStatus(): void {
  const { stderr } = process;
  stderr.cursorTo(0);
  stderr.clearLine(0);
  if (!wait) return;
  const seconds = Math.round((Date.now() - wait.since) / 1000);
  const progress = seconds === 0 ? "" : ` (${seconds} s${wait.requests > 1 ? `, ${wait.requests} requests` : ""})`;
  stderr.write(`${printable(wait.text)}${progress}`.slice(0, (stderr.columns || 80) - 1));
}

/** Prints a result as it is. Users' text in it must already have been through `printable`. */
export function print(text: string): void {
  showStatus("");
  process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}

export function printNote(text: string, prefix = ""): void {
  showStatus("");
  process.stderr.write(`${prefix}${text.split(/\r?\n/).map(printable).join("\n")}\n`);
}

const colors = (): ReturnType<typeof createColors> => createColors(wantsColor(process.stderr));
export const printWarning = (text: string): void => printNote(text, `${colors().yellow("warning:")} `);
export const printError = (text: string): void => printNote(text, `${colors().red("error:")} `);

/** Asks on the terminal. Anything but a yes is a no, Ctrl-C, Ctrl-D and an abort included. */
export async function askYesOrNo(question: string, signal?: AbortSignal, onCtrlC?: () => void): Promise<boolean> {
  showStatus("");
  const terminal = createInterface({ input: process.stdin, output: process.stderr, signal });
  terminal.once("SIGINT", () => {
    terminal.close();
    onCtrlC?.();
  });
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve("")).question(`${question} [y/N] `, resolve);
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
