// The work of `import` and of `init --import`.
import { isAbsolute, join } from "node:path";
import { findObject } from "../account/names";
import type { QoderClient } from "../api/client";
import { preloadTransport } from "../api/pool";
import { UserError } from "../core/errors";
import { withMasking } from "../core/secret-texts";
import { printable } from "../core/text";
import { kindOfId } from "../files/from-live/folder";
import { importObjects, type ImportPlan } from "../files/import";
import { kinds } from "../kinds";
import { agent } from "../kinds/agent";
import { createClient } from "../pipeline/engine/client";
import type { Engine } from "../pipeline/engine/engine";
import { EARLIER_UPDATES, reportSecrets } from "../pipeline/engine/secrets";
import { readResources, stackObject } from "../pipeline/engine/state";
import { defaultFolder, openStack, type StackOptions } from "./context";
import { readStackSnapshot } from "./deployed";
import { EXIT, print, printWarning, showStatus } from "./output";

export interface ImportOptions extends StackOptions {
  out?: string;
  all?: boolean;
  account?: boolean;
  update?: boolean;
  shared?: boolean;
  version?: number;
}

export async function runImport(names: string[], options: ImportOptions): Promise<void> {
  const { out, cwd = "", all = false, account = false, update = false, shared, version } = options;
  if (all && names.length > 0) throw new UserError("Name objects or give --all, not both.");
  if (account && (all || names.length > 0))
    throw new UserError("--account takes everything. Name no object, and give no --all.");
  if (!all && !account && !update && names.length === 0) {
    throw new UserError("Name the objects, or give --all for every agent. For every kind of object, give --account.");
  }
  if (shared && !update) throw new UserError("--shared says where --update writes. Add --update.");
  if (version !== undefined && names.length !== 1) throw new UserError("--version needs exactly one agent.");

  showStatus("Reading the account");
  const engine = openStack(options);
  preloadTransport();
  const [client, snapshot] = await Promise.all([
    createClient(engine),
    readStackSnapshot(engine, version === undefined ? 0 : EARLIER_UPDATES),
  ]);
  const directory = out === undefined ? defaultFolder(options) : isAbsolute(out) ? out : join(cwd, out);
  const ids = await findIds(engine, client, names, version !== undefined);
  const selection = { ids, all, account, update, shared, version };
  const plan = await importObjects(client, { ...snapshot, ...selection, directory, prefersTree: out === undefined });
  printImport(plan, plan.counts.kept > 0 && !update ? " To pull edits into files that exist, add --update." : "");
  // A rollback that changed no file must not look as if it had.
  if (update && names.length > 0 && plan.counts.skipped > 0) process.exitCode = EXIT.error;
  if (plan.unrestored) {
    const left = `The rollback is not complete: the file lacks version ${version}'s ${plan.unrestored.join(", ")}.`;
    throw new UserError(printable(`${left} Restore that by hand before you apply.`));
  }
}

async function findIds(engine: Engine, api: QoderClient, names: string[], onlyAgents: boolean): Promise<string[]> {
  const objects = readResources(await engine.exportState()).managed.map(stackObject);
  // The import itself checks an id, and it lists the objects inside others too.
  const idOf = async (given: string): Promise<string> =>
    kindOfId(given) && /_[\da-z]{16,}$/i.test(given)
      ? given
      : (await findObject([{ api, objects }], onlyAgents ? [agent] : kinds, given)).id;
  const ids: string[] = [];
  await withMasking(await reportSecrets(engine), async () => {
    for (const given of names) ids.push(await idOf(given));
  });
  return ids;
}

/** Imports the whole account for `init`. Without `engine`, the stack does not exist yet. */
export async function importInto(
  directory: string,
  names: { project: string; stack: string },
  engine?: Engine,
): Promise<ImportPlan> {
  const client = await createClient(engine);
  const snapshot = engine ? await readStackSnapshot(engine) : { ...names, deployed: [], stateIsUnread: true };
  showStatus("Reading the account");
  const plan = await importObjects(client, { ...snapshot, directory, account: true });
  printImport(plan);
  return plan;
}

/** Prints what an import did. `hint` follows the counts. */
function printImport({ lines, warnings, left, counts }: ImportPlan, hint = ""): void {
  for (const line of lines) print(printable(line));
  for (const { kind, id, name, reason } of left) {
    print(printable(`left ${kind.type} ${id}${name && ` (${name})`}: ${reason}`));
  }
  for (const warning of warnings) printWarning(printable(warning));
  print(`${counts.written} written, ${counts.updated} updated, ${counts.kept} kept, ${counts.skipped} skipped.${hint}`);
}
