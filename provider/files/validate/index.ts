// `validate` checks files and folders without a program, so every variable passes.
import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, normalize, resolve } from "node:path";
import { agent } from "../../kinds/agent";
import type { Kind, RuleContext } from "../../kinds/kind";
import { UserError } from "../../model/errors";
import { memo } from "../../model/memo";
import { snakeCase } from "../../model/text";
import { isAdoptFile, readAdoptFile, readEveryStack } from "../load/adoptions";
import { toolWarnings } from "../load/agent-forms";
import { checkRules, type DeclaredFile, knownArguments } from "../load/declaration";
import {
  type Entry,
  entryAt,
  isContentFolder,
  isFolder,
  isIgnoredName,
  kindFolders,
  listEntries,
} from "../load/entries";
import { readEntries, readFolder, type LoadedFiles } from "../load/folder";
import { kindOfSubfolder, type Layout } from "../load/layout";
import { locate } from "../load/locate";
import { isTree } from "../load/strays";
import { shortFormNames } from "../load/tool-names";
import { collectFaults, type FileFault, formatFault, throwIfAny, withFileErrors } from "../yaml/faults";
import { type ExtraTools, readExtraTools } from "./stack-config";

type Warn = (line: string) => void;

/** A folder's name tells the kind of its files. Under any other name, they are agents. */
const namedKind = (folder: string): Kind | undefined => kindOfSubfolder(basename(resolve(folder)));
const kindIn = (folder: string): Kind => namedKind(folder) ?? agent;

/** A skill's folder may contain anything, so a folder of skills is never a tree. */
const layoutOf = (directory: string): Layout =>
  !kindIn(directory).inputs.localContent && isTree(directory) ? { directory } : { directory, kind: kindIn(directory) };

/** Checks the declarations and the content that they upload. It throws all the faults at once. */
export async function validatePaths(paths: readonly string[], warn: Warn): Promise<DeclaredFile[]> {
  const { files, faults } = readPaths(paths, warn);
  const contentNames = new Map<DeclaredFile, string>();
  for (const file of files) faults.push(...(await contentFaults(file, contentNames, warn)));
  faults.push(...files.flatMap((file) => nameClashFaults(file, contentNames)));
  throwIfAny(faults);
  return files;
}

/** Finds a file's references to two contents with one name. Only the files of its own tree count. */
function nameClashFaults({ kind, source, references }: DeclaredFile, names: Map<DeclaredFile, string>): FileFault[] {
  const treeOf = (path: string): string => resolve(path, "../..");
  const first = new Map<string, string>();
  return references.flatMap(({ address, path, kind: target }) => {
    const describe = kind.references?.find((it) => it.target === target?.type)?.describeNameClash;
    if (!describe) return [];
    const [, name] = [...names].find(([it]) => it.address === address && treeOf(it.path) === treeOf(source.file)) ?? [];
    const other = name === undefined ? address : memo(first, name, () => address);
    return other === address ? [] : [locate(source, { path, message: describe(name ?? "", other, address) })];
  });
}

/** It adds the name of the file's content to `names`. */
async function contentFaults(file: DeclaredFile, names: Map<DeclaredFile, string>, warn: Warn): Promise<FileFault[]> {
  const { kind, source, content } = file;
  const { localContent } = kind.inputs;
  if (!localContent || !content) return [];
  try {
    const { name, warnings = [] } = await localContent.read(content, {});
    names.set(file, name);
    for (const message of warnings) warn(formatFault({ file: source.file, message }));
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const [{ argument }, { message }] = [localContent, error];
    if (argument in source.data) return [locate(source, { path: [argument], message })];
    return [{ file: source.file.replace(/\.(ya?ml|json)$/, ""), message: `It ${message}` }];
  }
}

export function readPaths(paths: readonly string[], warn: Warn): LoadedFiles {
  const faults: FileFault[] = [];
  const byParent = new Map<string, Set<string>>();
  for (const path of new Set(paths.map(normalize).map((each) => join(dirname(each), basename(each))))) {
    const stats = collectFaults(faults, () => withFileErrors(path, () => statSync(path)));
    if (stats) memo(byParent, dirname(path), () => new Set()).add(path);
  }
  const readings: LoadedFiles[] = [];
  for (const [parent, named] of byParent) {
    const kind = kindIn(parent);
    const entries: Entry[] = [];
    for (const path of paths.length > 1 && isWholeFolder(parent, named) ? [parent] : named) {
      if (isAdoptFile(path)) collectFaults(faults, () => readAdoptFile(path, layoutOf(parent).kind));
      else if (isFolder(path) && (path === parent || !isContentFolder(kind, path)))
        collectFaults(faults, () => readings.push(readWholeFolder(layoutOf(path), faults)));
      // A shell's `agents/*.md` names the README too.
      else if (paths.length === 1 || !isIgnoredName(basename(path))) entries.push(entryAt(kind, path));
    }
    if (entries.length === 0) continue;
    readings.push(readEntries(entries, listEntries({ directory: parent, kind }), "unknown", addressesBeside(parent)));
  }
  const files = readings.flatMap((reading) => reading.files);
  const extraTools = new Map<string, ExtraTools>();
  const extraFor = (folder: string): ExtraTools => memo(extraTools, folder, () => readExtraTools(folder));
  const refused = files.flatMap((file) => checkAsPreview(file, extraFor(dirname(file.path)), warn));
  return { files, faults: [...refused, ...readings.flatMap((reading) => reading.faults), ...faults] };
}

function readWholeFolder(layout: Layout, adoptFaults: FileFault[]): LoadedFiles {
  const external = externalInAnyStack(layout, adoptFaults);
  return readFolder(layout, "unknown", layout.kind ? addressesBeside(layout.directory) : external);
}

const externalInAnyStack = (layout: Layout, faults: FileFault[]): string[] =>
  readEveryStack(layout, faults).flatMap(({ address, external }) => (external ? [address] : []));

/** The files of a kind's subfolder may name those in the rest of its tree. Faults in the rest are not reported. */
function addressesBeside(folder: string): string[] | undefined {
  if (!namedKind(folder)) return undefined;
  const tree = { directory: join(folder, "..") };
  const entries = kindFolders(tree).flatMap((each) => collectFaults([], () => listEntries(each)) ?? []);
  return [...entries.map(({ address }) => address), ...(collectFaults([], () => externalInAnyStack(tree, [])) ?? [])];
}

/** Naming every entry of a folder, as `agents/*` does, is the same as naming the folder. */
const isWholeFolder = (directory: string, named: ReadonlySet<string>): boolean =>
  readdirSync(directory).every((name) => name.startsWith(".") || named.has(join(directory, name))) &&
  (listEntries({ directory, kind: kindIn(directory) }).length > 0 || !layoutOf(directory).kind);

/** Makes the checks that depend on the stack. What a preview might still accept is only a warning. */
function checkAsPreview(file: DeclaredFile, extra: ExtraTools, warn: Warn): FileFault[] {
  const { kind, source } = file;
  const known = knownArguments(file, "unknown");
  const faultsIf = (context: RuleContext): FileFault[] =>
    checkRules(file, known, context).map((it) => locate(source, it));
  const unknownTools = faultsIf({ extraBuiltInTools: extra.names, adopted: true });
  // Files of other products use the short form, so an unknown name in it is unlikely to be a newer Qoder tool.
  const isCertain = extra.isComplete || shortFormNames(source.data.tools) !== undefined;
  const warnUnless = (condition: string, faults: FileFault[]): void =>
    faults.forEach((fault) => warn(`${formatFault(fault)} A preview refuses it unless ${condition}.`));
  if (!isCertain) warnUnless("that key lists it", unknownTools);
  warnUnless(`the ${kind.noun} is adopted`, faultsIf({ extraBuiltInTools: "any", adopted: false }));
  toolWarnings(file).forEach((line) => warn(line));
  for (const text of kind.inputs.warnings?.(kind.inputs.normalize(known), [], known, snakeCase) ?? []) {
    warn(formatFault({ file: source.file, message: text }));
  }
  return isCertain ? unknownTools : [];
}
