import type { Change } from "../../model/changes";
import type { Leaves } from "../../model/fields";
import { type JsonObject, pick, same } from "../../model/json";
import { reshaped, sortedNames } from "../canonical";
import { nest, tree } from "../fields";
import type { Known } from "../kind";

const CLIENT_METHOD = "refresh.tokenEndpointAuth.type";
const CLIENT_SECRET = "refresh.tokenEndpointAuth.clientSecret";
const CLIENT_AUTH = [CLIENT_METHOD, CLIENT_SECRET];
/** What no reply shows as it was written. The service refreshes OAuth tokens itself, and so moves `expiresAt`. */
const WRITE_ONLY = ["token", "secretValue", "accessToken", "expiresAt", "refresh.refreshToken", CLIENT_SECRET];
/** What the update route takes. */
const ROTATES = [...WRITE_ONLY, CLIENT_METHOD, "networking", "refresh.scope"];

export const auth = tree(["refresh", "refresh.tokenEndpointAuth"]);

const leavesOf = (value: unknown): Leaves => auth.split(value, {}, []);

export function canonicalAuth(value: unknown): unknown {
  return reshaped(value, (given) => ({
    ...pick(given, ["type", "mcpServerUrl", "token", "secretName", "secretValue", "accessToken", "expiresAt"]),
    networking: reshaped(given.networking, ({ type, allowedHosts }) => ({
      type,
      allowedHosts: sortedNames(allowedHosts),
    })),
    refresh: reshaped(given.refresh, (refresh) => ({
      ...pick(refresh, ["clientId", "refreshToken", "tokenEndpoint", "resource", "scope"]),
      tokenEndpointAuth: reshaped(refresh.tokenEndpointAuth, (client) => pick(client, ["type", "clientSecret"])),
    })),
  }));
}

export function isFixed({ field, leaf, to }: Change): boolean {
  // An update can switch between the two ways to send a client secret, but cannot take the secret away.
  return field === "auth" && (!ROTATES.includes(leaf) || (leaf === CLIENT_METHOD && to === "none"));
}

/** Of a credential that we find or adopt the secrets are not known. They stay out, and so they are rotated. */
export function recallAuth(live: unknown, { source, spec }: Known): JsonObject {
  const [leaves, known] = [leavesOf(live), leavesOf(source === "state" || source === "sent" ? spec.auth : {})];
  // Replies are not documented to show `networking`.
  for (const leaf of leaves.has("networking") ? WRITE_ONLY : [...WRITE_ONLY, "networking"]) {
    if (known.has(leaf)) leaves.set(leaf, known.get(leaf));
    else leaves.delete(leaf);
  }
  return nest(leaves);
}

/** Only what changed: a token that we sent before may be older than the one that the service has refreshed. */
export function rotation(held: unknown, wanted: unknown): JsonObject {
  const [before, after] = [leavesOf(held), leavesOf(wanted)];
  const changed = ROTATES.filter((leaf) => !same(before.get(leaf), after.get(leaf)));
  const sent = ["type", ...changed, ...(changed.some((leaf) => CLIENT_AUTH.includes(leaf)) ? CLIENT_AUTH : [])];
  return nest(new Map(sent.map((leaf) => [leaf, after.get(leaf) ?? null])));
}
