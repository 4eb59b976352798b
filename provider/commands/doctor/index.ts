import type { QoderClient } from "../../api/client";
import { errorMessage, UserError } from "../../core/errors";
import { WAITS } from "../scratch";
import type { Waits } from "../scratch/types";
import { type Check, fails, Failure, unknown, type Verdict } from "./check";
import { networkChecks } from "./network-checks";
import { readChecks } from "./read-checks";
import type { DoctorReport } from "./report";
import { mcpChecks, runChecks } from "./run-checks";
import { NETWORKING, Scratch, type Targets } from "./scratch";
import { writeChecks } from "./write-checks";

export { exitCodeOf, formatReport } from "./report";

export interface DoctorOptions extends Partial<Targets> {
  write?: boolean;
  /** Implies `write`. */
  run?: boolean;
  /** Stops the checks. The scratch objects are still ended, and the report is still returned. */
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
  waits?: Partial<Waits>;
}

interface CheckGroup {
  /** The options with which the group runs. */
  flags: string;
  isSelected: (options: DoctorOptions) => boolean | undefined;
  checks: Check[];
}

/** Every check, in the order of the report. */
export const CHECK_GROUPS: readonly CheckGroup[] = [
  { flags: "", isSelected: () => true, checks: readChecks },
  { flags: "--write", isSelected: ({ write, run }) => write || run, checks: writeChecks },
  { flags: "--run", isSelected: ({ run }) => run, checks: runChecks },
  { flags: "--run --unlisted-host", isSelected: ({ unlistedHost }) => Boolean(unlistedHost), checks: networkChecks },
  { flags: "--run --mcp", isSelected: ({ mcp }) => Boolean(mcp), checks: mcpChecks },
];

/** Tests the provider's assumptions against one account. Each check starts once those that it needs are done. */
export async function doctor(client: QoderClient, options: DoctorOptions = {}): Promise<DoctorReport> {
  checkOptions(options);
  const { signal, onProgress, mcp = "", mcpTool = "", unlistedHost = "" } = options;
  const selected = CHECK_GROUPS.flatMap(({ isSelected, checks }) => (isSelected(options) ? checks : []));
  const scratch = new Scratch(client, { ...WAITS, ...options.waits }, { mcp, mcpTool, unlistedHost }, signal);
  const verdicts = new Map<string, Promise<Verdict>>();
  const errored = new Set<string>();
  const pending = new Set(selected.map(({ code }) => code));
  const showProgress = () =>
    onProgress?.(`Checked ${selected.length - pending.size} of ${selected.length}: ${[...pending].join(", ")}`);

  async function verdictOf(check: Check): Promise<Verdict> {
    try {
      const { needs = [] } = check;
      const needed = await Promise.all(needs.map(async (code) => verdicts.get(code)));
      signal?.throwIfAborted();
      const unmet = needs.find((_code, index) => needed[index]?.result !== "holds");
      if (unmet) return unknown(`It was not run, since it needs ${unmet} to hold.`);
      // A server's URL may hold a key, and the service may repeat it in an error.
      return await client.masking([{ url: options.mcp }], () => check.run(scratch));
    } catch (error) {
      if (error instanceof Failure) return fails(error.message);
      if (signal?.aborted) return unknown("The run was interrupted.");
      errored.add(check.code);
      return unknown(errorMessage(error));
    } finally {
      pending.delete(check.code);
      showProgress();
    }
  }

  showProgress();
  for (const check of selected) verdicts.set(check.code, verdictOf(check));
  const checks = await Promise.all([...verdicts].map(async ([code, verdict]) => ({ code, ...(await verdict) })));
  if (!scratch.isEmpty) onProgress?.("Removing the scratch objects");
  const cleanup = await scratch.cleanUp();
  const errors = [...verdicts.keys()].filter((code) => errored.has(code));
  return { format: 1, checks, errors, interrupted: signal?.aborted ?? false, cleanup };
}

function checkOptions({ run, mcp: url, mcpTool: tool, unlistedHost: host }: DoctorOptions): void {
  if ((url === undefined) !== (tool === undefined)) {
    throw new UserError("--mcp and --mcp-tool go together: give the server's URL and one harmless tool of it.");
  }
  if (!run && (url ?? host) !== undefined) {
    throw new UserError(`${url ? "--mcp" : "--unlisted-host"} starts sessions, which spends credits. Add --run.`);
  }
  if (url !== undefined && !(URL.canParse(url) && /^https?:\/\//i.test(url))) {
    throw new UserError("--mcp must be a whole URL that starts with https://.");
  }
  if (tool !== undefined && (!/^[\w.-]+$/.test(tool) || tool.startsWith("mcp__"))) {
    throw new UserError(
      '--mcp-tool must be the server\'s own name for the tool, made of letters, digits, "_", "." and "-".',
    );
  }
  // The host goes into a shell command, so nothing but a plain name may pass.
  if (host !== undefined && !/^([a-z\d][a-z\d-]*\.)+[a-z][a-z\d-]+$/i.test(host)) {
    throw new UserError("--unlisted-host must be a host's name, like www.example.org, with no https://, port or path.");
  }
  if (host !== undefined && NETWORKING.allowed_hosts.some((it) => `.${host.toLowerCase()}`.endsWith(`.${it}`))) {
    throw new UserError(
      `The scratch environments list ${NETWORKING.allowed_hosts.join(", ")}. Give --unlisted-host another domain.`,
    );
  }
}
