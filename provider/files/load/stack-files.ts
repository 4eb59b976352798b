// A project's stacks are known by their `Pulumi.<stack>.yaml` files, so no engine or backend is asked.
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { asObject, asText, isObject, type JsonObject, someNested } from "../../core/json";
import { findProject, findProjectFile } from "../project";
import { collectFaults } from "../yaml/faults";
import { parseSource, readText } from "../yaml/source";

const STACK_FILE = /^Pulumi\.(.+)\.(?:ya?ml|json)$/;

/** The Pulumi project that a folder is in. */
export interface Project {
  /** The content of `Pulumi.yaml`. */
  settings: JsonObject;
  /** The folder of the stacks' files. */
  stackFolder: string;
  /** The path of each stack's file, by the stack's name, in alphabetical order. */
  stacks: Map<string, string>;
}

/** Reads `Pulumi.yaml` or a stack's file. A fault in one is left for Pulumi to report. */
export const readSettings = (file: string): JsonObject | undefined =>
  collectFaults([], () => parseSource(file, readText(file), (path) => path.length > 2 || path[0] !== "config").data);

export function readProject(folder: string): Project | undefined {
  const root = findProject(folder);
  if (!root) return undefined;
  const settings = readSettings(findProjectFile(root) ?? "") ?? {};
  const stackFolder = resolve(root, asText(settings.stackConfigDir));
  const names = existsSync(stackFolder) ? readdirSync(stackFolder).sort() : [];
  const stacks = names.flatMap((name): [string, string][] => {
    const stack = STACK_FILE.exec(name)?.[1];
    return stack ? [[stack, join(stackFolder, name)]] : [];
  });
  return { settings, stackFolder, stacks: new Map(stacks) };
}

/** Lists the names of the stacks of the project that a folder is in. */
export const projectStacks = (folder: string): string[] => [...(readProject(folder)?.stacks.keys() ?? [])];

/** Gives the config that a program would see in a stack, without the secrets, which only Pulumi can decrypt. */
export function readPlainConfig({ settings, stacks }: Project, stack: string): Record<string, string> {
  const file = stacks.get(stack);
  const defaults = Object.entries(asObject(settings.config)).map(([key, it]): [string, unknown] => [
    key,
    isObject(it) ? (it.secret ? undefined : (it.value ?? it.default)) : it,
  ]);
  const own = Object.entries(asObject(file && readSettings(file)?.config));
  const fullKey = (key: string): string => (key.includes(":") ? key : `${String(settings.name)}:${key}`);
  const values = new Map([...defaults, ...own].map(([key, value]) => [fullKey(key), value]));
  return Object.fromEntries(
    [...values]
      .filter(([, value]) => value != null && !someNested(value, (it) => "secure" in asObject(it)))
      .map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

/** Says what is wrong if the project has no stack of this name. */
export function unknownStack(project: Project | undefined, name: string): string | undefined {
  if (project?.stacks.has(name)) return undefined;
  const names = [...(project?.stacks.keys() ?? [])];
  const remedy = names.length > 0 ? `Use one of: ${names.join(", ")}. For a new stack, add` : "Add";
  const file = `Pulumi.${name.slice(0, 100)}.yaml`;
  return `names a stack that has no ${file}. ${remedy} that file beside Pulumi.yaml; it may be empty.`;
}
