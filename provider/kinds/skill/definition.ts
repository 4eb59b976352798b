import { derivedField, metadataField, scalarField, type SpecFrom } from "../../core/fields";
import { bytesHashField, contentTraits } from "../fields";

export const fields = {
  name: derivedField("path", scalarField({ replaces: true })),
  displayTitle: scalarField({ replaces: true }),
  contentHash: derivedField("path", scalarField({ ...contentTraits, affects: { code: true } })),
  bytesHash: bytesHashField,
  metadata: metadataField({ replaces: true }),
};

export type SkillSpec = SpecFrom<typeof fields>;

export const definition = { type: "Skill", fields, fixedMarker: true };
