import { createHash } from "node:crypto";
import { z } from "zod";
import { agents, agentVersion } from "../kinds/agents";
import { deployments, withStatus } from "../kinds/deployments";
import { environments } from "../kinds/environments";
import { files } from "../kinds/files";
import { memoryVersions, redact } from "../kinds/memories";
import { listModels } from "../kinds/models";
import { zipPackage } from "../kinds/skill-package";
import { addVersion, showVersion, skills, skillVersion, withoutVersion } from "../kinds/skills";
import { vaults } from "../kinds/vaults";
import { kinds } from "../registry";
import { ApiError, conflict, invalid } from "../store/errors";
import { type Context, type Kind, requireBeta, type Stored } from "../store/kind";
import * as store from "../store/operations";
import { type Page, paginate } from "../store/paging";
import type { Parts } from "../store/uploads";
import { anyObject, parse } from "../store/validation";
import type { LoggedRequest } from "../types";
import { jsonReply, Reply } from "./reply";

/** A body as text and parsed, or the parts of an upload. `json` is absent if the text is not valid. */
export type Body = { text?: string; json?: unknown; parts?: Parts };
export type Received = Body & Pick<LoggedRequest, "method" | "path" | "query" | "headers">;
/** An authenticated request, with the parameters of its path. Those that its route lacks are empty. */
export type Call = Received & Context & { id: string; version: string; parentId: string };

/** Handlers by method and path. A result that is not a `Reply` is sent as JSON. */
export type Routes = Record<string, (call: Call) => object>;

const isLegacy = (call: Call): boolean => call.settings.dialect === "replace";
const created = (call: Call, reply: object): Reply => jsonReply(reply, isLegacy(call) ? 201 : 200);

export function methodNotAllowed({ method }: Received): never {
  throw new ApiError(405, `Method ${method} is not allowed.`);
}

function uploadedParts({ parts }: Call): Parts {
  if (!parts) throw invalid("Request body must be multipart/form-data.");
  return parts;
}

export function showPage(kind: Kind, { next_page, ...page }: Page<Stored>, call: Call): object {
  const data = page.data.map((item) => store.show(kind, item, call.settings));
  for (const field of kind.omittedFromLists ?? []) data.forEach((item) => delete item[field]);
  return { ...page, data, ...(!isLegacy(call) && { next_page }) };
}

const create = (kind: Kind, call: Call): object =>
  store.show(kind, store.create(kind, kind.isUpload ? uploadedParts(call) : call.json, call), call.settings);
const update = (kind: Kind, call: Call): object =>
  store.show(kind, store.update(kind, call.id, call.json, call), call.settings);

const searchRequest = z.strictObject({ metadata: anyObject, limit: z.int(), page: z.string() }).partial();

function search(kind: Kind, call: Call): object {
  requireBeta(call, "search-2026-08-31", "Searches");
  const { metadata, limit, page } = parse(searchRequest, call.json);
  return showPage(kind, store.list(kind, { limit: limit?.toString(), page }, call, metadata), call);
}

function standardRoutes(kind: Kind): Routes {
  const path = `${kind.parent ? `/${kind.parent.kind.collection}/:parentId` : ""}/${kind.collection}`;
  return {
    [`GET ${path}`]: (call) => showPage(kind, store.list(kind, call.query, call), call),
    [`POST ${path}`]: (call) => created(call, create(kind, call)),
    ...(!kind.parent && kind.create && { [`POST ${path}/search`]: (call: Call) => search(kind, call) }),
    [`GET ${path}/:id`]: (call) => store.show(kind, store.read(kind, call.id, call), call.settings),
    [`POST ${path}/:id`]: (call) => update(kind, call),
    [`DELETE ${path}/:id`]: (call) => store.remove(kind, call.id, call),
    [`POST ${path}/:id/archive`]: (call) => store.show(kind, store.archive(kind, call.id, call), call.settings),
  };
}

/** Replays the first reply to a key for a day, even if what it made has been deleted. Bodies are compared as bytes. */
export function oncePerKey(call: Call, handle: () => object): object {
  const key = call.headers["idempotency-key"] ?? call.headers["x-idempotency-key"];
  if (!key) return handle();

  const first = call.account.replays.get(key);
  if (first && first.expiresAt > Date.now()) {
    if (first.request !== call.text) throw conflict("Idempotency key reused with a different request body.");
    return first.reply;
  }
  const reply = handle();
  call.account.replays.set(key, { request: call.text!, reply, expiresAt: Date.now() + 24 * 60 * 60 * 1000 });
  return reply;
}

const setStatus = (status: "active" | "paused") => (call: Call) => {
  const changed = store.modify(deployments, call.id, call, (current) => withStatus(current, status));
  return store.show(deployments, changed, call.settings);
};

/** Qoder's API. An entry further down replaces a standard route that has the same key. */
export const routes: Routes = {
  ...Object.fromEntries(kinds.flatMap((kind) => Object.entries(standardRoutes(kind)))),
  "GET /models": ({ settings }) => listModels(settings),

  "POST /agents"(call) {
    const handle = (): object => create(agents, call);
    return created(call, call.settings.idempotency === false ? handle() : oncePerKey(call, handle));
  },
  "PUT /agents/:id": (call) => (isLegacy(call) ? update(agents, call) : methodNotAllowed(call)),
  "POST /agents/:id": (call) => (isLegacy(call) ? methodNotAllowed(call) : update(agents, call)),
  "DELETE /agents/:id": (call) => ({ ...store.remove(agents, call.id, call), type: undefined, deleted: true }),
  "GET /agents/:id"({ account, id, query: { version }, settings }) {
    if (!/^[1-9]\d*$/.test(version ?? "1")) throw invalid("Parameter 'version' must be an integer from 1.");
    const agent = account.require(agents, id);
    return store.show(agents, version ? agentVersion(agent, Number(version)) : agent, settings);
  },
  "GET /agents/:id/versions"(call) {
    const history = call.account.require(agents, call.id).hidden;
    const page = paginate(history, call.query, { keyOf: ({ version }) => String(version), capsLimit: true });
    return showPage(agents, page, call);
  },

  "POST /skills/:id/versions"(call) {
    const added = addVersion(call.id, uploadedParts(call), call);
    const zip = zipPackage(added);
    // A zip contains times, so this hash differs for equal files. What the service hashes is not documented.
    const content = { content_size: zip.length, content_sha256: createHash("sha256").update(zip).digest("hex") };
    return created(call, { ...showVersion(added), ...content, status: "active", updated_at: added.created_at });
  },
  "GET /skills/:id/versions"({ account, id, query }) {
    const { versions } = account.require(skills, id).hidden;
    const { data, has_more, next_page } = paginate(versions, query, { keyOf: ({ version }) => version });
    return { data: data.map(showVersion), has_more, next_page };
  },
  "GET /skills/:id/versions/:version": ({ account, id, version }) => showVersion(skillVersion(account, id, version)),
  "GET /skills/:id/versions/:version/content": ({ account, id, version }) =>
    new Reply(200, "application/zip", zipPackage(skillVersion(account, id, version))),
  "DELETE /skills/:id/versions/:version"(call) {
    const removed = skillVersion(call.account, call.id, call.version);
    store.modify(skills, call.id, call, (skill) => withoutVersion(skill, removed));
    return { id: call.version, type: "skill_version_deleted" };
  },

  "PUT /environments/:id": (call) => (isLegacy(call) ? update(environments, call) : methodNotAllowed(call)),
  "POST /vaults": (call) => created(call, { ...create(vaults, call), credentials: [] }),
  "GET /files/:id/content"({ account, id }) {
    throw new ApiError(403, `File '${account.require(files, id).id}' is not downloadable.`);
  },
  "POST /memory_stores/:parentId/memory_versions/:id/redact": (call) =>
    store.show(memoryVersions, call.account.put(memoryVersions, redact(store.read(memoryVersions, call.id, call))), {}),
  "POST /deployments/:id/pause": setStatus("paused"),
  "POST /deployments/:id/unpause": setStatus("active"),
};
