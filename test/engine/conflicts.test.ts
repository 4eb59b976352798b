import { expect, it } from "vitest";
import { updates, wireTools } from "../support/cloud";
import { named } from "../support/pipeline";
import { engineDialect as dialect, startStack } from "../support/stack";

const reviewer = (system: string, options = "{}") => `
  const tools = [qoder.tools.builtIn({ allow: ["Read", "Bash"] })];
  exports.id = new qoder.Agent("reviewer", { model: "auto", system: "${system}", tools }, ${options}).id;`;

it(`loses no console edit in silence (${dialect})`, async () => {
  await using stack = await startStack({ dialect, emulator: { idempotency: false } });
  const { cloud } = stack;
  cloud.fault({ method: "POST", path: "/agents", drop: true, afterHandling: true });
  const { id } = (await stack.up(reviewer("One."), { settles: false })).outputs;
  expect(cloud.agents()).toHaveLength(1);

  cloud.beforeNextWrite(() => cloud.editAgent(id, { description: "Run by QA", tools: wireTools("Read") }));
  const { output } = await stack.up(reviewer("Two."), { settles: false });
  expect(cloud.agent(id)).toMatchObject({
    system: "Two.",
    description: "Run by QA",
    tools: wireTools("Read"),
    version: 3,
  });
  expect(output).toContain("warning: reviewer: kept a change made outside Pulumi (lost Bash; changed description)");
  expect((await stack.preview()).output).toContain("(lost Bash; changed description), and this run would give");
  const env = { QODER_ON_DRIFT: "revert" };
  const next = await stack.preview(undefined, { env });
  expect(next.changes).toEqual({ update: 1 });
  expect(next.output).toContain("reviewer: gains Bash (runs unasked); changes description");

  cloud.clearRequests();
  const stop = cloud.fault({
    ...updates(cloud),
    times: Infinity,
    before: () => void cloud.editAgent(id, { metadata: { bot: "1" } }),
  });
  await expect(stack.up(reviewer("Three."), { env })).rejects.toThrow("reviewer: Something else keeps changing it");
  expect(cloud.writes).toHaveLength(9);
  stop();

  const { version } = cloud.agent(id);
  cloud.fault({ ...updates(cloud), skip: dialect === "merge" ? 1 : 0, status: 504, afterHandling: true });
  await stack.up(undefined, { env });
  expect(cloud.agent(id)).toMatchObject({ system: "Three.", description: "", version: version + 1 });
});

it("holds ignoreChanges with and without a refresh, and records an object whose change did not take", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  // The failing agent waits for the other, so that its failure does not keep the other from being created.
  const program = (system: string) => `
    ${reviewer(system, `{ ignoreChanges: ["tools", 'metadata["cost.centre"]'] }`)}
    new qoder.Agent("partial", { model: "auto", system: "One.", description: exports.id });`;
  const withoutPrompt = ({ body }) => cloud.createAgent({ ...body, system: "" });
  cloud.fault({ method: "POST", path: "/agents", skip: 1, body: withoutPrompt });
  await expect(stack.up(program("One."))).rejects.toThrow("does not have system as declared");
  const { id } = named(stack, "reviewer");

  for (const [system, tool, args] of [
    ["Two.", "Grep", []],
    ["Three.", "Glob", ["--refresh"]],
  ] as const) {
    cloud.editAgent(id, { tools: wireTools(tool), metadata: { "cost.centre": tool } });
    await stack.up(program(system), { args: [...args] });
    expect(cloud.agent(id)).toMatchObject({ system, tools: wireTools(tool), metadata: { "cost.centre": tool } });
    expect(cloud.agents().filter(({ name }) => name === "partial")).toMatchObject([{ system: "One.", version: 2 }]);
  }
});
