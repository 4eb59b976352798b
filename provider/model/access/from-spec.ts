// These functions build each kind's node, with its grants, from its canonical spec. Any value in it may be unknown.

import { createHash } from "node:crypto";
import { asList, asObject, asObjects, asText, asTexts, hasUnknown, isObject, type JsonObject } from "../json";
import { omit, stableJson, UNKNOWN } from "../json";
import { groupBy, memo } from "../memo";
import { agentCapabilities } from "../permissions/capabilities";
import { type Grant, type GrantCode, makeGrant, unknownGrants } from "./grants";
import { ANY_HOST, hostOfUrl, normalizeHost } from "./hosts";
import type { AgentNode, AgentSetup, CredentialNode, DeploymentNode, EnvironmentNode, Identity, Key } from "./nodes";
import type { NodeFacts, NodeGrant, Pin, PlainNode, SessionNode, SessionSetup, UnknownFields } from "./nodes";

/** A fingerprint stands for content that is compared and never shown. */
const fingerprint = (value: unknown): string =>
  createHash("sha256")
    .update(stableJson([value]))
    .digest("hex")
    .slice(0, 32);

/** An id that the caller gave no stand-in for is keyed by its place, so that two such ids never pass for one. */
const keyAt = (id: unknown, ...place: (string | number)[]): Key =>
  id === UNKNOWN ? [UNKNOWN, ...place].join("/") : asText(id);

/** Gives the caller's reasons, and `pending` for each other field that `found` marks. */
function unknownFields(given: UnknownFields | undefined, found: Record<string, boolean>): UnknownFields {
  const pending = Object.keys(found).filter((field) => found[field]);
  return { ...Object.fromEntries(pending.map((field) => [field, "pending" as const])), ...given };
}

const hasUnknownEntry = (list: unknown): boolean => list === UNKNOWN || asList(list).includes(UNKNOWN);

/** The grant of another object has no name, since only a graph knows what that object is called. */
const link = (code: GrantCode, field: string, target: Key, value = ""): NodeGrant => ({ code, field, target, value });

function readPin({ id, version }: JsonObject, follows: readonly Key[], ...place: (string | number)[]): Pin {
  const agent = keyAt(id, ...place);
  const number = /^\d+$/.test(asText(version)) ? Number(version) : version;
  return {
    agent,
    version: typeof number === "number" || number === "latest" ? number : "current",
    ...(follows.includes(agent) && { follows: true }),
  };
}

function pinGrants(code: "agent" | "member", field: string, { agent, version, follows }: Pin): NodeGrant[] {
  return [link(code, field, agent), { ...link("pin", field, agent, String(version)), ...(follows && { follows }) }];
}

/** An unknown version is the one that the plan leaves only if the pin follows its agent. */
const hasUnknownVersion = ({ id, version }: JsonObject, follows: readonly Key[]): boolean =>
  version === UNKNOWN && !follows.includes(asText(id));

/** Grants a secret, and its use with each of the hosts. */
function secretGrants(field: string, secret: Partial<Grant>, hosts: HostGrant[]): Grant[] {
  const uses = hosts.map((host) => makeGrant("secret-host", field, { ...secret, ...host }));
  return [makeGrant("secret", field, secret), ...uses];
}

type HostGrant = Pick<Grant, "value" | "inList">;

const UNRESTRICTED: HostGrant[] = [{ value: ANY_HOST }];

const allowedHosts = (limits: JsonObject): HostGrant[] =>
  asTexts(limits.allowedHosts)
    .filter((host) => host !== UNKNOWN)
    .map(normalizeHost)
    .map((value) => ({ value, ...(value === ANY_HOST && { inList: true }) }));

export function agentNode(facts: NodeFacts & { ineffective?: string[] }, spec: JsonObject): AgentNode {
  const { follows, capabilities, ineffective = [], ...identity } = facts;
  return { ...identity, kind: "agent", setup: agentSetup(facts, spec), ineffective };
}

function agentSetup(facts: Omit<NodeFacts, "name">, spec: JsonObject): AgentSetup {
  const { key, follows = [] } = facts;
  const { agents } = asObject(spec.multiagent);
  const roster = asObjects(agents);
  // The service may give `self` back as the agent's own id. A pin on an earlier version of itself is a member.
  const isSelf = ({ type, id, version }: JsonObject): boolean =>
    type === "self" || (id === key && !(Number(version) < (facts.version ?? Infinity)));
  const isMember = (entry: JsonObject): boolean => entry.type === "agent" && !isSelf(entry);
  const members = roster.filter(isMember).map((entry, index) => ({
    ...readPin(entry, follows, key, "multiagent", index),
    ...(entry.tools !== undefined && { snapshot: agentSetup({ key: asText(entry.id) }, entry) }),
  }));
  // These entries name no other agent: `self`, an advisor, or an entry of a newer type.
  const otherEntries = roster
    .filter((entry) => !isMember(entry) && entry.type !== UNKNOWN)
    .map((entry) => (isSelf(entry) ? { type: "self" } : entry));
  const rawTools = asObjects(spec.tools).flatMap(({ type, wire }) => (type === "raw" ? [asObject(wire)] : []));
  const unknown = unknownFields(facts.unknown, {
    tools: hasUnknownEntry(spec.tools),
    mcpServers: hasUnknown(spec.mcpServers),
    skills: hasUnknownEntry(spec.skills),
    multiagent:
      spec.multiagent === UNKNOWN ||
      hasUnknownEntry(agents) ||
      roster.some((entry) => entry.type === UNKNOWN || hasUnknownVersion(entry, follows)),
  });

  const grants = [
    ...unknownGrants(unknown),
    ...asObjects(spec.mcpServers).map(serverGrant),
    ...[...groupBy(rawTools, ({ type }) => asText(type))].map(([type, tools]) =>
      makeGrant("raw-tool", "tools", { target: `unknown:${type}`, value: fingerprint(tools) }),
    ),
    ...asObjects(spec.skills).map(({ skillId, type }, index) =>
      link("skill", "skills", keyAt(skillId, key, "skills", index), asText(type)),
    ),
    ...members.flatMap((pin) => pinGrants("member", "multiagent", pin)),
    ...otherEntries.map((it) => makeGrant("member", "multiagent", { target: asText(it.type), value: fingerprint(it) })),
  ];
  // One unknown field must not hide what the known ones grant.
  const known = agentCapabilities(Object.fromEntries(Object.entries(spec).filter(([, value]) => value !== UNKNOWN)));
  return { capabilities: facts.capabilities ?? (known === UNKNOWN ? {} : known), grants, members };
}

function serverGrant({ name, type, url }: JsonObject): Grant {
  const host = hostOfUrl(asText(url));
  const sort = isQodersOwnServer(asText(url)) && { type: "qoder" };
  return makeGrant("server", "mcpServers", { target: asText(name), value: fingerprint([type, url]), host, ...sort });
}

/** Qoder hosts an MCP server whose tools administer the account. */
const isQodersOwnServer = (url: string): boolean =>
  ["mcp.qoder.com", "mcp.qoder.cn"].includes(hostOfUrl(url)) && /\/servers\/+qca(\/|$)/i.test(new URL(url).pathname);

export function deploymentNode({ follows = [], tokenless, ...identity }: NodeFacts, spec: JsonObject): DeploymentNode {
  const unknown = unknownFields(identity.unknown, {
    agent: spec.agent === UNKNOWN || hasUnknownVersion(asObject(spec.agent), follows),
    schedule: hasUnknown(spec.schedule),
    paused: spec.paused === UNKNOWN,
  });
  const agent = isObject(spec.agent) ? readPin(spec.agent, follows, identity.key, "agent") : undefined;
  const schedule =
    isObject(spec.schedule) && !hasUnknown(spec.schedule)
      ? { expression: asText(spec.schedule.expression), timezone: asText(spec.schedule.timezone) }
      : undefined;
  const paused = spec.paused === true;
  const grants = [
    ...(agent ? pinGrants("agent", "agent", agent) : []),
    ...runGrants({ key: identity.key, unknown, tokenless }, spec),
    ...(schedule
      ? [makeGrant("schedule", "schedule", { value: `${schedule.expression} (${schedule.timezone})` })]
      : []),
    ...(paused || unknown.paused ? [] : [makeGrant("active", "paused")]),
  ];
  return { ...identity, kind: "deployment", agent, schedule, paused, grants };
}

/** Gives what a deployment or a session hands its agent to work with. */
function runGrants(facts: Omit<NodeFacts, "name">, spec: JsonObject): NodeGrant[] {
  const { key } = facts;
  const unknown = unknownFields(facts.unknown, {
    vaultIds: spec.vaultIds === UNKNOWN,
    resources: hasUnknownEntry(spec.resources) || asObjects(spec.resources).some(({ type }) => type === UNKNOWN),
    environmentVariables: spec.environmentVariables === UNKNOWN,
    budget: hasUnknown(spec.budget),
  });
  const linkIfSet = (code: GrantCode, field: string): NodeGrant[] =>
    asText(spec[field]) ? [link(code, field, keyAt(spec[field], key, field))] : [];
  const mounts = asObjects(spec.resources).map((resource, index) => readMount(facts, resource, index));
  const credits = Number(asObject(spec.budget).maxCreditCost ?? Infinity);
  const budget = makeGrant("budget", "budget", { value: String(Number.isNaN(credits) ? Infinity : credits) });
  return [
    ...unknownGrants(unknown),
    ...linkIfSet("environment", "environmentId"),
    ...asList(spec.vaultIds).map((id, index) => link("vault", "vaultIds", keyAt(id, key, "vaultIds", index))),
    ...mountGrants("resources", mounts),
    // Any variable may be a secret, and nothing limits where the sandbox sends it.
    ...Object.keys(asObject(spec.environmentVariables)).flatMap((target) =>
      secretGrants("environmentVariables", { target, type: "variable" }, UNRESTRICTED),
    ),
    ...linkIfSet("tunnel", "tunnelId"),
    ...(unknown.budget ? [] : [budget]),
  ];
}

/** `target` is the key of a file or a memory store. Any other mount has a fingerprint there, and a `name`. */
type Mount = Pick<NodeGrant, "type" | "target" | "name"> & { writable: boolean };

function readMount({ key, tokenless = [] }: Omit<NodeFacts, "name">, resource: JsonObject, index: number): Mount {
  const { type, fileId, memoryStoreId, access, url } = resource;
  const keyOf = (id: unknown): Key => keyAt(id, key, "resources", index);
  switch (type) {
    case "file":
      return { type, target: keyOf(fileId), writable: false };
    case "memory_store":
      return { type: "memoryStore", target: keyOf(memoryStoreId), writable: access !== "read_only" };
    case "github_repository":
    case "git_repository": {
      const target = url === UNKNOWN ? keyOf(url) : fingerprint([type, url]);
      return { type: "repository", target, name: hostOfUrl(asText(url)), writable: !tokenless.includes(asText(url)) };
    }
    default:
      return { type: "other", target: fingerprint(resource), name: asText(type), writable: true };
  }
}

function mountGrants(field: string, mounts: Mount[]): NodeGrant[] {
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

/**
 * `spec` is shaped like a deployment's, but its `agent` is the snapshot: an agent's spec with `id` and `version`.
 * `showsRoster` says that the reply's `agent` had the key `multiagent`, if only as null.
 * Give every session of an account the same `shared` map, so that equal ones are stored and worked out once.
 */
export function sessionNode(
  { showsRoster = false, ...facts }: Identity & { createdAt: string; showsRoster?: boolean },
  spec: JsonObject,
  shared = new Map<string, SessionSetup>(),
): SessionNode {
  const agent = asObject(spec.agent);
  const pin = readPin(agent, []);
  const setup: SessionSetup = {
    agent: pin,
    agentName: asText(agent.name) || pin.agent,
    snapshot: agentSetup({ key: pin.agent, version: Number(pin.version) }, agent),
    showsRoster: showsRoster || agent.multiagent != null,
    grants: runGrants(facts, spec),
  };
  return { ...facts, kind: "session", setup: memo(shared, fingerprint(JSON.stringify(setup)), () => setup) };
}

export function environmentNode(identity: Identity, { config }: JsonObject): EnvironmentNode {
  const { type, networking, storage } = asObject(config);
  const limits = asObject(networking);
  const isUnknown = config === UNKNOWN || hasUnknown([type, networking, storage]);
  const isLimited = ["limited", "allowed_hosts", "allowlist"].includes(asText(limits.type));
  const isOpen = isObject(networking) && !isLimited && limits.type !== UNKNOWN;
  const openings = {
    mcpServers: isLimited && limits.allowMcpServers === true,
    packageManagers: isLimited && limits.allowPackageManagers === true,
    // Qoder's guides say that `limited` also reaches public services, and do not list them.
    limited: limits.type === "limited",
    // Qoder does not document its limits for an environment that sets none.
    default: networking == null && type !== "self_hosted" && !isUnknown,
    selfHosted: type === "self_hosted",
  };
  const buckets = asObjects(asObject(storage).buckets).map((bucket, index) => ({
    type: "bucket",
    target: fingerprint(omit(bucket, ["credential"])),
    name: String(index + 1),
    writable: true,
  }));
  const grants = [
    ...unknownGrants(unknownFields(identity.unknown, { config: isUnknown })),
    ...(isOpen ? UNRESTRICTED : allowedHosts(limits)).map((host) => makeGrant("host", "config", host)),
    ...Object.entries(openings).flatMap(([target, isSet]) => (isSet ? makeGrant("network", "config", { target }) : [])),
    ...mountGrants("config", buckets),
  ];
  return { ...identity, kind: "environment", grants };
}

/** For a live credential, `auth.networking` must be what the reply shows: a limit that it lacks is no limit. */
export function credentialNode(identity: Identity, { vaultId, auth }: JsonObject): CredentialNode {
  const { type, secretName, mcpServerUrl } = asObject(auth);
  const isKnown = auth !== UNKNOWN && !hasUnknown([type, secretName, mcpServerUrl]);
  const grants = [
    ...unknownGrants(unknownFields(identity.unknown, { auth: !isKnown })),
    ...(isKnown ? authGrants(asObject(auth)) : []),
  ];
  return { ...identity, kind: "credential", vault: keyAt(vaultId, identity.key, "vaultId"), grants };
}

/** A server's token is named by its host, and a variable by its name. */
function authGrants({ type, secretName, mcpServerUrl, networking, refresh }: JsonObject): Grant[] {
  if (typeof mcpServerUrl === "string") {
    const token = { target: fingerprint([type, mcpServerUrl]), name: hostOfUrl(mcpServerUrl), type: "server" };
    const hosts = new Set(asTexts([mcpServerUrl, asObject(refresh).tokenEndpoint]).map(hostOfUrl));
    const uses = [...hosts].map((value) => ({ value }));
    return secretGrants("auth", token, uses);
  }
  const limits = asObject(networking);
  const isLimited = limits.type === "limited" && !hasUnknown(limits);
  const name = asText(secretName) || asText(type);
  const variable = { target: fingerprint([type, secretName]), name, type: "variable" };
  return secretGrants("auth", variable, isLimited ? allowedHosts(limits) : UNRESTRICTED);
}

export const plainNode = (kind: PlainNode["kind"], identity: Identity): PlainNode => ({ ...identity, kind });
