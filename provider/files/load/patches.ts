// One file serves every stack. `only_in` limits the stacks that have its object, and `stacks` patches it for some.
import { dirname } from "node:path";
import { asObject, asText, isObject, type JsonObject, omit, ownValue } from "../../core/json";
import * as read from "../../core/readers";
import type { Fault, Kind } from "../../kinds/kind";
import { throwIfAny } from "../yaml/faults";
import type { Path, Source } from "../yaml/source";
import { locate } from "./locate";
import { isVerbatim } from "./shape";
import { type Project, readProject, unknownStack } from "./stack-files";

export const STACK_KEYS = ["stacks", "only_in"];

/** In the patch of a Markdown file, this key replaces the text below the front matter. */
export const BODY_KEY = "body";

/** Reads what is usable of a file's two keys. `checkStackKeys` reports the rest. */
export const readStackKeys = read.object({ stacks: read.record, only_in: read.texts });

/** Refuses a name that is no stack of the project: a misspelt one would drop a patch, or remove the object. */
export function checkStackKeys(
  source: Source,
  project = (): Project | undefined => readProject(dirname(source.file)),
): void {
  const { data } = source;
  const { stacks = {}, only_in: names = [] } = readStackKeys(data);
  const faults: Fault[] = [];
  const checkName = (name: string, path: Path): void => {
    const message = unknownStack(project(), name);
    if (message) faults.push({ path, message });
  };
  if ("only_in" in data) {
    if (names.length > 0 && names.length === (data.only_in as unknown[]).length) {
      names.forEach((name, index) => checkName(name, ["only_in", index]));
    } else {
      const message = "needs a list of stacks, as in [staging]. To have the object in every stack, remove the key.";
      faults.push({ path: ["only_in"], message });
    }
  }
  const notAMap =
    "has the wrong type. Give the keys to change for each stack, as in stacks: { staging: { name: test } }.";
  if (data.stacks != null && !isObject(data.stacks)) faults.push({ path: ["stacks"], message: notAMap });
  for (const [name, patch] of Object.entries(stacks)) {
    checkName(name, ["stacks", name]);
    if (!isObject(patch)) {
      if (patch !== null) faults.push({ path: ["stacks", name], message: notAMap });
      continue;
    }
    for (const key of STACK_KEYS.filter((each) => each in patch)) {
      faults.push({ path: ["stacks", name, key], message: "cannot be in a patch. Move it to the top of the file." });
    }
    const body = patch[BODY_KEY];
    if (source.format === "markdown" && body != null && typeof body !== "string") {
      faults.push({ path: ["stacks", name, BODY_KEY], message: "has the wrong type. Give a text." });
    }
  }
  throwIfAny(faults.map((fault) => locate(source, fault)));
}

/** The stack "" is no stack in particular, and has every object. */
export const existsIn = ({ data }: Source, stack: string): boolean =>
  stack === "" || !("only_in" in data) || readStackKeys(data).only_in?.includes(stack) === true;

export const patchFor = ({ data }: Pick<Source, "data">, stack: string): JsonObject =>
  asObject(ownValue(readStackKeys(data).stacks ?? {}, stack));

/** Whether a patch merges into this value. A reference such as `{ $var: url }` is one value, and is replaced whole. */
export function isMergedMap(kind: Kind, value: unknown, path: Path): value is JsonObject {
  if (!isObject(value) || "$var" in value) return false;
  return isVerbatim(kind, path) || !["$ref", "$agent", "$file"].some((key) => key in value);
}

/** Applies a patch as RFC 7396 does: maps merge, null removes, and any other value replaces. */
function merge(kind: Kind, shared: unknown, patch: unknown, path: Path = []): unknown {
  if (!isMergedMap(kind, patch, path)) return patch;
  const base = isMergedMap(kind, shared, path) ? shared : {};
  const entries = Object.entries({ ...base, ...patch }).flatMap(([key, value]): [string, unknown][] => {
    if (!Object.hasOwn(patch, key)) return [[key, value]];
    // With no `tools` key an agent has every tool of its MCP servers, so removing its tools would grant those.
    if (value === null && path.length === 0 && key === "tools") return [[key, []]];
    // A null that removes nothing stays, so that validation refuses it if its key is misspelt.
    if (value === null) return Object.hasOwn(base, key) || isVerbatim(kind, path) ? [] : [[key, null]];
    return [[key, merge(kind, ownValue(base, key), value, [...path, key])]];
  });
  return Object.fromEntries(entries);
}

/** Gives the file as one stack reads it. Its lines are still those of the file as it was saved. */
export function viewFor(kind: Kind, source: Source, stack: string): Source {
  const [shared, whole] = [omit(source.data, STACK_KEYS), patchFor(source, stack)];
  if (Object.keys(whole).length === 0) return { ...source, data: shared };
  const hasBody = source.format === "markdown" && BODY_KEY in whole;
  const patch = hasBody ? omit(whole, [BODY_KEY]) : whole;
  const isInPatch = (value: unknown, path: Path, depth = 0): boolean => {
    if (depth === path.length) return depth > 0;
    if (!isMergedMap(kind, value, path.slice(0, depth))) return true;
    const key = String(path[depth]);
    return Object.hasOwn(value, key) && isInPatch(value[key], path, depth + 1);
  };
  return {
    ...source,
    stack,
    data: asObject(merge(kind, shared, patch)),
    parts: hasBody ? { ...source.parts, body: asText(whole[BODY_KEY]) } : source.parts,
    bodyLine: hasBody ? source.findLine(["stacks", stack, BODY_KEY]) : source.bodyLine,
    findLine: (path) => source.findLine(isInPatch(patch, path) ? ["stacks", stack, ...path] : path),
  };
}
