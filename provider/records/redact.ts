// In a field that contains a secret, a value is reported only if the program gave it as a plain one, now or in the last
// apply. Any other may be a secret, such as a URL that someone changed in the console.
import { type Field, MASK, type Spec } from "../core/fields";
import { isObject, mapValues, stableJson, UNKNOWN } from "../core/json";
import { memo } from "../core/memo";
import type { Kind } from "../kinds/kind";
import { mapSecretCandidates, splitValues } from "../state/plain-values";
import type { ResourceRecord } from "../state/record";

/** For each field that may contain a secret, its plain values as JSON. */
export type Secrecy = Map<string, Set<string>>;

/** `secretFields` are the fields that any side marks. Of `whollySecret`, no value is plain. */
export function secrecyOf(
  kind: Kind,
  { declared, applied }: { declared: ResourceRecord; applied?: ResourceRecord },
  secretFields: readonly string[],
  whollySecret: readonly string[] = [],
): Secrecy {
  const secrecy: Secrecy = new Map();
  for (const [name, field] of Object.entries(kind.fields)) {
    // A field with a `mask` is a usual place for secrets, even if the program has put none there.
    if (!field.mask && !secretFields.includes(name) && !whollySecret.includes(name)) continue;
    const now = splitValues(name, declared);
    const plain = whollySecret.includes(name)
      ? []
      : [...now.plain, ...(applied ? splitValues(name, applied).plain : [])];
    // A repository's token is listed by the repository's URL, which is as plain as it is in `resources`.
    const source =
      field.derivedFrom && kind.fields[field.derivedFrom] ? splitValues(field.derivedFrom, declared).plain : [];
    secrecy.set(name, new Set([...plain.filter((json) => !now.secret.includes(json)), ...source]));
  }
  return secrecy;
}

const TOKEN = /\[secret #\d+\]/g;

export const hasToken = (value: unknown): boolean =>
  (typeof value === "string" ? value : JSON.stringify([value])).search(TOKEN) >= 0;

/** Replaces the numbered tokens in a redacted value, since the numbers mean nothing outside one record. */
export function withoutTokens<T>(value: T, replacement: (token: string) => string = () => MASK): T {
  return hasToken(value) ? (JSON.parse(JSON.stringify(value).replace(TOKEN, replacement)) as T) : value;
}

/**
 * Gives a function that puts a token such as `[secret #1]` in place of each secret of a spec. Equal secrets get the
 * same token, so two specs that it redacts differ exactly where the plain ones do.
 */
export function redactor(kind: Kind, secrecy: Secrecy): (spec: Spec) => Spec {
  const tokens = new Map<string, string>();
  const tokenFor = (value: unknown): string => memo(tokens, stableJson(value), () => `[secret #${tokens.size + 1}]`);

  const redactValues = (name: string, value: unknown): unknown =>
    mapSecretCandidates(name, value, (item, path) => {
      if (secrecy.get(name)?.has(stableJson(item))) return item;
      // A raw tool's type names its capability.
      return path.at(-1) === "wire" && isObject(item) ? { type: item.type, value: tokenFor(item) } : tokenFor(item);
    });

  /** A field's `mask` keeps the parts of a leaf that are never secret, such as the host to which a token goes. */
  const maskLeaves = (name: string, field: Field, value: unknown): unknown => {
    const leaves = [...field.split(value, {}, [])].map(([leaf, part]): [string, unknown] => {
      if (!hasToken(redactValues(name, part))) return [leaf, part];
      return [leaf, JSON.parse(JSON.stringify(field.mask?.(leaf, part)).replaceAll(MASK, tokenFor(part)))];
    });
    return field.join(new Map(leaves), {});
  };

  return (spec) =>
    mapValues(spec, (value, name) => {
      const field = kind.fields[name];
      if (!field || !secrecy.has(name) || value === UNKNOWN) return value;
      return field.mask && !field.derivedFrom ? maskLeaves(name, field, value) : redactValues(name, value);
    });
}
