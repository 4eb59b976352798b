// Reads a folder's declarations, and checks them against each other.
import { basename } from "node:path";
import { agent } from "../../kinds/agent";
import { collectFaults, type FileFault } from "../yaml/faults";
import { type DeclaredFile, readDeclaration } from "./declaration";
import { type Entry, listEntries } from "./entries";
import { addressOf, foldCase, type Layout, subfolderNames, withArticle } from "./layout";
import { dependenciesFirst, targetFaults } from "./links";
import { locate } from "./locate";
import { strayFaults } from "./strays";
import type { Vars } from "./variables";

/** The valid files, each after those that it names, and every fault that was found. */
export interface LoadedFiles {
  files: DeclaredFile[];
  faults: FileFault[];
}

/** `outside` has the other addresses that a `$ref` may name. Without it, a file may name only its own kind. */
export function readFolder(layout: Layout, vars: Vars, outside?: string[]): LoadedFiles {
  const entries = listEntries(layout);
  const { files, faults } = readEntries(entries, entries, vars, outside);
  const all = [...strayFaults(layout, entries, files), ...faults];
  return { files, faults: all.length === 0 && files.length === 0 ? emptyFolderFaults(layout) : all };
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
export function readEntries(wanted: Entry[], all: Entry[], vars: Vars, outside?: string[]): LoadedFiles {
  const faults = stemFaults(wanted);
  const files = wanted.flatMap((entry) => collectFaults(faults, () => readDeclaration(entry, vars)) ?? []);
  const declared = all.map(({ address }) => address);
  const targets = new Set([...declared, ...(outside ?? [])]);
  faults.push(...aliasFaults(files, declared), ...files.flatMap((file) => targetFaults(file, targets, !outside)));
  return { files: dependenciesFirst(files, faults), faults };
}

function stemFaults(entries: Entry[]): FileFault[] {
  const first = new Map<string, string>();
  return entries.flatMap(({ path: file, address }) => {
    const other = first.get(foldCase(address));
    if (other) return [{ file, message: `It has the stem of ${basename(other)}, ignoring case. Rename one of them.` }];
    first.set(foldCase(address), file);
    return [];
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
