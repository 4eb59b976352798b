import { expect, it, onTestFinished, vi } from "vitest";
import { EventLog } from "../../provider/pipeline/engine/events";
import { clientFor, createAgent, failureOf, listAgents, requestWithSecrets, serve, startCloud } from "./support";

function captureStderr() {
  const lines: string[] = [];
  const spy = vi.spyOn(process.stderr, "write").mockImplementation((text) => lines.push(String(text)) > 0);
  onTestFinished(() => spy.mockRestore());
  return lines;
}

const debugging = (env, value = "1") => clientFor(env, {}, { retryDelayMs: 0, env: { QODER_DEBUG: value } });

it("prints one line for each attempt, with no query, header or body", async () => {
  const cloud = await startCloud();
  const lines = captureStderr();
  cloud.fault({ status: 503 });
  cloud.fault({ drop: true });
  const client = debugging(cloud.env);
  await client.request({ ...listAgents, query: { limit: 7 } });
  await client.request(createAgent({ system: "A private prompt." }));

  expect(lines.map((line) => line.replace(/\d+ms/, "9ms").replace(/=[\da-f-]{36}/, "=ID"))).toEqual([
    "qoder-debug: GET /api/v1/cloud/agents 503 9ms request_id=ID retry=0\n",
    "qoder-debug: GET /api/v1/cloud/agents broken 9ms request_id=none retry=1\n",
    "qoder-debug: GET /api/v1/cloud/agents 200 9ms request_id=ID retry=2\n",
    expect.stringMatching(/^qoder-debug: POST \/api\/v1\/cloud\/agents 20[01] 9ms request_id=ID retry=0\n$/),
  ]);
});

it.for(["", "0", "false"])("prints nothing for QODER_DEBUG=%s", async (value) => {
  const cloud = await startCloud();
  const lines = captureStderr();
  await debugging(cloud.env, value).request(listAgents);
  expect(lines).toEqual([]);
});

it("masks a secret in the path, and a credential that the service repeats as the request id", async () => {
  const { env } = await serve((request, reply) =>
    reply.setHeader("x-request-id", request.headers.authorization).end("{}"),
  );
  const lines = captureStderr();
  await requestWithSecrets(debugging(env), { method: "GET", path: "/vaults/vault_hidden" }, ["vault_hidden"]);
  expect(lines).toEqual([expect.stringMatching(/GET \/vaults\/\[redacted] 200 \d+ms request_id=Bearer \[redacted] /)]);
});

it("gives an error the request id of its line, when the token exchange fails too", async () => {
  const cloud = await startCloud();
  const lines = captureStderr();
  const serviceAccount = { ...cloud.env, QODER_ACCESS_TOKEN: "", QODER_SA_KEY: "sa-unknown-key" };
  for (const env of [cloud.env, serviceAccount]) {
    const { message, requestId } = await failureOf(debugging(env).request({ method: "GET", path: "/agents/agent_no" }));
    expect(message).toContain(`(request_id ${requestId})`);
    expect(lines.at(-1)).toContain(` request_id=${requestId} `);
  }
  expect(lines.join("")).not.toContain("sa-unknown-key");
});

it("passes on the provider's lines from the engine's events, and nothing else of its stderr", () => {
  const lines = captureStderr();
  const line = "qoder-debug: GET /api/v1/cloud/agents 200 9ms request_id=1 retry=0\n";
  const log = new EventLog();
  log.add({ sequence: 0, diagnosticEvent: { severity: "info#err", message: `${line}other\n${line}` } } as any);
  expect([lines, log.warnings.size]).toEqual([[line, line], 0]);
});
