import type { Hono } from "hono";
import { agents, versionsOf } from "../kinds/agents";
import { modelList } from "../kinds/models";
import { conflict, invalid, notFound } from "../store/errors";
import { pageOf } from "../store/paging";
import { type Call, type Env, jsonOf } from "./env";
import { create, createdReply, idOf, isLegacy, methodNotAllowed, objectReply, pageReply, update } from "./routes";

const keyLifetimeMs = 24 * 60 * 60 * 1000;

/** Replays the first reply to a key, even if the agent has since gone. Bodies are compared as bytes. */
function createOnce(call: Call): object {
  const { account, settings } = call.var.context;
  const body = jsonOf(call);
  const key = call.req.header("idempotency-key") ?? call.req.header("x-idempotency-key");
  if (!key || settings.idempotency === false) return create(call, agents, body);

  const request = call.var.payload as string;
  const first = account.replays.get(key);
  if (first && first.expiresAt > Date.now()) {
    if (first.request !== request) throw conflict("Idempotency key reused with a different request body.");
    return first.reply;
  }
  const reply = create(call, agents, body);
  account.replays.set(key, { request, reply, expiresAt: Date.now() + keyLifetimeMs });
  return reply;
}

export function addAgentRoutes(api: Hono<Env>): void {
  const history = (call: Call) => versionsOf(call.var.context.account.require(agents, idOf(call)));

  api.get("/models", (call) => Response.json(modelList(call.var.context.settings)));
  api.post("/agents", (call) => createdReply(call, createOnce(call)));

  api.put("/agents/:id", (call) => (isLegacy(call) ? update(call, agents) : methodNotAllowed(call)));
  api.post("/agents/:id", async (call, next) => (isLegacy(call) ? methodNotAllowed(call) : next()));

  api.get("/agents/:id", async (call, next) => {
    const { version } = call.var.request.query;
    if (version === undefined) return next();
    if (!/^[1-9]\d*$/.test(version)) throw invalid("Parameter 'version' must be an integer from 1.");
    const snapshot = history(call)[Number(version) - 1];
    if (!snapshot) throw notFound("Agent version", version);
    return objectReply(call, agents, snapshot);
  });

  api.get("/agents/:id/versions", (call) => {
    const { query } = call.var.request;
    const page = pageOf({ items: history(call), keyOf: ({ version }) => String(version), capsLimit: true }, query);
    return pageReply(call, agents, page);
  });
}
