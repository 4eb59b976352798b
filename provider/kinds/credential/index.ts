import { path } from "../../api/path";
import { known } from "../../model/fields";
import { asObject } from "../../model/json";
import { buildSpec } from "../normalize";
import type { Kind } from "../kind";
import { changedFields, toCamel, toSnake, usualRoutes, type Wire } from "../wire";
import { authPatch, normalizeAuth, omittedValues, requiresReplacement, restoreAuth, writesSecret } from "./auth";
import { type CredentialSpec, definition, fields } from "./definition";
import { emptyLimitFaults, isLimited, unconfirmedLimits, withDefaultNetworking } from "./networking";
import { node } from "./node";

const collection = ({ vaultId = "" }: CredentialSpec): string => path`/vaults/${vaultId}/credentials`;

/** The vault's id is in the path, not in the body. */
const toWire = ({ auth }: { auth?: unknown }): Wire<Omit<CredentialSpec, "vaultId">> => ({ auth: toSnake(auth) });

export const credential: Kind<CredentialSpec> = {
  ...definition,
  noun: "credential",
  idPrefix: "vcred_",
  inputs: {
    normalize: (args) => buildSpec(fields, { ...args, auth: normalizeAuth(withDefaultNetworking(args.auth)) }),
    omittedValues,
    crossFieldErrors: ({ auth }) => emptyLimitFaults(known(auth)?.networking),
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
    parse: (reply) => ({
      spec: { vaultId: reply.vault_id, auth: normalizeAuth(toCamel(reply.auth)) },
      computed: isLimited(asObject(reply.auth).networking) ? { hostLimitShown: true } : {},
    }),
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
