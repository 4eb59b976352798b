import { Hono } from "hono";
import { kinds } from "../kinds";
import type { State } from "../state";
import { ApiError } from "../store/errors";
import { addAgentRoutes } from "./agent-routes";
import { bearerOf } from "./auth";
import { bases, type Env, jsonOf } from "./env";
import { gateway, refusal } from "./gateway";
import { addResourceRoutes } from "./resource-routes";
import { addCommonRoutes } from "./routes";

function qoderApi(): Hono<Env> {
  const api = new Hono<Env>();
  api.use(async (call, next) => {
    const { state, request } = call.var;
    const token = bearerOf(request.headers);
    if (token === undefined) {
      // Qoder's gateway answers this one itself, without the envelope.
      const flat = { code: "TOKEN_INVALID", message: "missing authorization token", timestamp: Date.now() };
      return Response.json(flat, { status: 401 });
    }
    const betas = (request.headers["x-qoder-beta"] ?? "").split(",").map((beta) => beta.trim());
    call.set("context", { account: state.auth.accountOf(token), settings: state.settings, betas });
    return next();
  });
  addAgentRoutes(api);
  addResourceRoutes(api);
  for (const kind of kinds) addCommonRoutes(api, kind);
  return api;
}

/** The three services on one origin: Qoder's API, its token exchange, and Snorbe's catalog. */
export function createApp(currentState: () => State): Hono<Env> {
  const app = new Hono<Env>();
  app.use(gateway(currentState));
  app.route(bases.qoder, qoderApi());
  app.post(`${bases.auth}/serviceToken/exchange`, (call) => {
    const { auth, settings } = call.var.state;
    return Response.json(auth.exchange(bearerOf(call.var.request.headers), jsonOf(call), settings.tokenTtlSeconds));
  });
  app.get(`${bases.snorbe}/agent/tools`, (call) => Response.json({ tools: call.var.state.catalog }));
  // No envelope: a wrong address must not look like a deleted object.
  app.notFound(() => new Response("404 page not found", { status: 404 }));
  app.onError((error, call) => refusal(call, error instanceof ApiError ? error.status : 500, error.message));
  return app;
}
