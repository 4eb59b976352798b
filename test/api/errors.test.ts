import { expect, it } from "vitest";
import { canaries } from "../support/canaries";
import { clientFor, createAgent, failureOf, listAgents, requestWithSecrets, serve, startCloud } from "./support";

it("reports the route, the status, the service's message and its request id", async () => {
  const cloud = await startCloud();
  const tools = [{ type: "agent_toolset_20260401", enabled_tools: ["Foo"] }];

  const error = await failureOf(clientFor(cloud.env).request(createAgent({ tools })));

  expect(error).toMatchObject({ status: 400, enveloped: true, ambiguous: false, stack: error.message });
  expect(error.requestId).toMatch(/^[\da-f-]{36}$/);
  expect(error.message).toBe(
    `Qoder answered 400 to POST /api/v1/cloud/agents: unknown tool name 'Foo' (request_id ${error.requestId})`,
  );
});

it.for([
  [{ status: 401 }, true, /QODER_ACCESS_TOKEN is current.*qoder:region.*--run-program/],
  [{ status: 401, body: { code: "TOKEN_INVALID", message: "no token" } }, false, /: no token.*--run-program/],
  [{ status: 403 }, true, /has permission/],
  [{ status: 404 }, true, /Not Found\. \(request_id [\da-f-]+\)$/],
  [{ status: 404, body: "<h1>nginx</h1>" }, false, /agents[^:]*\. The reply does not look like.*qoder:baseUrl/],
  [{ status: 404, body: { message: "no route" } }, false, /agents[^:]*\. The reply does not look like.*qoder:baseUrl/],
  [{ status: 405, body: "" }, false, /qoder:dialect is "merge".*"replace"/],
  [{ status: 400, body: { error: { message: { odd: 1 } } } }, false, /does not look like the API/],
  [{ status: 200, body: "<html>Sign in</html>" }, false, /not the JSON object.*qoder:baseUrl/],
  [{ status: 200, body: [] }, false, /not the JSON object/],
  [{ status: 200, body: "null" }, false, /not the JSON object/],
  [{ status: 200, body: "" }, false, /not the JSON object/],
] as const)("explains %j", async ([fault, enveloped, message]) => {
  const cloud = await startCloud();
  cloud.fault(fault);
  expect(await failureOf(clientFor(cloud.env).request(listAgents))).toMatchObject({
    status: fault.status,
    enveloped,
    message: expect.stringMatching(message),
  });
});

it("follows no redirect", async () => {
  const cloud = await startCloud();
  cloud.fault({ status: 307, headers: { location: `${cloud.baseUrl}/models` } });
  await expect(clientFor(cloud.env).request(listAgents)).rejects.toThrow(/307.*redirect.*qoder:baseUrl/);
  expect(cloud.requests).toHaveLength(1);
});

it("prints a service's text as one bounded line", async () => {
  const cloud = await startCloud();
  cloud.fault({ status: 400, body: { code: "BAD", message: `one\r\n\x1b[2Jtwo\u202e ${"long ".repeat(100_000)}` } });
  const { message } = await failureOf(clientFor(cloud.env).request(listAgents));
  expect(message).toContain(": one [2Jtwo long long");
  expect(message.length).toBeLessThan(700);
});

it.for([
  [
    "as JSON",
    (request) => ({
      code: "BAD",
      message: JSON.stringify([request.headers.authorization, request.body, "canary-extra"]),
    }),
  ],
  [
    "in a URL",
    (request) => ({
      code: "BAD",
      message: encodeURIComponent(JSON.stringify([request.headers.authorization, request.body])),
    }),
  ],
  ["across the cut", (request) => ({ code: "BAD", message: `${".".repeat(494)}${request.body.metadata.type}` })],
  [
    "across the first cut",
    (request) => ({ code: "BAD", message: `${" ".repeat(19_994)}${request.body.metadata.type}` }),
  ],
  ["with other white space", () => ({ code: "BAD", message: "got a\n canary\tb" })],
  ["where the search ends", () => ({ code: "BAD", message: `${"canary-extra".repeat(1666)}: canary-metadata` })],
  ["as a request id", (request) => ({ code: "BAD", message: "no", request_id: request.headers.authorization })],
] as const)("keeps secrets out of an error that echoes them %s", async ([, body]) => {
  const cloud = await startCloud();
  cloud.fault({ status: 400, body });
  const request = createAgent({
    system: `canary "prompt"\n${"<canary> ".repeat(10_000)}`,
    metadata: { type: "canary-metadata" },
    mcp_servers: [{ name: "github", url: "https://mcp.example.com/?key=canary" }],
  });

  const { system, metadata, mcp_servers }: any = request.body;
  const secrets = [system, metadata.type, mcp_servers[0].url, "canary-extra", "a canary b"];
  const client = clientFor(cloud.env, { token: "pt-canary-token" });
  const error = await failureOf(requestWithSecrets(client, request, secrets));

  expect(error.message).toContain("[redac");
  expect(JSON.stringify([error, error.message, error.stack])).not.toContain("canar");
});

it.for([
  ["a page", "<html>Blocked: page&#45;text &amp; more</html>"],
  ["a proxy's JSON", { message: "page-text", error: "page-text" }],
  ["a proxy's nested JSON", { error: { message: "page-text" } }],
] as const)("quotes nothing of %s", async ([, body]) => {
  const cloud = await startCloud();
  cloud.fault({ status: 403, body });
  const { message } = await failureOf(clientFor(cloud.env).request(listAgents));
  expect(message).toMatch(/^Qoder answered 403 to GET/);
  expect(message).not.toContain("page");
});

it("masks a token of each form that the API's own message repeats", async () => {
  const cloud = await startCloud();
  const client = clientFor(cloud.env);
  for (const { form, text, secret } of canaries) {
    cloud.fault({ status: 400, body: { type: "error", error: { type: "invalid", message: `bad text: ${text}` } } });
    const { message } = await failureOf(client.request(listAgents));
    expect(message).toContain("bad text");
    expect(message, form).not.toContain(secret.slice(0, 14));
  }
});

it("leaves what is not secret readable", async () => {
  const cloud = await startCloud();
  cloud.fault({ status: 400, body: { code: "BAD", message: "Model 'ultimat' is not available" } });
  const request = createAgent({ model: "ultimat", system: "Say so if a model is not available" });
  await expect(clientFor(cloud.env).request(request)).rejects.toThrow(": Model 'ultimat' is not available");
});

it("names an unknown field, even if a secret holds the same words", async () => {
  const cloud = await startCloud();
  const client = clientFor(cloud.env);
  const secrets = ['an unknown field "colour"'];
  const error = await failureOf(requestWithSecrets(client, createAgent({ colour: "red" }), secrets));
  expect(error.unknownField).toBe("colour");
  expect(error.message).not.toContain("colour");
});

it("says what to do about a 409 on a name, and not about one on a version", async () => {
  const cloud = await startCloud();
  cloud.fault({ status: 409, times: 2 });
  const client = clientFor(cloud.env);
  expect((await failureOf(client.request(createAgent()))).message).toMatch(/choose another name.*adoptId/);
  expect((await failureOf(client.request(createAgent({ version: 1 })))).message).not.toContain("adoptId");
});

it("asks for a credential only when a request is made", async () => {
  const cloud = await startCloud();
  await expect(clientFor({ QODER_BASE_URL: cloud.baseUrl }).request(listAgents)).rejects.toThrow("qoder:token");
  expect(cloud.requests).toEqual([]);
});

it("refuses a body of more than 4 MB, counted in bytes, before sending it", async () => {
  const cloud = await startCloud();
  const request = createAgent({ system: "密".repeat(1_400_000) });
  await expect(clientFor(cloud.env).request(request)).rejects.toThrow(/was not sent.*4 MB/);
  expect(cloud.requests).toEqual([]);
});

it("stops reading an endless reply", async () => {
  const chunk = Buffer.alloc(2 ** 20, " ");
  const { env } = await serve((_, response) => response.on("drain", () => response.write(chunk)).write(chunk));
  await expect(clientFor(env).request(listAgents)).rejects.toThrow(/more than 128 MB\. Check/);
});
