import { createHash } from "node:crypto";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { asText, jsonEqual, type JsonObject } from "../core/json";
import type { Kind, Observed, UpdateRequest } from "../kinds/kind";
import { MARKER_KEY, markerStack, MAX_METADATA_KEYS } from "../kinds/observe";

/** Whether a marker was written by the stack `<project>/<stack>`. */
export const belongsToStack = (marker: string | undefined, stack: string): boolean =>
  marker !== undefined && markerStack(marker) === stack;

/**
 * Under a `qoder.Provider` a marker ends in `.<hash of the provider's name>`. Each account of a stack thus has markers
 * of its own, and one account's cannot pass as proof of another.
 */
export const withProviderTag = (owner: string, provider: string): string =>
  `${owner}.${createHash("sha256").update(provider).digest("hex").slice(0, 8)}`;

/** Gives the ending that `withProviderTag` added, or "". */
export const providerTag = (marker: string): string => /\.[0-9a-f]{8}$/.exec(marker)?.[0] ?? "";

/** Gives what all the markers of one provider of one stack have in common. */
export const markerOrigin = (marker: string): string => `${markerStack(marker)}/${providerTag(marker)}`;

/** Gives the marker for a new object. It covers content that cannot be read back, so a match proves the content too. */
export function markerFor(kind: Kind, owner: string, spec: Spec): string {
  if (!kind.inputs.localContent) return owner;
  const hash = createHash("sha256").update(`${owner}\n${asText(spec.contentHash)}`);
  return `${markerStack(owner)}/${hash.digest("hex").slice(0, 16)}${providerTag(owner)}`;
}

/** Every kind has metadata, and a spec has only its texts. */
const metadataOf = (spec: { metadata?: Record<string, string> }): Record<string, string> => spec.metadata ?? {};

/** Adds the marker to a spec. An adopted object whose metadata is full stays unmarked. */
export function withMarker(spec: Spec, marker: string | undefined): Spec {
  const metadata = metadataOf(spec);
  const fits = marker !== undefined && Object.keys(metadata).length < MAX_METADATA_KEYS;
  return fits ? { ...spec, metadata: { ...metadata, [MARKER_KEY]: marker } } : spec;
}

/** Gives the request that takes an object to `spec`, with our marker on it. */
export function buildUpdateRequest(kind: Kind, current: Observed, spec: Spec, marker: string): UpdateRequest {
  const before = withMarker(current.spec, current.marker);
  // A spec treats a key with an empty value as absent, but it belongs to someone else and must be kept.
  const blanks = Object.entries(metadataOf(before)).filter(([, value]) => value === "");
  const metadata = { ...Object.fromEntries(blanks), ...metadataOf(spec) };
  const next = withMarker({ ...spec, metadata }, kind.fixedMarker ? current.marker : marker);
  const metadataPatch = metadataChanges(metadataOf(before), metadataOf(next));
  const changed = Object.keys(kind.fields).filter((field) =>
    field === "metadata" ? Object.keys(metadataPatch).length > 0 : !jsonEqual(before[field], next[field]),
  );
  return { next, changed, metadataPatch };
}

function metadataChanges(before: JsonObject, after: JsonObject): JsonObject {
  const removed = Object.keys(before).filter((key) => !Object.hasOwn(after, key));
  const set = Object.entries(after).filter(([key, value]) => before[key] !== value);
  return Object.fromEntries<unknown>([...removed.map((key) => [key, null] as const), ...set]);
}

export function describeOwner(marker: string, owner: string): string {
  return markerStack(marker) === markerStack(owner)
    ? "another resource of this stack"
    : `the stack ${markerStack(marker)}`;
}

export function ownedElsewhere(id: string, marker: string, owner: string): UserError {
  return new UserError(
    `${id} belongs to ${describeOwner(marker, owner)}, so nothing was written. Manage it from one place only, ` +
      'or set onConflict: "overwrite" to take it over.',
  );
}
