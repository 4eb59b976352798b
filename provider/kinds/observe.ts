import { isDeeperThan } from "../core/deep-json";
import { UserError } from "../core/errors";
import { type JsonObject, withoutEmpty } from "../core/json";
import * as read from "../core/readers";
import { printable } from "../core/text";
import type { Kind, Observed } from "./kind";

/** The metadata key that says which resource of which stack owns an object. */
export const MARKER_KEY = "pulumi.owner";
export const MAX_METADATA_KEYS = 16;

/** The metadata key of the temporary objects that `doctor`, `run` and `test` make. Its value is the id of that run. */
export const SCRATCH_KEY = "pulumi.scratch";

/** Reads what says whose an object is. Each kind has its own key for the name. */
const readOrigin = read.object({
  id: read.text,
  name: read.text,
  title: read.text,
  display_title: read.text,
  display_name: read.text,
  created_at: read.text,
  metadata: read.object({ [MARKER_KEY]: read.text, [SCRATCH_KEY]: read.text }),
});

export const readMarker = (reply: JsonObject): string | undefined =>
  readOrigin(reply).metadata?.[MARKER_KEY] || undefined;

/** Gives the `<project>/<stack>` that a marker names. */
export function markerStack(marker: string): string {
  return marker.slice(0, Math.max(0, marker.lastIndexOf("/"))) || marker;
}

/** After this long a scratch object is a leftover, since every run stops sooner. */
export const SCRATCH_LIFE_MS = 60 * 60_000;

/**
 * Gives the id of the run that made a scratch object. The name must have that id too, so that an object of the user's
 * to which someone copied the metadata is never taken for one.
 */
export function scratchRunOf(reply: JsonObject): string | undefined {
  const origin = readOrigin(reply);
  const runId = origin.metadata?.[SCRATCH_KEY];
  const name = origin.name ?? origin.title ?? origin.display_title ?? origin.display_name ?? "";
  return runId && name.includes(`pulumi-qoder-${runId}-`) && !readMarker(reply) ? runId : undefined;
}

/** Whether this is a scratch object whose run may still be under way. */
export const isFreshScratch = (reply: JsonObject): boolean =>
  scratchRunOf(reply) !== undefined && Date.now() - Date.parse(readOrigin(reply).created_at ?? "") < SCRATCH_LIFE_MS;

export const isArchived = (reply: JsonObject): boolean =>
  Boolean(reply.archived_at) || reply.archived === true || reply.status === "archived";

/** This is well above what a program may declare, and well below the depth that overflows the call stack. */
const MAX_REPLY_DEPTH = 300;

export function refuseDeepReply(noun: string, reply: JsonObject): void {
  if (!isDeeperThan(reply, MAX_REPLY_DEPTH)) return;
  const field = Object.keys(reply).find((key) => isDeeperThan(reply[key], MAX_REPLY_DEPTH - 1));
  throw new UserError(
    printable(
      `The ${noun} ${readOrigin(reply).id ?? ""} cannot be read: its field ${field} is nested deeper than the limit of ` +
        `${MAX_REPLY_DEPTH} levels. Simplify that field in Qoder's console, or delete the ${noun} there.`,
    ),
  );
}

/** Reads a reply. Unknown keys are accepted, but a body with no id is refused instead of read as an empty object. */
export function parseObject(kind: Kind, reply: JsonObject): Observed {
  const { id, version } = reply;
  if (typeof id !== "string" || id === "" || (kind.concurrency.by === "version" && typeof version !== "number")) {
    throw new UserError(`The service's reply describes no ${kind.noun}. Check qoder:baseUrl, and run again.`);
  }
  refuseDeepReply(kind.noun, reply);
  const { spec, computed, hasUnsupportedSettings = false } = kind.remote.parse(reply);
  // The service keeps objects of its own in metadata, under keys that must never be touched.
  const pairs = Object.entries(readOrigin(reply).metadata ?? {}).filter(
    ([k, v]) => k !== MARKER_KEY && typeof v === "string",
  );
  return {
    id,
    spec: withoutEmpty({ ...spec, metadata: Object.fromEntries(pairs) }),
    computed: {
      ...withoutEmpty({ createdAt: reply.created_at, updatedAt: reply.updated_at }),
      ...(kind.concurrency.by === "version" && { version: version as number }),
      ...computed,
    },
    marker: readMarker(reply),
    archived: isArchived(reply),
    hasUnsupportedSettings,
    reply,
  };
}
