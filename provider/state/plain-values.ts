// Pulumi encrypts an argument as a whole if any part of it is secret. To show the plain parts in a plan, `check`
// stores where they are: `plain: { mcpServers: ["0.url"] }` says that the first server's URL is no secret.
import type { Fields, Spec } from "../core/fields";
import { asObject, asTexts, type JsonObject, mapValues, parseJson, stableJson, textsIn, UNKNOWN } from "../core/json";
import { hasFreeFormKeys, isPublicKey } from "../core/secret-texts";
import type { HiddenInput } from "./hidden-input";

/** The keys inside these are the user's own and may be secret, so each counts as one value. */
const PAYLOAD_KEYS = ["inputSchema", "wire"];

/** Converts each value inside a field that could be a secret: a text, a number or a tool's payload, but no name of a tool. */
export function mapSecretCandidates(
  field: string,
  value: unknown,
  convert: (candidate: unknown, path: string[]) => unknown,
): unknown {
  const visit = (item: unknown, key: string, path: string[]): unknown => {
    if (item == null || item === UNKNOWN || item === "" || typeof item === "boolean") return item;
    if (typeof item !== "object" || PAYLOAD_KEYS.includes(key)) return convert(item, path);
    if (Array.isArray(item)) return item.map((entry: unknown, index) => visit(entry, key, [...path, String(index)]));
    return mapValues(asObject(item), (child, name) =>
      !hasFreeFormKeys(key) && isPublicKey(name, key) ? child : visit(child, name, [...path, name]),
    );
  };
  return visit(value, field, []);
}

function candidates(field: string, value: unknown): { path: string; json: string }[] {
  const found: { path: string; json: string }[] = [];
  mapSecretCandidates(field, value, (item, path) => found.push({ path: path.join("."), json: stableJson(item) }));
  return found;
}

/** Gives a field's plain values and its secret ones, each as JSON. A secret field with no `plain` entry has no plain one. */
export function splitValues(
  field: string,
  { spec, header }: { spec: Spec; header: Partial<HiddenInput> },
): Record<"plain" | "secret", string[]> {
  const plainPaths = asTexts(header.plain?.[field]);
  const isPlain = (path: string): boolean => header.secret?.[field] !== true || plainPaths.includes(path);
  const all = candidates(field, spec[field]);
  return {
    plain: all.filter(({ path }) => isPlain(path)).map(({ json }) => json),
    secret: all.filter(({ path }) => !isPlain(path)).map(({ json }) => json),
  };
}

/**
 * Finds the places in a field of the normalized spec that the program gave as plain values. Normalizing reorders
 * lists, so they are found by their values. `secretPaths` are the places in the arguments that are secret outputs.
 */
export function findPlainPaths(field: string, args: JsonObject, spec: Spec, secretPaths: string[][]): string[] {
  const secrets = secretPaths.filter(([name]) => name === field).map((path) => path.slice(1).join("."));
  if (secrets.length === 0 || secrets.includes("")) return [];
  const overlaps = (path: string, secret: string): boolean =>
    `${path}.`.startsWith(`${secret}.`) || secret.startsWith(`${path}.`);
  const given = candidates(field, args[field]);
  const secret = new Set(given.filter(({ path }) => secrets.some((it) => overlaps(path, it))).map(({ json }) => json));
  const plain = new Set(given.map(({ json }) => json).filter((json) => !secret.has(json)));
  return candidates(field, spec[field]).flatMap(({ path, json }) => (plain.has(json) ? [path] : []));
}

/** Gives the texts that are no secret although their arguments are encrypted, such as a plain URL or a credential's host. */
export function plainTextsIn(
  fields: Fields,
  applied: { spec: Spec; header: Partial<HiddenInput> },
  outputs: Spec,
): string[] {
  return Object.entries(fields).flatMap(([name, field]) => {
    if (!field.mask && !applied.header.plain?.[name]) return [];
    // A repository's token is listed by the repository's URL, which is as plain as it is in `resources`.
    const source = field.mask && field.derivedFrom ? field.derivedFrom : name;
    const given =
      source !== name || applied.header.plain?.[name] ? splitValues(source, applied).plain.map(parseJson) : [];
    const leaves =
      source === name && field.mask ? [applied.spec, outputs].flatMap((it) => [...field.split(it[name], it, [])]) : [];
    return textsIn([given, leaves.map(([leaf, value]) => field.mask?.(leaf, value))]);
  });
}
