import * as z from "zod";
import { isEmpty, isObject, type JsonObject, UNKNOWN } from "../core/json";

// Users pass what they have read (a reply, an output, a data source's result) as arguments. It contains keys that are
// not arguments. Such a key is accepted if its value is harmless to ignore, and is refused as unknown otherwise.

/** By key, whether a value can be ignored. `parent` is the object that has the key. */
export type ReplyKeys = Record<string, (value: unknown, parent: JsonObject) => boolean>;

/** Accepts any value of a key that only the service can set. */
export const readOnly = (): boolean => true;

/** Accepts a key while it is empty or false. */
export const unset = (value: unknown): boolean => isEmpty(value) || value === false;

export const equalTo =
  (expected: string) =>
  (value: unknown): boolean =>
    value === expected;

/** The keys that every kind of object has. `type` is the wire's name for the kind. */
export const objectKeys = (type: string): ReplyKeys => ({
  type: equalTo(type),
  createdAt: readOnly,
  updatedAt: readOnly,
  managedBy: readOnly,
  archived: unset,
  archivedAt: unset,
});

/** Lets the object that `schema` checks also have these keys. An unknown value is checked at the apply. */
export function withReplyKeys(schema: z.ZodType, keys: ReplyKeys): z.ZodType {
  return z.preprocess((given) => {
    if (!isObject(given)) return given;
    const isIgnorable = (key: string, value: unknown): boolean =>
      Object.hasOwn(keys, key) && (value == null || value === UNKNOWN || keys[key]?.(value, given) === true);
    return Object.fromEntries(Object.entries(given).filter(([key, value]) => !isIgnorable(key, value)));
  }, schema);
}
