// A stray is a declaration in a place where it is not read. It looks deleted, so its object would be archived.
import { realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import { splitFrontMatter } from "../../kinds/front-matter";
import type { Kind } from "../../kinds/kind";
import { collectFaults, type FileFault, withFileErrors } from "../yaml/faults";
import { fileFormat, plainText, readText } from "../yaml/source";
import { contentPaths, type DeclaredFile } from "./declaration";
import { type Entry, isFolder, kindFolders, listPaths } from "./entries";
import { type Layout, likelyKind, subfolderNames, subfolderOf } from "./layout";

const isNamedLikeKind = (path: string): boolean => isFolder(path) && likelyKind(basename(path)) !== undefined;

/** A folder of agents has no subfolder with declarations, so one that is named like a kind's makes it a tree. */
export function isTree(folder: string): boolean {
  const others = listPaths(folder).filter((path) => !isNamedLikeKind(path));
  return findStrays(folder, others).length > 0;
}

/** `files` are those of the `entries` that are valid. */
export function strayFaults(layout: Layout, entries: Entry[], files: DeclaredFile[]): FileFault[] {
  const folders = kindFolders(layout);
  const used = [...entries.map(({ path }) => path), ...folders.map((it) => it.directory), ...contentPaths(files)];
  const strays = (layout.kind ? folders : [layout, ...folders]).flatMap(({ directory, kind }) =>
    findStrays(directory, used).map((file) => ({ file, message: describeStray(file, kind) })),
  );
  if (files.length === entries.length) return strays;
  // What looks like a stray may be the content of a file with a fault.
  return strays.filter(({ file }) => (layout.kind ? !layout.kind.inputs.localContent : isNamedLikeKind(file)));
}

/** `kind` is that of the folder which holds the stray. The top of a tree has none. */
function describeStray(path: string, kind?: Kind): string {
  const orIgnore = "or begin its name with _.";
  if (kind) {
    return isFolder(path)
      ? `It is a subfolder with files that may be ${subfolderOf(kind).replaceAll("_", " ")}, and subfolders are not ` +
          `read. Move the files up or the subfolder out, ${orIgnore}`
      : "It has front matter, but only an agent can be a Markdown file. Make it a .yaml file (a SKILL.md goes in " +
          `skills/<stem>/), ${orIgnore}`;
  }
  const anyKind = `one of ${subfolderNames()}, ${orIgnore}`;
  if (!isFolder(path)) return `It is not in the subfolder of a kind, so it is not read. Move it into ${anyKind}`;
  const meant = likelyKind(basename(path));
  return `It is not the subfolder of a kind, so it is not read. Rename it to ${meant ? `${subfolderOf(meant)}.` : anyKind}`;
}

/** Lists the paths in a folder that are, or hold, what may be a declaration, apart from the paths in `used`. */
function findStrays(folder: string, used: readonly string[]): string[] {
  const isUsed = new Set(used.map((path) => resolve(path)));
  const real = (path: string): string => withFileErrors(path, () => realpathSync(path));
  // Links may form a cycle, so each real folder is entered once.
  const holdsOne = (path: string, entered: Set<string>): boolean => {
    if (isUsed.has(resolve(path))) return false;
    if (!isFolder(path)) return mayDeclare(path);
    if (entered.has(real(path))) return false;
    entered.add(real(path));
    return listPaths(path).some((inner) => holdsOne(inner, entered));
  };
  return listPaths(folder).filter((path) => holdsOne(path, new Set([real(folder)])));
}

/** Markdown with no front matter is a prompt or a note. */
function mayDeclare(path: string): boolean {
  const format = fileFormat(path);
  if (format !== "markdown") return format !== undefined;
  return splitFrontMatter(plainText(collectFaults([], () => readText(path)) ?? "")) !== "missing";
}
