// MCP servers for the tests, on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { serve } from "../api/support";

export const tool = (name: string, description = `Does ${name}.`, fields = {}) => ({
  name,
  description,
  inputSchema: { type: "object" },
  ...fields,
});

export const githubTools = () =>
  ["get_issue", "create_issue", "delete_ref", "delete_repository"].map((name) => tool(name));

/** A server that gives its tools two to a page. A test may change any of its members. */
export async function startMcp(tools: object[] = githubTools()) {
  const mcp = {
    tools,
    /** It answers 401 to any other token. */
    token: undefined as string | undefined,
    /** Takes the place of the reply to `tools/list`. If it returns a value, that is the result. */
    list: undefined as ((response: ServerResponse, cursor?: string) => object | void) | undefined,
    requests: [] as { url: string; headers: object; method?: string; authorization?: string }[],
  };
  const { origin, close, server } = await serve(async (request, response) => {
    const { id, method, params } = JSON.parse((await text(request)) || "{}");
    const { url, headers } = request;
    mcp.requests.push({ url, headers, method, authorization: headers.authorization });
    const reply = (body: object) =>
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
    if (mcp.token && headers.authorization !== `Bearer ${mcp.token}`)
      return response.writeHead(401).end(`bad ${headers.authorization}`);
    if (request.method !== "POST") return response.writeHead(405).end();
    if (id === undefined) return response.writeHead(202).end();
    if (method === "initialize") {
      const serverInfo = { name: "own", version: "1" };
      return reply({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
    }
    if (method !== "tools/list") return reply({ error: { code: -32601, message: "Method not found" } });
    const start = Number(params?.cursor ?? 0);
    const nextCursor = start + 2 < mcp.tools.length ? String(start + 2) : undefined;
    const result = mcp.list
      ? mcp.list(response, params?.cursor)
      : { tools: mcp.tools.slice(start, start + 2), nextCursor };
    if (result) reply({ result });
  });
  return Object.assign(mcp, { origin, url: `${origin}/mcp`, close, server });
}

/** The reference server would listen on every interface, so its `listen` is given loopback and a free port. */
const ON_LOOPBACK = `
  const { prototype } = require("node:http").Server, { listen } = prototype;
  prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => process.send(this.address().port)); };
  import("@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js");`;

/** Starts the official reference server, and gives its URL. */
export async function startReferenceServer(): Promise<string> {
  const child = spawn(process.execPath, ["--eval", ON_LOOPBACK], { stdio: ["ignore", "ignore", "ignore", "ipc"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [port] = await once(child, "message");
  return `http://127.0.0.1:${port}/mcp`;
}

/** The text of a lock that has these tools for the server `github`. */
export const lockOf = (origin: string, tools: object[] = githubTools()) =>
  JSON.stringify({ format: 1, servers: [{ name: "github", origin, tools }], snorbe: [] });
