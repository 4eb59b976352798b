import { createInterface } from "node:readline";
import { showStatus } from "./output";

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
