import { createHash } from "node:crypto";
import type { Part } from "../api/client";
import { messageOf, UserError } from "../model/errors";
import type { Spec } from "../model/fields";
import { asText } from "../model/json";
import type { Source } from "./kind";

/** What a `path` holds, ready to upload. A blob of a file fails to be read once that file has changed. */
export interface Content {
  hash: string;
  /** The skill's or the file's own name. */
  name: string;
  files: { filename: string; blob: Blob }[];
}

export class NotText extends Error {}

/** A text as every checkout has it: without a BOM, and with LF for CRLF. Text is UTF-8 that holds no NUL. */
export async function* plainText(blob: Blob): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const decode = (chunk?: Uint8Array): string => {
    if (chunk?.includes(0)) throw new NotText();
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new NotText();
    }
  };
  let held = "";
  for await (const chunk of blob.stream() as AsyncIterable<Uint8Array>) {
    const text = held + decode(chunk);
    // Its LF may begin the next chunk.
    held = text.endsWith("\r") ? "\r" : "";
    yield text.slice(0, text.length - held.length).replaceAll("\r\n", "\n");
  }
  yield held + decode();
}

/** The SHA-256 and the size of a blob's plain text, or of its bytes if it is no text. */
export async function digest(blob: Blob): Promise<{ hash: string; size: number }> {
  const of = async (chunks: AsyncIterable<string | Uint8Array>): ReturnType<typeof digest> => {
    const hash = createHash("sha256");
    let size = 0;
    for await (const chunk of chunks) {
      hash.update(chunk);
      size += Buffer.byteLength(chunk);
    }
    return { hash: hash.digest("hex"), size };
  };
  try {
    return await of(plainText(blob));
  } catch (error) {
    if (!(error instanceof NotText)) throw error;
    return of(blob.stream() as AsyncIterable<Uint8Array>);
  }
}

export const metadataPart = ({ metadata = {} }: Spec): Part => ({ name: "metadata", value: JSON.stringify(metadata) });

/**
 * Content on the user's disk. Inputs hold only its hash, so that they are the same on every checkout: where it lies is
 * kept here, from the `check` that the engine always makes before it writes.
 */
export class LocalContent implements Source {
  private readonly seen = new Map<string, { path: string; size: number }>();

  constructor(
    private readonly open: (path: string) => Promise<Content>,
    private readonly fieldsOf: (content: Content) => Spec = () => ({}),
  ) {}

  async read(path: string): ReturnType<Source["read"]> {
    const content = await this.opened(path);
    this.seen.set(content.hash, { path, size: content.files.reduce((sum, { blob }) => sum + blob.size, 0) });
    return { name: content.name, fields: { contentHash: content.hash, ...this.fieldsOf(content) } };
  }

  /** The size on disk of the content that a spec names. */
  sizeOf({ contentHash }: Spec): number | undefined {
    return this.seen.get(asText(contentHash))?.size;
  }

  /** The files to upload for a spec, which are exactly those that were checked. */
  async filesOf({ contentHash }: Spec): Promise<Content["files"]> {
    const path = this.seen.get(asText(contentHash))?.path;
    const content = path === undefined ? undefined : await this.opened(path).catch(() => undefined);
    if (content && content.hash === contentHash) return content.files;
    throw new UserError("What path holds has changed since this run read it, so nothing was uploaded. Run again.");
  }

  private async opened(path: string): Promise<Content> {
    try {
      return await this.open(path);
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw new UserError(`cannot be read (${messageOf(error)}). A relative path starts at the program's folder.`);
    }
  }
}
