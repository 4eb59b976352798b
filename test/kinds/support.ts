import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { startEmulator } from "../../provider/emulator";
import { Subject } from "../support/provider";

/** A resource named "it", on an emulator that closes with the test. */
export async function startSubject(type: string, options = {}) {
  const cloud = await startEmulator(options);
  onTestFinished(() => cloud.close());
  return { cloud, subject: new Subject(cloud, { type, name: "it" }) };
}

/** A temporary folder with these files. */
export function folderOf(files: Record<string, string | Uint8Array>): string {
  const folder = mkdtempSync(join(tmpdir(), "pulumi-qoder-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}
