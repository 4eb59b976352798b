import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readAdoptions } from "./adoptions";
import { type AgentFile, readAgentFile } from "./agent-file";
import { collecting, type FileFault, reading, refuse } from "./faults";
import { cycleFaults, listAgentFiles, memberFaults, membersOf, readFilledFolder } from "./folder";
import { isSetAside, stemOf } from "./names";

const isAdoptFile = (path: string): boolean => /^_adopt\..+\.yaml$/.test(basename(path));

/** Checks files and folders with no program at hand, so variables pass. Gives the number of agent files. */
export function checkPaths(paths: readonly string[]): number {
  const faults: FileFault[] = [];
  const byFolder = new Map<string, AgentFile[]>();
  let count = 0;
  const check = (path: string): void => {
    if (reading(path, () => statSync(path)).isDirectory()) {
      for (const name of readdirSync(path).filter(isAdoptFile)) collecting(faults, () => check(join(path, name)));
      count += readFilledFolder(path, "unknown").length;
    } else if (isAdoptFile(path)) readAdoptions(path);
    // A shell's `agents/*` names the README too.
    else if (paths.length === 1 || !isSetAside(basename(path))) {
      byFolder.set(dirname(path), [...(byFolder.get(dirname(path)) ?? []), readAgentFile(path, "unknown")]);
      count++;
    }
  };
  for (const path of new Set(paths)) collecting(faults, () => check(path));
  for (const [folder, files] of byFolder) {
    if (!files.some((file) => membersOf(file).length > 0)) continue;
    const stems = new Set(listAgentFiles(folder).map(stemOf));
    faults.push(...files.flatMap((file) => memberFaults(file, stems)), ...cycleFaults(files));
  }
  refuse(faults);
  return count;
}
