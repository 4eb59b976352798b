import { asText, isObject, jsonEqual, type JsonObject, mapChildren, someNested } from "./json";

/** A resource's Pulumi type is this prefix followed by its kind's `type`. */
export const TYPE_PREFIX = "pulumi-nodejs:dynamic/qoder:";

/** The package of all dynamic resources, and the type of their providers, `qoder.Provider` included. */
export const PROVIDER_PACKAGE = "pulumi-nodejs";
export const PROVIDER_TYPE = `pulumi:providers:${PROVIDER_PACKAGE}`;

/** Pulumi marks a special value, such as a secret, with this key. */
export const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

/** Wraps a value so that the engine stores it encrypted. */
export const wrapSecret = (value: unknown): JsonObject => ({ [SIGNATURE_KEY]: SECRET_SIGNATURE, value });

/** Engine events and exported state both wrap secrets. Only the export includes their values. */
export const isWrappedSecret = (value: unknown): value is JsonObject =>
  isObject(value) && value[SIGNATURE_KEY] === SECRET_SIGNATURE;

export const hasWrappedSecret = (value: unknown): boolean => someNested(value, isWrappedSecret);

/** Replaces each secret in a part of an exported state with its plain value. */
export function unwrapSecrets(value: unknown): unknown {
  if (isWrappedSecret(value)) return unwrapSecrets(JSON.parse(asText(value.plaintext)));
  return hasWrappedSecret(value) ? mapChildren(value, unwrapSecrets) : value;
}

/** Whether the engine's own comparison of two sets of properties finds a change. It treats a null as absent. */
export function engineSeesChange(olds: JsonObject, news: JsonObject): boolean {
  return !jsonEqual({ ...olds, __provider: null }, { ...news, __provider: null }, (a, b) => a == null && b == null);
}
