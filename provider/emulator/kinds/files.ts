import { win32 } from "node:path";
import { z } from "zod";
import { invalid } from "../store/errors";
import type { Kind, Stored } from "../store/kind";
import { megabyte, metadataPart, uploads } from "../store/uploads";
import { parse } from "../store/validation";

interface StoredFile extends Stored {
  filename: string;
  mime_type: string;
  size_bytes: number;
  downloadable: false;
  scope: null;
  hidden: Buffer;
}

const form = z.strictObject({ file: uploads.length(1), name: z.string().optional(), metadata: z.string().optional() });

export const files: Kind<StoredFile> = {
  collection: "files",
  type: "file",
  prefix: "file",
  label: "File",
  archivable: false,
  deleteReply: { type: "file_deleted" },
  // Only a session gives a file a scope.
  filters: { name: (file, name) => file.filename === name, scope_id: () => false },

  create(body, { id, type, created_at }) {
    const sent = parse(form, body);
    const { filename, bytes, mimeType } = sent.file[0]!;
    const name = sent.name ?? filename;
    if (name === "" || Buffer.byteLength(name) > 255) throw invalid("Field 'name' must be 1 to 255 bytes.");
    if (bytes.length > 5 * megabyte) throw invalid("Field 'file' must be at most 5 MB.");
    return {
      id,
      type,
      created_at,
      // The service sanitises names, so one may come back changed. Here folders are dropped, by either slash.
      filename: win32.basename(name),
      mime_type: mimeType,
      size_bytes: bytes.length,
      downloadable: false,
      scope: null,
      metadata: metadataPart(sent.metadata),
      hidden: bytes,
    };
  },
};
