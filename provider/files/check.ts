import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, normalize } from "node:path";
import { readAdoptions } from "./adoptions";
import { type AgentFile, readAgentFile } from "./agent-file";
import { collecting, type FileFault, reading, refuse } from "./faults";
import {
  aliasFaults,
  cycleFaults,
  listAgentFiles,
  memberFaults,
  membersOf,
  readFilledFolder,
  stemFaults,
} from "./folder";
import { isSetAside, stemOf } from "./names";

const isAdoptFile = (path: string): boolean => /^_adopt\..+\.yaml$/.test(basename(path));

/** The paths, with a folder in the place of all that is in it, which is what a shell makes of `agents/*`. */
function gathered(paths: readonly string[]): string[] {
  const named = new Set(paths.map((path) => normalize(path)));
  const isWhole = (folder: string): boolean =>
    existsSync(folder) &&
    reading(folder, () => readdirSync(folder)).every((name) => name[0] === "." || named.has(join(folder, name))) &&
    listAgentFiles(folder).length > 0;
  const whole = new Set([...new Set([...named].map(dirname))].filter((folder) => named.size > 1 && isWhole(folder)));
  return [...new Set([...named].map((path) => (whole.has(dirname(path)) && existsSync(path) ? dirname(path) : path)))];
}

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
    // A shell's `agents/*.md` names the README too.
    else if (paths.length === 1 || !isSetAside(basename(path))) {
      byFolder.set(dirname(path), [...(byFolder.get(dirname(path)) ?? []), readAgentFile(path, "unknown")]);
      count++;
    }
  };
  for (const path of gathered(paths)) collecting(faults, () => check(path));
  for (const [folder, files] of byFolder) {
    faults.push(...stemFaults(files.map(({ source }) => source.file)));
    if (!files.some((file) => membersOf(file).length + file.options.aliases.length > 0)) continue;
    const stems = new Set(listAgentFiles(folder).map(stemOf));
    faults.push(
      ...aliasFaults(files, stems),
      ...files.flatMap((file) => memberFaults(file, stems)),
      ...cycleFaults(files),
    );
  }
  refuse(faults);
  return count;
}
