import { expect, it } from "vitest";
import { formatReport } from "../../provider/automation";
import { folderOf } from "../kinds/support";
import { manifest } from "../kinds/table";
import { useCloud, wireTools } from "../support/cloud";
import { idOf, pinOn } from "../support/lifecycle";
import { agent, deploy, deployment, sandbox } from "./support";

let cloud;
useCloud((started) => (cloud = started));

const store = { type: "MemoryStore", args: {} };
const style = { type: "Memory", args: { memoryStoreId: idOf("notes"), path: "style.md", content: "Be brief." } };
const learn = (memory_store_id) => cloud.create("memories", { memory_store_id, path: "learned.md", content: "Yes." });

it("says in the plan that a removal is refused, and starts no apply until the removal is forced", async () => {
  const stack = await deploy(cloud, { notes: store, style });
  expect((await stack.plan({})).warnings).toEqual([]);
  learn(stack.id("notes"));

  const plan = await stack.plan({ worker: agent(["Read"]) });
  expect(plan.warnings).toEqual([expect.stringMatching(/^notes: an apply would stop.*lose 1 memory.*aliases/)]);
  expect(plan.blocked).toBe(true);
  const stopped = await stack.apply();
  expect(stopped.stops).toMatchObject([{ name: "notes", gate: "removal" }]);
  expect(stopped.warnings).toEqual([]);
  expect(formatReport(stopped, "text")).toContain(`QODER_FORCE_DESTROY=${stack.id("notes")}`);
  expect(cloud.writes).toEqual([]);

  stack.overrides = { forceDestroy: [stack.id("notes")] };
  expect((await stack.apply()).outcome).toBe("applied");
  expect(cloud.list("memory_stores")).toEqual([]);
});

it("refuses at the delete a store that was filled after the plan", async () => {
  const stack = await deploy(cloud, { notes: store });
  stack.program = { worker: agent(["Read"]) };
  stack.beforeStep = () => {
    if (cloud.list("memories").length === 0) learn(stack.id("notes"));
  };
  await expect(stack.apply()).rejects.toThrow("lose 1 memory");
  expect(cloud.list("memory_stores")).toHaveLength(1);
});

it("stops a skill's replacement for an agent outside the stack, and not for one of its own", async () => {
  const path = folderOf({ "SKILL.md": manifest("review") });
  const program = (displayTitle) => ({
    review: { type: "Skill", args: { path, displayTitle } },
    worker: agent(["Read"], { skills: [{ type: "custom", skillId: idOf("review") }] }),
  });
  const stack = await deploy(cloud, program("One"));
  stack.program = program("Two");
  expect((await stack.apply()).outcome).toBe("applied");

  cloud.createAgent({ name: "outsider", model: "auto", skills: [{ type: "custom", skill_id: stack.id("review") }] });
  stack.program = program("Three");
  expect((await stack.apply()).stops).toMatchObject([{ gate: "removal", reason: expect.stringContaining("outsider") }]);
});

it("keeps an archived deployment as drift through a refresh, and lets a revocation past it", async () => {
  const program = (...tools) => ({ sandbox, worker: agent(tools), nightly: deployment(pinOn("worker")) });
  const stack = await deploy(cloud, program("Read", "Bash"));
  cloud.archive(stack.id("nightly"));
  await stack.refresh();
  expect((await stack.apply()).stops).toMatchObject([{ name: "nightly", gate: "drift" }]);

  stack.program = program("Read");
  expect((await stack.apply({ onDrift: "keep" })).outcome).toBe("applied");
  expect(cloud.agent(stack.id("worker")).tools).toMatchObject(wireTools("Read"));
  expect(cloud.list("deployments")).toEqual([]);
  await expect(stack.up()).rejects.toThrow("was archived outside Pulumi");

  await stack.apply({ onDrift: "revert" });
  expect(cloud.list("deployments")).toMatchObject([{ id: stack.id("nightly") }]);
});
