import { describe, expect, it } from "vitest";
import { retryAfterMs } from "../../provider/api/retry";
import { clientFor, createAgent, failureOf, listAgents, serve, startCloud } from "./support";

const lostReplies = [{ status: 408 }, { status: 500 }, { status: 504 }, { drop: true }, { hang: true }];
const impatient = { timeoutSeconds: 0.5 };

describe("retries", () => {
  it.for([{ status: 429 }, ...lostReplies])("repeats a read and a repeatable write after %j", async (fault) => {
    const cloud = await startCloud();
    const client = clientFor(cloud.env, impatient);
    const { id } = cloud.createAgent(createAgent().body);
    cloud.fault({ ...fault, method: "GET" });
    cloud.fault({ ...fault, method: "POST" });

    expect(await client.request(listAgents)).toMatchObject({ data: [{ id }] });
    await client.request({ method: "POST", path: `/agents/${id}/archive`, repeatable: true });

    expect(cloud.agents()).toEqual([]);
  });

  it.for([...lostReplies, { body: "<html>" }, { status: 204 }])("never repeats a create after %j", async (fault) => {
    const cloud = await startCloud({ idempotency: false });
    cloud.fault({ ...fault, afterHandling: true });

    const error = await failureOf(clientFor(cloud.env, impatient).request({ ...createAgent(), idempotencyKey: "k" }));

    expect(error.ambiguous).toBe(true);
    await expect.poll(() => cloud.agents()).toHaveLength(1);
    expect(cloud.requests).toHaveLength(1);
  });

  it("repeats a throttled create with the same key", async () => {
    const cloud = await startCloud();
    cloud.fault({ status: 429, times: 7 });
    await clientFor(cloud.env).request({ ...createAgent(), idempotencyKey: "k" });
    expect(cloud.requests.map(({ headers }) => headers["idempotency-key"])).toEqual(Array(8).fill("k"));
    expect(cloud.agents()).toHaveLength(1);
  });

  it("repeats a create whose connection was refused, and knows that it did nothing", async () => {
    const { env, close } = await serve(() => {});
    await close();
    const error = await failureOf(clientFor(env).request(createAgent()));
    expect(error).toMatchObject({ status: undefined, ambiguous: false });
    expect(error.message).toMatch(/could not connect.*ECONNREFUSED.*5 attempts.*qoder:baseUrl/);
  });

  it("remembers a lost reply when the next attempt meets its own write", async () => {
    const cloud = await startCloud();
    const { id } = cloud.createAgent(createAgent().body);
    cloud.fault({ drop: true, afterHandling: true });
    const update = { method: "POST", path: `/agents/${id}`, body: { version: 1, description: "new" } } as const;
    const client = clientFor(cloud.env);

    expect(await failureOf(client.request({ ...update, repeatable: true }))).toMatchObject({
      status: 409,
      ambiguous: true,
    });
    expect(await failureOf(client.request(update))).toMatchObject({ status: 409, ambiguous: false });
  });

  it.for([
    [{ status: 429, headers: { "retry-after": "86400" } }, 12],
    [{ status: 503 }, 5],
    [{ drop: true }, 5],
    [{ status: 400 }, 1],
    [{ status: 401 }, 1],
    [{ status: 409 }, 1],
  ] as const)("gives up on endless %j after %i attempts", async ([fault, attempts]) => {
    const cloud = await startCloud();
    cloud.fault({ ...fault, times: Infinity });
    expect(await failureOf(clientFor(cloud.env).request(listAgents))).toMatchObject({ ambiguous: false });
    expect(cloud.requests).toHaveLength(attempts);
  });

  it("neither repeats nor starts a request once the client is closed", async () => {
    const cloud = await startCloud();
    const client = clientFor(cloud.env);
    cloud.fault({ before: () => client.close(), drop: true });

    await expect(client.request(listAgents)).rejects.toThrow("GET");
    await expect(client.request(createAgent())).rejects.toThrow("The connection to Qoder has been closed.");
    expect(cloud.requests).toHaveLength(1);
  });

  it("gives up on a server that never answers, or never finishes", async () => {
    for (const handler of [() => {}, (_, response) => response.write("{")]) {
      const { env } = await serve(handler);
      await expect(clientFor(env, { timeoutSeconds: 0.1 }).request(listAgents)).rejects.toThrow(
        /timed out with no answer in 0.1 s \(3 attempts\).*qoder:timeoutSeconds/,
      );
    }
  });

  it.for([
    ["2", 2000],
    ["Thu, 01 Jan 1970 00:00:05 GMT", 4000],
    ["Thu, 01 Jan 1970 00:00:00 GMT", 0],
    ["-1", 0],
    ["soon", 0],
  ] as const)("reads Retry-After: %s", ([header, waitMs]) => {
    expect(retryAfterMs({ kind: "reply", status: 429, headers: { "retry-after": header }, text: "" }, 1000)).toBe(
      waitMs,
    );
  });
});

describe("rate limits", () => {
  it("gets 100 creates, 64 at a time, through a limit of 20 a second", async () => {
    const cloud = await startCloud({ requestsPerSecond: 20 });
    const client = clientFor(cloud.env, {}, {});
    const names = Array.from({ length: 100 }, (_, index) => `agent-${index}`);
    const worker = async () => {
      for (let name; (name = names.pop());) await client.request(createAgent({ name }));
    };

    await Promise.all(Array.from({ length: 64 }, worker));

    expect(cloud.agents()).toHaveLength(100);
    expect(cloud.requests.length).toBeLessThan(250);
  });

  it("holds nothing back before a 429", async () => {
    // No reply is sent until 100 requests are waiting, and any pacing at this delay would outlast the test.
    const waiting: any[] = [];
    const { env } = await serve((_, response) => {
      if (waiting.push(response) === 100) for (const each of waiting.splice(0)) each.end("{}");
    });
    const client = clientFor(env, {}, { retryDelayMs: 3_600_000 });
    for (let round = 0; round < 10; round++) {
      expect(await Promise.all(Array.from({ length: 100 }, () => client.request(listAgents)))).toHaveLength(100);
    }
  });
});
