// Reads a folder's declarations, and checks them against each other.
import { relative } from "node:path";
import { isEmpty } from "../../core/json";
import { memo } from "../../core/memo";
import { agent } from "../../kinds/agent";
import { collectFaults, type FileFault, withoutRepeats } from "../yaml/faults";
import { type DeclaredFile, declareIn, readSaved, type SavedFile } from "./declaration";
import { type Entry, listFolder } from "./entries";
import { addressOf, foldCase, type Layout, subfolderNames, withArticle } from "./layout";
import { dependenciesFirst, targetFaults } from "./links";
import { locate } from "./locate";
import { existsIn, patchFor } from "./patches";
import { type Project, readProject } from "./stack-files";
import { strayFaults } from "./strays";
import { catalogFaults } from "./tool-catalog";
import type { Vars } from "./variables";

/** The valid files, each after those that it names, and every fault that was found. */
export interface LoadedFiles {
  /** If several stacks are read, a file comes once more for each stack that patches it. */
  files: DeclaredFile[];
  faults: FileFault[];
}

export interface ReadOptions {
  vars: Vars;
  /** The stacks for which to read the files. The stack "" has every file, with no patch. */
  stacks: string[];
  /** The other addresses that a `$ref` may name. Without it, a file may name only its own kind. */
  outside?: string[];
}

export function readFolder(layout: Layout, options: ReadOptions): LoadedFiles {
  const listing = listFolder(layout);
  const { entries } = listing;
  const { files, faults } = readEntries(entries, entries, options);
  const all = [...strayFaults(layout, listing, faults.length > 0), ...faults];
  return { files, faults: all.length === 0 && entries.length === 0 ? emptyFolderFaults(layout) : all };
}

/** An empty folder is far more likely a wrong path than a wish to archive everything. */
function emptyFolderFaults({ directory: file, kind }: Layout): FileFault[] {
  if (kind && kind !== agent) return [];
  const message = kind
    ? "It holds no agent file (.yaml, .yml, .json or .md). Add one, or check the path."
    : `It declares nothing. Add a file in one of ${subfolderNames()}, or check the path.`;
  return [{ file, message }];
}

/** Reads the `wanted` entries of a folder. They may name any of `all` its entries. */
export function readEntries(wanted: Entry[], all: Entry[], { vars, stacks, outside }: ReadOptions): LoadedFiles {
  const faults = stemFaults(wanted);
  const projects = new Map<string, Project | undefined>();
  const projectOf = (folder: string) => () => memo(projects, folder, () => readProject(folder));
  const saved = wanted.flatMap(
    (entry) => collectFaults(faults, () => readSaved(entry, undefined, projectOf(entry.folder))) ?? [],
  );
  // The stacks that do not patch a file share one reading of it.
  const unpatched = new Map<SavedFile, DeclaredFile | undefined>();
  const declare = (file: SavedFile, stack: string): DeclaredFile | undefined => {
    const read = (): DeclaredFile | undefined => collectFaults(faults, () => declareIn(file, vars, stack));
    return isEmpty(patchFor(file.saved, stack)) ? memo(unpatched, file, read) : read();
  };
  const everyFile = stacks.flatMap((stack) => {
    const files = saved.filter((it) => existsIn(it.saved, stack)).flatMap((file) => declare(file, stack) ?? []);
    const absent = new Set(saved.filter((it) => !existsIn(it.saved, stack)).map(({ address }) => address));
    const declared = all.map(({ address }) => address).filter((address) => !absent.has(address));
    const targets = { present: new Set([...declared, ...(outside ?? [])]), absent, stack, ownKindOnly: !outside };
    faults.push(...aliasFaults(files, declared), ...files.flatMap((file) => targetFaults(file, targets)));
    faults.push(...files.flatMap(({ source }) => catalogFaults(source)));
    return dependenciesFirst(files, faults);
  });
  return { files: [...new Set(everyFile)], faults: withoutRepeats(faults) };
}

function stemFaults(entries: Entry[]): FileFault[] {
  const first = new Map<string, string>();
  return entries.flatMap(({ path: file, folder, address }) => {
    const other = memo(first, foldCase(address), () => file);
    if (other === file) return [];
    return [{ file, message: `It has the stem of ${relative(folder, other)}, ignoring case. Rename one of them.` }];
  });
}

function aliasFaults(files: DeclaredFile[], declared: string[]): FileFault[] {
  const claimed = new Set(declared);
  return files.flatMap(({ kind, source, options }) =>
    options.aliases.flatMap((alias, index) => {
      const message = `is already a file's stem or alias. Only one file can take over ${withArticle(kind)}: remove it here.`;
      if (claimed.has(addressOf(kind, alias))) return [locate(source, { path: ["aliases", index], message })];
      claimed.add(addressOf(kind, alias));
      return [];
    }),
  );
}
