import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { errorMessage, UserError } from "../../model/errors";
import type { Environment } from "./engine";

/** Which `pulumi` to run, and where. */
export interface Pulumi {
  command: string;
  workDir: string;
  env: Environment;
}

/** The reason of an abort that came from Ctrl-C. The terminal has told the engine too, and a second signal would kill it. */
export const CTRL_C = Symbol("Ctrl-C");

/** Runs one Pulumi command to its end, and returns what it printed. */
export async function runPulumi(
  { command, workDir, env }: Pulumi,
  args: string[],
  { signal }: { signal?: AbortSignal } = {},
): Promise<string> {
  if (signal?.aborted) throw new UserError("Interrupted.");
  const child = spawn(command, [...args, "--non-interactive"], {
    cwd: workDir,
    // The Automation API sets the same two. Without the first, the CLI has no `--event-log`.
    env: { PULUMI_DEBUG_COMMANDS: "true", ...env, PULUMI_AUTOMATION_API: "true" },
    stdio: ["ignore", "pipe", "pipe"],
  });
  // After SIGINT the engine finishes the steps under way, saves the state and releases the lock.
  signal?.addEventListener("abort", () => signal.reason === CTRL_C || child.kill("SIGINT"));
  const exited = new Promise<number | null>((resolve, reject) => child.once("close", resolve).once("error", reject));
  const [exitCode, stdout, stderr] = await Promise.all([exited, text(child.stdout), text(child.stderr)]).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code === "ENOENT" ? commandError(error) : new UserError(errorMessage(error));
    },
  );
  if (exitCode !== 0) throw commandError({ stderr });
  return stdout;
}

/** The error for a Pulumi command that failed, in the command's own words. */
export function commandError({ code, stderr = "" }: { code?: string; stderr?: string }): UserError {
  if (code === "ENOENT") {
    return new UserError("The pulumi command is not on PATH. Install it: https://www.pulumi.com/docs/install/");
  }
  return new UserError(stderr.trim().replace(/^error: /, "") || "The pulumi command failed, and did not say why.");
}
