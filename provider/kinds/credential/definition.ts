import { hostOfUrl } from "../../access/hosts";
import { MASK, metadataField, scalarField, type SpecFrom } from "../../core/fields";
import { asText } from "../../core/json";
import { mergeParts } from "../../core/merge-parts";
import { objectField } from "../fields";
import { isSameRequest, type Networking } from "./networking";

/** The keys that the provider reads by name. `schema.ts` has each form of `auth` in full. */
export interface Auth {
  type: "static_bearer" | "environment_variable" | "mcp_oauth";
  mcpServerUrl?: string;
  secretName?: string;
  networking?: Networking;
  refresh?: { tokenEndpoint?: string };
}

const SECRET_KEYS = ["token", "secretValue", "accessToken", "refreshToken", "clientSecret"];
const PUBLIC_LEAVES = ["type", "secretName", "networking", "refresh.tokenEndpointAuth.type"];
const URL_LEAVES = ["mcpServerUrl", "refresh.tokenEndpoint"];

export const fields = {
  vaultId: scalarField({ replaces: true, text: () => undefined }),
  auth: objectField<Auth>(["refresh", "refresh.tokenEndpointAuth"], {
    satisfies: isSameRequest,
    mergeLeaf: mergeParts,
    secretKeys: SECRET_KEYS,
    describedByGrant: (leaf) => ["networking", "secretName", "type"].includes(leaf),
    rotates: ({ leaf, to }) => (to && SECRET_KEYS.includes(leaf.split(".").at(-1) ?? "") ? "its secret" : undefined),
    mask(leaf, value) {
      if (URL_LEAVES.includes(leaf)) return `https://${hostOfUrl(asText(value))}/${MASK}`;
      return PUBLIC_LEAVES.includes(leaf) ? value : MASK;
    },
  }),
  metadata: metadataField(),
};

export type CredentialSpec = SpecFrom<typeof fields>;

export const definition = { type: "Credential", fields };
