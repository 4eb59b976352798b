import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../../core/errors";
import { IGNORE_FILE, readRules, type Rules } from "./exclusions";

export const MAX_MB = 50;
/** The most entries that a plain zip archive can hold. */
const MAX_FILES = 65_535;

export interface Listing {
  /** Where each file is on disk, by its relative POSIX path. */
  files: Map<string, string>;
  warnings: string[];
  /** The folder's real path. */
  root: string;
  rules: Rules;
}

/** Lists the files of a skill's folder that are uploaded. It checks them all without opening any. */
export async function listFolder(folder: string): Promise<Listing> {
  const root = await realpath(folder);
  if (!(await stat(root)).isDirectory()) throw new UserError("is not a folder. Give the folder that holds SKILL.md.");
  const rules = await readRules(root);
  const { entries, warnings } = await walk(root, rules);
  if (entries.size > MAX_FILES) throw tooLarge(`${MAX_FILES} files that a skill can have`);

  const inSkill = new Set([root, ...[...entries.values()].map(({ location }) => location)]);
  const files = new Map<string, string>();
  let size = 0;
  for (const [path, entry] of entries) {
    if (entry.type === "folder") continue;
    const location = entry.type === "link" ? await realpath(entry.location).catch(() => "") : entry.location;
    if (!inSkill.has(location))
      throw refusal(path, "is a link to something that is no part of the skill. Put a copy in its place");
    const stats = await stat(location);
    if (!stats.isFile()) throw refusal(path, "is neither a file nor a link to one. Put a copy in its place");
    if ((size += stats.size) > MAX_MB * 2 ** 20) throw tooLarge(`${MAX_MB} MB that Qoder takes for a skill`);
    files.set(path, location);
  }
  return { files, warnings, root, rules };
}

interface Entry {
  location: string;
  type: "folder" | "link" | "other";
}

/** Finds what the filter includes, by relative path. It stops early past `MAX_FILES`. */
async function walk(root: string, rules: Rules): Promise<{ entries: Map<string, Entry>; warnings: string[] }> {
  const entries = new Map<string, Entry>();
  const warnings: string[] = [];
  const pending = [{ prefix: "", directory: root }];
  for (const { prefix, directory } of pending) {
    if (entries.size > MAX_FILES) break;
    for (const found of await readdir(directory, { withFileTypes: true })) {
      // macOS may store an accent as a character of its own.
      const path = prefix + found.name.normalize();
      const { included, warning } = rules.filter(found.isDirectory() ? `${path}/` : path);
      if (warning) warnings.push(warning);
      if (!included) continue;
      if (found.name === IGNORE_FILE) {
        throw refusal(path, `would have no effect there. Move its rules into the ${IGNORE_FILE} beside SKILL.md`);
      }
      if (/["\\\p{Cc}]/u.test(path))
        throw refusal(path, "has a quote, a backslash or a control in its name. Rename it");
      if (entries.has(path)) {
        throw refusal(path, "is there twice, under names that differ only in Unicode form. Rename or remove one");
      }
      const location = join(directory, found.name);
      entries.set(path, { location, type: found.isDirectory() ? "folder" : found.isSymbolicLink() ? "link" : "other" });
      if (found.isDirectory()) pending.push({ prefix: `${path}/`, directory: location });
    }
  }
  return { entries, warnings };
}

const refusal = (path: string, reason: string): UserError => new UserError(`holds ${path}, which ${reason}.`);

const tooLarge = (limit: string): UserError =>
  new UserError(`holds more than the ${limit}. Move some files out, or list them in ${IGNORE_FILE}.`);
