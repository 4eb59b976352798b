import * as z from "zod";
import { equalTo, objectKeys, readOnly, withReplyKeys } from "../reply-keys";
import { argumentsOf, filled } from "../schema";
import type { fields } from "./definition";

const args = argumentsOf<typeof fields>({
  name: filled,
  description: z.string().nullish(),
});

export const schema = withReplyKeys(args, {
  ...objectKeys("memory_store"),
  status: equalTo("active"),
  entryCount: readOnly,
  totalSize: readOnly,
});
