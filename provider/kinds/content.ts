import { createHash } from "node:crypto";
import { errorMessage, isUnreadableBlob, UserError } from "../core/errors";
import type { Spec } from "../core/fields";

/** The content at a `path`, ready to upload. */
export interface Content {
  /** The skill's or the file's own name. */
  name: string;
  /** The hash of the bytes that are uploaded. */
  bytesHash: string;
  /** The hash that they would have if every text in them had LF line ends and no BOM. */
  textHash: string;
  /** The size on disk. */
  size: number;
  /** For a folder, the hash of each file by its path. */
  files?: Record<string, string>;
  /** For a folder, gives one file's bytes. */
  open?(path: string): Blob | undefined;
  warnings?: string[];
  /** The body of the upload. It cannot be read once a file in it has changed on disk. */
  upload(): Promise<Blob>;
}

/** A checkout without Git LFS has a pointer of under 1,024 bytes in place of each file that LFS stores. */
export const isLfsPointer = (content: Buffer | string): boolean =>
  content.length < 1024 &&
  /^\uFEFF?version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n[^]*\boid sha256:/.test(content.toString());

export const LFS_REMEDY = "Run `git lfs pull`, or in a GitHub workflow give actions/checkout `lfs: true`.";

export class NotTextError extends Error {}

const CHANGED = "The content at path has changed since this run read it, so nothing was uploaded. Run again.";

/** Throws again the error of a second read of some content, in plain words if a file has changed since the first. */
export function explainChangedContent(error: unknown): never {
  throw isUnreadableBlob(error) ? new UserError(CHANGED) : error;
}

/** Reads a text without its BOM, and with LF for CRLF. Throws `NotTextError` unless it is UTF-8 that holds no NUL. */
export async function* readPlainText(blob: Blob): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const decode = (chunk?: Uint8Array): string => {
    if (chunk?.includes(0)) throw new NotTextError();
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new NotTextError();
    }
  };
  let pending = "";
  for await (const chunk of blob.stream() as AsyncIterable<Uint8Array>) {
    const text = pending + decode(chunk);
    // The LF after a final CR may begin the next chunk.
    pending = text.endsWith("\r") ? "\r" : "";
    yield text.slice(0, text.length - pending.length).replaceAll("\r\n", "\n");
  }
  yield pending + decode();
}

async function sha256(chunks: AsyncIterable<string | Uint8Array>): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex");
}

/** Gives the SHA-256 of a blob's bytes, and that of its plain text. They are equal for a blob that is not text. */
export async function hashBlob(blob: Blob): Promise<Pick<Content, "bytesHash" | "textHash">> {
  const bytesHash = await sha256(blob.stream() as AsyncIterable<Uint8Array>);
  try {
    return { bytesHash, textHash: await sha256(readPlainText(blob)) };
  } catch (error) {
    if (error instanceof NotTextError) return { bytesHash, textHash: bytesHash };
    throw error;
  }
}

/** The hashes by which a spec names its content. */
interface Hashes {
  contentHash?: string;
  bytesHash?: string;
}

/**
 * Content on the user's disk. Inputs contain its hashes but not its path, which differs between checkouts. This class
 * remembers the path from the `check` that the engine always calls before it writes.
 */
export class LocalContent {
  readonly argument = "path";
  readonly isFolder: boolean;
  private readonly checked = new Map<string | undefined, { path: string; size: number; bytesHash: string }>();

  constructor(
    private readonly open: (path: string) => Promise<Content>,
    private readonly deriveFields: (content: Content, prior: Hashes) => Spec & { contentHash: string },
    { isFolder = false } = {},
  ) {
    this.isFolder = isFolder;
  }

  /**
   * Gives the fields that are derived from `path`, and the default of `nameField`. `prior` is the spec in the last
   * run's inputs. A `UserError` is printed after the argument's name, so its message starts with a verb.
   */
  async read(
    path: string,
    prior: Spec,
  ): Promise<{ fields: Spec; content: Content } & Pick<Content, "name" | "warnings">> {
    const content = await this.open(path).catch((error: unknown) => {
      if (error instanceof UserError) throw error;
      if (isUnreadableBlob(error)) {
        throw new UserError(
          "changed while it was being read, or has a file that this user may not read. Run again once nothing writes " +
            "to it, or correct its permissions.",
        );
      }
      throw new UserError(`cannot be read (${errorMessage(error)}). A relative path starts at the program's folder.`);
    });
    const { name, size, bytesHash, warnings } = content;
    const fields = { ...this.deriveFields(content, prior), bytesHash };
    // Different bytes can share a `contentHash`, so that key never displaces an exact one.
    if (!this.checked.has(fields.contentHash)) this.checked.set(fields.contentHash, { path, size, bytesHash });
    this.checked.set(bytesHash, { path, size, bytesHash });
    return { name, fields, content, warnings };
  }

  /** Gives the content's size on disk. */
  size({ bytesHash, contentHash }: Hashes): number | undefined {
    return this.checked.get(bytesHash ?? contentHash)?.size;
  }

  /** Gives the body of the upload, which contains exactly the bytes that were checked. */
  async upload({ bytesHash, contentHash }: Hashes): Promise<Blob> {
    const checked = this.checked.get(bytesHash ?? contentHash);
    const content = checked && (await this.open(checked.path).catch(() => undefined));
    if (content && content.bytesHash === checked.bytesHash) return content.upload();
    throw new UserError(CHANGED);
  }
}
