import { afterEach, describe, expect, it, vi } from "vitest";
import { allowing, useCloud, wireTools } from "../support/cloud";
import { Subject } from "../support/provider";

let cloud;
useCloud((started) => (cloud = started));
afterEach(() => void vi.useRealTimers());
const args = { model: "auto", tools: allowing("Read") };
const creates = { method: "POST", path: "/agents" };
const byHand = (more = {}) => cloud.createAgent({ name: "reviewer", model: "auto", tools: wireTools("Read"), ...more });

describe.for([true, false])("a lost reply (idempotency: %s)", (idempotency) => {
  it.for([
    { drop: true, afterHandling: true },
    { status: 504, afterHandling: true },
    { body: "<html>", afterHandling: true },
    { drop: true },
    { status: 504, times: 2 },
  ])("makes one agent, and leaves its namesake alone (%j)", async (loss) => {
    cloud.configure({ idempotency });
    const namesake = byHand();
    cloud.fault({ ...creates, ...loss });
    const subject = new Subject(cloud);
    await subject.up(args);
    expect(cloud.agents()).toEqual([expect.objectContaining({ id: subject.id, version: 1 }), namesake]);
    expect(new Set(cloud.writes.map(({ headers }) => headers["idempotency-key"])).size).toBe(1);
  });
});

it("finds the agent of a lost reply behind pages of agents with older ids", async () => {
  cloud.configure({ idempotency: false, legacyIds: true, listById: true });
  for (let count = 0; count < 250; count++) byHand();
  cloud.configure({ legacyIds: false });
  cloud.fault({ ...creates, drop: true, afterHandling: true });
  const subject = new Subject(cloud);
  await subject.up(args);
  expect([cloud.writes.length, cloud.agents().length, cloud.agents()[0].id]).toEqual([1, 251, subject.id]);
});

it("removes the copy that a late request made", async () => {
  cloud.configure({ idempotency: false });
  cloud.fault({ ...creates, status: 504 });
  cloud.fault({ method: "GET", skip: 1, before: () => cloud.beforeNextWrite(({ body }) => cloud.createAgent(body)) });
  const subject = new Subject(cloud);
  await subject.up(args);
  expect(cloud.agents().map(({ id }) => id)).toEqual([subject.id]);
  expect(subject.lines.at(-1)).toContain("a request that arrived late");
});

it("makes a new agent after a destroy, and does not replay the old one", async () => {
  const subject = new Subject(cloud);
  await subject.up(args);
  const first = subject.id;
  await subject.destroy();
  await subject.up(args);
  expect(subject.id).not.toBe(first);
});

describe("after an interrupted run", () => {
  async function interrupted() {
    const subject = new Subject(cloud);
    await subject.up(args);
    const { id } = subject;
    subject.forget();
    cloud.clearRequests();
    return { subject, id };
  }

  it("takes what that run left if the state has this create pending, and no other", async () => {
    const { subject, id } = await interrupted();
    subject.options.apply = { pendingCreates: ["test/dev/other"] };
    await expect(subject.up(args)).rejects.toThrow("QODER_RECOVER=1");
    subject.options.apply = { pendingCreates: [subject.marker] };
    await subject.up(args);
    expect([subject.id, cloud.writes]).toEqual([id, []]);
    expect(subject.lines.at(-1)).toContain("which an interrupted run left");
  });

  it.for<[string, (id) => unknown]>([
    ["was edited", (id) => cloud.editAgent(id, { metadata: { theirs: "x" } })],
    ["is over a day old", () => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 25 * 3_600_000 })],
    ["has a twin", (id) => byHand({ metadata: cloud.agent(id).metadata })],
  ])("stops if that %s", async ([, meanwhile]) => {
    const { subject, id } = await interrupted();
    meanwhile(id);
    await expect(subject.recover(args)).rejects.toThrow(new RegExp(`${id}.*adoptId`));
    expect(cloud.writes).toEqual([]);
  });

  it("stops if the program has changed, and goes on with adoptId", async () => {
    const { subject, id } = await interrupted();
    await expect(subject.recover({ model: "auto" })).rejects.toThrow(id);
    await subject.up({ model: "auto", adoptId: id });
    expect(cloud.agents()).toMatchObject([{ id, tools: [] }]);
  });
});

describe("adoption", () => {
  it("writes nothing to an agent that matches, and marks it with the next real write", async () => {
    const { id } = byHand();
    const subject = new Subject(cloud);
    await subject.up({ ...args, adoptId: id });
    expect(subject.lines).toEqual([`reviewer: adopts ${id} as it is`]);
    await subject.up(args);
    expect(await subject.refresh()).toBe(false);
    expect(cloud.writes).toEqual([]);
    await subject.up({ ...args, system: "Review." });
    expect(cloud.agent(id).metadata).toEqual({ "pulumi.owner": subject.marker });
  });

  it("says in the preview how the program differs", async () => {
    const { id } = byHand({ description: "By hand" });
    const subject = new Subject(cloud);
    await subject.preview({ model: "auto", tools: allowing("Bash"), adoptId: id });
    expect(subject.lines).toEqual([
      `reviewer: gains Bash (runs unasked); loses Read; changes description (adopting ${id})`,
    ]);
  });

  it("leaves an agent with 16 keys unmarked", async () => {
    const metadata = Object.fromEntries(Array.from({ length: 16 }, (_, i) => [`k${i}`, "v"]));
    const { id } = byHand({ metadata });
    const subject = new Subject(cloud);
    await subject.up({ ...args, metadata, adoptId: id });
    await subject.up({ ...args, metadata, system: "Review." });
    expect(cloud.agent(id)).toMatchObject({ system: "Review." });
    expect(cloud.agent(id).metadata).toEqual(metadata);
  });

  it("refuses another stack's agent, unless told to overwrite", async () => {
    const { id } = byHand({ metadata: { "pulumi.owner": "shop/prod/1" } });
    const subject = new Subject(cloud);
    await expect(subject.preview({ ...args, adoptId: id })).rejects.toThrow("the stack shop/prod");
    await subject.up({ ...args, adoptId: id, onConflict: "overwrite" });
    expect(cloud.agent(id).metadata).toEqual({ "pulumi.owner": subject.marker });
  });

  it("refuses an agent that is missing or archived, and a change to another id", async () => {
    const [kept, archived] = [byHand(), cloud.archive(byHand().id)];
    const subject = new Subject(cloud);
    await expect(subject.preview({ ...args, adoptId: "agent_none" })).rejects.toThrow("does not exist");
    await expect(subject.preview({ ...args, adoptId: archived.id })).rejects.toThrow("is archived");
    await subject.up({ ...args, adoptId: kept.id });
    await expect(subject.preview({ ...args, adoptId: archived.id })).rejects.toThrow("Remove adoptId");
  });
});
