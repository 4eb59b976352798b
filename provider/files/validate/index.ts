// `validate` checks files and folders without a program, so every variable passes.
import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, normalize, resolve } from "node:path";
import { UserError } from "../../core/errors";
import { isEmpty } from "../../core/json";
import { memo } from "../../core/memo";
import { snakeCase } from "../../core/text";
import { agent } from "../../kinds/agent";
import type { Kind, RuleContext } from "../../kinds/kind";
import { isAdoptFile, readAdoptFile, readEveryStack } from "../load/adoptions";
import { toolWarnings } from "../load/agent-forms";
import { checkRules, type DeclaredFile, knownArguments } from "../load/declaration";
import {
  type Entry,
  entryAt,
  filesDirectlyIn,
  isContentFolder,
  isFolder,
  isIgnoredName,
  kindFolders,
  listEntries,
} from "../load/entries";
import { type LoadedFiles, readEntries, readFolder, type ReadOptions } from "../load/folder";
import { holdsFolders, kindOfSubfolder, type Layout } from "../load/layout";
import { locate } from "../load/locate";
import { patchWarnings } from "../load/patch-warnings";
import { existsIn, patchFor } from "../load/patches";
import { isInside } from "../load/project";
import { projectStacks } from "../load/stack-files";
import { isTree } from "../load/strays";
import { shortFormNames } from "../load/tool-names";
import { findProject } from "../project";
import { collectFaults, type FileFault, formatFault, throwIfAny, withFileErrors, withoutRepeats } from "../yaml/faults";
import { missingToolFaults } from "./lock";
import { type ExtraTools, readExtraTools } from "./stack-config";

type Warn = (line: string) => void;

/** A folder's name tells the kind of its files. Under any other name, they are agents. */
const namedKind = (folder: string): Kind | undefined => kindOfSubfolder(basename(resolve(folder)));
const kindIn = (folder: string): Kind => namedKind(folder) ?? agent;

/** Gives the kind's folder that a team's subfolder is in. Any other folder is its own. */
function kindFolderOf(folder: string): string {
  // Outside a project nothing limits the search, and a folder far above may be called `files` by chance.
  const top = findProject(folder) ?? resolve(folder, "../..");
  for (let above = folder; resolve(above) !== top; above = join(above, "..")) if (namedKind(above)) return above;
  return folder;
}

/** Every stack of the project is checked. */
function everyStack(folder: string, outside?: string[]): ReadOptions {
  const stacks = projectStacks(folder);
  return { vars: "unknown", stacks: stacks.length > 0 ? stacks : [""], outside };
}

/** A skill's folder may hold anything, so a folder of skills is never a tree. */
const layoutOf = (directory: string): Layout =>
  !kindIn(directory).inputs.localContent && isTree(directory) ? { directory } : { directory, kind: kindIn(directory) };

/** Checks the declarations and the content that they upload. It throws all the faults at once. */
export async function validatePaths(paths: readonly string[], print: Warn): Promise<DeclaredFile[]> {
  const warn = onlyOnce(print);
  const { files, variants, faults } = readPaths(paths, warn);
  const contentNames = new Map<string, string>();
  for (const file of variants) faults.push(...(await contentFaults(file, contentNames, warn)));
  faults.push(...variants.flatMap((file) => nameClashFaults(file, contentNames)));
  faults.push(...variants.flatMap((file) => missingToolFaults(file, warn)));
  throwIfAny(withoutRepeats(faults));
  return files;
}

/** A file's warnings come up again for each stack that patches it. */
function onlyOnce(warn: Warn): Warn {
  const printed = new Map<string, void>();
  return (line) => memo(printed, line, () => warn(line));
}

const placeOf = ({ folder }: DeclaredFile, address: string): string => join(resolve(folder, ".."), address);

/** Finds a file's references to two contents with one name. Only the files of its own tree count. */
function nameClashFaults(file: DeclaredFile, names: Map<string, string>): FileFault[] {
  const { kind, source, references } = file;
  const first = new Map<string, string>();
  return references.flatMap(({ address, path, kind: target }) => {
    const describe = kind.references?.find((it) => it.target === target?.type)?.describeNameClash;
    if (!describe) return [];
    const name = names.get(placeOf(file, address));
    const other = name === undefined ? address : memo(first, name, () => address);
    return other === address ? [] : [locate(source, { path, message: describe(name ?? "", other, address) })];
  });
}

/** It adds the name of the file's content to `names`. */
async function contentFaults(file: DeclaredFile, names: Map<string, string>, warn: Warn): Promise<FileFault[]> {
  const { kind, source, content } = file;
  const { localContent } = kind.inputs;
  if (!localContent || !content) return [];
  try {
    const { name, warnings = [] } = await localContent.read(content, {});
    names.set(placeOf(file, file.address), name);
    for (const message of warnings) warn(formatFault({ file: source.file, message }));
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const [{ argument }, { message }] = [localContent, error];
    if (argument in source.data) return [locate(source, { path: [argument], message })];
    return [{ file: source.file.replace(/\.(ya?ml|json)$/, ""), message: `It ${message}` }];
  }
}

/** `files` has each file once, and `variants` has it once more for each stack that patches it. */
export function readPaths(paths: readonly string[], warn: Warn): LoadedFiles & { variants: DeclaredFile[] } {
  const faults: FileFault[] = [];
  const byParent = new Map<string, Set<string>>();
  for (const path of new Set(paths.map(normalize).map((each) => join(dirname(each), basename(each))))) {
    const stats = collectFaults(faults, () => withFileErrors(path, () => statSync(path)));
    if (stats) memo(byParent, dirname(path), () => new Set()).add(path);
  }
  const readings: LoadedFiles[] = [];
  for (const [parent, named] of byParent) {
    const folder = kindFolderOf(parent);
    const kind = kindIn(folder);
    const entries: Entry[] = [];
    let listed: Entry[] | undefined;
    const all = (): Entry[] => (listed ??= listBeside(folder, kind));
    for (const path of paths.length > 1 && isWholeFolder(parent, named) ? [parent] : named) {
      if (isAdoptFile(path)) collectFaults(faults, () => readAdoptFile(path, layoutOf(parent).kind));
      else if (!isFolder(path)) {
        // A shell's `agents/*.md` names the README too.
        if (paths.length === 1 || !isIgnoredName(basename(path))) entries.push(entryAt(kind, path, folder));
      } else if (isTeamOrSkill(path, folder)) {
        entries.push(...all().filter((it) => isInside(path, it.path)));
        if (all().some((it) => isInside(path, it.path))) continue;
        if (isContentFolder(kind, path)) entries.push(entryAt(kind, path, folder));
        else faults.push({ file: path, message: "It declares nothing. Check the path." });
      } else collectFaults(faults, () => readings.push(readWholeFolder(layoutOf(path), faults)));
    }
    if (entries.length > 0) readings.push(readEntries(entries, all(), everyStack(folder, addressesBeside(folder))));
  }
  const variants = readings.flatMap((reading) => reading.files);
  const extraTools = new Map<string, ExtraTools>();
  const extraFor = (folder: string): ExtraTools => memo(extraTools, folder, () => readExtraTools(folder));
  const refused = withoutRepeats(variants.flatMap((file) => checkAsPreview(file, extraFor(file.folder), warn)));
  const files = [...new Map(variants.map((file) => [file.saved, file])).values()];
  return { files, variants, faults: [...refused, ...readings.flatMap((reading) => reading.faults), ...faults] };
}

/** Picks, among the `variants` of some files, those that one stack reads. */
export const inStack = (variants: DeclaredFile[], stack: string): DeclaredFile[] =>
  variants.filter(
    ({ saved, source }) =>
      existsIn(saved, stack) && source.stack === (isEmpty(patchFor(saved, stack)) ? undefined : stack),
  );

const isTeamOrSkill = (path: string, folder: string): boolean =>
  namedKind(folder) !== undefined &&
  resolve(path) !== resolve(folder) &&
  !namedKind(path) &&
  (holdsFolders(kindIn(folder)) || !isTree(path));

/** Any folder may have an agent file in it, so only a folder with a kind's name is searched for teams. */
const listBeside = (directory: string, kind: Kind): Entry[] =>
  namedKind(directory)
    ? listEntries({ directory, kind })
    : filesDirectlyIn({ directory, kind }).map((path) => entryAt(kind, path));

function readWholeFolder(layout: Layout, adoptFaults: FileFault[]): LoadedFiles {
  const external = externalInAnyStack(layout, adoptFaults);
  return readFolder(layout, everyStack(layout.directory, layout.kind ? addressesBeside(layout.directory) : external));
}

const externalInAnyStack = (layout: Layout, faults: FileFault[]): string[] =>
  readEveryStack(layout, faults).flatMap(({ address, external }) => (external ? [address] : []));

/** The files of a kind's subfolder may name those in the rest of its tree. Faults in the rest are not reported. */
function addressesBeside(folder: string): string[] | undefined {
  if (!namedKind(folder)) return undefined;
  const tree = { directory: join(folder, "..") };
  const others = kindFolders(tree).filter(({ kind }) => kind !== namedKind(folder));
  const entries = others.flatMap((each) => collectFaults([], () => listEntries(each)) ?? []);
  return [...entries.map(({ address }) => address), ...(collectFaults([], () => externalInAnyStack(tree, [])) ?? [])];
}

/** Naming every entry of a folder, as `agents/*` does, is the same as naming the folder. */
const isWholeFolder = (directory: string, named: ReadonlySet<string>): boolean =>
  readdirSync(directory).every((name) => name.startsWith(".") || named.has(join(directory, name))) &&
  (listBeside(directory, kindIn(directory)).length > 0 || !layoutOf(directory).kind);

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
  [...toolWarnings(file), ...patchWarnings(file)].forEach((line) => warn(line));
  for (const text of kind.inputs.warnings?.(kind.inputs.normalize(known), [], known, snakeCase) ?? []) {
    warn(formatFault({ file: source.file, message: text }));
  }
  return isCertain ? unknownTools : [];
}
