import * as z from "zod";
import { objectKeys, readOnly, withReplyKeys } from "../reply-keys";
import { argumentsOf, prefixedId } from "../schema";
import type { fields } from "./definition";

const MAX_CONTENT_KB = 100;

const args = argumentsOf<typeof fields>({
  memoryStoreId: prefixedId("memstore_", "a memory store").describe("The store that it is in."),
  path: z
    .string()
    .refine((path) => path.split("/").every((part) => !["", ".", ".."].includes(part)), {
      error: 'is not a path inside the store. Give one like "notes/style.md", with no leading "/" and no "." or "..".',
    })
    .describe("Its place in the store, such as notes/style.md. It is not a path on your disk."),
  content: z
    .string()
    .refine((text) => text.trim() !== "", { error: "is blank, which Qoder refuses. Give some text." })
    .refine((text) => Buffer.byteLength(text) <= MAX_CONTENT_KB * 1024, {
      error: `is larger than the limit of ${MAX_CONTENT_KB} KB. Split it into several memories.`,
    })
    .describe("The text, up to 100 KB."),
});

export const schema = withReplyKeys(args, {
  ...objectKeys("memory"),
  version: readOnly,
  contentSha256: readOnly,
  contentSizeBytes: readOnly,
});
