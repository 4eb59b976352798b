import type { Hono } from "hono";
import { z } from "zod";
import { ApiError } from "../store/errors";
import { type Context, type Kind, requireBeta, type Stored } from "../store/kind";
import * as store from "../store/operations";
import type { Page } from "../store/paging";
import { anyObject, parse } from "../store/validation";
import { type Call, type Env, jsonOf } from "./env";

const searchRequest = z.strictObject({
  metadata: anyObject.default({}),
  limit: z.int().optional(),
  page: z.string().optional(),
});

export const isLegacy = (call: Call): boolean => call.var.context.settings.dialect === "replace";
export const idOf = (call: Call): string => call.req.param("id") ?? "";
const contextOf = (call: Call): Context => ({ ...call.var.context, parentId: call.req.param("parentId") });

export function objectReply<T extends Stored>(call: Call, kind: Kind<T>, item: T): Response {
  return Response.json(store.show(kind, item, call.var.context.settings));
}

export function createdReply(call: Call, created: object): Response {
  return Response.json(created, { status: isLegacy(call) ? 201 : 200 });
}

export function pageReply<T extends Stored>(call: Call, kind: Kind<T>, { next_page, ...page }: Page<T>): Response {
  const data = page.data.map((item) => store.show(kind, item, call.var.context.settings));
  return Response.json({ ...page, data, ...(!isLegacy(call) && { next_page }) });
}

/** Creates an object, and returns what the reply holds. */
export function create(call: Call, kind: Kind, body: unknown): object {
  const context = contextOf(call);
  return { ...store.show(kind, store.create(kind, body, context), context.settings), ...kind.createReply };
}

export function update(call: Call, kind: Kind): Response {
  return objectReply(call, kind, store.update(kind, idOf(call), jsonOf(call), contextOf(call)));
}

function search(call: Call, kind: Kind): Response {
  const { context } = call.var;
  requireBeta(context, "search-2026-08-31", "Searches");
  const { metadata, limit, page } = parse(searchRequest, jsonOf(call));
  const matches = (item: Stored): boolean =>
    Object.entries(metadata).every(([key, value]) => item.metadata[key] === value);
  return pageReply(call, kind, store.list(kind, { limit: limit?.toString(), page }, context, matches));
}

/** The routes that every kind has in the same form. A route added earlier for one kind takes precedence. */
export function addCommonRoutes(api: Hono<Env>, kind: Kind): void {
  const path = `${kind.parent ? `/${kind.parent.kind.collection}/:parentId` : ""}/${kind.collection}`;
  api.get(path, (call) => pageReply(call, kind, store.list(kind, call.var.request.query, contextOf(call))));
  api.post(path, (call) => createdReply(call, create(call, kind, jsonOf(call))));
  if (!kind.parent) api.post(`${path}/search`, (call) => search(call, kind));
  api.get(`${path}/:id`, (call) => objectReply(call, kind, store.read(kind, idOf(call), contextOf(call))));
  if (kind.update) api.post(`${path}/:id`, (call) => update(call, kind));
  api.delete(`${path}/:id`, (call) => Response.json(store.remove(kind, idOf(call), contextOf(call))));
  api.post(`${path}/:id/archive`, (call) => objectReply(call, kind, store.archive(kind, idOf(call), contextOf(call))));
  for (const known of [path, `${path}/:id`, `${path}/:id/archive`]) api.all(known, methodNotAllowed);
}

export function methodNotAllowed(call: Call): never {
  throw new ApiError(405, `Method ${call.req.method} is not allowed.`);
}
