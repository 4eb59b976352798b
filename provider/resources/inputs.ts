import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../model/errors";

export const REFERENCE = Symbol("reference");

/** Far past any real declaration, and short of where the engine's protocol or the call stack gives up. */
const MAX_DEPTH = 30;

export interface Prepared {
  values: Record<string, unknown>;
  /** For each argument that may hold a secret, whether it does. */
  secret?: Record<string, unknown>;
}

/** Turns resources into references, and finds out which arguments hold a secret: the provider gets them all plain. */
export function prepareArguments(args: object, alwaysSecret: readonly string[] = []): Prepared {
  const prepared: Prepared = { values: {} };
  for (const [key, given] of Object.entries(args) as [string, unknown][]) {
    if (given === undefined) continue;
    // The SDK drops these two without a word, before any validation.
    if (key === "id" || key === "urn")
      throw new UserError(`${key} is not an argument. To take over an object, use adoptId.`);
    const found = { eventual: false };
    const value = withReferences(given, key, found, 0);
    const isSecret = alwaysSecret.includes(key);
    prepared.values[key] = isSecret ? pulumi.secret(value) : value;
    // A plain value cannot be secret, and a large stack has thousands: they cost no promise.
    if (isSecret || found.eventual) (prepared.secret ??= {})[key] = isSecret || secrecyOf(pulumi.output(value));
  }
  return prepared;
}

/** `true`, `false`, or unknown: a value that a preview cannot know may yet turn out secret. */
async function secrecyOf(value: pulumi.Output<unknown>): Promise<unknown> {
  return (await pulumi.isSecret(value)) || value.apply(() => false);
}

/** Keeps the shape of `value`, so that one unknown leaf does not make its siblings unknown. */
function withReferences(value: unknown, field: string, found: { eventual: boolean }, depth: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_DEPTH) {
    throw new UserError(
      `${field} is nested deeper than the limit of ${MAX_DEPTH} levels, or holds itself. Flatten it, with $ref in a schema.`,
    );
  }
  const inside = (item: unknown): unknown => withReferences(item, field, found, depth + 1);
  const resolved = (item: unknown): unknown => withReferences(item, field, found, depth);
  if (Array.isArray(value)) return value.map(inside);
  if (!(pulumi.Output.isInstance(value) || value instanceof Promise || pulumi.Resource.isInstance(value))) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inside(item)]));
  }
  found.eventual = true;
  if (pulumi.Output.isInstance(value)) return value.apply(resolved);
  if (value instanceof Promise) return value.then(resolved);
  return REFERENCE in value ? (value[REFERENCE] as () => unknown)() : value;
}
