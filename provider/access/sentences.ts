// These functions put grants into words. The results contain users' names as they are, so whoever prints them must escape them.

import { memo } from "../core/memo";
import { firstFew } from "../core/render";
import { accessOf } from "./access";
import type { Reach } from "./compare";
import type { Grant, GrantChange } from "./grants";
import type { Graph } from "./graph";
import { ANY_HOST } from "./hosts";
import type { NodeKind, Subject } from "./nodes";
import { profileOf } from "./profile";
import type { Profile, Route } from "./profile-types";
import { mcpPrefix } from "./tools/capabilities";

/** `via` is absent for a change that is known to be the resource's own. */
type AccessChange = GrantChange & { via?: string[] };

export type Tense = "present" | "past";

export const NOUNS: Record<NodeKind, string> = {
  agent: "agent",
  deployment: "deployment",
  session: "session",
  environment: "environment",
  vault: "vault",
  credential: "credential",
  memoryStore: "memory store",
  memory: "memory",
  file: "file",
  skill: "skill",
};

export const SUBJECT_TYPES: Record<Subject["kind"], string> = {
  agent: "Agent",
  deployment: "Deployment",
  session: "Session",
};

/** Joins the distinct names, cut short when there are many. */
export function listed(names: readonly string[], most = 8): string {
  const few = firstFew([...new Set(names)], most);
  return [few.slice(0, most).join(", "), ...few.slice(most)].join(" ");
}

export const nameOfHost = (host: string): string => (host === ANY_HOST ? "any host" : host);
export const nameOfCapability = (name: string): string => (name === "*" ? "any built-in added later" : name);

export function nameOfSecret({ type, name }: { type?: string; name: string }): string {
  return type === "server" ? `a token for ${name}` : type === "repository" ? `a repository token for ${name}` : name;
}

export function nameOfMount({ type, name }: { type?: string; name: string }): string {
  if (type === "repository") return `a repository on ${name}`;
  return type === "other" ? `a resource of type ${name}` : `${type === "memoryStore" ? "memory store" : type} ${name}`;
}

const OPENINGS: Record<string, string> = {
  mcpServers: "MCP servers",
  packageManagers: "package registries",
  limited: "the public services that Qoder deems safe",
  default: "whatever Qoder's default allows",
  selfHosted: "whatever its own hosts allow",
};

/** Names a grant, as the object of "gains" or "loses". */
export function nameOfGrant(grant: Grant): string {
  const { name, target, value } = grant;
  switch (grant.code) {
    case "capability":
      return nameOfCapability(name);
    case "skill":
    case "agent":
    case "environment":
    case "vault":
    case "tunnel":
      return `${grant.code} ${name}`;
    case "server":
      return `MCP server ${name}`;
    case "raw-tool":
      return `the settings of ${name}`;
    case "member":
      return `roster member ${name}`;
    case "pin":
      return value === "latest" ? `every later version of ${name}` : `version ${value} of ${name}`;
    case "secret":
      // A deployment's variable counts as a secret, although its value may be plain.
      if (grant.field === "environmentVariables") return `variable ${name}`;
      return grant.type === "variable" ? `secret ${name}` : nameOfSecret(grant);
    case "secret-host":
      return `the use of ${nameOfSecret(grant)} with ${nameOfHost(value)}`;
    case "mount":
      return nameOfMount(grant);
    case "write":
      return `write access to ${nameOfMount(grant)}`;
    case "host":
      return value === ANY_HOST ? "unrestricted network access" : `network access to ${value}`;
    case "network":
      return `network access to ${OPENINGS[target]}`;
    case "schedule":
      return `the schedule ${value}`;
    case "active":
      return "the right to run";
    case "budget":
      return `a budget of ${value} credits`;
    case "unknown":
      return `whatever ${target} grants, which is not known`;
  }
}

/** Says why a field counts as granting anything. */
function describeUnknown({ name: field, value: reason }: Grant): string {
  if (reason === "secret-changed") return `changes ${field}, which is secret and may grant anything`;
  if (reason === "was-secret") return `changes ${field}, which was secret and may grant anything`;
  const why =
    reason === "pending" ? "is not known until the apply" : reason === "secret" ? "is secret" : "was not read";
  return `${field} ${why}, and may grant anything`;
}

const VERBS = {
  present: { gains: "gains", loses: "loses", is: "is", has: "has", changes: "changes", moves: "moves" },
  past: { gains: "gained", loses: "lost", is: "was", has: "had", changes: "changed", moves: "moved" },
};

/** A clause as its text before and after the name, so that changes that share both can be written as one. */
type Clause = [before: string, name?: string, after?: string, afterSeveral?: string];

function clauseOf({ direction, grant, counterpart }: AccessChange, tense: Tense): Clause {
  const { gains, loses, is, has, changes, moves } = VERBS[tense];
  const isGain = direction === "gain";
  const { name, value } = grant;
  switch (grant.code) {
    case "capability": {
      const label = nameOfCapability(name);
      if (counterpart)
        return isGain ? ["", label, " now runs unasked", " now run unasked"] : ["", label, " now asks", " now ask"];
      if (!isGain) return [`${loses} `, label];
      return value === "allow"
        ? [`${gains} `, label, " (runs unasked)", " (run unasked)"]
        : [`${gains} `, label, " (asks first)", " (ask first)"];
    }
    case "unknown":
      return [describeUnknown(grant)];
    case "active":
      return [`${is} ${isGain ? "unpaused" : "paused"}`];
    case "schedule":
      return [
        isGain
          ? `${is} ${counterpart ? `rescheduled from ${counterpart.value}` : "scheduled"} to run at ${value}`
          : `${loses} its schedule ${value}`,
      ];
    case "budget": {
      const [from, to] = (isGain ? [counterpart, grant] : [grant, counterpart]).map((it) => it?.value ?? "Infinity");
      if (to === "Infinity") return [counterpart ? `${has} its budget removed` : "has no budget"];
      if (from === "Infinity") return [`${is} limited to ${to} credits`];
      return [`${has} its budget ${isGain ? "raised" : "lowered"} from ${from} to ${to} credits`];
    }
    case "pin": {
      const [from, to] = [counterpart?.value, value].map((it) =>
        it === "current" ? "its new version" : it === "latest" ? "the latest version" : `version ${it}`,
      );
      return [`${moves} its pin on ${name} from ${from} to ${to}`];
    }
    case "secret-host":
      return [`may ${isGain ? "" : "no longer "}send ${nameOfSecret(grant)} to `, nameOfHost(value)];
    case "network":
      return [`${isGain ? gains : loses} network access to `, OPENINGS[grant.target]];
    case "host":
      if (value !== ANY_HOST) return [`${isGain ? gains : loses} network access to `, value];
  }
  if (!isGain || !counterpart) return [`${isGain ? gains : loses} ${nameOfGrant(grant)}`];
  // A URL may be secret, so not even its host is reported.
  if (grant.code === "server") return [`${changes} the URL of MCP server ${name}`];
  if (grant.target === counterpart.target) return [`${changes} ${nameOfGrant(grant)}`];
  return [`${changes} its ${grant.code} from ${counterpart.name} to ${name}`];
}

/** Whether another of the changes says it already: a lost mount loses its write access too. */
function impliedBy(changes: readonly AccessChange[]): (change: AccessChange) => boolean {
  const reported = new Set(changes.map(({ direction, grant }) => `${direction} ${grant.code} ${grant.target}`));
  const lostServers = new Set(
    changes.flatMap(({ direction, grant }) => (direction === "loss" ? grant.target.split("/", 1) : [])),
  );
  const isWhole = ({ grant, counterpart }: AccessChange): boolean => grant.code === "agent" && !counterpart;
  const startsOrEnds = new Set(changes.filter(isWhole).map(({ direction }) => direction));
  return ({ direction, grant: { code, target, field, type }, counterpart }) => {
    if (code === "server" && counterpart && reported.has(`gain unknown ${field}`)) return true;
    if (code === "secret-host")
      return (
        reported.has(`${direction} secret ${target}`) && (direction === "loss" || field !== "auth" || type === "server")
      );
    if (code === "write") return direction === "loss" && reported.has(`loss mount ${target}`);
    if (code === "server" && direction === "loss" && !counterpart) return lostServers.has(mcpPrefix(target));
    if (code === "raw-tool") return !counterpart;
    // A new deployment is not "unpaused", and one that ends is not "paused".
    return startsOrEnds.has(direction) && (code === "active" || (code === "budget" && direction === "loss"));
  };
}

/** A lower rank comes first: gains before losses, a resource's own before those through others, and the widest first. */
function rank({ direction, grant, counterpart, via = [] }: AccessChange): number {
  const offset = via.length > 0 ? 10 : 0;
  if (direction === "loss") return offset + (grant.code !== "capability" ? 22 : counterpart ? 20 : 21);
  if (grant.code !== "capability") return offset + (grant.code === "unknown" && grant.value === "pending" ? 0 : 4);
  return offset + (grant.value === "ask" ? 3 : counterpart ? 2 : 1);
}

/** Gives one clause for each sort of change, gains first: `gains Bash (runs unasked)`, `is unpaused`. */
export function describeChanges(changes: readonly AccessChange[], tense: Tense = "present"): string[] {
  const isImplied = impliedBy(changes);
  const groups = new Map<string, { clause: Clause; through: string; names: Set<string> }>();
  for (const change of changes.filter((it) => !isImplied(it)).sort((a, b) => rank(a) - rank(b))) {
    const clause = clauseOf(change, tense);
    // A credential's name repeats its secret's, so the path ends at the vault.
    const via = (change.via ?? []).slice(0, change.grant.field === "auth" ? 1 : undefined);
    const through = via.length > 0 ? `, through ${via.join(" > ")}` : "";
    const key = JSON.stringify([clause[0], clause[2], through]);
    memo(groups, key, () => ({ clause, through, names: new Set<string>() })).names.add(clause[1] ?? "");
  }
  return [...groups.values()].map(({ clause: [before, , one = "", several = one], through, names }) =>
    [before, [...names].join(", "), names.size > 1 ? several : one, through].join(""),
  );
}

export function describeReach({ kind, name, via }: Reach): string {
  const through = via.length > 0 ? via.join(" > ") : kind === "agent" ? "its roster" : "";
  return `reaches ${SUBJECT_TYPES[kind]} ${name}${through && `, through ${through}`}`;
}

/** Says when a deployment runs, which secrets it has and what it can reach. Any other object has no such lines. */
export function describeSetting(graph: Graph, key: string): string[] {
  const node = graph.get(key);
  if (node?.kind !== "deployment") return [];
  const profile = profileOf(accessOf(graph, node));
  const secrets = [
    ...profile.secrets.map(nameOfSecret),
    ...(profile.unknown.includes("secrets") ? ["unknown secrets"] : []),
  ];
  const runs = node.paused ? "is paused" : node.schedule ? `runs at ${node.schedule.expression}` : "runs by hand";
  return [runs + (secrets.length > 0 ? `, holds ${listed(secrets)}` : ""), `network ${describeNetwork(profile)}`];
}

function describeNetwork({ network, unknown }: Profile): string {
  const open = network.filter(({ host, certain }) => certain && host === ANY_HOST);
  // A web tool reaches any host, whatever the environment allows.
  const tools = open.flatMap(({ by, name }) => (by === "tool" && name ? name : []));
  if (open.length > 0) return tools.length < open.length ? "unrestricted" : `unrestricted, through ${listed(tools)}`;
  if (unknown.includes("network")) return "unknown";
  return network.length === 0 ? "closed" : `limited to ${listed(network.map(nameOfRoute))}`;
}

export function nameOfRoute({ host, by, certain }: Pick<Route, "host" | "by" | "certain">): string {
  return certain ? nameOfHost(host) : (OPENINGS[by] ?? "whatever its tunnel leads to");
}
