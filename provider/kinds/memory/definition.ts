import { metadataField, scalarField, type SpecFrom } from "../../core/fields";
import { asText } from "../../core/json";

export const fields = {
  memoryStoreId: scalarField({ replaces: true, affects: { prompt: true }, text: () => undefined }),
  path: scalarField({ replaces: true, affects: { prompt: true } }),
  // Qoder does not document whether it trims the text.
  content: scalarField({
    affects: { prompt: true },
    text: (_leaf, value) => asText(value),
    repeatedBy: ["appliedHash"],
    satisfies: (live, desired) => live === String(desired).trim(),
  }),
  metadata: metadataField(),
};

export type MemorySpec = SpecFrom<typeof fields>;

export const definition = { type: "Memory", fields };
