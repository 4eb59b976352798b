import { UserError } from "../model/errors";
import { asObject, asText, type JsonObject, withoutEmpty } from "../model/json";
import type { Kind, Observed } from "./kind";

/** The metadata key that says which resource of which stack owns an object. */
export const MARKER_KEY = "pulumi.owner";
export const MAX_METADATA_KEYS = 16;

export function markerIn(reply: JsonObject): string | undefined {
  return asText(asObject(reply.metadata)[MARKER_KEY]) || undefined;
}

/** The `<project>/<stack>` that a marker names. */
export function stackOf(marker: string): string {
  return marker.slice(0, Math.max(0, marker.lastIndexOf("/"))) || marker;
}

/** Reads a reply. Unknown keys never fail it, but a body that is not such an object must not pass for an empty one. */
export function observe(kind: Kind, reply: JsonObject): Observed {
  const { id, version } = reply;
  if (typeof id !== "string" || id === "" || (kind.versioned && typeof version !== "number")) {
    throw new UserError(`The service's reply describes no ${kind.noun}. Check qoder:baseUrl, and run again.`);
  }
  const { spec, facts, unfamiliar = false } = kind.read(reply);
  // The service keeps objects of its own in metadata, under keys that must never be touched.
  const pairs = Object.entries(asObject(reply.metadata)).filter(([k, v]) => k !== MARKER_KEY && typeof v === "string");
  return {
    id,
    spec: withoutEmpty({ ...spec, metadata: Object.fromEntries(pairs) }),
    facts: {
      ...withoutEmpty({ createdAt: reply.created_at, updatedAt: reply.updated_at }),
      ...(kind.versioned && { version: version as number }),
      ...facts,
    },
    marker: markerIn(reply),
    archived: Boolean(reply.archived_at) || reply.archived === true || reply.status === "archived",
    unfamiliar,
    reply,
  };
}
