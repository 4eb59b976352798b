import { expect, it } from "vitest";
import { Account } from "../../provider/account/account";
import { agent } from "../../provider/kinds/agent";
import { clientFor } from "../api/support";
import { useCloud } from "../support/cloud";
import { startRun } from "../support/provider";

let cloud;
useCloud((started) => (cloud = started));

const others = (count) => Array.from({ length: count }, (_, i) => cloud.createAgent({ name: `o${i}`, model: "auto" }));

/** Calls the provider for each item, `parallel` at a time, in one run. The engine's default on two cores is 8. */
async function inOneRun(items, call, parallel = 8) {
  // A busy Node server accepts one connection on each turn of its event loop, so the last of 64 waits for most of the
  // run. On a loaded machine that can pass the default timeout, and the retry would be counted.
  const { run, provider } = startRun(cloud, { config: { timeoutSeconds: 3600 } });
  const [agents, queue, results] = [provider(), items.entries(), [] as any[]];
  cloud.clearRequests();
  const work = async () => {
    for (const [index, item] of queue) results[index] = await call(agents, item);
  };
  await Promise.all(Array.from({ length: parallel }, work));
  await run.api.close();
  return results;
}

function deploy(count, more = (_index) => ({})) {
  const declared = Array.from({ length: count }, (_, i) => ({
    model: "auto",
    __qoder: { name: `a${i}`, owner: `test/dev/${i}` },
    ...more(i),
  }));
  return inOneRun(declared, async (agents, args) => agents.create((await agents.check({}, args)).inputs), 64);
}

const refresh = (made, parallel?) => inOneRun(made, (agents, { id, outs }) => agents.read(id, outs), parallel);

it("creates 1,000 agents with one listing, and refreshes them in at most 20 requests", async () => {
  const made = await deploy(1000);
  expect(cloud.requests).toHaveLength(1001);
  for (const parallel of [1, 8, 64]) {
    const read = await refresh(made, parallel);
    expect(read.map(({ props }) => props)).toEqual(made.map(({ outs }) => outs));
    expect(cloud.requests.length).toBeLessThanOrEqual(20);
  }
});

it("does as well for adopted agents, which have no marker", async () => {
  const live = others(1000);
  await refresh(await deploy(1000, (i) => ({ name: live[i].name, adoptId: live[i].id })));
  expect(cloud.requests.length).toBeLessThanOrEqual(40);
});

it("reads a small stack in an account of 10,000 by id, and a larger one in at most half as many requests again", async () => {
  others(5000);
  const made = await deploy(50);
  others(4950);
  await refresh(made.slice(0, 3));
  expect(cloud.requests).toHaveLength(3);
  for (const order of [made, made.toReversed()]) {
    await refresh(order);
    expect(cloud.requests.length).toBeLessThanOrEqual(75);
  }
});

it("gives up on a listing that does not pay", async () => {
  const made = await deploy(1);
  others(9950);
  await refresh([...made, ...(await deploy(50, (i) => ({ __qoder: { name: `b${i}`, owner: `test/dev/b${i}` } })))]);
  expect(cloud.requests.length).toBeLessThanOrEqual(76);
});

it.for(["oldest", "newest"])(
  "marks only what is gone, whatever happens while paging, if the %s is read first",
  async (first) => {
    const byId = (await deploy(350)).sort((a, b) => (a.id < b.id ? -1 : 1));
    const made = first === "oldest" ? byId : byId.toReversed();
    const [lost, cursor] = [byId[300], byId[250]];
    const [edited, archived, deleted] = byId.slice(100);
    const meddle = () => {
      others(5);
      cloud.editAgent(edited.id, { description: "Edited" });
      cloud.archive(archived.id);
      cloud.delete(deleted.id);
      cloud.delete(cursor.id);
    };
    // The first page repeats an agent in the place of one that is alive.
    const ids = byId
      .slice(250)
      .reverse()
      .map(({ id }) => (id === lost.id ? cursor.id : id));
    const page = ids.map((id) => cloud.agents().find((agent) => agent.id === id));
    cloud.fault({ path: "/agents", body: { data: page, has_more: true, last_id: cursor.id } });
    cloud.fault({ path: "/agents", skip: 1, before: meddle });

    const kept = new Map((await refresh(made)).map(({ id, props }) => [id, props]));
    const dropped = made.map(({ id }) => id).filter((id) => kept.get(id).__state.gone);
    expect(dropped.sort()).toEqual([archived.id, deleted.id].sort());
    expect(kept.get(edited.id).description).toBe("Edited");
    expect(cloud.requests.map(({ path }) => path)).toContain(`/agents/${lost.id}`);
  },
);

it("reads every agent, with no more requests than by id, if every cursor gives the top of the listing", async () => {
  const made = await deploy(350);
  const body = { data: cloud.agents().slice(0, 100), has_more: true, next_page: "same" };
  cloud.fault({ path: "/agents", body, times: Infinity });
  expect((await refresh(made)).map(({ props }) => props)).toEqual(made.map(({ outs }) => outs));
  expect(cloud.requests.length).toBeLessThanOrEqual(350);
});

it.for([false, true])("pages ids of both forms once, with before_id ignored (listed by id: %s)", async (listById) => {
  cloud.configure({ legacyIds: true, ignoreBeforeId: true, listById });
  const older = await deploy(450);
  cloud.configure({ legacyIds: false });
  const made = [...older, ...(await deploy(550, (i) => ({ __qoder: { name: `b${i}`, owner: `test/dev/b${i}` } })))];
  const ids = made.map(({ id }) => id);
  const addresses = ids.map((id) => ({ kind: agent, id, spec: {} }));
  cloud.clearRequests();
  const found = await new Account(clientFor(cloud.env)).getMany(addresses);
  expect([[...found.keys()].sort(), cloud.requests.length]).toEqual([ids.toSorted(), 10]);
  expect((await refresh(made)).map(({ id }) => id)).toEqual(ids);
  expect(cloud.requests).toHaveLength(16);
  const times = (await new Account(clientFor(cloud.env)).list(agent)).map((it) => Date.parse(it.computed.createdAt!));
  expect(times).toEqual(times.toSorted((a, b) => b - a));
});

it("never takes a listed version that is older than the state's", async () => {
  const made = await deploy(20);
  const stale = cloud.agents();
  for (const { id } of made) cloud.editAgent(id, { description: "Newer" });
  const seen = (await refresh(made)).map(({ id, props }) => ({ id, outs: props }));
  cloud.fault({ path: "/agents", body: { data: stale, has_more: false } });
  expect((await refresh(seen)).map(({ props }) => props.version)).toEqual(made.map(() => 2));
});

it("reads by id when the listing fails", async () => {
  const made = await deploy(20);
  cloud.fault({ path: "/agents", status: 403, times: Infinity });
  expect((await refresh(made)).map(({ id }) => id)).toEqual(made.map(({ id }) => id));
});
