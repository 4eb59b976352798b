import { ApiError } from "../api/errors";
import { isObject, jsonEqual, type JsonObject, mapKeys, omit } from "../core/json";

// The service replaces some objects whole, so a key that an update leaves out is erased. An update therefore carries
// over the keys of the live object that this package does not manage. All keys here are in the wire's case.

/** The keys that the service has refused as unknown. A carried key may be one that only replies have. */
export type Refused = readonly string[];

/** Removes the keys at every depth, except inside a custom tool's schema, whose keys are the user's. */
export const withoutRefused = (value: JsonObject, refused: Refused): JsonObject =>
  mapKeys(value, (key) => (refused.includes(key) ? undefined : key), ["input_schema"]) as JsonObject;

/** Gives `sent` with those keys of `live` that are not among the `known` ones. */
export function carry(sent: JsonObject, live: unknown, known: readonly string[], refused: Refused): JsonObject {
  // The keys of one type of object mean nothing to another type.
  if (!isObject(live) || (sent.type !== undefined && live.type !== sent.type)) return sent;
  const others = Object.entries(omit(live, known)).filter(([, value]) => value !== null);
  return { ...withoutRefused(Object.fromEntries(others), refused), ...sent };
}

/** Sends the body that `build` makes. If the service refuses a carried key, the body is sent again without it. */
export async function sendCarrying(
  build: (refused: Refused) => JsonObject,
  send: (body: JsonObject) => Promise<JsonObject>,
): Promise<JsonObject> {
  const refused: string[] = [];
  for (;;) {
    const body = build(refused);
    try {
      return await send(body);
    } catch (error) {
      if (!(error instanceof ApiError) || !error.unknownField) throw error;
      refused.push(error.unknownField);
      // An attempt that may have landed is left to the caller, which reads the object before it tries again.
      if (error.ambiguous || jsonEqual(body, build(refused))) throw error;
    }
  }
}
