import type { Planned } from "../../core/fields";
import { asObject, isEmpty, jsonEqual } from "../../core/json";
import type { Fault } from "../kind";

// Qoder accepts `networking` on a variable, but is not known to store or enforce it. A limit counts only if a reply
// shows it. Otherwise the credential is recorded as unrestricted, with the hosts that were asked for as `requestedHosts`
// so that the same request is not sent again on every run.

export interface Networking {
  type: "unrestricted" | "limited";
  allowedHosts?: string[];
  requestedHosts?: string[];
}

export const UNRESTRICTED = { type: "unrestricted" };

export const isLimited = (networking: unknown): boolean => asObject(networking).type === "limited";

/** A merge can leave a limit with no host, and the service may read that as no limit. */
export function emptyLimitFaults(networking?: Planned<Networking>): Fault[] {
  if (networking?.type !== "limited" || !isEmpty(networking.allowedHosts)) return [];
  return [{ path: ["auth", "networking", "allowedHosts"], message: "would have no host left." }];
}

/** The vendor's clients always send `networking` with a variable. Without it nothing limits the secret. */
export function withDefaultNetworking(auth: unknown): unknown {
  const given = asObject(auth);
  return given.type === "environment_variable" ? { ...given, networking: given.networking ?? UNRESTRICTED } : auth;
}

/** Gives what to record when a reply has no `networking`. `prior` is what was last sent or recorded. */
export function unconfirmedRecord(prior: unknown): unknown {
  const { allowedHosts, requestedHosts = allowedHosts } = asObject(prior);
  return requestedHosts === undefined ? UNRESTRICTED : { ...UNRESTRICTED, requestedHosts };
}

/** Whether one value is a limit, and the other records that the same limit was sent but not confirmed. */
export function isSameRequest(a: unknown, b: unknown): boolean {
  return (isLimited(a) && jsonEqual(unconfirmedRecord(a), b)) || (isLimited(b) && jsonEqual(unconfirmedRecord(b), a));
}

export function unconfirmedLimits(live: Networking | undefined, desired: unknown): string[] {
  if (!live?.requestedHosts || jsonEqual(desired, UNRESTRICTED)) return [];
  return [
    "Qoder's reply does not show the limit in auth.networking, so the secret counts as usable with any host. " +
      "To limit where it can go, set config.networking on the environments that its sessions run in.",
  ];
}
