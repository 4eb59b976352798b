// Every command loads this file when it starts, so it imports nothing slow.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../../model/errors";
import { asObject } from "../../model/json";

export const findProjectFile = (folder: string): string | undefined =>
  ["yaml", "yml", "json"].map((extension) => join(folder, `Pulumi.${extension}`)).find((file) => existsSync(file));

/** Finds the nearest folder, this one included, that contains a Pulumi project. */
export function findProject(folder: string): string | undefined {
  const here = resolve(folder);
  if (findProjectFile(here)) return here;
  return here === dirname(here) ? undefined : findProject(dirname(here));
}

/** Finds a file such as `qoder.lock.json`, beside the Pulumi.yaml of the project that `folder` is in. */
export function findBesideProject(folder: string, name: string): string | undefined {
  const project = findProject(folder);
  return project !== undefined && existsSync(join(project, name)) ? join(project, name) : undefined;
}

export async function readProjectName(folder: string): Promise<string> {
  const file = findProjectFile(folder);
  if (!file) throw new UserError(`There is no Pulumi.yaml in ${folder}.`);
  const { parse } = await import("yaml");
  return String(asObject(parse(readFileSync(file, "utf8"), { logLevel: "error" })).name);
}
