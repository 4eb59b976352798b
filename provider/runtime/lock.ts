// Compares an agent with `qoder.lock.json`, if the project has one. Nothing here asks an MCP server.
import {
  describeWildcards,
  LOCK_FILE,
  lockedToolNames,
  missingTools,
  serverGrants,
  wildcardTools,
} from "../access/tools/lock";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import type { ResourceRecord } from "../state/record";
import { type Job, printPreview, warn } from "./run";

/**
 * Refuses a tool name that its server lacks. A denial that the agent already has is only a warning, since removing it
 * could grant a tool that the server offers to Qoder alone. `agentId` finds the live agent, if there is one.
 */
export async function refuseMissingTools(
  job: Job,
  { spec, header }: ResourceRecord,
  agentId: () => Promise<string | undefined> | string | undefined,
): Promise<void> {
  const { kind, run } = job;
  const servers = serverGrants(spec).filter(({ url, table }) => url !== undefined && table.named.size > 0);
  const lock = servers.length > 0 && !header.ignore?.includes("tools") ? run.lock : undefined;
  if (!lock) return;
  for (const { name } of servers.filter((server) => !lockedToolNames(lock, server))) {
    run.print(
      `warning: ${LOCK_FILE} does not have the server ${name} at this URL, so the names of its tools are not checked. ` +
        "Run `pulumi-qoder catalog --update`.",
    );
  }

  const missing = missingTools(lock, servers);
  // The state may be behind: `revoke` writes its denials to the service directly.
  const id = missing.some(({ isDenial }) => isDenial) ? await agentId() : undefined;
  const live = serverGrants((id && (await run.account.get(kind, { id, spec }))?.spec) || {});
  const refused = missing.filter(
    ({ server, tool, isDenial }) =>
      !isDenial || live.find(({ name }) => name === server)?.table.named.get(tool) !== "off",
  );
  if (refused.length > 0) throw new UserError(refused.map(({ message }) => `tools ${message}`).join(" "));
  warn(job, ...missing.map(({ message }) => `tools ${message}`));
}

/** Gives the locked tools that each newly granted `mcp:<server>/*` covers. */
export function spelledWildcards({ run }: Job, before: Spec | undefined, after: Spec): Record<string, string[]> {
  const lock = after.mcpServers ? run.lock : undefined;
  return lock ? wildcardTools(lock, before ?? {}, after) : {};
}

export function previewWildcards(
  job: Job,
  parentName: string | undefined,
  before: Spec | undefined,
  after: Spec,
): void {
  for (const line of describeWildcards(spelledWildcards(job, before, after))) printPreview(job, parentName, line);
}
