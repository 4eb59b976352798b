// Every command loads this file when it starts, so it imports nothing slow.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../../core/errors";
import { asObject } from "../../core/json";

export const findProjectFile = (folder: string): string | undefined =>
  ["yaml", "yml", "json"].map((extension) => join(folder, `Pulumi.${extension}`)).find((file) => existsSync(file));

/** Finds the nearest folder, this one included, that contains a Pulumi project. */
export function findProject(folder: string): string | undefined {
  const here = resolve(folder);
  if (findProjectFile(here)) return here;
  return here === dirname(here) ? undefined : findProject(dirname(here));
}

/**
 * Finds a file such as `qoder.lock.json` beside the Pulumi.yaml of the project that `folder` is in, or else in `folder`. A
 * link to nothing is found too, so that its reader fails and does not go on as if there were no such file.
 */
export function findBesideProject(folder: string, name: string): string | undefined {
  const path = join(findProject(folder) ?? resolve(folder), name);
  return lstatSync(path, { throwIfNoEntry: false }) && path;
}

export async function readProjectName(folder: string): Promise<string> {
  const file = findProjectFile(folder);
  if (!file) throw new UserError(`There is no Pulumi.yaml in ${folder}.`);
  const { parse } = await import("yaml");
  return String(asObject(parse(readFileSync(file, "utf8"), { logLevel: "error" })).name);
}
