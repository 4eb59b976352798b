import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { MiddlewareHandler } from "hono";
import type { State } from "../state";
import { envelope } from "../store/errors";
import type { Fault, LoggedRequest } from "../types";
import { bases, type Call, type Env } from "./env";
import { replacesReply } from "./faults";

const maxJsonBytes = 4 * 1024 * 1024;

export function refusal(call: Call, status: number, message: string): Response {
  return Response.json(envelope(status, message, call.var.requestId), { status });
}

async function payloadOf({ req }: Call): Promise<string | FormData> {
  if (req.method === "GET") return "";
  // A broken upload has no parts, and its route says which are missing.
  if (req.header("content-type")?.startsWith("multipart/")) return req.formData().catch(() => new FormData());
  // The service cuts a long body off, so that it fails as bad JSON.
  return Buffer.from(await req.arrayBuffer()).toString("utf8", 0, maxJsonBytes);
}

function loggedBody(payload: string | FormData): unknown {
  if (typeof payload !== "string") {
    const filenames = (name: string): string[] => payload.getAll(name).map((part) => (part as File).name);
    return Object.fromEntries(
      [...payload].map(([name, part]) => [name, typeof part === "string" ? part : filenames(name)]),
    );
  }
  try {
    return payload ? JSON.parse(payload) : undefined;
  } catch {
    return undefined;
  }
}

function faultyReply(call: Call, { status = 200, body }: Fault): Response {
  const content = typeof body === "function" ? (body(call.var.request) as string | object) : body;
  if ([204, 205, 304].includes(status)) return new Response(null, { status });
  if (content === undefined) return refusal(call, status, `${STATUS_CODES[status] ?? "Failed"}.`);
  if (typeof content !== "string") return Response.json(content, { status });
  return new Response(content, {
    status,
    headers: { "content-type": /^\s*</.test(content) ? "text/html" : "text/plain" },
  });
}

/** What stands in front of every route: the log, latency, the rate limit and faults. */
export function gateway(currentState: () => State): MiddlewareHandler<Env> {
  return async (call, next) => {
    const state = currentState();
    const { method, path } = call.req;
    const base = Object.values(bases).find((prefix) => path.startsWith(`${prefix}/`)) ?? "";
    const headers = call.req.header();
    call.set("requestId", headers["x-request-id"] ?? randomUUID());
    const payload = await payloadOf(call);
    const request: LoggedRequest = {
      method,
      path: path.slice(base.length),
      query: { ...call.req.query() },
      headers: { ...headers },
      body: loggedBody(payload),
      status: 0,
    };
    const isWrite = base === bases.qoder && method !== "GET" && !path.endsWith("/search");
    state.log.push({ request, isWrite });
    call.set("state", state);
    call.set("request", request);
    call.set("payload", payload);

    const { latencyMs, requestsPerSecond } = state.settings;
    const throttled: Fault = { status: 429, headers: { "retry-after": "1" } };
    const admitted = base !== bases.qoder || state.rateLimit.admits(requestsPerSecond);
    const faults = admitted ? state.faults.take(request, isWrite) : [throttled];
    // Unreferenced, so that a closed emulator does not keep its process alive.
    if (latencyMs) await sleep(latencyMs, undefined, { ref: false });

    let reply: Response;
    try {
      for (const { before } of faults) await before?.(request);
      const fault = faults.find(replacesReply);
      if (!fault || fault.afterHandling) await next();
      if (fault?.drop) call.env.incoming.socket.destroy();
      // Told that the reply is sent, the adapter writes nothing and leaves the connection as it is.
      if (fault?.drop || fault?.hang) return void replaceReply(call, RESPONSE_ALREADY_SENT);
      reply = fault ? faultyReply(call, fault) : call.res;
    } catch (error) {
      reply = refusal(call, 500, `A fault's callback threw: ${String(error)}`);
    }

    reply.headers.set("x-request-id", call.var.requestId);
    for (const [name, value] of faults.flatMap((fault) => Object.entries(fault.headers ?? {}))) {
      reply.headers.set(name, value);
    }
    request.status = reply.status;
    replaceReply(call, reply);
  };
}

function replaceReply(call: Call, reply: Response): void {
  // Cleared first, or hono copies the old reply's headers onto the new one.
  call.res = undefined;
  call.res = reply;
}
