import { printNote } from "./output";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * Runs work that must end in good order. A signal prints `note` and aborts, in place of ending the process. A second
 * signal does no more than that, since under npx one Ctrl-C can arrive twice.
 */
export async function withInterrupt<T>(note: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = (): void => {
    controller.abort();
    printNote(note);
  };
  // After SIGHUP the terminal is gone, and a failed write to it must not end the work either.
  process.stderr.on("error", () => undefined);
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}
