import * as z from "zod";
import { argumentsOf, byType, filled, hostName, httpUrl, object, prefixedId, variableName } from "../schema";
import type { fields } from "./definition";

/** An adopted credential may omit its secrets. `check` requires them of a new one. */
const secret = filled.nullish();
const mcpServerUrl = httpUrl.max(2048).describe("Exactly the URL that the agent's `mcp_servers` has.");

const refresh = object({
  clientId: filled.describe("The OAuth client's id."),
  refreshToken: secret.describe("The refresh token. It must be a `$var`."),
  tokenEndpoint: httpUrl.describe("The URL that issues tokens."),
  tokenEndpointAuth: byType({
    none: {},
    client_secret_basic: { clientSecret: secret.describe("The client's secret. It must be a `$var`.") },
    client_secret_post: { clientSecret: secret.describe("The client's secret. It must be a `$var`.") },
  }).describe("How the client proves who it is."),
  resource: z.string().nullish().describe("The resource for which tokens are requested."),
  scope: z.string().nullish().describe("The scopes that are requested."),
});

export const schema = argumentsOf<typeof fields>({
  vaultId: prefixedId("vault_", "a vault").describe("The vault that it is in."),
  auth: byType({
    static_bearer: { mcpServerUrl, token: secret.describe("The bearer token. It must be a `$var`.") },
    environment_variable: {
      secretName: variableName.describe("The variable's name."),
      secretValue: secret.describe("The variable's value. It must be a `$var`."),
      networking: byType({
        unrestricted: {},
        limited: { allowedHosts: z.array(hostName).min(1).describe("The hosts for which the secret may be used.") },
      })
        .nullish()
        .describe(
          "Where the secret may go. Qoder is not known to enforce this, so limit the environment's network too.",
        ),
    },
    mcp_oauth: {
      mcpServerUrl,
      accessToken: secret.describe("The access token. It must be a `$var`."),
      expiresAt: z.iso
        .datetime({ offset: true, error: "is not a time. Give one like 2030-01-31T12:00:00Z." })
        .nullish()
        .describe("When the access token expires, in RFC 3339."),
      refresh: refresh.nullish().describe("How Qoder gets the next token."),
    },
  }).describe(
    "The secret, and what it is for. While the adopt file lists the credential, a `$var` with no value keeps the live secret.",
  ),
});
