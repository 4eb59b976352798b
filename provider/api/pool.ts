import type * as Undici from "undici";
import { errorMessage } from "../model/errors";
import { proxyUrl } from "./proxy";
import { type Env, isLoopback } from "./settings";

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

// undici is slow to load and most previews make no request, so it is loaded on first use.
// eslint-disable-next-line @typescript-eslint/no-require-imports
export const undici = (): typeof Undici => require("undici") as typeof Undici;

/** Makes single attempts over kept-alive connections. It follows no redirect, and when idle holds no process open. */
export class Pool {
  private direct?: Undici.Dispatcher;
  private proxied?: Undici.Dispatcher;

  constructor(
    private readonly timeoutMs: number,
    private readonly env: Env,
  ) {}

  async attempt(request: Outgoing): Promise<Outcome> {
    const dispatcher = this.dispatcherFor(request.url);
    const abort = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    // The deadline is raced, because undici obeys a signal only once it has a connection, which a proxy may never give.
    const deadline = new Promise<NetworkFailure>((resolve) => {
      timer = setTimeout(() => {
        resolve({ kind: "timeout", cause: `${this.timeoutMs / 1000} s` });
        abort.abort();
      }, this.timeoutMs);
    });
    try {
      return await Promise.race([deadline, sendRequest(dispatcher, request, abort.signal).catch(classifyFailure)]);
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    const { direct, proxied } = this;
    this.direct = this.proxied = undefined;
    await Promise.all([direct?.destroy(), proxied?.destroy()]);
  }

  private dispatcherFor(url: URL): Undici.Dispatcher {
    const options = {
      // The attempt's own deadline replaces these two timeouts.
      headersTimeout: 0,
      bodyTimeout: 0,
      connectTimeout: Math.min(this.timeoutMs, MAX_CONNECT_MS),
      maxResponseSize: MAX_REPLY_MB * 2 ** 20,
    };
    if (isLoopback(url)) return (this.direct ??= new (undici().Agent)(options));
    return (this.proxied ??= new (undici().EnvHttpProxyAgent)({
      ...options,
      httpProxy: proxyUrl(this.env, "http_proxy", "HTTP_PROXY"),
      httpsProxy: proxyUrl(this.env, "https_proxy", "HTTPS_PROXY"),
      noProxy: this.env.no_proxy || this.env.NO_PROXY || "",
    }));
  }
}

async function sendRequest(dispatcher: Undici.Dispatcher, request: Outgoing, signal: AbortSignal): Promise<Reply> {
  const { method, url, headers, body } = request;
  const reply = await dispatcher.request({
    method,
    origin: url.origin,
    path: url.pathname + url.search,
    headers,
    body: Array.isArray(body) ? toFormData(body) : body,
    signal,
  });
  const head = { kind: "reply", status: reply.statusCode, headers: reply.headers } as const;
  if (request.binary && head.status < 300) return { ...head, text: "", bytes: await reply.body.bytes() };
  return { ...head, text: await reply.body.text() };
}

function toFormData(parts: Part[]): Undici.FormData {
  const form = new (undici().FormData)();
  for (const part of parts) {
    if ("blob" in part) form.append(part.name, part.blob, part.filename);
    else form.append(part.name, part.value);
  }
  return form;
}

function classifyFailure(error: unknown): NetworkFailure {
  const { name, code = "", syscall } = error as NodeJS.ErrnoException;
  // With several addresses to try, Node reports all the failed connections as one AggregateError with no message.
  const cause = errorMessage(error) || code;
  const neverConnected = syscall === "connect" || syscall === "getaddrinfo" || error instanceof AggregateError;
  // Our own abort comes after the deadline has won the race, so one seen here is a proxy that refused the tunnel.
  const noTunnel = /^UND_ERR_(ABORTED|PRX_)/.test(code);
  if (neverConnected || noTunnel || code === "UND_ERR_CONNECT_TIMEOUT") return { kind: "unreachable", cause };
  if (name === "NotReadableError") return { kind: "unreadable", cause };
  if (/CERT|UNABLE_TO_VERIFY|ERR_SSL_WRONG_VERSION/.test(code)) return { kind: "untrusted", cause };
  return { kind: code === "UND_ERR_RES_EXCEEDED_MAX_SIZE" ? "oversized" : "broken", cause };
}
