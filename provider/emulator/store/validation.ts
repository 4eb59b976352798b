import { z } from "zod";
import { invalid } from "./errors";

export type Metadata = Record<string, string>;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Refuses a value with the first fault found, as the service does. `at` is where it sits in the request. */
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
  if (!field) return "Request body must be a JSON object.";
  if (issue.input === undefined) return `Field '${field}' is required.`;
  if (issue.code === "invalid_value") return `Field '${field}' must be one of: ${issue.values.join(", ")}.`;
  if (issue.code === "custom") return `Field '${field}' ${issue.message}.`;
  return `Field '${field}' is invalid. ${issue.message}.`;
}

/** The service counts Unicode characters, where JavaScript counts UTF-16 units. */
const fits = (value: string, max: number): boolean => value.length <= max || [...value].length <= max;

export const text = (max: number): z.ZodString =>
  z.string().refine((value) => fits(value, max), `must be at most ${max} characters`);

export const filled = (max = Infinity): z.ZodString => text(max).refine((value) => value !== "", "must not be empty");

export const httpUrl = z.url({ protocol: /^https?$/ });

/** Any object, kept as it came. zod's own records drop a key named `__proto__`. */
export const anyObject = z.custom<Record<string, unknown>>(isObject, "must be an object");

export function firstRepeat(values: string[]): string | undefined {
  return values.find((value, index) => values.indexOf(value) !== index);
}

/** The metadata of a new object, or of one that is replaced whole. */
export function newMetadata(sent: Record<string, unknown> = {}): Metadata {
  const entries = Object.entries(sent);
  if (entries.length > 16) throw invalid("Field 'metadata' must have at most 16 keys.");
  for (const [key, value] of entries) {
    if (key === "" || !fits(key, 64)) throw invalid("Keys of 'metadata' must be 1 to 64 characters.");
    if (typeof value !== "string" || !fits(value, 512)) {
      throw invalid(`Field 'metadata.${key}' must be a string of at most 512 characters.`);
    }
  }
  return sent as Metadata;
}

/** A string sets its key, null removes it, and the rest stay. The limits apply to the result. */
export function mergeMetadata(current: Metadata, patch: Record<string, unknown> = {}): Metadata {
  return newMetadata(
    Object.fromEntries(Object.entries({ ...current, ...patch }).filter(([, value]) => value !== null)),
  );
}
