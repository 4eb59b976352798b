// What an environment grants: its network and its buckets.

import { makeGrant, unknownGrants } from "../../access/grants";
import { allowedHosts, fingerprint, mountGrants, unknownFields, UNRESTRICTED } from "../../access/node-parts";
import type { EnvironmentNode, Identity } from "../../access/nodes";
import { known, type Planned } from "../../core/fields";
import { hasUnknown, isObject, type JsonObject, omit, UNKNOWN } from "../../core/json";
import type { NodeBuilder } from "../node";
import type { Config, EnvironmentSpec } from "./definition";
import { readConfig } from "./update";

export const node: NodeBuilder<EnvironmentSpec> = {
  kind: "environment",
  fields: ["config"],
  // Buckets are not managed, so only a reply has them.
  build: (facts, spec, reply) => environmentNode(facts, spec, readConfig(reply?.config)?.storage?.buckets),
};

export function environmentNode(
  identity: Identity,
  { config }: Planned<EnvironmentSpec>,
  liveBuckets: JsonObject[] = [],
): EnvironmentNode {
  const { type, networking } = known(config) ?? {};
  const limits: Partial<Planned<NonNullable<Config["networking"]>>> = known(networking) ?? {};
  const isUnknown = config === UNKNOWN || hasUnknown([type, networking]);
  const isLimited = ["limited", "allowed_hosts", "allowlist"].includes(limits.type ?? "");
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
  const buckets = liveBuckets.map((bucket, index) => ({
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
