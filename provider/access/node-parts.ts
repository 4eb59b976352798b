// What the kinds share when they build a node from a spec. Any value in a spec may be unknown.

import { createHash } from "node:crypto";
import { known } from "../core/fields";
import { asList, stableJson, UNKNOWN, type Unknown } from "../core/json";
import { type Grant, type GrantCode, makeGrant } from "./grants";
import { ANY_HOST, normalizeHost } from "./hosts";
import type { Key, NodeGrant, Pin, UnknownFields } from "./nodes";

/** Hashes content that is compared and never reported, such as a server's URL. */
export const fingerprint = (value: unknown): string =>
  createHash("sha256")
    .update(stableJson([value]))
    .digest("hex")
    .slice(0, 32);

/** Gives the key of an id. An unknown id is keyed by its place in the spec, so that two unknown ids are not taken for one. */
export const keyAt = (id: string | undefined, ...place: (string | number)[]): Key =>
  id === UNKNOWN ? [UNKNOWN, ...place].join("/") : (id ?? "");

/** Gives the caller's reasons, and `pending` for each other field that `found` marks. */
export function unknownFields(given: UnknownFields | undefined, found: Record<string, boolean>): UnknownFields {
  const pending = Object.keys(found).filter((field) => found[field]);
  return { ...Object.fromEntries(pending.map((field) => [field, "pending" as const])), ...given };
}

export const hasUnknownEntry = (list: unknown): boolean => list === UNKNOWN || asList(list).includes(UNKNOWN);

/** The grant of another object has no name, since only a graph knows what that object is called. */
export const link = (code: GrantCode, field: string, target: Key, value = ""): NodeGrant => ({
  code,
  field,
  target,
  value,
});

/** An entry that names an agent. The service may give the version as a string of digits. */
type GivenPin = { id?: string; version?: unknown };

export function readPin({ id, version }: GivenPin, follows: readonly Key[], ...place: (string | number)[]): Pin {
  const agent = keyAt(id, ...place);
  const number = typeof version === "string" && /^\d+$/.test(version) ? Number(version) : version;
  return {
    agent,
    version: typeof number === "number" || number === "latest" ? number : "current",
    ...(follows.includes(agent) && { follows: true }),
  };
}

export function pinGrants(code: "agent" | "member", field: string, { agent, version, follows }: Pin): NodeGrant[] {
  return [link(code, field, agent), { ...link("pin", field, agent, String(version)), ...(follows && { follows }) }];
}

/** An unknown version is the one that the plan leaves only if the pin follows its agent. */
export const hasUnknownVersion = ({ id = "", version }: GivenPin, follows: readonly Key[]): boolean =>
  version === UNKNOWN && !follows.includes(id);

/** Grants a secret, and its use with each of the hosts. */
export function secretGrants(field: string, secret: Partial<Grant>, hosts: HostGrant[]): Grant[] {
  const uses = hosts.map((host) => makeGrant("secret-host", field, { ...secret, ...host }));
  return [makeGrant("secret", field, secret), ...uses];
}

type HostGrant = Pick<Grant, "value" | "inList">;

export const UNRESTRICTED: HostGrant[] = [{ value: ANY_HOST }];

export const allowedHosts = (limits?: { allowedHosts?: string[] | Unknown }): HostGrant[] =>
  (known(limits?.allowedHosts) ?? [])
    .filter((host) => host !== UNKNOWN)
    .map(normalizeHost)
    .map((value) => ({ value, ...(value === ANY_HOST && { inList: true }) }));

/** `target` is the key of a file or a memory store. Any other mount has a fingerprint there, and a `name`. */
export type MountFacts = Pick<NodeGrant, "type" | "target" | "name"> & { writable: boolean };

export function mountGrants(field: string, mounts: MountFacts[]): NodeGrant[] {
  const counts = new Map<string, number>();
  return mounts.flatMap(({ writable, ...mount }) => {
    const { type, target, name = "" } = mount;
    const count = (counts.get(target) ?? 0) + 1;
    counts.set(target, count);
    // A repository is writable when it has a token, and that token goes to the host after which it is named.
    const addsToken = type === "repository" && writable && count === 1;
    return [
      { ...link("mount", field, target, count > 1 ? String(count) : ""), ...mount },
      ...(writable ? [{ ...link("write", field, target), ...mount }] : []),
      ...(addsToken ? secretGrants(field, mount, [{ value: name }]) : []),
    ];
  });
}
