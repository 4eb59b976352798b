// What an environment grants: its network and its buckets.

import { makeGrant, unknownGrants } from "../../model/access/grants";
import { allowedHosts, fingerprint, mountGrants, unknownFields, UNRESTRICTED } from "../../model/access/node-parts";
import type { EnvironmentNode, Identity } from "../../model/access/nodes";
import { asObject, asObjects, asText, hasUnknown, isObject, type JsonObject, omit, UNKNOWN } from "../../model/json";
import type { NodeBuilder } from "../node";

export const node: NodeBuilder = {
  kind: "environment",
  fields: ["config"],
  build(facts, spec, reply) {
    // Buckets are not managed, so only a reply shows them.
    const { storage } = asObject(reply?.config);
    return environmentNode(facts, storage ? { config: { ...asObject(spec.config), storage } } : spec);
  },
};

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
