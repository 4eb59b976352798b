import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { Account } from "../../account/account";
import { readVersion } from "../../account/agents";
import { listConfiguration } from "../../account/inventory";
import { mapInParallel } from "../../account/parallel";
import type { QoderClient } from "../../api/client";
import { credentialTexts } from "../../api/settings";
import { UserError } from "../../core/errors";
import { loadMasker, maskError } from "../../core/secret-texts";
import { agent } from "../../kinds/agent";
import type { Observed } from "../../kinds/kind";
import { seenVersion } from "../../state/imported";
import { downloadContent } from "../from-live/content";
import { type Folder, kindOfId, type LiveObject, scanFolder, type StackSnapshot } from "../from-live/folder";
import { MIN_TOKEN_LENGTH } from "../from-live/secrets";
import { applyWrites, gitIgnoreWarnings } from "../from-live/writes";
import { adoptFilePath } from "../load/adoptions";
import { filesDirectlyIn } from "../load/entries";
import { holdsFolders, subfolderOf } from "../load/layout";
import { isTree } from "../load/strays";
import { otherOwner } from "./new-files";
import { type ImportPlan, type ImportRequest, planImport } from "./plan";

export type { ImportPlan };

/** Besides the stack, these are the command's arguments and flags. */
export interface ImportOptions extends StackSnapshot {
  directory: string;
  /** Gives `directory` a subfolder for each kind even if it is new or empty, unless it has agent files of its own. */
  prefersTree?: boolean;
  ids?: readonly string[];
  /** Every agent. */
  all?: boolean;
  /** Every object of every kind. */
  account?: boolean;
  update?: boolean;
  /** Pulls into what all stacks share, and not into this stack's patch. */
  shared?: boolean;
  /** The version to take of the one agent in `ids`. */
  version?: number;
}

type Found = Pick<ImportRequest, "objects" | "others">;

const asAgent = (live: Observed): LiveObject => ({ ...live, kind: agent });

const hasAgentFiles = (directory: string): boolean =>
  existsSync(directory) && filesDirectlyIn({ directory, kind: agent }).length > 0;

/** Gives the tree that `directory` is, or whose agents it holds. A folder of agent files has none. */
export function findTree(directory: string, stack: string): string | undefined {
  if (!existsSync(directory)) return undefined;
  if (isTree(directory) && !hasAgentFiles(directory)) return directory;
  const [name, parent] = [basename(resolve(directory)), dirname(resolve(directory))];
  return name === subfolderOf(agent) && existsSync(adoptFilePath(parent, stack)) ? join(directory, "..") : undefined;
}

/** Reads the account and writes the folder. Everything is planned first, so that an error changes no file. */
export async function importObjects(client: QoderClient, options: ImportOptions): Promise<ImportPlan> {
  const secrets = [...(options.secrets ?? []), ...credentialTexts(client.settings)];
  const mask = await loadMasker(secrets.filter(({ length }) => length >= MIN_TOKEN_LENGTH));
  const plan = await readAndWrite(client, { ...options, secrets }).catch((error: unknown) => {
    throw maskError(error, mask);
  });
  const warnings = [...plan.warnings, ...(await gitIgnoreWarnings(plan.writes, options.directory))];
  return { ...plan, warnings: warnings.map(mask) };
}

async function readAndWrite(client: QoderClient, options: ImportOptions): Promise<ImportPlan> {
  const { directory, stack, ids = [], all = false, account = false, update = false, version } = options;
  const selection = ids.length > 0 ? "named" : account || all ? "all" : "inFolder";
  if (selection === "inFolder" && !existsSync(directory)) {
    throw new UserError(`${directory} does not exist, so it has nothing to update. Check --out.`);
  }
  const isNewTree = options.prefersTree && !hasAgentFiles(directory);
  const tree = account || isNewTree ? directory : findTree(directory, stack);
  if (tree !== undefined && hasAgentFiles(tree)) {
    const subfolder = join(tree, subfolderOf(agent));
    throw new UserError(`${tree} holds agent files. Move them into ${subfolder}, or give --out another folder.`);
  }
  const folder = scanFolder(tree === undefined ? { directory, kind: agent } : { directory: tree }, options);
  const found = await readAccount(client, folder, options);
  const [first] = found.objects;
  if (version !== undefined && first?.kind !== agent) throw new UserError("--version needs the id of an agent.");
  const older = first && version !== undefined ? asAgent(await readVersion(client, first, version)) : undefined;

  const getsFile = (live: LiveObject): boolean =>
    selection === "named" || (selection === "all" && otherOwner(live, options) === undefined);
  const adoptions = new Map([...folder.adoptions.values()].map((adoption) => [adoption.id, adoption]));
  const objects = await mapInParallel(found.objects, async (live): Promise<LiveObject> => {
    const seen = update && live.kind === agent ? seenVersion(adoptions.get(live.id)?.seen ?? "") : undefined;
    if (seen !== undefined && !options.deployed.some(({ id }) => id === live.id)) {
      return {
        ...live,
        imported: (seen === live.computed.version ? live : await readVersion(client, live, seen)).spec,
      };
    }
    const needsContent = holdsFolders(live.kind) && (folder.addresses.has(live.id) ? update : getsFile(live));
    return needsContent ? { ...live, content: await downloadContent(client, live) } : live;
  });
  const plan = await planImport({ ...options, objects, others: found.others, folder, older, selection, update });
  applyWrites(plan.writes);
  return plan;
}

/** Reads every live object of the folder's kinds whole, since a file may name any of them. */
async function readAccount(client: QoderClient, folder: Folder, options: ImportOptions): Promise<Found> {
  const { ids = [], all, directory, deployed } = options;
  const account = new Account(client);
  const listed = (await listConfiguration(account, folder.kind && [folder.kind])).map(({ kind, live }): LiveObject => ({
    ...live,
    kind,
  }));
  // Data is not listed, so it is read only if a file of the stack declares it.
  const data = deployed.flatMap(({ id, spec }) => {
    const kind = kindOfId(id);
    return kind?.isData && folder.addresses.has(id) ? [{ kind, id, spec }] : [];
  });
  const partial = listed.filter(({ kind }) => !kind.remote.listReturnsFullObjects);
  const whole = await mapInParallel([...partial, ...data], async (at): Promise<LiveObject[]> => {
    const live = await account.get(at.kind, at);
    const parent = at.kind.remote.parent?.field;
    const spec = { ...live?.spec, ...(parent && { [parent]: at.spec[parent] }) };
    return live && !live.archived ? [{ ...live, spec, kind: at.kind }] : [];
  });
  const everything = [...listed.filter(({ kind }) => kind.remote.listReturnsFullObjects), ...whole.flat()];

  if (folder.kind && ids.some((id) => kindOfId(id) !== folder.kind)) {
    throw new UserError(`Name an agent by its id, which starts with "agent_". For other kinds, use --account.`);
  }
  const unknown = ids.find((id) => !everything.some((live) => live.id === id));
  if (unknown !== undefined) {
    // What was given instead of an id may be a token that was pasted in the wrong place.
    const what = kindOfId(unknown) ? `no live ${kindOfId(unknown)?.noun} ${unknown}` : "nothing with one of those ids";
    throw new UserError(
      `This account has ${what}. Check the id, the credential and the region. An archived object cannot be managed again.`,
    );
  }
  const onlyAgents = all || directory !== folder.directory;
  const isSelected = ({ kind, id }: LiveObject): boolean =>
    ids.length > 0 ? ids.includes(id) : !onlyAgents || kind === agent;
  return { objects: everything.filter(isSelected), others: everything.filter((live) => !isSelected(live)) };
}
