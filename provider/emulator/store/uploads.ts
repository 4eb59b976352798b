import { z } from "zod";
import { invalid } from "./errors";
import { anyObject, type Metadata, newMetadata, parse } from "./validation";

export const megabyte = 1024 * 1024;

/** A file part of a multipart request. */
export class Upload {
  constructor(
    readonly filename: string,
    readonly bytes: Buffer,
    readonly mimeType = "application/octet-stream",
  ) {}
}

/** A multipart request: under each name, its text or its files. */
export type Parts = Record<string, string | Upload[] | undefined>;

export const uploads = z.array(z.instanceof(Upload)).min(1);

/** An upload carries its metadata as JSON in a text part. */
export function metadataPart(json = "{}"): Metadata {
  if (Buffer.byteLength(json) > 8192) throw invalid("Field 'metadata' must be at most 8 KB.");
  let sent: unknown;
  try {
    sent = JSON.parse(json);
  } catch {
    throw invalid("Field 'metadata' must be valid JSON.");
  }
  return newMetadata(parse(anyObject, sent, "metadata"));
}
