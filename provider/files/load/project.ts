import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { isLfsPointer, LFS_REMEDY } from "../../kinds/content";
import { findProject } from "../project";
import { collectFaults, type FileFault } from "../yaml/faults";
import { plainText, readText } from "../yaml/source";
import { kindOfSubfolder } from "./layout";

/** Outside a Pulumi project, the folder that is loaded takes its place. `folder` is that of the file's kind. */
function projectOf(file: string, folder: string): string {
  const own = resolve(folder);
  return findProject(dirname(file)) ?? (kindOfSubfolder(basename(own)) ? dirname(own) : own);
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

/** Resolves a path that `file` names. It must stay in the project, or a file could send any local file to Qoder. */
export function resolveInProject(
  file: string,
  path: string,
  folder = dirname(file),
): { target: string } | { fault: string } {
  const names = `names ${JSON.stringify(path)}`;
  if (isAbsolute(path) || /[\\\0]/.test(path)) {
    return { fault: `${names}, which works on one machine only. Give a path relative to this file, with / in it.` };
  }
  const [project, target] = [projectOf(file, folder), resolve(dirname(file), path)];
  const outside = `outside the project (${project}). Put a copy inside it.`;
  if (!isInside(project, target)) return { fault: `${names}, which is ${outside}` };
  if (!existsSync(target)) return { fault: `${names}, which does not exist. Give a path relative to this file.` };
  return isInside(realpathSync(project), realpathSync(target))
    ? { target }
    : { fault: `${names}, which leads through a link to a place ${outside}` };
}

export function readProjectText(
  file: string,
  path: string,
  folder?: string,
): { target: string; text: string } | { fault: string } {
  const found = resolveInProject(file, path, folder);
  if ("fault" in found) return found;
  const faults: FileFault[] = [];
  const saved = collectFaults(faults, () => readText(found.target));
  if (saved !== undefined && isLfsPointer(saved)) {
    return { fault: `names ${JSON.stringify(path)}, which is a Git LFS pointer, and not the text. ${LFS_REMEDY}` };
  }
  if (saved !== undefined) return { ...found, text: plainText(saved) };
  return { fault: `names ${JSON.stringify(path)}. ${faults.map(({ message }) => message).join(" ")}` };
}
