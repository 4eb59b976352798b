import { expect, it, onTestFinished, vi } from "vitest";
import { print, showStatus } from "../../provider/cli/output";
import { clientFor, startCloud } from "../api/support";

/** Records what is written to stderr, which is a terminal or not. */
function watchStderr(isTTY: boolean): string[] {
  const written: string[] = [];
  const stderr = { isTTY, cursorTo() {}, clearLine() {}, write: (text: string) => written.push(text) };
  vi.spyOn(process, "stderr", "get").mockReturnValue(stderr as any);
  vi.spyOn(process.stdout, "write").mockReturnValue(true);
  vi.stubEnv("TERM", "xterm");
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  return written;
}

it("counts the seconds and the requests of a long read, until the result is printed", async () => {
  const api = clientFor((await startCloud()).env);
  const written = watchStderr(true);
  showStatus("Reading the account");
  for (const path of ["/agents", "/sessions", "/vaults"]) await api.list(path);
  vi.advanceTimersByTime(2000);
  print("Done.");
  vi.advanceTimersByTime(5000);
  expect(written).toEqual(["", " (1 s, 3 requests)", " (2 s, 3 requests)"].map((end) => `Reading the account${end}`));
});

it("writes no progress into a log", () => {
  const written = watchStderr(false);
  showStatus("Reading the account");
  vi.advanceTimersByTime(5000);
  expect(written).toEqual([]);
});
