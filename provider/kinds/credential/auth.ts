import type { Change } from "../../core/changes";
import type { Leaves } from "../../core/fields";
import { asObject, jsonEqual, type JsonObject, pick } from "../../core/json";
import * as read from "../../core/readers";
import { supplied, unsuppliedName } from "../../core/unsupplied";
import { nest } from "../fields";
import type { OmittedValue, PriorSpec } from "../kind";
import { reshaped, sortedNames } from "../normalize";
import { type Auth, type CredentialSpec, fields } from "./definition";
import { unconfirmedRecord, UNRESTRICTED } from "./networking";

const CLIENT_METHOD = "refresh.tokenEndpointAuth.type";
const CLIENT_SECRET = "refresh.tokenEndpointAuth.clientSecret";
const CLIENT_AUTH = [CLIENT_METHOD, CLIENT_SECRET];
const SECRETS = ["token", "secretValue", "accessToken", "refresh.refreshToken", CLIENT_SECRET];
/** No reply shows these as they were written. The service refreshes OAuth tokens itself, and so moves `expiresAt`. */
const WRITE_ONLY = [...SECRETS, "expiresAt"];
const UPDATABLE = [...WRITE_ONLY, CLIENT_METHOD, "networking", "refresh.scope"];

const toLeaves = (auth: Auth | undefined): Leaves => fields.auth.split(auth, {}, []);

/** Like `pick`, but without the secrets whose variables have no value. */
const pickSupplied = (given: JsonObject, keys: string[]): JsonObject =>
  Object.fromEntries(Object.entries(pick(given, keys)).map(([key, value]) => [key, supplied(value)]));

export function normalizeAuth(value: unknown): unknown {
  return reshaped(value, (given) => ({
    ...pickSupplied(given, ["type", "mcpServerUrl", "token", "secretName", "secretValue", "accessToken", "expiresAt"]),
    networking: reshaped(given.networking, ({ type, allowedHosts }) => ({
      type,
      allowedHosts: sortedNames(allowedHosts),
    })),
    refresh: reshaped(given.refresh, (refresh) => ({
      ...pickSupplied(refresh, ["clientId", "refreshToken", "tokenEndpoint", "resource", "scope"]),
      tokenEndpointAuth: reshaped(refresh.tokenEndpointAuth, (client) =>
        pickSupplied(client, ["type", "clientSecret"]),
      ),
    })),
  }));
}

const readAuth = read.object({
  type: read.text,
  refresh: read.object({ tokenEndpointAuth: read.object({ type: read.text }) }),
});

/** Qoder is not known to keep a secret that an update of `auth` lacks, so any change to `auth` needs them all. */
export function omittedValues(args: JsonObject): OmittedValue[] {
  const auth = readAuth(args.auth) ?? {};
  const client = auth.refresh?.tokenEndpointAuth ?? {};
  const secrets: [applies: boolean, leaf: string][] = [
    [auth.type === "static_bearer", "token"],
    [auth.type === "environment_variable", "secretValue"],
    [auth.type === "mcp_oauth", "accessToken"],
    [auth.type === "mcp_oauth" && auth.refresh !== undefined, "refresh.refreshToken"],
    [client.type === "client_secret_basic" || client.type === "client_secret_post", CLIENT_SECRET],
  ];
  return secrets.flatMap(([applies, leaf]): OmittedValue[] => {
    const path = ["auth", ...leaf.split(".")];
    const value = path.reduce<unknown>((parent, key) => asObject(parent)[key], args);
    if (!applies || supplied(value) != null) return [];
    return [{ path, variable: unsuppliedName(value), isSentBy: ({ field }) => field === "auth" }];
  });
}

export function requiresReplacement({ field, leaf, to }: Change): boolean {
  // An update can switch between the two ways to send a client secret, but cannot take the secret away.
  return field === "auth" && (!UPDATABLE.includes(leaf) || (leaf === CLIENT_METHOD && to === "none"));
}

/** The expiry belongs to the token, and is written along with it. */
export const writesSecret = ({ field, leaf }: Change): boolean => field === "auth" && WRITE_ONLY.includes(leaf);

/** The secrets of an adopted or recovered credential are not known. They are left out, so the next write sends them. */
export function restoreAuth(live: Auth | undefined, { source, spec, computed }: PriorSpec<CredentialSpec>): Auth {
  const [leaves, prior] = [toLeaves(live), toLeaves(source === "state" || source === "sent" ? spec.auth : undefined)];
  for (const leaf of WRITE_ONLY) {
    if (prior.has(leaf)) leaves.set(leaf, prior.get(leaf));
    else leaves.delete(leaf);
  }
  if (live?.type === "environment_variable" && !leaves.has("networking")) {
    // If the last reply showed the limit, someone has removed it since, and that is drift.
    leaves.set("networking", computed?.hostLimitShown ? UNRESTRICTED : unconfirmedRecord(prior.get("networking")));
  }
  return nest(leaves) as unknown as Auth;
}

/** Gives only what changed, because a token that was sent before may be older than one that the service refreshed. */
export function authPatch(live: Auth | undefined, desired: Auth | undefined): JsonObject {
  const [before, after] = [toLeaves(live), toLeaves(desired)];
  const changed = UPDATABLE.filter((leaf) => !jsonEqual(before.get(leaf), after.get(leaf)));
  const sent = ["type", ...changed, ...(changed.some((leaf) => CLIENT_AUTH.includes(leaf)) ? CLIENT_AUTH : [])];
  return nest(new Map(sent.map((leaf) => [leaf, after.get(leaf) ?? null])));
}
