import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { QoderClient } from "../../provider/api/client";
import { resolveSettings } from "../../provider/api/settings";
import { type EmulatorOptions, startEmulator } from "../../provider/emulator";
import { loadArguments } from "../../provider/files";
import { readPaths } from "../../provider/files/validate";
import { throwIfAny } from "../../provider/files/yaml/faults";

export const TOOLSET = "agent_toolset_20260401";

/** A temporary folder that holds these files. */
export function folderWith(files: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "agent-files-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export const contentsOf = (folder: string): Record<string, string> =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

export const load = (name: string, content: string | Uint8Array, vars = {}): any =>
  loadArguments(join(folderWith({ [name]: content }), name), vars);

/** Checks the declarations as `validate` does, without their content, and gives their number. */
export function checkPaths(paths: string[], warn = (_line: string) => {}): number {
  const { files, faults } = readPaths(paths, warn);
  throwIfAny(faults);
  return files.length;
}

/** The lines of the error that `action` throws, without the temporary folder. */
export function faultsOf(action: () => unknown): string[] {
  try {
    action();
  } catch (error: any) {
    return error.message.replaceAll(/^\S*agent-files-\w+\/?/gm, "").split("\n");
  }
  throw new Error("Nothing was refused.");
}

export async function startCloud(options?: EmulatorOptions) {
  const cloud = await startEmulator(options);
  const client = new QoderClient(resolveSettings(() => undefined, cloud.env));
  onTestFinished(async () => void (await Promise.all([client.close(), cloud.close()])));
  return { cloud, client };
}
