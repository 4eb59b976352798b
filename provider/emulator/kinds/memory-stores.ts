import { z } from "zod";
import { createdAtFilters, type Kind, type Stored } from "../store/kind";
import { anyObject, filled, mergeMetadata, newMetadata, parse } from "../store/validation";

interface MemoryStore extends Stored {
  name: string;
  description: string;
  entry_count: number;
  total_size: number;
}

const creation = z.strictObject({ name: filled(), description: z.string().optional(), metadata: anyObject.optional() });
const change = creation.partial();

export const memoryStores: Kind<MemoryStore> = {
  collection: "memory_stores",
  type: "memory_store",
  prefix: "memstore",
  label: "Memory store",
  archivable: true,
  deleteReply: { type: "memory_store_deleted" },
  filters: createdAtFilters,

  create(body, base) {
    const { metadata, ...fields } = parse(creation, body);
    return { ...base, description: "", ...fields, entry_count: 0, total_size: 0, metadata: newMetadata(metadata) };
  },

  update(current, body) {
    const { metadata, ...fields } = parse(change, body);
    return { ...current, ...fields, metadata: mergeMetadata(current.metadata, metadata) };
  },

  move(current, field, value) {
    if (field !== "entry_count" && field !== "total_size") return undefined;
    return { ...current, [field]: parse(z.int().nonnegative(), value, field) };
  },

  view: ({ archived_at }) => ({ status: archived_at ? "archived" : "active" }),
};
