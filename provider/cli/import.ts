// The work of `import` and of `init --import`.
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { preloadTransport } from "../api/pool";
import { createClient } from "../automation/engine/client";
import { importObjects, type ImportPlan } from "../files/import";
import { UserError } from "../model/errors";
import { printable } from "../model/text";
import { openStack, type StackOptions } from "./context";
import { readStackSnapshot } from "./deployed";
import { print, printWarning, showStatus } from "./output";

/** An older version of an agent may hold secrets of an earlier config, so this many updates are searched. */
const EARLIER_UPDATES = 100;

export interface ImportOptions extends StackOptions {
  out: string;
  all?: boolean;
  account?: boolean;
  update?: boolean;
  version?: number;
}

export async function runImport(ids: string[], options: ImportOptions): Promise<void> {
  const { out, cwd = "", all = false, account = false, update = false, version } = options;
  if (all && ids.length > 0) throw new UserError("Give ids or --all, not both.");
  if (account && (all || ids.length > 0)) throw new UserError("--account takes everything. Give no ids, and no --all.");
  if (!all && !account && !update && ids.length === 0) {
    throw new UserError("Name the agents by their ids, or give --all. For every kind of object, give --account.");
  }
  if (version !== undefined && ids.length !== 1) throw new UserError("--version needs exactly one id.");

  const engine = openStack(options);
  preloadTransport();
  const [client, snapshot] = await Promise.all([
    createClient(engine),
    readStackSnapshot(engine, version === undefined ? 0 : EARLIER_UPDATES),
  ]);
  const directory = isAbsolute(out) ? out : join(cwd, out);
  const plan = await importObjects(client, { ...snapshot, directory, ids, all, account, update, version });
  printImport(plan, plan.counts.kept > 0 && !update ? " To pull edits into files that exist, add --update." : "");
}

/** Imports the whole account into `folder` of the repository that `init` is writing in `root`. */
export async function importInto(root: string, folder: string, project: string, stack: string): Promise<ImportPlan> {
  // The stack usually does not exist yet, and then only the environment has settings.
  const engine = existsSync(join(root, `Pulumi.${stack}.yaml`)) ? openStack({ cwd: root, stack }) : undefined;
  const client = await createClient(engine);
  const snapshot = engine ? await readStackSnapshot(engine) : { project, stack, deployed: [], stateIsUnread: true };
  showStatus("Reading the account");
  const plan = await importObjects(client, { ...snapshot, directory: join(root, folder), account: true });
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
