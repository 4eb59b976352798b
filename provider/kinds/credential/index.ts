import { path } from "../../api/request";
import { known } from "../../core/fields";
import * as read from "../../core/readers";
import type { Kind } from "../kind";
import { buildSpec } from "../normalize";
import { changedFields, toCamel, toSnake, usualRoutes, type Wire } from "../wire";
import { authPatch, normalizeAuth, omittedValues, requiresReplacement, restoreAuth, writesSecret } from "./auth";
import { type CredentialSpec, definition, fields } from "./definition";
import { emptyLimitFaults, isLimited, unconfirmedLimits, withDefaultNetworking } from "./networking";
import { node } from "./node";

const collection = ({ vaultId = "" }: CredentialSpec): string => path`/vaults/${vaultId}/credentials`;

/** The vault's id is in the path, not in the body. */
const toWire = ({ auth }: { auth?: unknown }): Wire<Omit<CredentialSpec, "vaultId">> => ({ auth: toSnake(auth) });

const readCredential = read.object({
  vault_id: read.text,
  auth: read.object({
    type: read.text,
    mcp_server_url: read.text,
    secret_name: read.text,
    refresh: read.object({ token_endpoint: read.text }),
  }),
});

export const credential: Kind<CredentialSpec> = {
  ...definition,
  noun: "credential",
  idPrefix: "vcred_",
  inputs: {
    normalize: (args) => buildSpec(fields, { ...args, auth: normalizeAuth(withDefaultNetworking(args.auth)) }),
    omittedValues,
    crossFieldErrors: ({ auth }) => emptyLimitFaults(known(known(auth)?.networking)),
    uniqueKey({ auth }) {
      const key = (["mcpServerUrl", "secretName"] as const).find((each) => known(auth)?.[each] !== undefined);
      return key && { path: `auth.${key}`, value: known(auth)?.[key] };
    },
  },
  remote: {
    listReturnsFullObjects: true,
    parent: { type: "Vault", field: "vaultId" },
    requiresReplacement,
    writesSecret,
    unconfirmedLimits: (live, desired) => unconfirmedLimits(live.auth?.networking, known(desired.auth)?.networking),
    parse(reply) {
      const { vault_id: vaultId, auth } = readCredential(reply);
      const computed = isLimited(auth?.networking) ? { hostLimitShown: true } : {};
      return { spec: { vaultId, auth: normalizeAuth(toCamel(auth)) }, computed };
    },
    restoreWriteOnlyFields: ({ spec }, prior) => ({ ...spec, auth: restoreAuth(spec.auth, prior) }),
    ...usualRoutes(collection, toWire),
    update(api, { id, spec }, request) {
      const body = changedFields(toWire({ auth: authPatch(spec.auth, request.next.auth) }), request);
      return api.request({ method: "POST", path: collection(spec) + path`/${id}`, body });
    },
  },
  node,
  concurrency: { by: "read-first" },
  removal: { routes: ["archive", "delete"], revokes: true },
  references: [{ path: "vaultId", target: "Vault" }],
};
