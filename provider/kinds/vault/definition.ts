import { metadataField, scalarField, type SpecFrom } from "../../core/fields";

export const fields = { displayName: scalarField({ replaces: true }), metadata: metadataField({ replaces: true }) };

export type VaultSpec = SpecFrom<typeof fields>;

export const definition = { type: "Vault", fields, fixedMarker: true };
