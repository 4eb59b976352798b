// Finds the declarations in a folder, without reading them.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { kinds } from "../../kinds";
import { agent } from "../../kinds/agent";
import type { Kind } from "../../kinds/kind";
import { sortedBy } from "../../model/json";
import { withFileErrors } from "../yaml/faults";
import { fileFormat } from "../yaml/source";
import { addressOf, holdsFolders, type Layout, subfolderOf } from "./layout";

/** The file that declares one object. For a skill that has no file, `path` is its folder. */
export interface Entry {
  kind: Kind;
  path: string;
  stem: string;
  address: string;
}

/** Some file systems decompose accents, which would give the same file another resource name. */
export const fileStem = (path: string): string => basename(path, extname(path)).normalize("NFC");

export const isIgnoredName = (name: string): boolean => /^([_.]|readme\.md$)/i.test(name);

/** A link to a folder counts as a folder. */
export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

export const isContentFolder = (kind: Kind, path: string): boolean => holdsFolders(kind) && isFolder(path);

/** The body of a Markdown file is a prompt, which only an agent has. */
export function isFormatOf(kind: Kind, path: string): boolean {
  const format = fileFormat(path);
  return format !== undefined && (format !== "markdown" || kind === agent);
}

export function entryAt(kind: Kind, path: string): Entry {
  const stem = isContentFolder(kind, path) ? basename(path).normalize("NFC") : fileStem(path);
  return { kind, path, stem, address: addressOf(kind, stem) };
}

/** Lists the paths in a folder that are not ignored, in the same order on every system. */
export const listPaths = (folder: string): string[] =>
  withFileErrors(folder, () => readdirSync(folder))
    .filter((name) => !isIgnoredName(name))
    .sort()
    .map((name) => join(folder, name));

/** Lists the folders that each contain one kind. Names must match exactly, even on a file system that ignores case. */
export function kindFolders({ directory, kind }: Layout): Required<Layout>[] {
  if (kind) return [{ directory, kind }];
  const paths = listPaths(directory);
  const possible = kinds.map((each) => ({ directory: join(directory, subfolderOf(each)), kind: each }));
  return possible.filter((folder) => paths.includes(folder.directory));
}

export function listEntries(layout: Layout): Entry[] {
  return kindFolders(layout).flatMap(({ directory, kind }) => {
    const all = listPaths(directory).map((path) => entryAt(kind, path));
    const files = all.filter(({ path }) => isFormatOf(kind, path) && !isFolder(path));
    const folders = all.filter(
      ({ path, stem }) => isContentFolder(kind, path) && !files.some((it) => it.stem === stem),
    );
    return sortedBy([...files, ...folders], ({ path }) => path);
  });
}
