import { execFile } from "node:child_process";
import { openAsBlob } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { engineProxyBypass } from "../../provider/api/proxy";
import { clientFor, createAgent, failureOf, listAgents, requestWithSecrets, serve, startCloud } from "./support";

afterEach(() => void vi.unstubAllEnvs());

describe("requests", () => {
  it("sends the query and each beta value once", async () => {
    const cloud = await startCloud();
    const query = { include_archived: false, page: undefined, limit: 5 };
    await clientFor(cloud.env, { betaHeaders: ["b", "c"] }).request({ ...listAgents, query, beta: ["a", "b"] });
    expect(cloud.requests[0].query).toEqual({ include_archived: "false", limit: "5" });
    expect(cloud.requests[0].headers["x-qoder-beta"]).toBe("a,b,c");
  });

  it("takes an empty reply to a DELETE as done", async () => {
    const cloud = await startCloud();
    cloud.fault({ status: 204 });
    expect(await clientFor(cloud.env).request({ method: "DELETE", path: "/agents/a" })).toEqual({});
  });

  it("reuses its connections", async () => {
    const { env, server } = await serve((_, response) => response.end("{}"));
    let connections = 0;
    server.on("connection", () => connections++);
    const client = clientFor(env);
    for (let count = 0; count < 20; count++) await client.request(listAgents);
    expect(connections).toBeLessThanOrEqual(2);
  });

  it("loads undici with its first request, and lets the process end without close()", async () => {
    const cloud = await startCloud();
    const program = `
      const { QoderClient } = require(${JSON.stringify(resolve("dist/api/client"))});
      const { resolveSettings } = require(${JSON.stringify(resolve("dist/api/settings"))});
      const loaded = () => [...Object.keys(require.cache), ...process.moduleLoadList].some((name) => /undici/.test(name));
      const client = new QoderClient(resolveSettings(() => undefined, process.env));
      const before = loaded();
      client.list("/agents").then(() => setImmediate(() => {
        const holding = process.getActiveResourcesInfo().filter((kind) => /TCP|Timeout/.test(kind));
        console.log(JSON.stringify({ before, after: loaded(), holding }));
      }));`;
    const { stdout } = await promisify(execFile)(process.execPath, ["-e", program], { env: cloud.env });
    expect(JSON.parse(stdout)).toEqual({ before: false, after: true, holding: [] });
  });
});

describe("uploads", () => {
  async function fileHolding(content) {
    const folder = await mkdtemp(join(tmpdir(), "qoder-upload-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    await writeFile(join(folder, "file"), content);
    return join(folder, "file");
  }
  const upload = (blob) => ({
    method: "POST" as const,
    path: "/skills",
    form: [
      { name: "metadata", value: '{"a":"canary"}' },
      { name: "files", filename: "review/SKILL.md", blob },
    ],
  });

  it("sends a file whole, under its path, again after a 429", async () => {
    const content = Buffer.alloc(5_000_000, "\r\n\0\xff", "latin1");
    const forms: any[] = [];
    const { env } = await serve(async (request, response) => {
      forms.push(await new Response(await buffer(request), { headers: request.headers }).formData());
      response.writeHead(forms.length === 1 ? 429 : 200).end("{}");
    });

    await clientFor(env).request(upload(await openAsBlob(await fileHolding(content))));

    expect(forms[1].get("metadata")).toBe('{"a":"canary"}');
    expect(forms[1].get("files").name).toBe("review/SKILL.md");
    expect(content.equals(Buffer.from(await forms[1].get("files").arrayBuffer()))).toBe(true);
  });

  it("encodes a form as Node's FormData does", async () => {
    const { env } = await serve(async (request, response) =>
      response.end(JSON.stringify({ type: request.headers["content-type"], body: String(await buffer(request)) })),
    );
    const [value, filename] = ["é\na\rb\r\n", 'é"\r\nX-Other: %22.md'];
    const [typed, empty] = [new Blob(["text"], { type: "text/markdown" }), new Blob([])];
    const form = [
      { name: "name", value },
      { name: "file", filename, blob: typed },
      { name: "file", filename: "empty", blob: empty },
    ];
    const expected = new FormData();
    expected.append("name", value);
    expected.append("file", typed, filename);
    expected.append("file", empty, "empty");
    const encoded = new Response(expected);
    const withoutBoundary = (type, body) => body.replaceAll(type.split("boundary=")[1], "").trimEnd();

    const { type, body } = await clientFor(env).request({ method: "POST", path: "/files", form });

    expect(withoutBoundary(type, body)).toBe(
      withoutBoundary(encoded.headers.get("content-type"), await encoded.text()),
    );
  });

  const refusal = (message) => JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } });

  it("reports a refusal that comes before the end of an upload", async () => {
    const { env } = await serve((_, response) => response.writeHead(413).end(refusal("too large")));
    const blob = new Blob([Buffer.alloc(2 ** 25)]);
    await expect(clientFor(env).request(upload(blob))).rejects.toThrow(/413.*too large/);
  });

  it("says so when a file changes before it is sent", async () => {
    const { env } = await serve((request, response) => request.resume().on("end", () => response.end("{}")));
    const file = await fileHolding("before");
    const blob = await openAsBlob(file);
    await writeFile(file, "after the edit");
    await expect(clientFor(env, { timeoutSeconds: 3 }).request(upload(blob))).rejects.toThrow(/file.*changed/);
  });

  it("keeps a secret inside a JSON part out of errors", async () => {
    const { env } = await serve((_, response) => response.writeHead(400).end(refusal("bad value canary")));
    await expect(requestWithSecrets(clientFor(env), upload(new Blob(["x"])), ["canary"])).rejects.toThrow(
      "bad value [redacted]",
    );
  });
});

describe("listings", () => {
  it("follows next_page to the end", async () => {
    const cloud = await startCloud();
    for (let count = 0; count < 201; count++) cloud.createAgent(createAgent().body);
    expect(await clientFor(cloud.env).list("/agents")).toEqual(cloud.agents());
    expect(cloud.requests.map(({ query }) => query.limit)).toEqual(["100", "100", "100"]);
  });

  it("follows last_id where there is no next_page, and fetches no page early", async () => {
    const cloud = await startCloud();
    cloud.fault({ body: { data: [{ id: "b" }], has_more: true, last_id: "b" } });
    cloud.fault({ body: { data: [{ id: "a" }], has_more: false, last_id: "a" } });
    const pages = clientFor(cloud.env).pages("/agents", { include_archived: true });

    expect((await pages.next()).value).toEqual({ items: [{ id: "b" }], hasMore: true });
    expect(cloud.requests).toHaveLength(1);
    expect((await pages.next()).value).toEqual({ items: [{ id: "a" }], hasMore: false });
    expect(cloud.requests[1].query).toEqual({ include_archived: "true", limit: "100", after_id: "b" });
  });

  it.for([
    [{}, 'no "data" array'],
    [{ data: [null] }, 'no "data" array'],
    [{ data: [], has_more: true, last_id: null }, "no cursor"],
    [{ data: [], has_more: true, next_page: "same" }, "came up twice"],
    [({ query }) => ({ data: [], has_more: true, next_page: `${Number(query.page ?? 0) + 1}` }), "1000 pages"],
  ] as const)("never returns a short list (%#)", async ([body, reason]) => {
    const cloud = await startCloud();
    cloud.fault({ body, times: Infinity });
    await expect(clientFor(cloud.env).list("/agents")).rejects.toThrow(reason);
  });
});

describe("proxies", () => {
  /** Sets the proxy variables to a loopback proxy that records each tunnel asked of it, and opens none. */
  async function startProxy(answer = "HTTP/1.1 403 Forbidden\r\n\r\n") {
    const { server, origin } = await serve((_, response) => response.writeHead(502).end());
    const tunnels: any[] = [];
    server.on("connect", (request, socket) => {
      tunnels.push({ to: request.url, ...request.headers });
      onTestFinished(() => void socket.destroy());
      socket.on("error", () => {}).write(answer);
    });
    for (const name of ["no_proxy", "NO_PROXY", "https_proxy"]) vi.stubEnv(name, "");
    for (const name of ["HTTPS_PROXY", "http_proxy"]) vi.stubEnv(name, origin.replace("//", "//me:canary@"));
    return tunnels;
  }
  const remote = { QODER_BASE_URL: "https://qoder.invalid", QODER_PAT: "pt-test-token" };

  it("tunnels through the proxy, which never sees the token", async () => {
    const tunnels = await startProxy();
    const error = await failureOf(clientFor(remote).request(createAgent()));
    expect(tunnels[0].to).toBe("qoder.invalid:443");
    expect(JSON.stringify(tunnels)).not.toContain("pt-test-token");
    expect(error).toMatchObject({ ambiguous: false, message: expect.stringMatching(/could not connect: Proxy.*403/) });
    expect(error.message).not.toContain("canary");
  });

  it("times out on a proxy that never answers", async () => {
    await startProxy("");
    await expect(clientFor(remote, { timeoutSeconds: 0.1 }).request(listAgents)).rejects.toThrow("timed out");
  });

  it("goes straight to loopback", async () => {
    const tunnels = await startProxy();
    expect(await clientFor((await startCloud()).env).list("/agents")).toEqual([]);
    expect(tunnels).toEqual([]);
  });

  it("names a proxy variable whose password is not URL-encoded", async () => {
    const env = { https_proxy: "http://me:100%canary@127.0.0.1:1" };
    const message = /password in https_proxy is not URL-encoded(?!.*canary)/;
    await expect(clientFor(remote, {}, { env }).request(listAgents)).rejects.toThrow(message);
    expect(() => engineProxyBypass(env)).toThrow(message);
  });

  it.for([
    [{ HTTPS_PROXY: "http://127.0.0.1:1" }, undefined],
    [{ https_proxy: "http://127.0.0.1:1" }, "127.0.0.1,localhost"],
    [{ http_proxy: "http://127.0.0.1:1", no_proxy: "a.invalid,localhost" }, "a.invalid,localhost,127.0.0.1"],
  ] as const)("keeps the engine's connection off the proxy under %j", ([env, exceptions]) => {
    expect(engineProxyBypass(env).no_grpc_proxy).toBe(exceptions);
  });

  it("names a malformed proxy variable without repeating it", async () => {
    await startProxy();
    vi.stubEnv("HTTPS_PROXY", "me:canary@127.0.0.1:1");
    await expect(clientFor(remote).request(listAgents)).rejects.toThrow(/^HTTPS_PROXY must be a whole URL(?!.*canary)/);
  });
});
