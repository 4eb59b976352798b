import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";

export type Env = Record<string, string | undefined>;

export interface Result {
  /** `null` after a signal. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, as a terminal would show them. */
  output: string;
}

export interface Running {
  pid: number;
  done: Promise<Result>;
  /** Signals the process and, if it is `detached`, all that it started. */
  kill(signal?: NodeJS.Signals): Promise<Result>;
}

interface Options {
  cwd?: string;
  env?: Env;
  detached?: boolean;
  uid?: number;
  gid?: number;
}

/** Never blocks: the emulator that the child talks to runs in this process. */
export function start(command: string, args: string[], options: Options = {}): Running {
  const child = spawn(command, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const text = { stdout: "", stderr: "", output: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (chunk) => {
      text[stream] += chunk;
      text.output += chunk;
    });
  }
  let running = true;
  const done = once(child, "close").then(([code]) => {
    running = false;
    return { code, ...text };
  });
  const kill = (signal: NodeJS.Signals = "SIGKILL") => {
    const pids = !running ? [] : options.detached ? familyOf(child.pid!) : [child.pid!];
    for (const pid of pids) {
      try {
        process.kill(pid, signal);
      } catch (error: any) {
        if (error.code !== "ESRCH") throw error;
      }
    }
    return done;
  };
  return { pid: child.pid!, done, kill };
}

/** A process and all below it. The engine gives each plugin a process group of its own, so one signal misses them. */
function familyOf(root: number): number[] {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" }).trim().split("\n");
  const pairs = rows.map((row) => row.trim().split(/\s+/).map(Number));
  const below = (pid: number) => [
    pid,
    ...pairs.filter(([, parent]) => parent === pid).flatMap(([child]) => below(child)),
  ];
  return below(root);
}

export function succeeded(what: string, result: Result): Result {
  if (result.code !== 0) throw new Error(`${what} exited with ${result.code}:\n${result.output}`);
  return result;
}

/** Runs a command that has to succeed. */
export async function run(command: string, args: string[], options?: Options): Promise<Result> {
  return succeeded([command, ...args].join(" "), await start(command, args, options).done);
}
