import { type ChildProcess, spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { errorMessage, UserError } from "../../core/errors";
import type { Environment } from "./engine";

/** Which `pulumi` to run, and where. */
export interface Pulumi {
  command: string;
  workDir: string;
  env: Environment;
}

/**
 * Runs one Pulumi command to its end, and returns what it printed. With `quiet` it has no pipe to print to, since a write
 * to one would end it in the middle of a step if this process had died.
 */
export async function runPulumi(
  { command, workDir, env }: Pulumi,
  args: string[],
  { signal, quiet }: { signal?: AbortSignal; quiet?: boolean } = {},
): Promise<string> {
  if (signal?.aborted) throw new UserError("Interrupted.");
  const child = spawn(command, [...args, "--non-interactive"], {
    cwd: workDir,
    // The Automation API sets the same two. Without the first, the CLI has no `--event-log`.
    env: { PULUMI_DEBUG_COMMANDS: "true", ...env, PULUMI_AUTOMATION_API: "true" },
    stdio: ["ignore", quiet ? "ignore" : "pipe", "pipe"],
  });
  if (signal) relayInterrupt(child, signal);
  const exited = new Promise<number | null>((resolve, reject) => child.once("close", resolve).once("error", reject));
  const read = async (stream: Readable | null): Promise<string> => (stream ? text(stream) : "");
  const [exitCode, stdout, stderr] = await Promise.all([exited, read(child.stdout), read(child.stderr)]).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code === "ENOENT" ? commandError(error) : new UserError(errorMessage(error));
    },
  );
  if (exitCode !== 0) throw commandError({ stderr });
  return stdout;
}

/**
 * Sends the engine one SIGINT when `signal` aborts or this process dies. It then finishes the steps under way, saves the
 * state and releases the lock, whereas a second signal would kill it. Ctrl-C reaches the whole process group by itself,
 * and Node cannot tell it from `kill -INT`. So a small shell in the same group sends the signal: Ctrl-C has ended it by then.
 */
function relayInterrupt(engine: ChildProcess, signal: AbortSignal): void {
  // On Windows every signal ends a process at once, and Ctrl-C reaches the engine through the console.
  if (process.platform === "win32" || !engine.pid) return;
  const relay = spawn("/bin/sh", ["-c", `read _; kill -INT ${engine.pid}`], { stdio: ["pipe", "ignore", "ignore"] });
  const interrupt = (): void => void relay.stdin.end();
  relay.on("error", () => {}).stdin.on("error", () => {});
  signal.addEventListener("abort", interrupt);
  engine.once("exit", () => {
    signal.removeEventListener("abort", interrupt);
    relay.kill("SIGKILL");
  });
}

/** The error for a Pulumi command that failed, in the command's own words. */
export function commandError({ code, stderr = "" }: { code?: string; stderr?: string }): UserError {
  if (code === "ENOENT") {
    return new UserError("The pulumi command is not on PATH. Install it: https://www.pulumi.com/docs/install/");
  }
  return new UserError(stderr.trim().replace(/^error: /, "") || "The pulumi command failed, and did not say why.");
}
