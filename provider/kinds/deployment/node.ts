// What a deployment grants.

import { type GrantCode, makeGrant, unknownGrants } from "../../access/grants";
import { hostOfUrl } from "../../access/hosts";
import {
  fingerprint,
  hasUnknownEntry,
  hasUnknownVersion,
  keyAt,
  link,
  type MountFacts,
  mountGrants,
  pinGrants,
  readPin,
  secretGrants,
  unknownFields,
  UNRESTRICTED,
} from "../../access/node-parts";
import type { DeploymentNode, Key, NodeFacts, NodeGrant } from "../../access/nodes";
import { known, knownEntries, type Planned } from "../../core/fields";
import { hasUnknown, isObject, UNKNOWN } from "../../core/json";
import type { NodeBuilder } from "../node";
import type { DeploymentSpec, Mount } from "./definition";

export const node: NodeBuilder<DeploymentSpec> = {
  kind: "deployment",
  fields: [
    ...["agent", "environmentId", "resources", "repositoryTokens", "vaultIds", "tunnelId", "environmentVariables"],
    ...["schedule", "paused", "budget"],
  ],
  // No reply shows tokens, so a live repository counts as having one.
  build: (facts, spec, reply) => deploymentNode({ tokenless: reply ? [] : tokenlessUrls(spec), ...facts }, spec),
};

function tokenlessUrls({ resources, repositoryTokens }: Planned<DeploymentSpec>): string[] {
  if (repositoryTokens === UNKNOWN) return [];
  const withToken = knownEntries(repositoryTokens).map(({ url }) => url);
  return knownEntries(resources).flatMap(({ url }) => (url === undefined || withToken.includes(url) ? [] : url));
}

export function deploymentNode(
  { follows = [], tokenless, ...identity }: NodeFacts,
  spec: Planned<DeploymentSpec>,
): DeploymentNode {
  const unknown = unknownFields(identity.unknown, {
    agent: spec.agent === UNKNOWN || hasUnknownVersion(spec.agent ?? {}, follows),
    schedule: hasUnknown(spec.schedule),
    paused: spec.paused === UNKNOWN,
  });
  const agent = isObject(spec.agent) ? readPin(spec.agent, follows, identity.key, "agent") : undefined;
  const schedule =
    isObject(spec.schedule) && !hasUnknown(spec.schedule)
      ? { expression: spec.schedule.expression ?? "", timezone: spec.schedule.timezone ?? "" }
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
  const hasRubric = knownEntries(spec.initialEvents).some(({ rubric }) => rubric);
  return {
    ...identity,
    kind: "deployment",
    agent,
    schedule,
    paused,
    ...(hasRubric && { hasRubric }),
    grants,
    labels: spec.metadata,
  };
}

/** Gives what a deployment or a session hands its agent to work with. */
export function runGrants(facts: Omit<NodeFacts, "name">, spec: Planned<Omit<DeploymentSpec, "agent">>): NodeGrant[] {
  const { key } = facts;
  const unknown = unknownFields(facts.unknown, {
    vaultIds: spec.vaultIds === UNKNOWN,
    resources: hasUnknownEntry(spec.resources) || knownEntries(spec.resources).some(({ type }) => type === UNKNOWN),
    environmentVariables: spec.environmentVariables === UNKNOWN,
    budget: hasUnknown(spec.budget),
  });
  const linkIfSet = (code: GrantCode, field: "environmentId" | "tunnelId"): NodeGrant[] =>
    spec[field] ? [link(code, field, keyAt(spec[field], key, field))] : [];
  const mounts = knownEntries(spec.resources).map((resource, index) => readMount(facts, resource, index));
  const credits = Number(known(spec.budget)?.maxCreditCost ?? Infinity);
  const budget = makeGrant("budget", "budget", { value: String(Number.isNaN(credits) ? Infinity : credits) });
  return [
    ...unknownGrants(unknown),
    ...linkIfSet("environment", "environmentId"),
    ...(known(spec.vaultIds) ?? []).map((id, index) => link("vault", "vaultIds", keyAt(id, key, "vaultIds", index))),
    ...mountGrants("resources", mounts),
    // Any variable may be a secret, and nothing limits where the sandbox sends it.
    ...Object.keys(known(spec.environmentVariables) ?? {}).flatMap((target) =>
      secretGrants("environmentVariables", { target, type: "variable" }, UNRESTRICTED),
    ),
    ...linkIfSet("tunnel", "tunnelId"),
    ...(unknown.budget ? [] : [budget]),
  ];
}

function readMount(
  { key, tokenless = [] }: Omit<NodeFacts, "name">,
  resource: Planned<Mount>,
  index: number,
): MountFacts {
  const { type = "", fileId, memoryStoreId, access, url } = resource;
  const keyOf = (id?: string): Key => keyAt(id, key, "resources", index);
  switch (type) {
    case "file":
      return { type, target: keyOf(fileId), writable: false };
    case "memory_store":
      return { type: "memoryStore", target: keyOf(memoryStoreId), writable: access !== "read_only" };
    case "github_repository":
    case "git_repository": {
      const target = url === UNKNOWN ? keyOf(url) : fingerprint([type, url]);
      return { type: "repository", target, name: hostOfUrl(url ?? ""), writable: !tokenless.includes(url ?? "") };
    }
    default:
      return { type: "other", target: fingerprint(resource), name: type, writable: true };
  }
}
