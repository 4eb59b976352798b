import { shellQuoted } from "../../core/text";
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { findGitIgnored } from "../../kinds/skill/git-ignored";
import { findProject } from "../project";

/** One change to the disk. Nothing that `isNew` may replace what is there. */
export type Write =
  | { path: string; text: string | Uint8Array; isNew: boolean }
  /** A new folder, with its files by relative path. */
  | { path: string; files: ReadonlyMap<string, Uint8Array> }
  | { path: string; remove: true };

export function applyWrites(writes: readonly Write[]): void {
  for (const write of writes) {
    mkdirSync(dirname(write.path), { recursive: true });
    if ("remove" in write) rmSync(write.path);
    else if ("files" in write) writeFolder(write.path, write.files);
    else writeFileSync(write.path, write.text, { flag: write.isNew ? "wx" : "w" });
  }
}

/** The folder appears whole or not at all, since the next import would keep half of one. */
function writeFolder(path: string, files: ReadonlyMap<string, Uint8Array>): void {
  const scratch = mkdtempSync(join(dirname(path), ".import-"));
  try {
    applyWrites([...files].map(([name, text]) => ({ path: join(scratch, "new", name), text, isNew: true })));
    renameSync(join(scratch, "new"), path);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** A clone would lack a written file that Git ignores, and its first deploy would then remove that file or object. */
export async function gitIgnoreWarnings(writes: readonly Write[], directory: string): Promise<string[]> {
  const written = writes.flatMap((write) => {
    if ("remove" in write) return [];
    return "files" in write ? [...write.files.keys()].map((name) => join(write.path, name)) : write.path;
  });
  const top = findProject(directory) ?? resolve(directory);
  const paths = written.map((path) => relative(top, path).replaceAll(sep, "/")).filter((it) => !it.startsWith("../"));
  const ignored = await findGitIgnored(top, paths);
  if (ignored.length === 0) return [];
  const quoted = ignored.map(shellQuoted).join(" ");
  return [
    "Git ignores some of the files that were written, so a deploy from a clone would remove them from Qoder. To " +
      `commit them, run in ${top}: git --literal-pathspecs add --force -- ${quoted}`,
  ];
}
