import { metadata, scalar } from "../../model/fields";
import { plainSpec } from "../canonical";
import type { Kind } from "../kind";
import { usualRoutes } from "../wire";

const { collection, create } = usualRoutes("/vaults", (spec) => ({ display_name: spec.displayName }));

export const vault: Kind = {
  type: "Vault",
  noun: "vault",
  idPrefix: "vault_",
  nameField: "displayName",
  disposals: ["archive", "delete"],
  holds: "its credentials",
  // Some of them may not be ours, and no secret can be read back.
  guarded: true,
  fields: { displayName: scalar({ replaces: true }), metadata: metadata({ replaces: true }) },
  loadRules: () => import("./schema.js"),
  canonical: (args) => plainSpec(args, ["displayName"]),
  read: (reply) => ({ spec: { displayName: reply.display_name } }),
  collection,
  create,
};
