import { randomUUID } from "node:crypto";
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { defaultCatalog } from "../catalog";
import { ApiError } from "../store/errors";
import { megabyte, type Parts } from "../store/uploads";
import { parseJson } from "../store/validation";
import type { EmulatorSettings, Fault, LoggedRequest } from "../types";
import { Auth } from "./auth";
import { Faults, replacesReply } from "./faults";
import { errorReply, jsonReply, Reply } from "./reply";
import { bases, route, type Services } from "./router";
import type { Body } from "./routes";

/** Everything that one emulator remembers. A reset replaces it, so a request in flight cannot affect the new one. */
export class State implements Services {
  readonly auth = new Auth();
  readonly faults = new Faults();
  catalog = defaultCatalog;
  log: { request: LoggedRequest; isWrite: boolean }[] = [];

  constructor(public settings: EmulatorSettings) {}
}

async function readBody(incoming: IncomingMessage): Promise<Body & { logged: unknown }> {
  const bytes = Buffer.concat(await incoming.toArray());
  const contentType = incoming.headers["content-type"];
  if (!contentType?.startsWith("multipart/")) {
    // The service cuts a long body off, so that it fails as bad JSON.
    const text = bytes.toString("utf8", 0, 4 * megabyte);
    const json = text ? parseJson(text) : undefined;
    return { text, json, logged: json };
  }
  const parts = new Map<string, NonNullable<Parts[string]>>();
  const form = new Response(bytes, { headers: { "content-type": contentType } }).formData();
  // A broken upload has no parts, and its route says which are missing.
  for (const [name, part] of await form.catch(() => [])) {
    if (typeof part === "string") {
      parts.set(name, part);
    } else {
      const earlier = parts.get(name);
      const upload = { filename: part.name, bytes: Buffer.from(await part.arrayBuffer()), mimeType: part.type };
      parts.set(name, Array.isArray(earlier) ? [...earlier, upload] : [upload]);
    }
  }
  const logged = [...parts].map(([name, part]) => [name, Array.isArray(part) ? part.map((f) => f.filename) : part]);
  return { parts: Object.fromEntries(parts), logged: Object.fromEntries(logged) };
}

/** Decodes a path, except for what would change its segments or be decoded twice. */
function decodePath(path: string): string {
  try {
    return decodeURI(path.replaceAll("%25", "%2525"));
  } catch {
    return path;
  }
}

function faultReply({ status = 200, body }: Fault, request: LoggedRequest, requestId: string): Reply {
  const content = typeof body === "function" ? (body(request) as string | object) : body;
  if ([204, 205, 304].includes(status)) return new Reply(status, "text/plain", "");
  if (content === undefined) return errorReply(new ApiError(status, `${STATUS_CODES[status] ?? "Failed"}.`), requestId);
  if (typeof content !== "string") return jsonReply(content, status);
  return new Reply(status, /^\s*</.test(content) ? "text/html" : "text/plain", content);
}

/** Logs a request and applies latency, the rate limit and faults to it, around the route that handles it. */
export async function serve(state: State, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method = "GET" } = incoming;
  const { pathname, searchParams } = new URL(`http://127.0.0.1${incoming.url}`);
  const base = Object.values(bases).find((prefix) => pathname.startsWith(`${prefix}/`)) ?? "";
  const path = decodePath(pathname.slice(base.length));
  const headers = Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]));
  const query = Object.fromEntries([...searchParams.keys()].map((name) => [name, searchParams.getAll(name).join(",")]));
  const requestId = headers["x-request-id"] ?? randomUUID();
  const { logged, ...body } = await readBody(incoming);
  const request: LoggedRequest = { method, path, query, headers, body: logged, status: 0 };
  const isWrite = base === bases.qoder && method !== "GET" && !path.endsWith("/search");
  state.log.push({ request, isWrite });

  const { latencyMs, requestsPerSecond } = state.settings;
  const faults = state.faults.take(request, isWrite, base === bases.qoder ? requestsPerSecond : undefined);
  // The timer is unreferenced, so that a closed emulator does not keep its process alive.
  if (latencyMs) await sleep(latencyMs, undefined, { ref: false });

  const handle = (): Reply => {
    try {
      // Node leaves the body out of a reply to HEAD.
      return route(state, base, { ...request, ...body, method: method === "HEAD" ? "GET" : method });
    } catch (error) {
      return errorReply(error, requestId);
    }
  };
  let reply: Reply;
  try {
    for (const { before } of faults) await before?.(request);
    const fault = faults.find(replacesReply);
    if (fault?.afterHandling) handle();
    if (fault?.drop) response.destroy();
    if (fault?.drop || fault?.hang) return;
    reply = fault ? faultReply(fault, request, requestId) : handle();
  } catch (error) {
    reply = errorReply(new ApiError(500, `A fault's callback threw: ${String(error)}`), requestId);
  }

  response.setHeader("content-type", reply.contentType).setHeader("x-request-id", requestId);
  for (const [name, value] of faults.flatMap((fault) => Object.entries(fault.headers ?? {}))) {
    response.setHeader(name, value);
  }
  request.status = response.statusCode = reply.status;
  response.end(reply.body);
}
