import { readdir, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative, sep } from "node:path";
import { UserError } from "../../model/errors";

export const MAX_MB = 50;

/** What version control, file managers and Python leave in one checkout and not in the next. */
const LITTER = new Set([".git", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__"]);

/** Where each file of a skill's folder is, by its relative POSIX path. No file is opened before all have passed. */
export async function listFolder(folder: string): Promise<Map<string, string>> {
  const root = await realpath(folder);
  if (!(await stat(root)).isDirectory()) throw new UserError("is not a folder. Give the folder that holds SKILL.md.");
  const files = new Map<string, string>();
  let size = 0;

  const pending = [""];
  for (const directory of pending) {
    for (const entry of await readdir(join(root, directory), { withFileTypes: true })) {
      const name = directory + entry.name;
      if (LITTER.has(entry.name)) continue;
      // A multipart header cannot carry these as they are.
      if (/["\\\p{Cc}]/u.test(name))
        throw refusal(name, "has a quote, a backslash or a control in its name. Rename it");
      if (entry.isDirectory()) {
        pending.push(`${name}/`);
        continue;
      }
      const location = entry.isSymbolicLink() ? await targetOf(root, name) : join(root, name);
      const stats = await stat(location);
      if (!stats.isFile()) throw refusal(name, "is neither a file nor a link to one. Put a copy in its place");
      if ((size += stats.size) > MAX_MB * 2 ** 20) {
        throw new UserError(`holds more than the ${MAX_MB} MB that Qoder takes for a skill. Move some files out.`);
      }
      // macOS may store an accent as a character of its own.
      files.set(name.normalize(), location);
    }
  }
  return files;
}

async function targetOf(root: string, link: string): Promise<string> {
  const target = await realpath(join(root, link)).catch(() => undefined);
  const route = relative(root, target ?? root);
  if (target && !isAbsolute(route) && !route.split(sep).some((step) => step === ".." || LITTER.has(step)))
    return target;
  throw refusal(link, "is a link to something that is no part of the skill. Put a copy in its place");
}

const refusal = (name: string, reason: string): UserError => new UserError(`holds ${name}, which ${reason}.`);
