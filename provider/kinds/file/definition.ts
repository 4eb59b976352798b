import { derivedField, metadataField, scalarField, type SpecFrom } from "../../core/fields";
import { bytesHashField, contentTraits } from "../fields";

export const fields = {
  name: scalarField({ replaces: true, repeatedBy: ["filename"] }),
  contentHash: derivedField("path", scalarField({ ...contentTraits, replaces: true, affects: { code: true } })),
  bytesHash: bytesHashField,
  metadata: metadataField({ replaces: true }),
};

export type FileSpec = SpecFrom<typeof fields>;

export const definition = { type: "File", fields, fixedMarker: true };
