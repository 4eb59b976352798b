import type { HttpBindings } from "@hono/node-server";
import type { Context as HonoContext } from "hono";
import type { State } from "../state";
import { invalid } from "../store/errors";
import type { Context } from "../store/kind";
import type { LoggedRequest } from "../types";

export const bases = { qoder: "/api/v1/cloud", auth: "/api/v1", snorbe: "/snorbe/api/v1" };

export interface Env {
  Bindings: HttpBindings;
  Variables: {
    state: State;
    request: LoggedRequest;
    requestId: string;
    /** The body: text, or the parts of an upload. */
    payload: string | FormData;
    /** Set once the token is accepted. */
    context: Context;
  };
}

export type Call = HonoContext<Env>;

/** The body as JSON, whatever its `Content-Type` says. */
export function jsonOf(call: Call): unknown {
  const { payload, request } = call.var;
  if (typeof payload !== "string" || request.body === undefined) throw invalid("Request body must be valid JSON.");
  return request.body;
}
