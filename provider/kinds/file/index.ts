import { openAsBlob } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename, extname } from "node:path";
import { lookup } from "mrmime";
import { UserError } from "../../core/errors";
import { asText } from "../../core/json";
import { type Content, hashBlob, isLfsPointer, LFS_REMEDY, LocalContent } from "../content";
import type { Kind, Observed, PriorSpec } from "../kind";
import { plainNodes } from "../node";
import { buildSpec } from "../normalize";
import { textParts, type Wire } from "../wire";
import { definition, fields, type FileSpec } from "./definition";

const MAX_MB = 5;

// Line ends differ between checkouts, and must not replace the file.
const localContent = new LocalContent(open, ({ textHash }) => ({ contentHash: textHash }));

export const file: Kind<FileSpec> = {
  ...definition,
  noun: "file",
  idPrefix: "file_",
  inputs: {
    nameField: "name",
    localContent,
    normalize: (args) => buildSpec(fields, args),
  },
  remote: {
    listReturnsFullObjects: true,
    collection: () => "/files",
    isMadeByService: ({ scope }) => Boolean(scope),
    parse: (reply) => ({
      spec: { name: reply.filename, contentHash: undefined, bytesHash: undefined },
      computed: {
        filename: asText(reply.filename),
        mimeType: asText(reply.mime_type),
        sizeBytes: reply.size_bytes ?? 0,
      },
    }),
    restoreWriteOnlyFields,
    async create(api, spec, idempotencyKey) {
      const { name = "" } = spec;
      const bytes = await localContent.upload(spec);
      const blob = bytes.slice(0, bytes.size, lookup(extname(name)));
      const wire: Wire<Omit<FileSpec, "contentHash" | "bytesHash">> = { name };
      const form = [{ name: "file", filename: name, blob }, ...textParts(wire, spec.metadata)];
      return api.request({ method: "POST", path: "/files", form, idempotencyKey });
    },
  },
  node: plainNodes("file"),
  concurrency: { by: "read-first" },
  removal: { routes: ["delete"], guards: "users" },
};

async function open(path: string): Promise<Content> {
  const stats = await stat(path);
  if (!stats.isFile()) throw new UserError("is not a file. Give the path of one file.");
  if (stats.size > MAX_MB * 2 ** 20) {
    throw new UserError(`holds ${stats.size} bytes, and Qoder takes at most ${MAX_MB} MB. Split or compress the file.`);
  }
  if (isLfsPointer(await readFile(path))) {
    throw new UserError(`is a Git LFS pointer, and not the file's content. ${LFS_REMEDY} Nothing was uploaded.`);
  }
  const [name, blob] = [basename(path).normalize(), await openAsBlob(path)];
  return { ...(await hashBlob(blob)), name, size: blob.size, upload: () => Promise.resolve(blob) };
}

/**
 * A file never changes and cannot be read back, and the service may tidy its name. For an adopted file, only the size
 * can be compared.
 */
function restoreWriteOnlyFields({ spec, computed }: Observed<FileSpec>, prior: PriorSpec<FileSpec>): FileSpec {
  const { name, contentHash } = prior.spec;
  if (prior.source !== "adopted") return { ...spec, name: name ?? spec.name, contentHash };
  return localContent.size(prior.spec) === computed.sizeBytes ? { ...spec, contentHash } : spec;
}
