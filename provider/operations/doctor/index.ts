import type { QoderClient } from "../../api/client";
import { errorMessage, UserError } from "../../model/errors";
import { type Check, fails, Failure, unknown, type Verdict } from "./check";
import { cleanUp } from "./clean-up";
import { readChecks } from "./read-checks";
import type { DoctorReport } from "./report";
import { mcpChecks, runChecks } from "./run-checks";
import { Scratch, type Waits } from "./scratch";
import { writeChecks } from "./write-checks";

export { exitCodeOf, formatReport } from "./report";

export interface DoctorOptions {
  write?: boolean;
  /** Implies `write`. */
  run?: boolean;
  mcp?: string;
  mcpTool?: string;
  /** Stops the checks. The scratch objects are still ended, and the report is still returned. */
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
  waits?: Partial<Waits>;
}

const WAITS: Waits = { pollMs: 1500, turnMs: 180_000, cancelMs: 30_000 };

/** Tests the provider's assumptions against one account. Each check starts once the check that it needs is done. */
export async function doctor(client: QoderClient, options: DoctorOptions = {}): Promise<DoctorReport> {
  const { signal, onProgress } = options;
  const selected = selectChecks(options);
  const scratch = new Scratch(client, { ...WAITS, ...options.waits }, signal);
  const verdicts = new Map<string, Promise<Verdict>>();
  const errored = new Set<string>();
  const pending = new Set(selected.map(({ code }) => code));
  const showProgress = () =>
    onProgress?.(`Checked ${selected.length - pending.size} of ${selected.length}: ${[...pending].join(", ")}`);

  async function verdictOf(check: Check): Promise<Verdict> {
    try {
      const needed = check.needs && (await verdicts.get(check.needs));
      signal?.throwIfAborted();
      if (needed && needed.result !== "holds") return unknown(`It was not run, since it needs ${check.needs} to hold.`);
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
  if (scratch.objects.size > 0) onProgress?.("Removing the scratch objects");
  const cleanup = await cleanUp(scratch);
  const errors = [...verdicts.keys()].filter((code) => errored.has(code));
  return { format: 1, checks, errors, interrupted: signal?.aborted ?? false, cleanup };
}

function selectChecks({ write, run, mcp: url, mcpTool: tool }: DoctorOptions): Check[] {
  const checks = [...readChecks, ...(write || run ? writeChecks : []), ...(run ? runChecks : [])];
  if (url === undefined && tool === undefined) return checks;
  if (url === undefined || tool === undefined) {
    throw new UserError("--mcp and --mcp-tool go together: give the server's URL and one harmless tool of it.");
  }
  if (!run) throw new UserError("--mcp calls the tool in sessions, which spends credits. Add --run.");
  if (!URL.canParse(url) || !/^https?:\/\//i.test(url)) {
    throw new UserError("--mcp must be a whole URL that starts with https://.");
  }
  if (!/^[\w.-]+$/.test(tool) || tool.startsWith("mcp__")) {
    throw new UserError(
      '--mcp-tool must be the server\'s own name for the tool, made of letters, digits, "_", "." and "-".',
    );
  }
  return [...checks, ...mcpChecks({ url, tool })];
}
