import { objectKeys, readOnly, unset, withReplyKeys } from "../reply-keys";
import { argumentsOf, filled, metadataSchema } from "../schema";
import type { fields } from "./definition";

/** Leaves room for the ownership marker in the 8 KB that Qoder takes. */
const MAX_METADATA_BYTES = 7900;

const args = argumentsOf<typeof fields>({
  path: filled.describe("The file to upload, relative to this file. Changing its content replaces the upload."),
  name: filled
    .refine((name) => Buffer.byteLength(name) <= 255, {
      error: "is over the limit of 255 bytes. Shorten it.",
    })
    .describe("The name in Qoder. The default is the uploaded file's."),
  metadata: metadataSchema.refine((labels) => Buffer.byteLength(JSON.stringify(labels ?? {})) <= MAX_METADATA_BYTES, {
    error: `is over the limit of ${MAX_METADATA_BYTES} bytes as JSON. Shorten it.`,
  }),
});

export const schema = withReplyKeys(args, {
  ...objectKeys("file"),
  mimeType: readOnly,
  sizeBytes: readOnly,
  downloadable: unset,
  scope: unset,
});
