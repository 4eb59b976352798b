import { asText } from "../../core/json";
import type { Kind } from "../kind";
import { buildSpec } from "../normalize";
import { usualRoutes, type Wire } from "../wire";
import { definition, fields, type VaultSpec } from "./definition";

const toWire = (spec: VaultSpec): Wire<VaultSpec> => ({ display_name: spec.displayName });
const { collection, create } = usualRoutes(() => "/vaults", toWire);

export const vault: Kind<VaultSpec> = {
  ...definition,
  noun: "vault",
  idPrefix: "vault_",
  inputs: {
    nameField: "displayName",
    normalize: (args) => buildSpec(fields, args),
  },
  remote: {
    listReturnsFullObjects: true,
    parse: (reply) => ({ spec: { displayName: reply.display_name } }),
    collection,
    create,
  },
  node: {
    kind: "vault",
    // A vault may contain anyone's credentials, so they count as unknown until they have been listed.
    // For a vault that is yet to be created, the caller passes `unknown: {}`.
    build: (facts, { displayName }) => ({
      ...facts,
      kind: "vault",
      displayName: asText(displayName),
      unknown: facts.unknown ?? { credentials: "unread" },
    }),
  },
  concurrency: { by: "read-first" },
  // A vault may contain credentials of other stacks, and no secret can be read back.
  removal: { routes: ["archive", "delete"], loses: "its credentials", guards: "contents", replaceOnlyOnRequest: true },
};
