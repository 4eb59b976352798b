// What a credential grants: a secret, and the hosts that it may be sent to.

import { type Grant, unknownGrants } from "../../model/access/grants";
import { hostOfUrl } from "../../model/access/hosts";
import {
  allowedHosts,
  fingerprint,
  keyAt,
  secretGrants,
  unknownFields,
  UNRESTRICTED,
} from "../../model/access/node-parts";
import type { CredentialNode, Identity } from "../../model/access/nodes";
import type { Spec } from "../../model/fields";
import { asObject, asText, asTexts, hasUnknown, type JsonObject, UNKNOWN } from "../../model/json";
import type { NodeBuilder } from "../node";

export const node: NodeBuilder = { kind: "credential", fields: ["auth"], nameOf, build: credentialNode };

function nameOf({ auth }: Spec): string {
  const { secretName, mcpServerUrl } = asObject(auth);
  return typeof mcpServerUrl === "string" ? hostOfUrl(mcpServerUrl) : asText(secretName);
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
