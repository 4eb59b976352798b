import { asText, isObject, type JsonObject } from "../model/json";

const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

/** A value and all that is inside it. */
export function partsOf(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(partsOf)] : [value];
}

const isSecret = (value: unknown): value is JsonObject => isObject(value) && value[SIGNATURE_KEY] === SECRET_SIGNATURE;

/** Events and exported state both wrap a secret in the engine's signature. Only the export has its value. */
export const holdsSecret = (value: unknown): boolean => partsOf(value).some(isSecret);

/** A part of an exported state, with its secrets in plain. */
export function unwrapped(value: unknown): unknown {
  if (isSecret(value)) return unwrapped(JSON.parse(asText(value.plaintext)));
  if (Array.isArray(value)) return value.map(unwrapped);
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([k, v]) => [k, unwrapped(v)])) : value;
}

/** The texts inside the secrets of an exported state. */
export function secretTexts(value: unknown): string[] {
  const inside = partsOf(value).filter(isSecret).map(unwrapped).flatMap(partsOf);
  return inside.filter((part) => typeof part === "string");
}
