// Records have no declared secret, but someone may have pasted one, or a token, into a plain field.
import { isObject } from "../../core/json";
import { type Masker, maskKey } from "../../core/secret-texts";
import { withoutTokens } from "../../records/redact";

/** Masks every text and key in a value, except URNs, by which a saved plan finds its resources. */
export function maskValues<T>(value: T, mask: Masker): T {
  if (typeof value === "string")
    return (/^(version of )?urn:pulumi:/.test(value) ? value : mask(withoutTokens(value))) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => maskValues(item, mask)) as T;
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [maskKey(key, mask), maskValues(item, mask)]);
  return Object.fromEntries(entries) as T;
}
