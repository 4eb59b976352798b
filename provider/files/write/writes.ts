import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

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
