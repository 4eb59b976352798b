import { z } from "zod";
import { invalid } from "../store/errors";
import type { Kind, Stored } from "../store/kind";
import { requireLiveParent } from "../store/operations";
import { anyObject, anyText, httpUrl, isObject, merge, nonEmpty, parse } from "../store/validation";

const vaultCreation = z.strictObject({ display_name: nonEmpty(255), metadata: anyObject.optional() });

export const vaults: Kind<Stored & { display_name: string }> = {
  collection: "vaults",
  type: "vault",
  prefix: "vault",
  label: "Vault",
  removal: ["archive", "delete"],
  filters: { name: (name) => (vault) => vault.display_name === name },
  create: (body, base) => merge(base, parse(vaultCreation, body)),
};

const mcp_server_url = httpUrl.max(2048);

const auth = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("static_bearer"), mcp_server_url, token: nonEmpty() }),
  z.strictObject({
    type: z.literal("environment_variable"),
    secret_name: z.string().refine((name) => /^[A-Za-z_]\w*$/.test(name), "must be the name of a variable"),
    secret_value: nonEmpty(),
    networking: z
      .discriminatedUnion("type", [
        z.strictObject({ type: z.literal("unrestricted") }),
        z.strictObject({ type: z.literal("limited"), allowed_hosts: z.array(nonEmpty()) }),
      ])
      .optional(),
  }),
  z.strictObject({
    type: z.literal("mcp_oauth"),
    mcp_server_url,
    access_token: nonEmpty(),
    expires_at: z.iso.datetime({ offset: true }).nullish(),
    refresh: z
      .strictObject({
        client_id: nonEmpty(),
        refresh_token: nonEmpty(),
        token_endpoint: httpUrl,
        token_endpoint_auth: z.discriminatedUnion("type", [
          z.strictObject({ type: z.literal("none") }),
          z.strictObject({ type: z.enum(["client_secret_basic", "client_secret_post"]), client_secret: nonEmpty() }),
        ]),
        resource: z.string().nullish(),
        scope: z.string().nullish(),
      })
      .optional(),
  }),
]);

type Fields = Record<string, unknown>;

const credentialCreation = z.strictObject({ auth, display_name: z.string().nullish(), metadata: anyObject.optional() });
const credentialChange = z.strictObject({ auth: anyObject.optional(), metadata: anyObject.optional() });

/** A rotation must name its `type`, and keeps what it omits. It cannot change what identifies the credential. */
function rotate(current: Fields, sent: Fields): Fields {
  parse(anyText, sent.type, "auth.type");
  const fixed = ["type", "mcp_server_url", "secret_name"].find((key) => key in sent && sent[key] !== current[key]);
  if (fixed) throw invalid(`Field 'auth.${fixed}' cannot be changed.`);
  const refresh = isObject(sent.refresh) && { refresh: { ...(current.refresh as Fields), ...sent.refresh } };
  return parse(auth, { ...current, ...sent, ...refresh }, "auth");
}

export const credentials: Kind<Stored & { auth: Fields }> = {
  collection: "credentials",
  type: "vault_credential",
  prefix: "vcred",
  label: "Credential",
  removal: ["archive", "delete"],
  secretsIn: "auth",
  parent: { kind: vaults, field: "vault_id" },

  create(body, base, context) {
    const vault_id = requireLiveParent(credentials, context.parentId, context);
    return merge(base, { ...parse(credentialCreation, body), vault_id, display_name: null });
  },

  update(current, body) {
    const { auth, metadata } = parse(credentialChange, body);
    return merge(current, { auth: auth ? rotate(current.auth, auth) : current.auth, metadata });
  },

  view: ({ auth }, settings) => (settings.dropCredentialNetworking ? { auth: { ...auth, networking: undefined } } : {}),
};
