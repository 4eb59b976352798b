import * as z from "zod";
import type { ArgumentName, Fields } from "../core/fields";
import { asObject, asText, type JsonObject } from "../core/json";
import type { Fault, RuleContext } from "./kind";
import { MARKER_KEY, MAX_METADATA_KEYS } from "./observe";
import { findDuplicates } from "./warnings";

/** A string of at most `max` characters, counted as the service counts them and not in UTF-16 units. */
export function text(max: number): z.ZodString {
  return z
    .string()
    .refine((value) => value.length <= max || [...value].length <= max, {
      error: `is longer than the limit of ${max} characters. Shorten it.`,
    })
    .meta({ maxLength: max });
}

export const filled = z.string().min(1);
export const filledText = (max: number): z.ZodString => text(max).min(1);

export const prefixedId = (prefix: string, noun: string): z.ZodString =>
  z.string().startsWith(prefix, { error: `is not the id of ${noun}. Give one that starts with "${prefix}".` });

export const httpUrl = z.string().refine((value) => /^https?:\/\/\S+$/i.test(value) && URL.canParse(value), {
  error: "is not a URL. Give one that starts with https://.",
});

/** An object that refuses unknown keys, because a key that is silently dropped may be a restriction. */
export function object<Shape extends z.ZodRawShape>(
  shape: Shape,
  notAnObject?: string,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, { error: ({ code }) => (code === "invalid_type" ? notAnObject : undefined) });
}

export const metadataSchema = z
  .record(z.string(), text(512).nullish())
  .nullish()
  .describe("Labels. Only the keys given here are managed; other tools may keep their own.");

/** The schema of the arguments that the field table `F` implies. `metadata` is added, unless the kind gives its own. */
export function argumentsOf<F extends Fields>(
  shape: Record<Exclude<ArgumentName<F>, "metadata">, z.ZodType> & { metadata?: z.ZodType },
): z.ZodType {
  return object({ ...shape, metadata: shape.metadata ?? metadataSchema });
}

export function checkMetadata(args: JsonObject, { adopted }: RuleContext): Fault[] {
  const keys = Object.entries(asObject(args.metadata)).flatMap(([key, value]) => (value == null ? [] : [key]));
  const faults: Fault[] = [];
  const limit = adopted ? MAX_METADATA_KEYS : MAX_METADATA_KEYS - 1;
  if (keys.length > limit) {
    const why = adopted ? "" : ` (Qoder allows ${MAX_METADATA_KEYS}, and one holds the ownership marker)`;
    faults.push({ path: ["metadata"], message: `has ${keys.length} keys; the limit is ${limit}${why}. Remove some.` });
  }
  for (const key of keys) {
    const path = ["metadata", key];
    if (key === MARKER_KEY) faults.push({ path, message: "is the provider's ownership marker. Remove it." });
    if (key === "" || [...key].length > 64) faults.push({ path, message: "needs a key of 1 to 64 characters." });
  }
  return faults;
}

/** Gives a fault for each item whose key an earlier item has. Empty and unknown keys are skipped. */
export function repeats(keys: unknown[], at: (index: number) => PropertyKey[], remedy: string): Fault[] {
  return findDuplicates(keys.map(asText)).map(([first, later]) => ({
    path: at(later),
    message: `repeats entry ${first}. ${remedy}`,
  }));
}

/** One of several objects, distinguished by `type`. */
export function byType(forms: Record<string, z.ZodRawShape>): z.ZodType {
  return z.union(
    Object.entries(forms).map(([type, shape]) =>
      object({ type: z.literal(type).describe("Which of its forms this is."), ...shape }),
    ),
    { error: `fits no known form. Give an object whose type is ${Object.keys(forms).join(" or ")}.` },
  );
}

export const hostName = z
  .string()
  .regex(/^[^\s/]+$/, { error: "is not a host name. Give one like api.example.com, with no https://." });

export const variableName = z.string().regex(/^[A-Za-z_]\w*$/, {
  error: "is not the name of a variable. Use letters, digits and _, and no digit first.",
});
