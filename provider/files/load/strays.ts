// A stray is a declaration in a place where it is not read. It looks deleted, so its object would be archived.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, extname, join, resolve } from "node:path";
import { argumentNames } from "../../core/fields";
import { splitFrontMatter } from "../../core/front-matter";
import { groupBy } from "../../core/memo";
import { snakeCase } from "../../core/text";
import { agent } from "../../kinds/agent";
import type { Kind } from "../../kinds/kind";
import { collectFaults, type FileFault, withFileErrors } from "../yaml/faults";
import { fileFormat, plainText, readText } from "../yaml/source";
import { isAdoptFile } from "./adoptions";
import { type Entry, isFolder, kindFolders, type Listing, listPaths, mayDeclare, namedPaths } from "./entries";
import {
  holdsFolders,
  kindOfSubfolder,
  type Layout,
  likelyKind,
  subfolderNames,
  subfolderOf,
  TESTS_FOLDER,
  withArticle,
} from "./layout";
import { STACK_KEYS } from "./patches";
import { OPTION_KEYS } from "./schema";
import { DROPPED_KEYS } from "./template";

const isNamedLikeKind = (path: string): boolean => isFolder(path) && likelyKind(basename(path)) !== undefined;

/** A subfolder that is named like a kind's, and has declarations, makes a folder a tree. */
export function isTree(folder: string): boolean {
  const others = listPaths(folder).filter((path) => !isNamedLikeKind(path));
  return findStrays(folder, new Set(others.map((path) => resolve(path)))).length > 0;
}

/** `hasFaults` says whether a file of the listing has a fault. */
export function strayFaults(layout: Layout, { entries, folders }: Listing, hasFaults: boolean): FileFault[] {
  const byFolder = groupBy(entries, ({ path }) => resolve(path, ".."));
  const places = layout.kind ? folders : [layout, ...folders];
  const find = (used: ReadonlySet<string>): FileFault[] => [
    ...places.flatMap(({ directory, kind }) =>
      findStrays(directory, used)
        .filter((file) => !kind || !isFolder(file) || kindOfSubfolder(basename(file)))
        .map((file) => ({ file, message: describeStray(file, kind) })),
    ),
    ...folders.flatMap((folder) => unreadFaults(folder, byFolder.get(resolve(folder.directory)) ?? [], used)),
  ];
  const read = [
    ...entries.flatMap(({ kind, path, stem }) => (holdsFolders(kind) ? [path, join(path, "..", stem)] : path)),
    ...folders.map(({ directory }) => directory),
    ...(layout.kind ? [] : [join(layout.directory, TESTS_FOLDER)]),
  ].map((path) => resolve(path));
  // Finding the content parses the files again, and most folders have nothing else that could be a stray.
  const strays = find(new Set(read)).length > 0 ? find(new Set([...read, ...entries.flatMap(namedPaths)])) : [];
  strays.push(...misplacedAdoptFiles(layout, folders));
  if (!hasFaults) return strays;
  // What looks like a stray may be the content of a file with a fault.
  return strays.filter(({ file }) => (layout.kind ? !layout.kind.inputs.localContent : isNamedLikeKind(file)));
}

/** Without the ids in an adopt file, every object would be created again. */
function misplacedAdoptFiles(layout: Layout, folders: Layout[]): FileFault[] {
  const own = kindFolders(layout).map(({ directory }) => directory);
  const message = `It is in a team's subfolder, where it is not read. Move it, or its entries, up to the folder of its kind.`;
  return folders
    .filter(({ directory }) => !own.includes(directory))
    .flatMap(({ directory }) => readdirSync(directory).map((name) => join(directory, name)))
    .flatMap((file) => (isAdoptFile(file) ? { file, message } : []));
}

/** Finds what is in the right folder, but is not read because of its extension or because it is a broken link. */
function unreadFaults(
  { directory, kind }: Required<Layout>,
  entries: Entry[],
  isUsed: ReadonlySet<string>,
): FileFault[] {
  const names = new Set(entries.map(({ stem }) => stem));
  // An editor's backup, such as a.yaml~ beside a.yaml, hides nothing.
  const isCopy = (name: string): boolean =>
    [...name.matchAll(/\./g)].some(({ index }) => names.has(name.slice(0, index)));
  return listPaths(directory).flatMap((file) => {
    if (isUsed.has(resolve(file)) || isFolder(file) || isCopy(basename(file).normalize())) return [];
    const orIgnore = "or begin its name with _.";
    if (!existsSync(file)) return { file, message: `It is a link to nothing. Restore what it points to, ${orIgnore}` };
    const text = fileFormat(file) ? "" : plainText(collectFaults([], () => readText(file)) ?? "");
    // Without core.symlinks, as on Windows, Git checks a link out as a file that contains the target's path.
    if (holdsFolders(kind) && extname(file) === "" && /^[^\n]*\/[^\n]*$/.test(text)) {
      const remedy = "Put the skill's folder in its place, or clone with `git clone -c core.symlinks=true`";
      return { file, message: `It is a link that Git checked out as a file. ${remedy}, ${orIgnore}` };
    }
    if (!startsLike(kind, text)) return [];
    const extensions = kind === agent ? ".yaml, .yml, .json or .md" : ".yaml, .yml or .json";
    const problem = `It looks like ${withArticle(kind)} file, but files with its extension are not read.`;
    return { file, message: `${problem} Name it ${extensions}, ${orIgnore}` };
  });
}

/** Whether a text starts, after any comments, with `{}` or with a key that this kind's files have. */
function startsLike(kind: Kind, text: string): boolean {
  const start = text.replace(/^[ \t]*(#|\/\/|---).*$/gm, "").trimStart();
  const key = /^\{?\s*["']?([\w$]+)["']?\s*:/.exec(start)?.[1] ?? "";
  const keys = [
    ...argumentNames(kind.fields),
    ...OPTION_KEYS,
    ...DROPPED_KEYS,
    ...STACK_KEYS,
    "onConflict",
    "onDelete",
  ].map(snakeCase);
  return keys.includes(key) || start.trimEnd() === "{}" || (kind === agent && splitFrontMatter(text) !== "missing");
}

/** `kind` is that of the folder which contains the stray. The top of a tree has none. */
function describeStray(path: string, kind?: Kind): string {
  const orIgnore = "or begin its name with _.";
  if (kind) {
    return isFolder(path)
      ? `It has the name of a kind's folder, so it is not read as a team's. Rename it or move it out, ${orIgnore}`
      : "It has front matter, but only an agent can be a Markdown file. Make it a .yaml file (a SKILL.md goes in " +
          `skills/<stem>/), ${orIgnore}`;
  }
  const anyKind = `one of ${subfolderNames()}, ${orIgnore}`;
  if (!isFolder(path)) return `It is not in the subfolder of a kind, so it is not read. Move it into ${anyKind}`;
  const meant = likelyKind(basename(path));
  return `It is not the subfolder of a kind, so it is not read. Rename it to ${meant ? `${subfolderOf(meant)}.` : anyKind}`;
}

/** Lists the paths in a folder that are, or hold, what may be a declaration, apart from the absolute paths in `isUsed`. */
function findStrays(folder: string, isUsed: ReadonlySet<string>): string[] {
  const real = (path: string): string => withFileErrors(path, () => realpathSync(path));
  // Links may form a cycle, so each real folder is entered once.
  const containsOne = (path: string, entered: Set<string>): boolean => {
    if (isUsed.has(resolve(path))) return false;
    if (!isFolder(path)) return mayDeclare(path);
    if (entered.has(real(path))) return false;
    entered.add(real(path));
    return listPaths(path).some((inner) => containsOne(inner, entered));
  };
  return listPaths(folder).filter((path) => containsOne(path, new Set([real(folder)])));
}
