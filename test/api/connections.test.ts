import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { generate } from "selfsigned";
import { expect, it, onTestFinished, vi } from "vitest";
import { Pool } from "../../provider/api/pool";
import { proxyFor } from "../../provider/api/proxy";
import { clientFor, createAgent, failureOf, listAgents, serve } from "./support";

/** Makes a key, and a self-signed certificate for a host name and any IP addresses. */
async function identityOf(name: string, ...addresses: string[]) {
  const altNames = [{ type: 2 as const, value: name }, ...addresses.map((ip) => ({ type: 7 as const, ip }))];
  const made = await generate([{ name: "commonName", value: name }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [{ name: "subjectAltName", altNames }],
  });
  return { key: made.private, cert: made.cert };
}
const loopbackIdentity = identityOf("qoder.invalid", "127.0.0.1");

async function certificateFile(identity = loopbackIdentity) {
  const folder = await mkdtemp(join(tmpdir(), "qoder-certificate-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "ca.pem"), (await identity).cert);
  return join(folder, "ca.pem");
}

/** Listens on loopback for one test, and records the connections. */
async function listen(server) {
  const sockets: any[] = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: server.address().port, sockets };
}

/** A TLS service that answers every request, except that it hangs up on /drop. */
async function startService(identity = loopbackIdentity) {
  const paths: string[] = [];
  const server = createHttpsServer(await identity, (request, response) => {
    paths.push(request.url!);
    if (request.url === "/drop") response.destroy();
    else response.end("{}");
  });
  return { ...(await listen(server)), paths };
}

/** A proxy that joins every tunnel to one loopback port, whichever host was asked for. */
async function startProxy(scheme: string, servicePort: number) {
  const asked: string[] = [];
  const identity = await loopbackIdentity;
  const link = (socket) => socket.pipe(connect(servicePort, "127.0.0.1").on("error", () => {})).pipe(socket);
  const socks = async (socket) => {
    const ask = async (answer: number[]) =>
      (await once(socket, "data").finally(() => socket.write(Buffer.from(answer))))[0];
    await ask([5, 2]);
    const login = await ask([1, 0]);
    const target = await ask([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
    asked.push(
      `${login.subarray(2, 4)}:${login.subarray(5)} ${target.subarray(5, -2)}:${target.readUInt16BE(target.length - 2)}`,
    );
    link(socket);
  };
  const server = { http: createHttpServer(), https: createHttpsServer(identity), socks5: createServer(socks) }[scheme]!;
  server.on("connect", ({ url, headers }, socket) => {
    asked.push(`${atob(headers["proxy-authorization"].replace("Basic ", ""))} ${url}`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    link(socket);
  });
  return { asked, url: `${scheme}://me:canary%40@127.0.0.1:${(await listen(server)).port}` };
}

it.for(["http", "https", "socks5", "no"])("reuses a trusted connection through %s proxy", async (scheme) => {
  const service = await startService();
  const proxy = scheme === "no" ? undefined : await startProxy(scheme, service.port);
  // Node reads NODE_EXTRA_CA_CERTS only when it starts.
  const program = `
    const { QoderClient } = require(${JSON.stringify(resolve("dist/api/client"))});
    const { resolveSettings } = require(${JSON.stringify(resolve("dist/api/settings"))});
    const client = new QoderClient(resolveSettings(() => undefined, process.env));
    const post = (path) => client.request({ method: "POST", path, body: {} }).catch(({ ambiguous }) => ({ ambiguous }));
    (async () => {
      const results = [];
      for (const path of ["/drop", "/a", "/b", "/drop", "/c"]) results.push(await post(path));
      await new Promise(setImmediate);
      const holding = process.getActiveResourcesInfo().filter((kind) => /TCP|Timeout/.test(kind));
      console.log(JSON.stringify({ results, holding }));
    })();`;
  const env = {
    QODER_BASE_URL: proxy ? "https://qoder.invalid" : `https://127.0.0.1:${service.port}`,
    QODER_PAT: "pt-test-token",
    NODE_EXTRA_CA_CERTS: await certificateFile(),
    DEBUG: "*",
    https_proxy: proxy?.url,
  };

  const { stdout, stderr } = await promisify(execFile)(process.execPath, ["-e", program], { env });

  expect(JSON.parse(stdout)).toEqual({ results: [{ ambiguous: true }, {}, {}, { ambiguous: true }, {}], holding: [] });
  expect(service.paths).toEqual(["/drop", "/a", "/b", "/drop", "/c"]);
  expect(service.sockets).toHaveLength(3);
  if (proxy) expect(proxy.asked).toEqual(Array(3).fill("me:canary@ qoder.invalid:443"));
  expect(stderr).not.toMatch(/canary|pt-test-token/);
});

it.for([true, false])("sends nothing to a service that it does not trust (proxy: %s)", async (isProxied) => {
  const { port, paths } = await startService();
  const baseUrl = isProxied ? "https://qoder.invalid" : `https://127.0.0.1:${port}`;
  const env = { https_proxy: (await startProxy("http", port)).url };
  const error = await failureOf(clientFor({}, { baseUrl, token: "pt-1" }, { env }).request(createAgent()));
  expect(error).toMatchObject({ ambiguous: false, message: expect.stringMatching(/trusted.*NODE_EXTRA_CA_CERTS/) });
  expect(paths).toEqual([]);
});

it.for(["http", "socks5"])(
  "checks a certificate against the service's IP address behind a %s proxy",
  async (scheme) => {
    const connectTo = async (identity) => {
      const { port } = await startService(identity);
      const program = `
        const { newDispatcher } = require(${JSON.stringify(resolve("dist/api/pool"))});
        const deadline = setTimeout(() => {}, 30000);
        newDispatcher(${JSON.stringify((await startProxy(scheme, port)).url)}, 10000)
          .request({ method: "GET", origin: "https://127.0.0.1:${port}", path: "/" })
          .then((reply) => reply.statusCode, (error) => (error.cause ?? error).code)
          .then((result) => process.stdout.write(String(result), () => clearTimeout(deadline)));`;
      const env = { NODE_EXTRA_CA_CERTS: await certificateFile(identity) };
      return (await promisify(execFile)(process.execPath, ["-e", program], { env })).stdout;
    };
    expect(await connectTo(loopbackIdentity)).toBe("200");
    expect(await connectTo(identityOf("localhost"))).toBe("ERR_TLS_CERT_ALTNAME_INVALID");
  },
);

it.for(["destroy", "resetAndDestroy"])("sends a create once after an unseen %s of its idle connection", async (end) => {
  const methods: string[] = [];
  const { port, sockets } = await listen(
    createHttpServer(({ method }, response) => {
      methods.push(method!);
      response.end("{}");
    }),
  );
  const client = clientFor({}, { baseUrl: `http://127.0.0.1:${port}`, token: "pt-1" });
  await client.request(listAgents);
  // The event loop does not turn between these two lines, as when a long computation comes before a write.
  sockets[0][end]();
  expect(await client.request(createAgent())).toEqual({});
  expect(methods).toEqual(["GET", "POST"]);
});

it("does not retry an https address that answers in plain http", async () => {
  const { env, origin } = await serve(() => {});
  const error = await failureOf(clientFor(env, { baseUrl: origin.replace("http", "https") }).request(createAgent()));
  expect(error).toMatchObject({ ambiguous: false, message: expect.stringMatching(/trusted connection(?!.*attempts)/) });
});

it("repeats a create whose handshake never ended, and knows that it did nothing", async () => {
  const { port, sockets } = await listen(createServer());
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const failure = failureOf(
    clientFor({}, { baseUrl: `https://127.0.0.1:${port}`, token: "pt-1" }).request(createAgent()),
  );
  for (let attempts = 1; attempts <= 5; attempts++) {
    while (sockets.length < attempts) await new Promise(setImmediate);
    vi.advanceTimersByTime(10_000);
  }
  expect(await failure).toMatchObject({ ambiguous: false, message: expect.stringMatching(/in 10 s \(5 attempts\)/) });
});

it("hangs up on a proxy that never answers", async () => {
  const { port, sockets } = await listen(createServer((socket) => socket.resume()));
  const config = { baseUrl: "https://qoder.invalid", token: "pt-1", timeoutSeconds: 0.2 };
  const client = clientFor({}, config, { retryDelayMs: 0, env: { https_proxy: `http://127.0.0.1:${port}` } });
  await expect(client.request(listAgents)).rejects.toThrow("timed out");
  const states = () => new Set(sockets.map(({ destroyed }) => destroyed));
  await expect.poll(states, { timeout: 10_000 }).toEqual(new Set([true]));
});

it.for(["http", "socks5"])("lets the process end after a silent %s proxy", async (scheme) => {
  const { port } = await listen(createServer((socket) => socket.resume()));
  const program = `
    const { Pool } = require(${JSON.stringify(resolve("dist/api/pool"))});
    new Pool(200, process.env)
      .attempt({ method: "GET", url: new URL("https://qoder.invalid") })
      .then(({ kind }) => process.stdout.write(kind));`;
  const env = { https_proxy: `${scheme}://127.0.0.1:${port}` };
  expect((await promisify(execFile)(process.execPath, ["-e", program], { env })).stdout).toBe("timeout");
});

it("never sends a write whose tunnel opens after its time has run out", async () => {
  const received: string[] = [];
  const proxy = createHttpServer();
  const tunnel = once(proxy, "connect");
  const pool = new Pool(100, { http_proxy: `http://token@127.0.0.1:${(await listen(proxy)).port}` });
  onTestFinished(() => pool.close());
  const outcome = await pool.attempt({ method: "POST", url: new URL("http://qoder.invalid"), body: "{}" });
  const [request, socket] = await tunnel;
  socket.on("data", (chunk) => received.push(String(chunk))).write("HTTP/1.1 200 OK\r\n\r\n");
  await once(socket, "end");
  expect({ kind: outcome.kind, received }).toEqual({ kind: "timeout", received: [] });
  expect(request.headers["proxy-authorization"]).toBe(`Basic ${btoa("token:")}`);
});

it("asks for replies that are not compressed", async () => {
  const { env } = await serve(({ headers }, response) => {
    if (headers["accept-encoding"] === "identity") response.end('{"a":1}');
    else response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync('{"a":1}'));
  });
  expect(await clientFor(env).request(createAgent())).toEqual({ a: 1 });
  expect(Buffer.from(await clientFor(env).download("/file")).toString()).toBe('{"a":1}');
});

it("states the length of a body, and reads a reply that starts with a BOM", async () => {
  const { env } = await serve(({ headers }, response) => response.end(`\uFEFF${JSON.stringify(headers)}`));
  for (const content of [{}, { body: {} }, { form: [{ name: "a", value: "b" }] }]) {
    const headers = await clientFor(env).request({ method: "POST", path: "/", ...content });
    expect(headers["content-length"]).toMatch(/^\d+$/);
  }
});

it.for([
  ["", "secure"],
  ["*", ""],
  ["other.invalid, QODER.invalid", ""],
  [".qoder.invalid", ""],
  ["*.api.qoder.invalid", ""],
  ["qoder.invalid:443", ""],
  ["qoder.invalid:8443", "secure"],
  ["der.invalid,,", "secure"],
] as const)("chooses the proxy under NO_PROXY=%j", ([NO_PROXY, proxy]) => {
  const env = { HTTPS_PROXY: "http://secure", http_proxy: "http://plain", NO_PROXY };
  expect(proxyFor(new URL("https://api.qoder.invalid"), env)).toBe(proxy && `http://${proxy}`);
});

it("uses http_proxy for https too, but never https_proxy for http", () => {
  expect(proxyFor(new URL("https://qoder.invalid"), { http_proxy: "http://plain" })).toBe("http://plain");
  expect(proxyFor(new URL("http://qoder.invalid"), { https_proxy: "http://secure" })).toBe("");
});

it("does not check a proxy variable that the request does not use", () => {
  const url = new URL("https://qoder.invalid");
  for (const variable of ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"]) {
    expect(proxyFor(url, { [variable]: "proxy:3128", no_proxy: "qoder.invalid" })).toBe("");
    expect(() => proxyFor(url, { [variable]: "proxy:3128" })).toThrow(`${variable} must be a whole URL`);
  }
  expect(proxyFor(url, { http_proxy: "proxy:3128", https_proxy: "http://secure" })).toBe("http://secure");
  expect(proxyFor(new URL("http://qoder.invalid"), { https_proxy: "proxy:3128" })).toBe("");
});
