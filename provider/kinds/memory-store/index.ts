import { warnIfOnlyAPath } from "../warnings";
import { buildSpec } from "../normalize";
import type { Kind } from "../kind";
import { plainNodes } from "../node";
import { usualRoutes, type Wire } from "../wire";
import { definition, fields, type MemoryStoreSpec } from "./definition";

const toWire = ({ name, description = "" }: MemoryStoreSpec): Wire<MemoryStoreSpec> => ({ name, description });

export const memoryStore: Kind<MemoryStoreSpec> = {
  ...definition,
  noun: "memory store",
  idPrefix: "memstore_",
  inputs: {
    nameField: "name",
    normalize: (args) => buildSpec(fields, args),
    warnings: (spec) => warnIfOnlyAPath("description", spec.description),
  },
  remote: {
    listReturnsFullObjects: true,
    parse: (reply) => ({
      spec: { name: reply.name, description: reply.description },
      computed: { entryCount: reply.entry_count ?? 0, totalSize: reply.total_size ?? 0 },
    }),
    ...usualRoutes(() => "/memory_stores", toWire),
  },
  node: plainNodes("memoryStore"),
  concurrency: { by: "read-first" },
  removal: { routes: ["archive", "delete"], loses: "its memories", guards: "contents" },
};
