import * as z from "zod";
import { argumentsOf, byType, filled, hostName, httpUrl, object, prefixedId, variableName } from "../schema";
import type { fields } from "./definition";

/** An adopted credential may omit its secrets. `check` requires them of a new one. */
const secret = filled.nullish();
const mcpServerUrl = httpUrl.max(2048);

const refresh = object({
  clientId: filled,
  refreshToken: secret,
  tokenEndpoint: httpUrl,
  tokenEndpointAuth: byType({
    none: {},
    client_secret_basic: { clientSecret: secret },
    client_secret_post: { clientSecret: secret },
  }),
  resource: z.string().nullish(),
  scope: z.string().nullish(),
});

export const schema = argumentsOf<typeof fields>({
  vaultId: prefixedId("vault_", "a vault"),
  auth: byType({
    static_bearer: { mcpServerUrl, token: secret },
    environment_variable: {
      secretName: variableName,
      secretValue: secret,
      networking: byType({ unrestricted: {}, limited: { allowedHosts: z.array(hostName).min(1) } }).nullish(),
    },
    mcp_oauth: {
      mcpServerUrl,
      accessToken: secret,
      expiresAt: z.iso
        .datetime({ offset: true, error: "is not a time. Give one like 2030-01-31T12:00:00Z." })
        .nullish(),
      refresh: refresh.nullish(),
    },
  }),
});
