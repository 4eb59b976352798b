import { expect, it } from "vitest";
import { startSubject } from "../kinds/support";
import { Lifecycle } from "../support/lifecycle";
import { argumentsFor } from "./support";

const schedule = { expression: "0 2 * * *", timezone: "UTC" };
const budget = (maxCreditCost) => ({ budget: { maxCreditCost } });

async function start() {
  const { cloud } = await startSubject("Deployment");
  const [stack, base] = [new Lifecycle(cloud), argumentsFor("Deployment", cloud)];
  const program = (args) => ({ it: { type: "Deployment", args: { ...base, ...args } } });
  const up = (args) => stack.up(program(args));
  return {
    cloud,
    stack,
    up,
    async fail(args, path: RegExp) {
      cloud.fault({ method: "POST", path, status: 403 });
      await expect(up(args)).rejects.toThrow("403");
    },
    /** The paths that the revert gate names, if the stack is refreshed and these arguments are planned. */
    async gated(args) {
      await stack.refresh();
      return (await stack.plan(program(args))).changes[0]?.reverts?.paths ?? [];
    },
    async drifted() {
      await stack.refresh();
      return stack.lines.some((line) => line.includes("was changed outside Pulumi"));
    },
  };
}

it("finishes a create whose pause was refused, without a gate", async () => {
  const { cloud, stack, up, fail, gated } = await start();
  const args = { schedule, paused: true };
  await fail(args, /\/pause$/);
  await stack.refresh();
  expect(stack.lines).toEqual([expect.stringContaining("was left unfinished by a failed run")]);
  expect(await gated(args)).toEqual([]);
  await up(args);
  expect(cloud.list("deployments")).toMatchObject([{ status: "paused", schedule }]);
  expect((await stack.engine.exportState()).resources![0].outputs.__state.unfinished).toBeUndefined();
});

it("still gates an edit that follows the failure, to an unfinished field or another", async () => {
  const { cloud, stack, fail, gated } = await start();
  const args = { schedule, paused: true };
  await fail(args, /\/pause$/);
  cloud.edit(stack.id("it"), {
    description: "Mine.",
    schedule: { type: "cron", ...schedule, expression: "0 9 * * *" },
  });
  expect(await gated(args)).toEqual(["description", "schedule"]);
});

it("lets the program finish or take back an update that stopped after its pause", async () => {
  const { up, fail, gated } = await start();
  await up(budget("1"));
  await fail({ ...budget("2"), paused: true }, /\/dep_[^/]+$/);
  expect(await gated({ ...budget("2"), paused: true })).toEqual([]);
  expect(await gated(budget("1"))).toEqual([]);
});

it("keeps a console grant as drift through a refresh and a revert that fails midway", async () => {
  const { cloud, stack, up, fail, gated, drifted } = await start();
  const args = { ...budget("1"), paused: true };
  await up(args);
  cloud.edit(stack.id("it"), { status: "active", budget: { type: "limit", max_credit_cost: "900" } });
  expect(await gated(args)).toEqual(["budget", "paused"]);
  await fail(args, /\/dep_[^/]+$/);
  expect(await gated(args)).toEqual(["budget"]);
  expect(await drifted()).toBe(true);
});

it("finds no drift once the program has adopted a console edit, and writes nothing", async () => {
  const { cloud, stack, up, gated, drifted } = await start();
  await up({});
  cloud.edit(stack.id("it"), { description: "Mine." });
  expect([await drifted(), await drifted()]).toEqual([true, true]);
  expect(await gated({ description: "Mine." })).toEqual([]);
  cloud.clearRequests();
  await up({ description: "Mine." });
  expect([cloud.writes, await drifted()]).toEqual([[], false]);
});
