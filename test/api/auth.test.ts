import { expect, it, onTestFinished, vi } from "vitest";
import { clientFor, createAgent, failureOf, listAgents, startCloud } from "./support";

const KEY = "sa-canary-key";
const EXCHANGE = "/serviceToken/exchange";

async function serviceAccount() {
  const cloud = await startCloud();
  cloud.addServiceAccountKey(KEY);
  // The environment also holds a token, which the configured key must beat.
  const client = clientFor(cloud.env, { serviceAccountKey: KEY });
  const burst = () => Promise.all(Array.from({ length: 20 }, () => client.request(createAgent())));
  const exchanges = () => cloud.requests.filter(({ path }) => path === EXCHANGE).length;
  return { cloud, client, burst, exchanges };
}

it("shares one exchange, and sends the key nowhere else", async () => {
  const { cloud, burst, exchanges } = await serviceAccount();
  await burst();
  expect(exchanges()).toBe(1);
  const bearers = new Set(cloud.writes.map(({ headers }) => headers.authorization));
  expect([...bearers]).toEqual([expect.stringMatching(/^Bearer eyJ/)]);
});

it("renews a token shortly before it expires, and keeps its fingerprint", async () => {
  const { cloud, client, exchanges } = await serviceAccount();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const fingerprint = client.fingerprint();
  const counts: number[] = [];
  for (const seconds of [0, 3500, 70]) {
    vi.setSystemTime(Date.now() + seconds * 1000);
    await client.request(listAgents);
    counts.push(exchanges());
  }
  expect(counts).toEqual([1, 1, 2]);
  expect(cloud.requests.filter(({ status }) => status !== 200)).toEqual([]);
  expect(client.fingerprint()).toBe(fingerprint);
});

it("renews once for a whole burst of 401s", async () => {
  const { cloud, burst, exchanges } = await serviceAccount();
  await burst();
  cloud.expireServiceTokens();
  await burst();
  expect(exchanges()).toBe(2);
  expect(cloud.agents()).toHaveLength(40);
});

it("gives up on a second 401, repeating neither token", async () => {
  const { cloud, client, exchanges } = await serviceAccount();
  const everyBearer = () => ({
    code: "BAD",
    message: cloud.requests.map(({ headers }) => headers.authorization).join(),
  });
  cloud.fault({ path: "/agents", status: 401, body: everyBearer, times: Infinity });

  const error = await failureOf(client.request(listAgents));

  expect(exchanges()).toBe(2);
  expect(error.message).toMatch(/401.*(Bearer \[redacted\],?){4}/);
  expect(error.message).toContain("qoder:serviceAccountKey");
});

it.for([
  [{ status: 401 }, /token exchange answered 401.*qoder:serviceAccountKey/],
  [{ status: 404 }, /token exchange answered 404/],
  [{ status: 500, times: 5 }, /token exchange answered 500.*5 attempts/],
  [{ body: { access_token: "two\nlines" } }, /no usable access_token.*qoder:authUrl/],
] as const)("never passes off %j from the exchange as the route's answer, and recovers", async ([fault, message]) => {
  const { cloud, client } = await serviceAccount();
  cloud.fault({ ...fault, path: EXCHANGE });

  expect(await failureOf(client.request(createAgent()))).toMatchObject({
    status: undefined,
    enveloped: false,
    ambiguous: false,
    message: expect.stringMatching(message),
  });
  expect(await client.request(createAgent())).toMatchObject({ version: 1 });
});
