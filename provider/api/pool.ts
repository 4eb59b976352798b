import * as http from "node:http";
import * as https from "node:https";
import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { errorMessage } from "../model/errors";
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

/**
 * Lets the event loop go round once, so that it sees which idle connections have ended while the process was busy. A
 * write that failed on one of those could not be told from a write that arrived, and so would not be sent again.
 */
export async function dropClosedConnections(): Promise<void> {
  await setImmediate();
  await setImmediate();
}

const moduleFor = ({ protocol }: URL) => (protocol === "https:" ? https : http);

/**
 * Makes single attempts over kept-alive connections. It follows no redirect, and when idle holds no process open.
 * It does not use `fetch` or undici, whose first request costs a process about 250 ms and 50 MiB.
 */
export class Pool {
  private readonly agentsByOrigin = new Map<string, Promise<http.Agent>>();

  constructor(
    private readonly timeoutMs: number,
    private readonly env: Env,
  ) {}

  async attempt(request: Outgoing): Promise<Outcome> {
    const { method, url, headers, body } = request;
    if (!this.agentsByOrigin.has(url.origin)) this.agentsByOrigin.set(url.origin, this.newAgent(url));
    const agent = await this.agentsByOrigin.get(url.origin);
    const form = Array.isArray(body) ? await encodeForm(body) : undefined;
    const outgoing = moduleFor(url).request(url, { agent, method, headers: { ...headers, ...form?.headers } });
    if (form) sendChunks(outgoing, form.encode());
    else outgoing.end(body);
    return outcomeOf(outgoing, request, this.timeoutMs);
  }

  async close(): Promise<void> {
    const agents = Promise.allSettled(this.agentsByOrigin.values());
    this.agentsByOrigin.clear();
    for (const agent of await agents) if (agent.status === "fulfilled") agent.value.destroy();
  }

  private async newAgent(url: URL): Promise<http.Agent> {
    const proxy = proxyFor(url, this.env);
    if (!proxy) return new (moduleFor(url).Agent)({ keepAlive: true, timeout: MAX_IDLE_MS });
    const { tunnelAgent } = await import("./tunnel.js");
    return tunnelAgent(proxy, url, Math.min(this.timeoutMs, MAX_CONNECT_MS), MAX_IDLE_MS);
  }
}

/** Node's own encoder can give a body's length only by holding several copies of it in memory. */
async function encodeForm(parts: Part[]) {
  const { FormDataEncoder } = await import("form-data-encoder");
  const form = new FormData();
  for (const part of parts) {
    if ("value" in part) form.append(part.name, part.value);
    else form.append(part.name, part.blob, part.filename);
  }
  return new FormDataEncoder(form);
}

class UnreadableError extends Error {}

/** Streams an upload. If a file cannot be read, the request ends short of its stated length. */
function sendChunks(outgoing: http.ClientRequest, chunks: AsyncIterable<Uint8Array>): void {
  const source = Readable.from(chunks, { objectMode: false });
  source.on("error", () => outgoing.destroy(new UnreadableError())).pipe(outgoing);
}

async function outcomeOf(outgoing: http.ClientRequest, { url, binary }: Outgoing, timeoutMs: number): Promise<Outcome> {
  // No byte of the request leaves before the tunnel is open and the certificate has been checked.
  let connected = false;
  outgoing.once("socket", (socket) => {
    const isSecure = url.protocol === "https:";
    // Node may hand out a kept connection that is already closing, and then writes nothing to it.
    connected = outgoing.reusedSocket ? socket.writable : !(isSecure || socket.connecting);
    if (outgoing.reusedSocket) return;
    socket.once(isSecure ? "secureConnect" : "connect", () => (connected = true));
    // Only Node's own agents turn off the delay of small packets.
    socket.setNoDelay();
  });

  let timers: NodeJS.Timeout[] = [];
  const outcome = await new Promise<Outcome>((resolve) => {
    const fail = (error: unknown) => resolve(classifyFailure(error, connected));
    outgoing.on("error", fail).on("response", (response) => void readReply(response, binary).then(resolve, fail));
    timers = [
      setTimeout(() => resolve({ kind: "timeout", cause: `${timeoutMs / 1000} s` }), timeoutMs),
      setTimeout(() => connected || fail(`no connection in ${MAX_CONNECT_MS / 1000} s`), MAX_CONNECT_MS),
    ];
  });
  timers.forEach(clearTimeout);
  // After a success the connection is kept, though Node may not yet have noticed that the request has been written.
  const succeeded = outcome.kind === "reply" && outcome.status < 300 && outgoing.writableEnded;
  if (!succeeded) outgoing.destroy();
  return outcome;
}

async function readReply(response: http.IncomingMessage, binary = false): Promise<Outcome> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_REPLY_MB * 2 ** 20) return { kind: "oversized", cause: "" };
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const head = { kind: "reply", status: response.statusCode!, headers: response.headers } as const;
  return binary && head.status < 300
    ? { ...head, text: "", bytes }
    : { ...head, text: new TextDecoder().decode(bytes) };
}

function classifyFailure(error: unknown, connected: boolean): NetworkFailure {
  if (error instanceof UnreadableError) return { kind: "unreadable", cause: "" };
  const { code = "" } = error as NodeJS.ErrnoException;
  // With several addresses to try, Node reports all the failed connections as one AggregateError with no message.
  const cause = errorMessage(error) || code;
  if (connected) return { kind: "broken", cause };
  return { kind: /CERT|UNABLE_TO_VERIFY|ERR_SSL|EPROTO/.test(code) ? "untrusted" : "unreachable", cause };
}
