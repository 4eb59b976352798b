import * as z from "zod";
import { equalTo, objectKeys, readOnly, withReplyKeys } from "../reply-keys";
import { argumentsOf, filled } from "../schema";
import type { fields } from "./definition";

const args = argumentsOf<typeof fields>({
  name: filled.describe("The name in the console. The default is the file's stem."),
  description: z.string().nullish().describe("What the store is for."),
});

export const schema = withReplyKeys(args, {
  ...objectKeys("memory_store"),
  status: equalTo("active"),
  entryCount: readOnly,
  totalSize: readOnly,
});
