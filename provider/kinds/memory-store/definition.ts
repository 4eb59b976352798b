import { metadataField, scalarField, type SpecFrom } from "../../core/fields";

export const fields = { name: scalarField(), description: scalarField(), metadata: metadataField() };

export type MemoryStoreSpec = SpecFrom<typeof fields>;

export const definition = { type: "MemoryStore", fields };
