import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../../core/errors";
import type { Fields } from "../../core/fields";
import { isObject } from "../../core/json";
import { isReservedKey } from "../../core/reserved-keys";
import { supplied } from "../../core/unsupplied";
import { type LinkTarget, linkTargetOf } from "./identity";

/** The method by which a resource says what to send when it is passed as another's argument. */
export const REFERENCE = Symbol("reference");

/** No real declaration is this deep, and the engine's protocol and the call stack can still handle it. */
const MAX_DEPTH = 30;

interface Prepared {
  values: Record<string, unknown>;
  /** For each argument that may hold a secret, whether it does. */
  secret?: Record<string, unknown>;
  /** The places that are secret outputs. */
  secretPaths?: Promise<string[][] | undefined>;
  links?: (LinkTarget & { path: string[] })[];
}

/** @internal Turns resources into references, and records which arguments are secret, as the provider cannot tell. */
export function prepareArguments(args: object, fields: Fields = {}): Prepared {
  const prepared: Prepared = { values: {} };
  const outputs: Walk["outputs"] = [];
  for (const [key, given] of Object.entries(args) as [string, unknown][]) {
    if (given === undefined) continue;
    // The SDK silently drops these two, before any validation.
    if (key === "id" || key === "urn")
      throw new UserError(`${key} is not an argument. To take over an object, use adoptId.`);
    const walk: Walk = { field: key, secretKeys: fields[key]?.secretKeys, outputs: [] };
    const value = withReferences(given, walk, [key]);
    // The SDK turns each argument but a promise into text for a debug label, which throws on a key named toString.
    prepared.values[key] = hasToStringKey(value) ? Promise.resolve(value) : value;
    // A plain value cannot be secret, so the thousands in a large stack need no promise.
    if (walk.outputs.length > 0) (prepared.secret ??= {})[key] = resolveSecrecy(pulumi.output(value));
    outputs.push(...walk.outputs);
  }
  if (outputs.length === 0) return prepared;
  const links = outputs.flatMap(({ path, link }) => (link ? [{ ...link, path }] : []));
  return { ...prepared, links: links.length > 0 ? links : undefined, secretPaths: findSecretPaths(outputs) };
}

async function findSecretPaths(outputs: Walk["outputs"]): Promise<string[][] | undefined> {
  const isSecret = await Promise.all(outputs.map(({ value }) => pulumi.isSecret(pulumi.output(value))));
  return isSecret.includes(true)
    ? outputs.filter((_output, index) => isSecret[index]).map(({ path }) => path)
    : undefined;
}

function hasToStringKey(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(hasToStringKey);
  return isPlainObject(value) && Object.hasOwn(value as object, "toString");
}

const isPlainObject = (value: unknown): boolean => isObject(value) && Object.getPrototypeOf(value) === Object.prototype;

/** Gives `true`, `false` or unknown, because a value that is unknown in a preview may turn out to be secret. */
async function resolveSecrecy(value: pulumi.Output<unknown>): Promise<unknown> {
  return (await pulumi.isSecret(value)) || value.apply(() => false);
}

interface Walk {
  field: string;
  secretKeys?: readonly string[];
  /** The outputs and promises in the argument, except those inside another. */
  outputs: { path: string[]; value: unknown; link?: LinkTarget }[];
}

/** Keeps the shape of `value`, so that one unknown leaf does not make its siblings unknown. */
function withReferences(value: unknown, walk: Walk, path: string[]): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (path.length - 1 > MAX_DEPTH) {
    throw new UserError(
      `${walk.field} is nested deeper than the limit of ${MAX_DEPTH} levels, or holds itself. Flatten it, with $ref in a schema.`,
    );
  }
  const inside = (item: unknown, key: string | number): unknown => withReferences(item, walk, [...path, String(key)]);
  if (Array.isArray(value)) return value.map(inside);
  const isAsync = pulumi.Output.isInstance(value) || value instanceof Promise || pulumi.Resource.isInstance(value);
  // The SDK recognizes its own classes by a key, which plain data can have too.
  if (!isAsync || isPlainObject(value)) {
    const entries = Object.entries(value as Record<string, unknown>).map(([key, item]) => {
      if (isReservedKey(key)) {
        throw new UserError(`${walk.field} has the key ${JSON.stringify(key)}, which Pulumi cannot store. Rename it.`);
      }
      const isSecret = walk.secretKeys?.includes(key) && supplied(item) != null;
      return [key, inside(isSecret ? pulumi.secret(item) : item, key)] as const;
    });
    return Object.fromEntries(entries);
  }
  if (pulumi.Resource.isInstance(value) && REFERENCE in value) {
    return withReferences((value[REFERENCE] as () => unknown)(), walk, path);
  }
  const resolved = (item: unknown): unknown => withReferences(item, { ...walk, outputs: [] }, path);
  const result = pulumi.Resource.isInstance(value) ? value : mapInput(value, resolved);
  walk.outputs.push({ path, value: result, link: linkTargetOf(value) });
  return result;
}

/** Whether a value holds no output and no promise. */
export function isPlain(value: unknown): boolean {
  if (pulumi.Output.isInstance(value) || value instanceof Promise) return false;
  return typeof value !== "object" || value === null || Object.values(value).every(isPlain);
}

/** Converts a value now, or once it is there. Unlike `pulumi.output`, it does not wait for what a plain value holds. */
function mapInput(value: unknown, convert: (value: unknown) => unknown): unknown {
  if (pulumi.Output.isInstance(value)) return value.apply(convert);
  return value instanceof Promise ? value.then((item) => mapInput(item, convert)) : convert(value);
}

/** Converts each entry of a list in the same way. */
export function mapInputList(list: unknown, convert: (entry: unknown, index: number) => unknown): unknown {
  const convertEntry = (entry: unknown, index: number): unknown => mapInput(entry, (known) => convert(known, index));
  return mapInput(list, (known) => (Array.isArray(known) ? known.map(convertEntry) : known));
}

/** Resolves `path` in the program, because the provider of an inline program runs in another folder. */
export function withAbsolutePath(args: Record<string, unknown>): Record<string, unknown> {
  const folder = process.cwd();
  return {
    ...args,
    path: mapInput(args.path, (path) => (path && typeof path === "string" ? resolve(folder, path) : path)),
  };
}
