// Access is a set of grants. This file says what a grant is, and when one set permits more than another.

import { ANY_HOST, patternsOver } from "./hosts";
import { type Capabilities, type CapabilityChange, compareCapabilities, isGain } from "./tools/capabilities";
import type { Level } from "./tools/table";

/** Each comment gives the grant's `target`, and after a semicolon its `value`. */
export type GrantCode =
  | "capability" // its key, as in `Bash`; the level
  | "skill" // its key; its type
  | "server" // its name; a fingerprint
  | "raw-tool" // its name; a fingerprint
  | "member" // an agent's key, `self` or `advisor`; for the latter two, a fingerprint
  | "pin" // the agent's key; the version
  | "agent" // its key
  | "environment" // its key
  | "vault" // its key
  | "tunnel" // its key
  | "secret" // which secret
  | "secret-host" // which secret; a host that it may go to
  | "mount" // what is mounted; for a repeated mount, its count
  | "write" // what is mounted
  | "host" // none; a host that the sandbox reaches
  | "network" // `mcpServers`, `packageManagers`, `limited`, `default` or `selfHosted`
  | "schedule" // none; the cron expression and the zone
  | "active" // none
  | "budget" // none; credits, or `Infinity`
  | "unknown"; // the field; why it is not known

/** One thing that is permitted. Its code, target, value and `inList` identify it. */
export interface Grant {
  code: GrantCode;
  target: string;
  value: string;
  /** The argument that makes it. */
  field: string;
  /** What to call the target. */
  name: string;
  /** Which sort of secret or mount it is. For Qoder's own MCP server it is `qoder`. */
  type?: string;
  /** An MCP server's host. */
  host?: string;
  /** For a pin: it follows an agent of the stack. */
  follows?: boolean;
  /** The host `*` is an entry of `allowedHosts`, and not an unrestricted network. */
  inList?: boolean;
}

/** What one object grants. Capabilities stay a map, since a `*` in it has exceptions. */
export interface GrantSet {
  capabilities: Capabilities;
  grants: Grant[];
}

export const NO_GRANTS: GrantSet = { capabilities: {}, grants: [] };

export interface GrantChange {
  direction: "gain" | "loss";
  /** What was gained or lost. */
  grant: Grant;
  /** What a gain replaces, or what is left after a loss: the other level, budget, schedule, pin or URL. */
  counterpart?: Grant;
}

/** A new environment opens nothing by setting no limits, or by being `limited`, which is what Qoder then makes it. */
export const isDefaultNetwork = ({ grant }: GrantChange): boolean =>
  grant.code === "network" && ["default", "limited"].includes(grant.target);

const identityOf = ({ code, target, value, inList = false }: Grant): string =>
  JSON.stringify([code, target, value, inList]);

/** Tells apart the changes of one object. */
export const changeKey = ({ direction, grant }: GrantChange): string => `${direction} ${identityOf(grant)}`;

/**
 * Returns a test of whether the grants permit all that another does. An unknown permits nothing here, so it never hides
 * a gain. Qoder does not say whether it honours a pattern in `allowedHosts`, so by default a pattern permits only itself.
 */
export function coverageOf(grants: readonly Grant[], { patternsWork = false } = {}): (grant: Grant) => boolean {
  const held = new Set(grants.map(identityOf));
  const has = (grant: Grant): boolean => held.has(identityOf(grant));
  const hasHost = (grant: Grant): boolean =>
    has(grant) ||
    has({ ...grant, value: ANY_HOST, inList: false }) ||
    (patternsWork && patternsOver(grant.value).some((value) => has({ ...grant, value, inList: value === ANY_HOST })));
  return (grant) => {
    switch (grant.code) {
      case "host":
      case "secret-host":
        return hasHost(grant);
      case "network":
        // Qoder's default is either `limited` or `unrestricted`.
        if (grant.target === "limited" && has({ ...grant, target: "default" })) return true;
        return has(grant) || (grant.target !== "selfHosted" && hasHost(makeGrant("host", "", { value: ANY_HOST })));
      case "budget":
        return grants.some(({ code, value }) => code === "budget" && Number(value) >= Number(grant.value));
      default:
        return has(grant);
    }
  };
}

/** Grants that share this are versions of one setting, so that one takes the place of another. */
function settingOf({ code, target }: Grant): string | undefined {
  if (["agent", "environment", "tunnel", "schedule", "budget"].includes(code)) return code;
  return ["skill", "server", "raw-tool", "member", "pin", "unknown"].includes(code) ? `${code} ${target}` : undefined;
}

function bySetting(grants: readonly Grant[]): Map<string | undefined, Grant> {
  return new Map(grants.flatMap((grant) => (settingOf(grant) ? [[settingOf(grant), grant]] : [])));
}

/** The grant is named after its target, unless `rest` has a name. */
export function makeGrant(code: GrantCode, field: string, rest: Partial<Grant> = {}): Grant {
  return { code, field, target: "", value: "", name: rest.target ?? "", ...rest };
}

export const unknownGrant = (field: string, value: string): Grant =>
  makeGrant("unknown", field, { target: field, value });

export const unknownGrants = (reasons: Record<string, string> = {}): Grant[] =>
  Object.entries(reasons).map(([field, reason]) => unknownGrant(field, reason));

export function capabilityChange(change: CapabilityChange): GrantChange {
  const { name, from, to } = change;
  const grantAt = (value: Level): Grant => makeGrant("capability", "tools", { target: name, value });
  const [high, low] = isGain(change) ? [to, from] : [from, to];
  return {
    direction: isGain(change) ? "gain" : "loss",
    grant: grantAt(high),
    ...(low !== "off" && { counterpart: grantAt(low) }),
  };
}

/** Lists every gain and loss from `before` to `after`, gains first. */
export function diffGrants(before: GrantSet, after: GrantSet): GrantChange[] {
  if (before === after) return [];
  // A host counts as gained unless it was surely allowed, and as lost only if no pattern may still allow it.
  const [had, has] = [coverageOf(before.grants), coverageOf(after.grants, { patternsWork: true })];
  const [earlier, later] = [bySetting(before.grants), bySetting(after.grants)];
  // A pin grants nothing itself. A move by hand is listed, since one object cannot tell what the new version grants.
  // `gains` compares the two versions instead.
  const isHarmlessPin = (grant: Grant): boolean =>
    grant.code === "pin" && (grant.follows === true || !earlier.has(settingOf(grant)));
  const gained = after.grants.filter((grant) => !had(grant) && !isHarmlessPin(grant));

  // Nothing is known to be lost from a field that is not known.
  const unknown = new Map(after.grants.filter(({ code }) => code === "unknown").map((it) => [it.field, it.value]));
  const replaced = bySetting(gained);
  const lost = before.grants.filter(
    (grant) =>
      !["pin", "unknown"].includes(grant.code) &&
      !has(grant) &&
      !unknown.has(grant.field) &&
      !replaced.has(settingOf(grant)),
  );
  const hidesTools = ["tools", "mcpServers", "version"].some((field) =>
    /^(pending|unread)/.test(unknown.get(field) ?? ""),
  );

  const levels = compareCapabilities(before.capabilities, after.capabilities);
  const change = (direction: GrantChange["direction"], grant: Grant, others: typeof earlier): GrantChange => {
    const counterpart = others.get(settingOf(grant));
    return { direction, grant, ...(counterpart && { counterpart }) };
  };
  return [
    ...levels.filter(isGain).map(capabilityChange),
    ...gained.map((grant) => change("gain", grant, earlier)),
    ...levels.filter((it) => !isGain(it) && !hidesTools).map(capabilityChange),
    ...lost.map((grant) => change("loss", grant, later)),
  ];
}

export const gainsBetween = (before: GrantSet, after: GrantSet): GrantChange[] =>
  diffGrants(before, after).filter(({ direction }) => direction === "gain");
