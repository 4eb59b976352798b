import { mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../core/errors";
import { parseJson } from "../../core/json";
import { readProjectName } from "../../files/project";
import { type Pulumi, runPulumi } from "./command";
import {
  type Engine,
  type EngineEvent,
  type ExportedState,
  refreshFlag,
  type RunRequest,
  runVariables,
  type StackConfig,
  withCachedReads,
} from "./engine";

const OPERATIONS: Record<RunRequest["operation"], string[]> = {
  preview: ["preview"],
  refresh: ["refresh", "--yes", "--skip-preview"],
  up: ["up", "--yes", "--skip-preview"],
};
const POLL_MS = 50;
const READ_BYTES = 2 ** 20;

/**
 * An engine that runs the `pulumi` command, and loads no Pulumi SDK. It never changes which stack is selected. Without
 * `stack` it works on the selected one, and stays with that once it has asked for its name.
 */
export function cliEngine(pulumi: Pulumi, stack?: string): Engine {
  let selected: Promise<string> | undefined;
  const fullName = async (): Promise<string> => (stack ??= await (selected ??= selectedStack(pulumi)));
  async function json<T>(...args: string[]): Promise<T> {
    // A read does not wait for the name. If it fails because no stack is selected, our own message says so.
    const read = runPulumi(pulumi, [...args, ...(stack ? ["--stack", stack] : [])]);
    return JSON.parse(await read.catch(() => fullName().then(() => read))) as T;
  }

  const exportWith = async (...flags: string[]): Promise<ExportedState> =>
    (await json<{ deployment?: ExportedState }>("stack", "export", ...flags)).deployment ?? {};

  const engine: Omit<Engine, "exportEncrypted"> = {
    env: pulumi.env,
    workDir: pulumi.workDir,
    stackName: async () => (await fullName()).replace(/.*\//, ""),
    projectName: () => readProjectName(pulumi.workDir),
    async run(request, onEvent, signal) {
      const env = { ...pulumi.env, ...runVariables(request, pulumi.env) };
      const args = [...runArguments(request), "--stack", await fullName()];
      const options = { signal, quiet: true };
      return streamEvents((log) => runPulumi({ ...pulumi, env }, [...args, "--event-log", log], options), onEvent);
    },
    exportState: () => exportWith("--show-secrets"),
    config: () => json("config", "--json", "--show-secrets"),
    async configHistory(count) {
      const page = ["--page-size", String(count), "--page", "1"];
      const updates = await json<{ config?: StackConfig }[]>("stack", "history", "--json", "--show-secrets", ...page);
      return updates.map(({ config }) => config ?? {});
    },
  };
  return withCachedReads(engine, () => exportWith());
}

async function selectedStack(pulumi: Pulumi): Promise<string> {
  const stacks = JSON.parse(await runPulumi(pulumi, ["stack", "ls", "--json"])) as { name: string; current: boolean }[];
  const selected = stacks.find(({ current }) => current);
  if (!selected) throw new UserError("No stack is selected. Name one with --stack.");
  return selected.name;
}

function runArguments(request: RunRequest): string[] {
  const { operation, targets, replace, parallel, policyPacks, policyPackConfigs } = request;
  const repeat = (flag: string, values: string[] = []): string[] => values.flatMap((value) => [flag, value]);
  return [
    ...OPERATIONS[operation],
    ...refreshFlag(request),
    ...["--color", "never", "--exec-kind", "auto.local"],
    ...(parallel ? ["--parallel", String(parallel)] : []),
    ...(request.clearPendingCreates ? ["--clear-pending-creates"] : []),
    ...repeat("--target", targets),
    ...repeat("--replace", replace),
    ...repeat("--policy-pack", policyPacks),
    ...repeat("--policy-pack-config", policyPackConfigs),
  ];
}

/**
 * Runs a command that writes an event log, and passes on each event as it is written. `--json` would need no file, but
 * it leaves out some events, so a lost one could not be noticed.
 */
async function streamEvents(
  run: (log: string) => Promise<unknown>,
  onEvent: (event: EngineEvent) => void,
): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "pulumi-qoder-"));
  const removeFolder = (): Promise<void> => rm(folder, { recursive: true, force: true });
  const log = await open(join(folder, "events"), "w+");
  let running = true;

  async function forward(): Promise<void> {
    const [buffer, decoder] = [Buffer.allocUnsafe(READ_BYTES), new TextDecoder()];
    let [partialLine, isOnDisk] = ["", true];
    for (;;) {
      const mayGrow = running;
      const { bytesRead } = await log.read(buffer);
      if (bytesRead === 0 && !mayGrow) return;
      // Debug events contain secrets in plain. The engine has the file open by now, so it can be unlinked.
      if (bytesRead > 0 && isOnDisk) await removeFolder().catch(() => {});
      isOnDisk &&= bytesRead === 0;

      const lines = (partialLine + decoder.decode(buffer.subarray(0, bytesRead), { stream: true })).split("\n");
      partialLine = lines.pop() ?? "";
      // A line that a killed engine left broken is dropped here. The event log's check for lost events reports it.
      for (const event of lines.map(parseJson)) if (event) onEvent(event as EngineEvent);
      if (running && bytesRead < READ_BYTES) await Promise.race([sleep(POLL_MS), command.catch(() => {})]);
    }
  }

  const command = run(join(folder, "events")).finally(() => (running = false));
  const results = await Promise.allSettled([command, forward()]);
  await log.close();
  await removeFolder();
  for (const result of results) if (result.status === "rejected") throw result.reason;
}
