import { openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { UserError } from "../../model/errors";
import { metadata, scalar, type Spec } from "../../model/fields";
import { asText } from "../../model/json";
import { plainSpec } from "../canonical";
import { type Content, digest, LocalContent, metadataPart } from "../content";
import type { Kind, Known, Observed } from "../kind";

const MAX_MB = 5;

const source = new LocalContent(open);

export const file: Kind = {
  type: "File",
  noun: "file",
  idPrefix: "file_",
  nameField: "name",
  disposals: ["delete"],
  fields: {
    name: scalar({ replaces: true }),
    contentHash: scalar({ replaces: true }),
    metadata: metadata({ replaces: true }),
  },
  derived: ["contentHash"],
  source,
  echoes: { name: ["filename"] },
  loadRules: () => import("./schema.js"),
  canonical: (args) => plainSpec(args, ["name", "contentHash"]),
  collection: () => "/files",
  read: (reply) => ({
    spec: { name: reply.filename },
    facts: { filename: asText(reply.filename), mimeType: asText(reply.mime_type), sizeBytes: reply.size_bytes ?? 0 },
  }),
  recall,
  content: (spec) => asText(spec.contentHash),
  async create(api, spec, idempotencyKey) {
    const name = asText(spec.name);
    const { getMimeType } = await import("hono/utils/mime");
    const typed = (blob: Blob): Blob => blob.slice(0, blob.size, getMimeType(name));
    const parts = (await source.filesOf(spec)).map(({ blob }) => ({ name: "file", filename: name, blob: typed(blob) }));
    const form = [...parts, { name: "name", value: name }, metadataPart(spec)];
    return api.request({ method: "POST", path: "/files", form, idempotencyKey });
  },
};

async function open(path: string): Promise<Content> {
  const stats = await stat(path);
  if (!stats.isFile()) throw new UserError("is not a file. Give the path of one file.");
  if (stats.size > MAX_MB * 2 ** 20) {
    throw new UserError(`holds ${stats.size} bytes, and Qoder takes at most ${MAX_MB} MB. Split or compress the file.`);
  }
  const [name, blob] = [basename(path).normalize(), await openAsBlob(path)];
  return { hash: (await digest(blob)).hash, name, files: [{ filename: name, blob }] };
}

/** A file never changes and cannot be read back, and the service may tidy its name. Of a stranger only the size tells. */
function recall({ spec, facts }: Observed, known: Known): Spec {
  const { name, contentHash } = known.spec;
  if (known.source !== "adopted") return { ...spec, name: name ?? spec.name, contentHash };
  return source.sizeOf(known.spec) === facts.sizeBytes ? { ...spec, contentHash } : spec;
}
