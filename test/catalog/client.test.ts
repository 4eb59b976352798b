import { connect } from "node:net";
import { json } from "node:stream/consumers";
import * as pulumi from "@pulumi/pulumi";
import { expect, it, vi } from "vitest";
import { listMcpTools } from "../../provider/api/mcp";
import { getMcpTools, getMcpToolsOutput } from "../../provider/sdk/data/mcp-tools";
import { failureOf, serve } from "../api/support";
import { startMcp, tool } from "../support/mcp";

const list = (url: string, more = {}) =>
  listMcpTools({
    url,
    tokenSource: "THE_TOKEN",
    credentials: ["pt-qoder-canary"],
    timeoutSeconds: 40,
    env: {},
    ...more,
  });
const namesOf = (tools) => tools.map(({ name }) => name);

it("reads every page, keeps each definition whole, and calls no tool", async () => {
  const novel = tool("a", "First.", { annotations: { readOnlyHint: true, cost: 2 }, novel: [1] });
  const mcp = await startMcp([tool("d"), tool("c"), tool("c"), tool("b"), novel]);
  const tools = await list(mcp.url);
  expect(namesOf(tools)).toEqual(["a", "b", "c", "d"]);
  expect(tools[0]).toEqual(novel);
  expect(mcp.requests.filter(({ method }) => method?.startsWith("tools/")).map(({ method }) => method)).toEqual(
    Array(3).fill("tools/list"),
  );
});

it("reads a server that speaks only the protocol of 2026-07-28", async () => {
  const { origin } = await serve(async (request, response) => {
    const { id, method } = (await json(request)) as any;
    const results = {
      "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
      "tools/list": { tools: [tool("a")] },
    };
    const result = { resultType: "complete", ttlMs: 0, cacheScope: "private", ...results[method] };
    response
      .writeHead(results[method] ? 200 : 400, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  expect(await list(origin)).toEqual([tool("a")]);
});

const deep = (levels: number) => Array.from({ length: levels }).reduce((not) => ({ not }), {});
const answer = (status: number, type: string, body: string) => (response) =>
  void response.writeHead(status, { "content-type": type }).end(body);
function endlessStream(response) {
  const chunk = `: ${"x".repeat(2 ** 16)}\n\n`;
  response.writeHead(200, { "content-type": "text/event-stream" }).on("drain", () => response.write(chunk));
  response.write(chunk);
}

it.for<[string, any, string]>([
  [
    "a page that repeats",
    () => ({ tools: [tool("a")], nextCursor: "again" }),
    "endless, or is over the limit of 200 pages",
  ],
  ["too many tools", () => ({ tools: Array.from({ length: 2001 }, (_, i) => tool(`t${i}`)) }), "limit of 2000 tools"],
  ["an endless stream", endlessStream, "limit of 16 MB"],
  ["two tools of one name", () => ({ tools: [tool("a"), tool("a", "Other.")] }), "two different tools with one name"],
  ["a tool with no name", () => ({ tools: [{ description: "canary" }] }), "name is not 1 to 256 characters"],
  ["a deep schema", () => ({ tools: [tool("a", "", { inputSchema: deep(300) })] }), "more than 100 levels deep"],
  ["no list", () => ({ canary: 1 }), "Its reply is not one of MCP"],
  ["a sign-in page", answer(200, "text/html", "canary"), "Its reply is not one of MCP"],
  ["a failure", answer(503, "text/plain", "canary"), "It answered 503. Try again later."],
])("refuses %s, and quotes none of the reply", async ([, reply, message]) => {
  const mcp = Object.assign(await startMcp(), { list: reply });
  const error = await failureOf(list(mcp.url));
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("canary");
});

it("accepts a list that is just at the limit", async () => {
  const mcp = await startMcp();
  mcp.list = (_, cursor = "0") => ({
    tools: Array.from({ length: 10 }, (_, i) => tool(`t${cursor}_${i}`)),
    nextCursor: cursor === "199" ? undefined : String(Number(cursor) + 1),
  });
  expect(await list(mcp.url)).toHaveLength(2000);
});

it("says so when nothing listens", async () => {
  const mcp = await startMcp();
  await mcp.close();
  await expect(list(mcp.url)).rejects.toThrow("It could not be reached (ECONNREFUSED).");
});

it.for([301, 302, 307, 308])("follows no redirect, not even within the origin (%i)", async (status) => {
  const [mcp, other] = [await startMcp(), await startMcp()];
  for (const location of [other.url, `${mcp.origin}/other`]) {
    mcp.list = (response) => void response.writeHead(status, { location }).end();
    await expect(list(mcp.url, { token: "server-canary" })).rejects.toThrow(
      `It answered ${status}, and no redirect is followed.`,
    );
  }
  expect([other.requests, mcp.requests.filter(({ url }) => url !== "/mcp")]).toEqual([[], []]);
});

/** A proxy that joins every tunnel to the test's server, whichever host was asked for. */
async function proxyTo({ origin }) {
  const asked: string[] = [];
  const proxy = await serve(() => {});
  proxy.server.on("connect", ({ url }, socket) => {
    asked.push(url!);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(Number(new URL(origin).port), "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  return { asked, env: { HTTP_PROXY: proxy.origin } };
}

it("goes through the proxy, and sends no token there unencrypted", async () => {
  const { asked, env } = await proxyTo(await startMcp());
  await expect(list("http://mcp.test/mcp", { env, token: "server-canary" })).rejects.toThrow(
    "THE_TOKEN would be sent unencrypted",
  );
  expect(asked).toEqual([]);
  expect(await list("http://mcp.test/mcp", { env })).toHaveLength(4);
  expect(new Set(asked)).toEqual(new Set(["mcp.test:80"]));
});

it("sends Qoder's credential neither as a token nor in a URL", async () => {
  const mcp = await startMcp();
  await expect(list(mcp.url, { token: "pt-qoder-canary" })).rejects.toThrow("has your Qoder credential");
  await expect(list(`${mcp.url}?key=pt-qoder-canary`)).rejects.toThrow("has your Qoder credential");
  expect(mcp.requests).toEqual([]);
});

it("getMcpTools gives the tools, and a secret token does not make them secret", async () => {
  const mcp = Object.assign(await startMcp([tool("b", "Uses server-canary."), tool("a")]), { token: "server-canary" });
  vi.stubEnv("QODER_ACCESS_TOKEN", "pt-qoder-canary");
  expect(await getMcpTools({ url: mcp.url, token: "server-canary" })).toEqual({
    tools: [tool("a"), tool("b", "Uses [secret].")],
  });

  const output = getMcpToolsOutput({ url: mcp.url, token: pulumi.secret("server-canary") });
  expect(await new Promise((resolve) => output.apply(({ tools }) => resolve(namesOf(tools))))).toEqual(["a", "b"]);
  expect(await pulumi.isSecret(output)).toBe(false);

  await expect(getMcpTools({ url: mcp.url })).rejects.toThrow("It answered 401. Give its token in the argument token.");
  await expect(getMcpTools({ url: mcp.url, token: "pt-qoder-canary" })).rejects.toThrow("has your Qoder credential");
  expect(JSON.stringify(mcp.requests)).not.toContain("qoder-canary");
});
