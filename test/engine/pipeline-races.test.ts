import { expect, it } from "vitest";
import { apply, detectDrift, plan } from "../../provider/automation";
import { byName, named, prelude, toolset } from "../support/pipeline";
import { run } from "../support/process";
import { startStack } from "../support/stack";

it("loses no edit that is made while an apply is under way", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  stack.write(
    "Pulumi.yaml",
    "name: test\nruntime: { name: nodejs, options: { typescript: false } }\noptions: { refresh: always }\n",
  );
  const program = (system, allow = '["Bash", "Read"]') =>
    stack.program(`${prelude} agent("a", ${allow}, { system: "${system}" });`);
  const automation = await stack.automation();
  program("One.");
  await apply(automation);
  const { id } = named(stack, "a");
  const tools = () => cloud.agent(id).tools[0].enabled_tools;
  const revoke = () => void cloud.editAgent(id, { tools: toolset("Read") });
  const afterReads = (skip, before) => cloud.fault({ path: `/agents/${id}`, skip, before });

  // Between the plan and the update: it is merged, named, and stops the next apply although the outputs now hold it.
  program("Two.");
  afterReads(1, revoke);
  const merged = await apply(automation);
  expect(merged.warnings).toEqual([expect.stringContaining("a: kept a change made outside Pulumi (lost Bash)")]);
  expect(cloud.agent(id).system).toBe("Two.");
  expect((await apply(automation)).stops).toMatchObject([{ name: "a", gate: "drift", reason: "lost Bash" }]);

  // If the state is behind, the update reads the agent again. It must not take a newer edit for the reviewed one.
  cloud.editAgent(id, { metadata: { theirs: "1" } });
  afterReads(1, () => void cloud.editAgent(id, { description: "Mine." }));
  expect(await apply(automation, { onDrift: "revert" })).toMatchObject({ outcome: "stopped" });
  expect(byName((await detectDrift(automation)).changes, "summary")).toEqual({ a: "lost Bash; changed description" });

  // While a person reads the plan.
  const confirm = () => (cloud.editAgent(id, { system: "Mine." }), true);
  expect(await apply(automation, { onDrift: "revert", confirm })).toMatchObject({ outcome: "stopped" });
  expect(tools()).toEqual(["Read"]);
  expect(cloud.agent(id)).toMatchObject({ description: "Mine.", system: "Mine." });
});

it("stops an update that goes beyond its plan, and names why a program fails", async () => {
  await using stack = await startStack();
  const automation = await stack.automation();
  stack.program(`${prelude} agent("a", pulumi.runtime.isDryRun() ? ["Read"] : ["Bash", "Read"]);`);
  const stops = [{ name: "a", gate: "plan", reason: "sets Bash from off to allow" }];
  expect(await apply(automation)).toMatchObject({ outcome: "stopped", stops });
  expect(stack.cloud.writes).toEqual([]);

  stack.program(`${prelude} agent("b", ["Read"], { tools: [{ type: "agent_toolset_20260401", enabledTools: [] }] });`);
  await expect(plan(automation)).rejects.toThrow(/'b'.*tools\[0\]\.enabledTools/s);
});

it("plans, applies and checks an inline program", async () => {
  await using stack = await startStack();
  const script = stack.write(
    "deploy.js",
    `const { LocalWorkspace } = require("@pulumi/pulumi/automation"), qoder = require("pulumi-qoder");
     const { plan, apply, detectDrift } = require("pulumi-qoder/automation");
     ${prelude}
     (async () => {
       const program = async () => ({ id: agent("a").id });
       const stack = await LocalWorkspace.selectStack({ projectName: "test", stackName: "dev", program }, { workDir: "." });
       const first = await apply(stack, { plan: await plan(stack) });
       const id = (await stack.outputs()).id.value;
       const headers = { authorization: "Bearer " + process.env.QODER_ACCESS_TOKEN };
       await fetch(process.env.QODER_BASE_URL + "/agents/" + id + "/archive", { method: "POST", headers });
       console.log(JSON.stringify([first, await detectDrift(stack), await apply(stack, { onDrift: "revert" })]));
     })();`,
  );
  const { stdout } = await run(process.execPath, [script], { cwd: stack.dir, env: stack.env });
  expect(JSON.parse(stdout)).toMatchObject([
    { outcome: "applied" },
    { changes: [{ name: "a", status: "archived" }] },
    { outcome: "applied", plan: { changes: [{ action: "create", reverts: {} }] } },
  ]);
  expect(stack.cloud.agents()).toHaveLength(1);
});
