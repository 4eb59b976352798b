import { setImmediate } from "node:timers/promises";
import type * as Undici from "undici";
import { errorMessage, isUnreadableBlob } from "../core/errors";
import { memo } from "../core/memo";
import { proxyFor } from "./proxy";
import type { Env } from "./settings";

/** One part of a multipart body. A blob is streamed, and read again if the request is sent again. */
export type Part = { name: string; value: string } | { name: string; filename: string; blob: Blob };

export interface Outgoing {
  method: "GET" | "POST" | "PUT" | "DELETE";
  url: URL;
  headers?: Record<string, string>;
  body?: string | Part[];
  /** A successful reply is bytes, and not JSON. */
  binary?: boolean;
}

export interface Reply {
  kind: "reply";
  status: number;
  headers: Record<string, string | string[] | undefined>;
  text: string;
  /** A successful binary request has this instead of `text`. */
  bytes?: Uint8Array;
}

/** Why there is no reply. With the first three kinds, the service certainly did not get the whole request. */
export interface NetworkFailure {
  kind: "unreachable" | "untrusted" | "unreadable" | "timeout" | "broken" | "oversized";
  cause: string;
}

export type Outcome = Reply | NetworkFailure;

/** This fits a page of 100 agents whose 100,000-character prompts are escaped at 12 bytes a character. */
export const MAX_REPLY_MB = 128;
const MAX_CONNECT_MS = 10_000;
/** An idle connection is closed sooner than most servers would close it, so that no write meets one that is closing. */
const MAX_IDLE_MS = 4000;

// Loading undici takes about 100 ms, and most previews make no request.
// eslint-disable-next-line @typescript-eslint/no-require-imports
const undici = (): typeof Undici => require("undici") as typeof Undici;

/**
 * Loads the HTTP library once the current work has yielded. Call it when a request is sure to follow and the process is
 * about to wait for something else, such as `pulumi config`.
 */
export function preloadTransport(): void {
  void setImmediate().then(undici);
}

/**
 * Lets the event loop go round once, so that it sees which idle connections have ended while the process was busy. A
 * write that failed on one of those would look like a write that arrived, and so would not be sent again.
 */
export async function dropClosedConnections(): Promise<void> {
  await setImmediate();
  await setImmediate();
}

/** Makes single attempts over kept-alive connections. It follows no redirect, and when idle keeps no process alive. */
export class Pool {
  private readonly dispatchersByProxy = new Map<string, Undici.Dispatcher>();

  constructor(
    private readonly timeoutMs: number,
    private readonly env: Env,
  ) {}

  async attempt(request: Outgoing): Promise<Outcome> {
    const proxy = proxyFor(request.url, this.env);
    const dispatcher = memo(this.dispatchersByProxy, proxy, () => newDispatcher(proxy, this.timeoutMs));
    return exchange(dispatcher, request, this.timeoutMs);
  }

  async close(): Promise<void> {
    const dispatchers = [...this.dispatchersByProxy.values()];
    this.dispatchersByProxy.clear();
    await Promise.all(dispatchers.map((dispatcher) => dispatcher.destroy()));
  }
}

/** Makes the undici agent that connects through a proxy, or directly if `proxy` is "". A proxy resolves the names. */
export function newDispatcher(proxy: string, timeoutMs: number): Undici.Dispatcher {
  const { Agent, buildConnector, Pool, ProxyAgent, Socks5ProxyAgent } = undici();
  const options = { connectTimeout: Math.min(timeoutMs, MAX_CONNECT_MS), keepAliveMaxTimeout: MAX_IDLE_MS };
  if (!proxy) return new Agent(options);
  const { protocol, origin, username, password } = new URL(proxy);
  if (protocol.startsWith("socks")) {
    // undici leaves its connection to a silent SOCKS proxy open, which must not keep the process alive.
    const open = buildConnector({});
    const connect: typeof open = (target, done) =>
      open(target, (error, socket) => (error ? done(error, null) : done(null, socket.unref())));
    return new Socks5ProxyAgent(proxy, { connect });
  }
  // undici would send no login that lacks a password.
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  return new ProxyAgent({
    ...options,
    uri: origin,
    token: username || password ? `Basic ${login}` : undefined,
    clientFactory: (url, given) => new Pool(url, { ...given, headersTimeout: options.connectTimeout }),
  });
}

/** Sends one request and reads its reply. An attempt that has timed out is never sent afterwards. */
function exchange(dispatcher: Undici.Dispatcher, request: Outgoing, timeoutMs: number): Promise<Outcome> {
  const { method, url, headers, body, binary } = request;
  const chunks: Buffer[] = [];
  let size = 0;
  let head: Pick<Reply, "status" | "headers">;
  /** undici gives this just before the first byte leaves, when any tunnel is open and the certificate is checked. */
  let sending: Undici.Dispatcher.DispatchController | undefined;
  let failure: NetworkFailure | undefined;
  let timers: NodeJS.Timeout[] = [];

  return new Promise<Outcome>((resolve) => {
    const fail = (reason: NetworkFailure): void => {
      resolve((failure ??= reason));
      sending?.abort(new Error(reason.kind));
    };
    const notConnected = { kind: "unreachable", cause: `no connection in ${MAX_CONNECT_MS / 1000} s` } as const;
    timers = [
      setTimeout(() => fail({ kind: "timeout", cause: `${timeoutMs / 1000} s` }), timeoutMs),
      setTimeout(() => sending ?? fail(notConnected), MAX_CONNECT_MS),
    ];
    const target = { method, origin: url.origin, path: url.pathname + url.search };
    const content = { headers, body: Array.isArray(body) ? formOf(body) : body };
    dispatcher.dispatch(
      { ...target, ...content, headersTimeout: 0, bodyTimeout: 0 },
      {
        onRequestStart(controller) {
          sending = controller;
          if (failure) fail(failure);
        },
        onResponseStart: (_, status, headers) => (head = { status, headers }),
        onResponseData(_, chunk) {
          chunks.push(chunk);
          if ((size += chunk.length) > MAX_REPLY_MB * 2 ** 20) fail({ kind: "oversized", cause: "" });
        },
        onResponseEnd() {
          const bytes = Buffer.concat(chunks);
          const content = binary && head.status < 300 ? { text: "", bytes } : { text: new TextDecoder().decode(bytes) };
          resolve({ kind: "reply", ...head, ...content });
        },
        onResponseError: (_, error) => resolve(classifyFailure(error, sending !== undefined)),
      },
    );
  }).finally(() => timers.forEach(clearTimeout));
}

function formOf(parts: Part[]): Undici.FormData {
  const form = new (undici().FormData)();
  for (const part of parts) {
    if ("value" in part) form.append(part.name, part.value);
    else form.append(part.name, part.blob, part.filename);
  }
  return form;
}

function classifyFailure(error: NodeJS.ErrnoException, connected: boolean): NetworkFailure {
  // A file that cannot be read ends its upload short of the stated length.
  if (isUnreadableBlob(error)) return { kind: "unreadable", cause: "" };
  const code = String(error.code ?? "");
  // With several addresses to try, Node reports all the failed connections as one AggregateError with no message.
  const cause = errorMessage(error) || code;
  if (connected) return { kind: "broken", cause };
  return { kind: /CERT|UNABLE_TO_VERIFY|ERR_SSL|EPROTO|PRX_TLS/.test(code) ? "untrusted" : "unreachable", cause };
}
