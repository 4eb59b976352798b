import * as z from "zod";
import { type JsonObject, omit } from "../../core/json";
import { cached } from "../../core/memo";
import type { InputRules, Kind } from "../../kinds/kind";
import { rulesOf } from "../../kinds/rules";
import { object } from "../../kinds/schema";
import { controlsSchema } from "../../kinds/validate";

/** The resource options that a file may set. */
const options = {
  ignoreChanges: z.array(z.string()).nullish().describe("Whole fields, or metadata.<key>, that are left to others."),
  protect: z.boolean().nullish().describe("Makes Pulumi refuse to archive or delete the object."),
  retainOnDelete: z.boolean().nullish().describe("Leaves the object in place when its file is removed."),
  aliases: z
    .array(z.string().min(1))
    .nullish()
    .describe("The file's former stems. Without them, renaming the file removes the object and creates another."),
};

export const OPTION_KEYS = Object.keys(options);

/** Adds keys to the schema of a kind's arguments, which `withReplyKeys` may have wrapped. */
function withKeys(schema: z.core.$ZodType, keys: z.ZodRawShape): z.ZodType {
  if (schema instanceof z.ZodPipe) return z.pipe(schema.in, withKeys(schema.out, keys));
  return object({ ...(schema as z.ZodObject).shape, ...keys });
}

export const fileRules = cached((kind: Kind): InputRules => ({
  ...rulesOf(kind),
  schema: withKeys(rulesOf(kind).schema, options),
}));

/** Gives the JSON Schema of a kind's arguments and of the keys that a file adds, in camelCase. */
export const argumentsSchema = cached((kind: Kind): JsonObject => {
  const controls = omit(controlsSchema(kind).shape, ["adoptId"]) as z.ZodRawShape;
  return z.toJSONSchema(withKeys(fileRules(kind).schema, controls), { target: "draft-7", io: "input" });
});
