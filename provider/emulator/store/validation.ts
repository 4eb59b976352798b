import { z } from "zod";
import { invalid } from "./errors";

type WithMetadata = { metadata: Record<string, string> };

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns `undefined` if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Refuses a value with its first error, as the service does. `at` is the value's path in the request. */
export function parse<T>(schema: z.ZodType<T>, value: unknown, at?: string): T {
  const { data, error } = schema.safeParse(value, { reportInput: true });
  if (!error) return data;
  throw invalid(describe(error.issues, at ? [at] : []));
}

function describe(issues: z.core.$ZodIssue[], parent: PropertyKey[]): string {
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!;
  const path = [...parent, ...issue.path];
  const field = path.map((key, i) => (typeof key === "number" ? `[${key}]` : `${i ? "." : ""}${String(key)}`)).join("");
  if (issue.code === "unrecognized_keys") return `Invalid request body: unknown field "${issue.keys[0]}"`;
  if (!field) return `Request body must be ${issue.input === undefined ? "valid JSON" : "a JSON object"}.`;
  if (issue.input === undefined) return `Field '${field}' is required.`;
  if (issue.code === "invalid_value") return `Field '${field}' must be one of: ${issue.values.join(", ")}.`;
  if (issue.code === "custom") return `Field '${field}' ${issue.message}.`;
  return `Field '${field}' is invalid. ${issue.message}.`;
}

/** The service counts Unicode characters, where JavaScript counts UTF-16 units. */
const fits = (value: string, max: number): boolean => value.length <= max || [...value].length <= max;

export const text = (max: number): z.ZodString =>
  z.string().refine((value) => fits(value, max), `must be at most ${max} characters`);

export const nonEmpty = (max = Infinity): z.ZodString => text(max).refine((value) => value !== "", "must not be empty");

/** A schema is slow to build, so code that runs for each request shares this one. */
export const anyText = z.string();

export const httpUrl = z.url({ protocol: /^https?$/ });

/** Accepts any object unchanged. zod's own records would drop a key named `__proto__`. */
export const anyObject = z.custom<Record<string, unknown>>(isObject, "must be an object");

export function firstRepeat(values: string[]): string | undefined {
  return values.find((value, index) => values.indexOf(value) !== index);
}

/** Applies a request's fields to an object. Existing metadata is merged by key, and null removes a key. */
export function merge<T extends object, F extends { metadata?: object }>(current: T, fields: F): T & F & WithMetadata {
  const prior = "metadata" in current ? (current.metadata as object) : undefined;
  const entries = Object.entries({ ...prior, ...fields.metadata }).filter(([, value]) => !prior || value !== null);
  if (entries.length > 16) throw invalid("Field 'metadata' must have at most 16 keys.");
  for (const [key, value] of entries) {
    if (key === "" || !fits(key, 64)) throw invalid("Keys of 'metadata' must be 1 to 64 characters.");
    if (typeof value !== "string" || !fits(value, 512)) {
      throw invalid(`Field 'metadata.${key}' must be a string of at most 512 characters.`);
    }
  }
  return { ...current, ...fields, metadata: Object.fromEntries(entries) as Record<string, string> };
}
