// Finds the declarations in a folder, without checking them.
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { splitFrontMatter } from "../../core/front-matter";
import { asObject, asTexts, nestedValues, sortedBy } from "../../core/json";
import { kinds } from "../../kinds";
import { agent } from "../../kinds/agent";
import type { Kind } from "../../kinds/kind";
import { collectFaults, withFileErrors } from "../yaml/faults";
import { fileFormat, parseSource, plainText, readText } from "../yaml/source";
import { addressOf, holdsFolders, kindOfSubfolder, type Layout, subfolderOf } from "./layout";

/** The file that declares one object. For a skill that has no file, `path` is its folder. */
export interface Entry {
  kind: Kind;
  path: string;
  /** The folder of its kind. The file is in that, or in a team's subfolder below it. */
  folder: string;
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

const textOf = (path: string): string => collectFaults([], () => readText(path)) ?? "";

/** Markdown with no front matter is a prompt or a note. */
export function mayDeclare(path: string): boolean {
  const format = fileFormat(path);
  if (format !== "markdown") return format !== undefined;
  // A file that cannot be read may be a declaration.
  const text = collectFaults([], () => readText(path));
  return text === undefined || splitFrontMatter(plainText(text)) !== "missing";
}

export function entryAt(kind: Kind, path: string, folder = dirname(path)): Entry {
  const stem = isContentFolder(kind, path) ? basename(path).normalize("NFC") : fileStem(path);
  return { kind, path, folder, stem, address: addressOf(kind, stem) };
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

/** Gives the absolute paths that a file names with `$file` or `path`, for any stack, once for each time that it does. */
export function namedPaths({ kind, path }: Pick<Entry, "kind" | "path">): string[] {
  const [text, key] = [textOf(path), kind.inputs.localContent?.argument];
  if (!key && !text.includes("$file")) return [];
  const data = collectFaults([], () => parseSource(path, text).data) ?? {};
  const uploads = key ? [data, ...Object.values(asObject(data.stacks))].map((keys) => asObject(keys)[key]) : [];
  const texts = nestedValues(data).map((value) => asObject(value).$file);
  return asTexts([...uploads, ...texts]).map((name) => resolve(dirname(path), name));
}

/** What a folder has. `folders` are those that were searched: each kind's own, and the teams' below it. */
export interface Listing {
  entries: Entry[];
  folders: Required<Layout>[];
}

export function listFolder(layout: Layout): Listing {
  const found = kindFolders(layout).map(({ directory, kind }) => search(kind, directory, directory, []));
  const candidates = found.flatMap(({ entries }) => entries);
  const isInTeam = ({ path, folder }: Entry): boolean =>
    dirname(path) !== join(folder, ".").replace(/(?<=.)[\\/]$/, "");
  if (!candidates.some(isInTeam)) return { entries: candidates, folders: found.flatMap(({ folders }) => folders) };

  // What a declaration names is content. Content that happens to have a `$file` or a `path` of its own names nothing.
  const named = new Map(candidates.map((entry) => [entry, namedPaths(entry)]));
  const without = (naming: Entry[]): Entry[] => {
    const content = new Set(naming.flatMap((entry) => named.get(entry) ?? []));
    return candidates.filter((entry) => !isInTeam(entry) || !content.has(resolve(entry.path)));
  };
  return { entries: without(without(candidates)), folders: found.flatMap(({ folders }) => folders) };
}

export const listEntries = (layout: Layout): Entry[] => listFolder(layout).entries;

/** Lists the files directly in a folder that are read as this kind. */
export const filesDirectlyIn = ({ directory, kind }: Required<Layout>): string[] =>
  listPaths(directory).filter((path) => isFormatOf(kind, path) && !isFolder(path));

export const isSkillFolder = (kind: Kind, path: string): boolean =>
  isContentFolder(kind, path) &&
  withFileErrors(path, () => readdirSync(path)).some((name) => /^skill\.md$/i.test(name));

/** Searches a folder and those below it. `above` has the real paths on the way there, since links may form a cycle. */
function search(kind: Kind, folder: string, directory: string, above: string[]): Listing {
  const real = withFileErrors(directory, () => realpathSync(directory));
  if (above.includes(real)) return { entries: [], folders: [] };
  const files = filesDirectlyIn({ directory, kind }).filter((path) => above.length === 0 || mayDeclare(path));
  const stems = new Set(files.map(fileStem));
  const found: Listing = { entries: files.map((path) => entryAt(kind, path, folder)), folders: [{ directory, kind }] };
  for (const path of listPaths(directory).filter(isFolder)) {
    const own = entryAt(kind, path, folder);
    if (holdsFolders(kind) && stems.has(own.stem)) continue;
    // A subfolder with a kind's name is a tree in the wrong place, and not a team's.
    const mayBeTeam = !kindOfSubfolder(basename(path)) && !isSkillFolder(kind, path);
    const team = mayBeTeam ? search(kind, folder, path, [...above, real]) : { entries: [], folders: [] };
    // A skill that has lost its SKILL.md must be refused, and not look deleted.
    const isSkill =
      holdsFolders(kind) && !team.entries.some((it) => !isFolder(it.path) || isSkillFolder(kind, it.path));
    found.entries.push(...(isSkill ? [own] : team.entries));
    if (!isSkill) found.folders.push(...team.folders);
  }
  return { ...found, entries: sortedBy(found.entries, ({ path }) => path) };
}
