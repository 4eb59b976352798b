import { createHash } from "node:crypto";
import type { QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { path } from "../../api/request";
import { UserError } from "../../core/errors";
import { asText, withoutEmpty } from "../../core/json";
import * as read from "../../core/readers";
import type { Kind, Observed } from "../kind";
import { plainNodes } from "../node";
import { buildSpec } from "../normalize";
import { readMarker } from "../observe";
import { warnIfOnlyAPath } from "../warnings";
import { usualRoutes, type Wire } from "../wire";
import { definition, fields, type MemorySpec } from "./definition";

const readMemory = read.object({ id: read.text, path: read.text, content_sha256: read.text, metadata: read.record });

type WireMemory = read.Result<typeof readMemory>;

const collection = ({ memoryStoreId = "" }: MemorySpec): string => path`/memory_stores/${memoryStoreId}/memories`;

/** The store's id is in the URL, not in the body. */
const toWire = ({ path, content }: MemorySpec): Wire<Omit<MemorySpec, "memoryStoreId">> => ({ path, content });

/** Gives the hash of the live text, by which the service detects a stale write. */
const contentHash = ({ reply, spec: { content = "" } }: Observed<MemorySpec>): string =>
  readMemory(reply)?.content_sha256 || createHash("sha256").update(content).digest("hex");

export const memory: Kind<MemorySpec> = {
  ...definition,
  noun: "memory",
  idPrefix: "mem_",
  inputs: {
    normalize: (args) => buildSpec(fields, args),
    warnings: (spec) => warnIfOnlyAPath("content", spec.content),
    uniqueKey: (spec) => ({ path: "path", value: spec.path, isEnforced: true }),
  },
  remote: {
    parent: { type: "MemoryStore", field: "memoryStoreId" },
    collection,
    parse: (reply) => ({
      spec: { memoryStoreId: reply.memory_store_id ?? reply.store_id, path: reply.path, content: reply.content },
      computed: withoutEmpty({ version: reply.version }),
    }),
    async refuseIfTaken(api, spec, leaving) {
      const taken = await findAtPath(api, spec);
      if (!taken || leaving(taken.id)) return;
      throw new UserError(
        `The store already has a memory at the new path, ${taken.id}, so this one was left as it is. ` +
          "Choose another path, or remove that memory first.",
      );
    },
    async create(api, spec, idempotencyKey) {
      try {
        return await usualRoutes(collection, toWire).create(api, spec, idempotencyKey);
      } catch (error) {
        throw error instanceof ApiError && error.status === 409 ? await explainConflict(api, spec, error) : error;
      }
    },
    update(api, live, { next, changed, metadataPatch }) {
      // Qoder does not document whether it merges metadata. This body is right if it does, and if it does not.
      const metadata = changed.includes("metadata") && { ...readMemory(live.reply)?.metadata, ...metadataPatch };
      const body = { content: next.content, content_sha256: contentHash(live), ...(metadata && { metadata }) };
      return api.request({ method: "POST", path: collection(next) + path`/${live.id}`, body });
    },
  },
  node: { ...plainNodes("memory"), nameOf: (spec) => asText(spec.path) },
  concurrency: { by: "hash", hash: contentHash },
  removal: { routes: ["delete"], loses: "any edits that agents made to it", guards: "edits", editedField: "content" },
  isData: true,
  references: [{ path: "memoryStoreId", target: "MemoryStore" }],
};

/** The API has no read by path. */
async function findAtPath(api: QoderClient, spec: MemorySpec): Promise<(WireMemory & { id: string }) | undefined> {
  const found = readMemory((await api.list(collection(spec))).find((item) => item.path === spec.path));
  return found && { id: "", ...found };
}

/** Names the memory that has the path, if that is why a create was refused. */
async function explainConflict(api: QoderClient, spec: MemorySpec, error: ApiError): Promise<ApiError> {
  const taken = await findAtPath(api, spec).catch(() => undefined);
  if (!taken) return error;
  const { id } = taken;
  const remedy = readMarker(taken)
    ? "which a stack manages. If you renamed the resource or its file, give the old name in aliases. Otherwise choose another path."
    : `which an agent may have written. Choose another path, or set adoptId: "${id}" to take it over. ` +
      'To keep its content, also set ignoreChanges: ["content"].';
  return new ApiError(`The store already has a memory at this path, ${id}, ${remedy}`, error);
}
