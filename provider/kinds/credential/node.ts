// What a credential grants: a secret, and the hosts that it may be sent to.

import { type Grant, unknownGrants } from "../../access/grants";
import { hostOfUrl } from "../../access/hosts";
import { allowedHosts, fingerprint, keyAt, secretGrants, unknownFields, UNRESTRICTED } from "../../access/node-parts";
import type { CredentialNode, Identity } from "../../access/nodes";
import { known, type Planned } from "../../core/fields";
import { hasUnknown, UNKNOWN } from "../../core/json";
import type { NodeBuilder } from "../node";
import type { Auth, CredentialSpec } from "./definition";

export const node: NodeBuilder<CredentialSpec> = {
  kind: "credential",
  fields: ["auth"],
  nameOf,
  build: credentialNode,
};

function nameOf({ auth }: Planned<CredentialSpec>): string {
  const { secretName, mcpServerUrl } = known(auth) ?? {};
  return typeof mcpServerUrl === "string" ? hostOfUrl(mcpServerUrl) : (secretName ?? "");
}

/** For a live credential, `auth.networking` must be what the reply shows: a limit that it lacks is no limit. */
export function credentialNode(identity: Identity, { vaultId, auth }: Planned<CredentialSpec>): CredentialNode {
  const { type, secretName, mcpServerUrl } = known(auth) ?? {};
  const isKnown = auth !== UNKNOWN && !hasUnknown([type, secretName, mcpServerUrl]);
  const grants = [
    ...unknownGrants(unknownFields(identity.unknown, { auth: !isKnown })),
    ...(isKnown ? authGrants(auth ?? {}) : []),
  ];
  return { ...identity, kind: "credential", vault: keyAt(vaultId, identity.key, "vaultId"), grants };
}

/** A server's token is named by its host, and a variable by its name. */
function authGrants({ type, secretName, mcpServerUrl, networking, refresh }: Partial<Planned<Auth>>): Grant[] {
  if (typeof mcpServerUrl === "string") {
    const token = { target: fingerprint([type, mcpServerUrl]), name: hostOfUrl(mcpServerUrl), type: "server" };
    const hosts = new Set([mcpServerUrl, known(refresh)?.tokenEndpoint ?? mcpServerUrl].map(hostOfUrl));
    const uses = [...hosts].map((value) => ({ value }));
    return secretGrants("auth", token, uses);
  }
  const limits = known(networking);
  const isLimited = limits?.type === "limited" && !hasUnknown(limits);
  const name = secretName || type || "";
  const variable = { target: fingerprint([type, secretName]), name, type: "variable" };
  return secretGrants("auth", variable, isLimited ? allowedHosts(limits) : UNRESTRICTED);
}
