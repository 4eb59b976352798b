import { UserError } from "../core/errors";

/** Builds a request path in which each value stays one segment: path`/agents/${id}`. */
export function path(literals: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: literals }, ...values.map(segment));
}

function segment(value: string | number): string {
  const text = String(value);
  // No encoding protects these: a URL parser reads even "%2e%2e" as a step up, which would reach another route.
  if (text === "" || text === "." || text === "..") {
    throw new UserError(`"${text}" is not an id. Use the id that Qoder gave the object.`);
  }
  // The round trip replaces unpaired surrogates, on which the encoder throws.
  return encodeURIComponent(Buffer.from(text).toString());
}

/** Qoder cuts a longer request body off, and then complains that it is not JSON. */
export const MAX_BODY_MB = 4;
export const MAX_BODY_BYTES = MAX_BODY_MB * 2 ** 20;
