// Asks an MCP server for its tools, with the official client. Loading that is slow, so import this file only where it is used.
// A server is a stranger: no error repeats its text, and its token follows no redirect.
import {
  Client,
  type FetchLike,
  ProtocolError,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { type Dispatcher, fetch, type RequestInit } from "undici";
import { z } from "zod";
import { MAX_TOOL_NAME, type ToolDefinition } from "../access/tools/lock";
import { isDeeperThan, MAX_SCHEMA_DEPTH } from "../core/deep-json";
import { UserError } from "../core/errors";
import { asObject, asText, isObject, jsonEqual, mapChildren, sortedBy, stableJson } from "../core/json";
import { loadMasker, type Masker, secretFinder, urlTokens } from "../core/secret-texts";
import { newDispatcher } from "./pool";
import { proxyFor } from "./proxy";
import { type Env, isBearerToken, isLoopback } from "./settings";

/** `catalog --help` and the JSDoc of `getMcpTools` state these limits. */
const MAX_TOOLS = 2000;
const MAX_PAGES = 200;
const MAX_MB = 16;
/** A server may ignore the end of a session, and the list is complete by then. */
const GOODBYE_MS = 1000;

export interface McpRequest {
  url: string;
  /** The URL is masked if a definition repeats it. */
  isSecret?: boolean;
  token?: string;
  /** Where the user sets the token, for messages. */
  tokenSource: string;
  /** Qoder's credentials. A request that would carry one is refused. */
  credentials: readonly string[];
  /** The limit for the whole list, with all its pages. */
  timeoutSeconds: number;
  /** Where the proxy variables are read. */
  env: Env;
}

/** Gives every tool, sorted by name, with any token in its definition masked. It calls none of them. */
export async function listMcpTools(request: McpRequest): Promise<ToolDefinition[]> {
  const { token, timeoutSeconds, env } = request;
  const url = checkedUrl(request);
  const timeout = Math.ceil(timeoutSeconds * 1000);
  const dispatcher = newDispatcher(proxyFor(url, env), timeout);

  // The client waits on after some failures, such as a stream that is cut off, so a limit ends the race by itself.
  let stop!: (reason: string) => void;
  const stopped = new Promise<never>((_, reject) => (stop = (reason) => reject(new UserError(reason))));
  const late = `It did not list its tools within ${timeoutSeconds} s. To wait longer, set qoder:timeoutSeconds.`;
  const timer = setTimeout(stop, timeout, late);

  const transport = new StreamableHTTPClientTransport(url, { fetch: guardedFetch(url, request, dispatcher, stop) });
  const client = new Client({ name: "pulumi-qoder", version: "1" }, { versionNegotiation: { mode: "auto" } });
  try {
    const options = { timeout: timeout + GOODBYE_MS };
    const tools = await Promise.race([
      stopped,
      client.connect(transport, options).then(() => readPages(client, options)),
    ]);
    clearTimeout(timer);
    const goodbye = setTimeout(stop, GOODBYE_MS, "");
    await Promise.race([stopped, transport.terminateSession()]).catch(() => {});
    clearTimeout(goodbye);
    const mask = await loadMasker([
      token ?? "",
      ...urlTokens(request.url),
      ...(request.isSecret ? [request.url, url.host] : []),
    ]);
    return sortedBy(tools, ({ name }) => name).map((tool) => canonical(tool, mask));
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(explain(error));
  } finally {
    clearTimeout(timer);
    await transport.close();
    await dispatcher.destroy();
  }
}

function checkedUrl({ url: text, token, tokenSource, credentials }: McpRequest): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw new UserError("Its URL is not valid. Give a whole one that starts with https://.");
  }
  if (url.username || url.password) {
    throw new UserError(`Its URL has a user name or a password. Remove that, and give a token in ${tokenSource}.`);
  }
  if ([text, token ?? ""].some(secretFinder(credentials))) {
    throw new UserError(
      `Its URL or ${tokenSource} has your Qoder credential, which is sent to no MCP server. Give the server's own token.`,
    );
  }
  if (token === undefined) return url;
  if (!isBearerToken(token)) {
    throw new UserError(`${tokenSource} cannot be sent in a header. Give the token on one line, without "Bearer".`);
  }
  if (url.protocol === "http:" && !isLoopback(url)) {
    throw new UserError(`${tokenSource} would be sent unencrypted. Use https, or http to loopback.`);
  }
  return url;
}

/** Every request of the client goes through this function, which sends it to `url` and nowhere else. */
function guardedFetch(
  url: URL,
  { token, tokenSource }: McpRequest,
  dispatcher: Dispatcher,
  stop: (reason: string) => void,
): FetchLike {
  let bytes = 0;
  const refuse = (reason: string): never => {
    stop(reason);
    throw new UserError(reason);
  };
  return async (_url, init = {}) => {
    const headers = {
      ...Object.fromEntries(new Headers(init.headers)),
      "user-agent": "pulumi-qoder",
      ...(token && { authorization: `Bearer ${token}` }),
    };
    // Only a POST asks for something. The client also opens a stream for notifications, which a server need not offer.
    const isNeeded = init.method === "POST";
    const sending = fetch(url, { ...(init as RequestInit), headers, dispatcher, redirect: "manual" });
    const reply = await sending.catch((error: Error) => {
      if (!isNeeded || init.signal?.aborted) throw error;
      const code = (error.cause as NodeJS.ErrnoException | undefined)?.code || "no connection";
      return refuse(`It could not be reached (${code}). Check its URL, and HTTPS_PROXY if you use a proxy.`);
    });
    const { status } = reply;
    if (status >= 300 && status < 400) {
      const reason = `It answered ${status}, and no redirect is followed. Give the URL that it redirects to.`;
      if (isNeeded) refuse(reason);
      throw new UserError(reason);
    }
    if (isNeeded && (status === 401 || status === 403)) {
      refuse(
        `It answered ${status}. ${token ? `Check the token in ${tokenSource}.` : `Give its token in ${tokenSource}.`}`,
      );
    }
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        if ((bytes += chunk.length) > MAX_MB * 2 ** 20) refuse(tooLarge(`${MAX_MB} MB`));
        controller.enqueue(chunk);
      },
    });
    return new Response(reply.body?.pipeThrough(counter), { status, headers: [...reply.headers] });
  };
}

const tooLarge = (limit: string): string =>
  `Its list is endless, or is over the limit of ${limit}. Use a URL that offers fewer tools, if the server has one.`;

/** The client's own schema would drop the keys that it does not know, and a definition is locked whole. */
const PAGE = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** The client's `listTools` takes a page that repeats for the end of the list, so it could lock a part as the whole. */
async function readPages(client: Client, options: { timeout: number }): Promise<ToolDefinition[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, ToolDefinition>();
  for (let pages = 0, params = {}; pages < MAX_PAGES; pages++) {
    const page = await client.request({ method: "tools/list", params }, PAGE, options);
    for (const tool of page.tools.map(checkedTool)) {
      if (!jsonEqual(tools.get(tool.name) ?? tool, tool)) throw faulty("two different tools with one name");
      if (tools.set(tool.name, tool).size > MAX_TOOLS) throw new UserError(tooLarge(`${MAX_TOOLS} tools`));
    }
    if (!page.nextCursor) return [...tools.values()];
    params = { cursor: page.nextCursor };
  }
  throw new UserError(tooLarge(`${MAX_PAGES} pages`));
}

const faulty = (what: string): UserError => new UserError(`Its list has ${what}. Report that to the server's owner.`);

function checkedTool(tool: unknown): ToolDefinition {
  const name = asText(asObject(tool).name);
  if (!name || name.length > MAX_TOOL_NAME) throw faulty(`a tool whose name is not 1 to ${MAX_TOOL_NAME} characters`);
  if (isDeeperThan(tool, MAX_SCHEMA_DEPTH + 1)) throw faulty(`a schema more than ${MAX_SCHEMA_DEPTH} levels deep`);
  return tool as ToolDefinition;
}

/** Sorts the keys, so that the same definition is always the same text, with the name first. */
function canonical(tool: ToolDefinition, mask: Masker): ToolDefinition {
  const masked = (value: unknown): unknown => {
    if (typeof value === "string") return mask(value);
    if (!isObject(value)) return mapChildren(value, masked);
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [mask(key), masked(child)]));
  };
  const text = stableJson(tool);
  const { name, ...rest } = (mask(text) === text ? JSON.parse(text) : masked(JSON.parse(text))) as ToolDefinition;
  return { name, ...rest };
}

function explain(error: unknown): string {
  const check = "Check that its URL is the server's Streamable HTTP endpoint, which often ends in /mcp.";
  if (error instanceof SdkHttpError)
    return `It answered ${error.status}. ${error.status >= 429 ? "Try again later." : check}`;
  if (error instanceof ProtocolError)
    return `It refused with the MCP error ${error.code}. Check that its token may list tools.`;
  return `Its reply is not one of MCP. ${check}`;
}
