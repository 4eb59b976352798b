import { UserError } from "../model/errors";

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
