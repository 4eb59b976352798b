// The request counts of docs/performance.md.
import { expect, it } from "vitest";
import { runDrift } from "../../provider/pipeline/drift/drift";
import { say } from "../kinds/table";
import { useCloud } from "../support/cloud";
import { idOf, Lifecycle, pinOn, type Program } from "../support/lifecycle";

let cloud;
useCloud((started) => (cloud = started));

async function requestsOf(work: () => Promise<unknown>) {
  cloud.clearRequests();
  await work();
  return cloud.requests.length;
}

const tools = [{ type: "agent_toolset_20260401", enabledTools: ["Read"] }];
const agent = (system = "Review.") => ({ type: "Agent", args: { model: "auto", system, tools } });
const repeat = (count: number, part: (index: number) => Program): Program =>
  Object.assign({}, ...Array.from({ length: count }, (_, index) => part(index)));

const system = (i: number): Program => ({
  [`agent${i}`]: agent(),
  [`environment${i}`]: { type: "Environment", args: {} },
  [`vault${i}`]: { type: "Vault", args: {} },
  [`credential${i}`]: {
    type: "Credential",
    args: {
      vaultId: idOf(`vault${i}`),
      auth: { type: "environment_variable", secretName: "KEY", secretValue: "v4lue" },
    },
  },
  [`deployment${i}`]: {
    type: "Deployment",
    args: {
      agent: pinOn(`agent${i}`),
      environmentId: idOf(`environment${i}`),
      vaultIds: [idOf(`vault${i}`)],
      initialEvents: say("Go"),
    },
  },
});

it("plans, applies and checks one agent in a few requests", async () => {
  const stack = new Lifecycle(cloud);
  await stack.up({ a: agent() });
  expect(await requestsOf(() => stack.plan())).toBe(1);
  expect(await requestsOf(() => runDrift(stack.engine))).toBe(1);
  expect(await requestsOf(() => stack.plan({ a: agent("Review well.") }))).toBeLessThanOrEqual(3);
  expect(await requestsOf(() => stack.apply())).toBeLessThanOrEqual(5);
  expect(cloud.agent(stack.id("a")).system).toBe("Review well.");
});

it("applies, plans and changes 1,000 agents with few requests beyond the writes", async () => {
  const stack = new Lifecycle(cloud);
  const program = (stack.program = repeat(1000, (i) => ({ [`a${i}`]: agent() })));
  expect(await requestsOf(() => stack.apply())).toBeLessThanOrEqual(1020);
  expect(cloud.agents()).toHaveLength(1000);
  cloud.clearRequests();
  expect(await stack.plan()).toMatchObject({ changes: [], unchanged: 1000 });
  expect(cloud.requests).toHaveLength(10);
  expect(await requestsOf(() => stack.plan({ ...program, a0: agent("Review well.") }))).toBeLessThanOrEqual(20);
  expect(await requestsOf(() => stack.preview())).toBe(0);
  expect(await requestsOf(() => stack.up())).toBe(1);
}, 180_000);

it("checks whole systems for drift with one request per hundred objects, and one per vault", async () => {
  const stack = new Lifecycle(cloud);
  await stack.up(repeat(101, system));
  cloud.clearRequests();
  expect(await runDrift(stack.engine)).toMatchObject({ drifted: false, checked: 505 });
  expect(cloud.requests).toHaveLength(4 * 2 + 101);

  cloud.edit(stack.id("environment3"), { description: "Edited." });
  cloud.archive(stack.id("deployment4"));
  const { changes } = await runDrift(stack.engine);
  expect(changes.map(({ name }) => name).sort()).toEqual(["deployment4", "environment3"]);
});

it("refreshes every kind of a system from its listing, and finds nothing changed", async () => {
  const stack = new Lifecycle(cloud);
  await stack.up(repeat(20, system));
  cloud.clearRequests();
  expect(await stack.plan()).toMatchObject({ changes: [] });
  expect(cloud.requests).toHaveLength(4 + 20);
  cloud.clearRequests();
  await stack.refresh();
  // The engine does not tell a refresh how many objects are to come, so each kind's first six are read by id.
  expect(cloud.requests).toHaveLength(4 * (6 + 1) + 20);
});
