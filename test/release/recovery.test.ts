import { expect, it } from "vitest";
import { startStack } from "../support/stack";

const hundred = `for (let i = 0; i < 100; i++) new qoder.Agent("a" + i, { model: "auto" });`;

it.for(["false", "true"])("makes exactly 100 agents across a SIGKILL (skipping checkpoints: %s)", async (skip) => {
  await using stack = await startStack({ emulator: { idempotency: false } });
  const { cloud } = stack;
  const env = { PULUMI_SKIP_CHECKPOINTS: skip };
  stack.program(hundred);
  const running = stack.spawn(["up", "--yes", "--skip-preview"], { env });
  // This create takes effect after its sender has died.
  cloud.fault({ method: "POST", skip: 50, before: async () => void (await running.kill()) });
  await running.done;
  await expect.poll(() => cloud.agents().length).toBeGreaterThan(50);
  expect(cloud.agents().length).toBeLessThan(100);

  expect((await stack.pulumi(["cancel", "--yes"])).code).toBe(0);
  // Only a state with checkpoints has the creates pending, which proves that the objects are its own.
  const recover = skip === "true" ? { QODER_RECOVER: "1" } : {};
  const applied = await stack.cli(["apply", "--yes", ...(skip === "true" ? ["--skip-checkpoints"] : [])], {
    env: recover,
  });
  expect(applied).toMatchObject({ code: 0, output: expect.stringContaining("which an interrupted run left") });
  expect(new Set(cloud.agents().map(({ name }) => name)).size).toBe(100);
  expect(cloud.agents({ includeArchived: true })).toHaveLength(100);
  expect(await stack.exported()).not.toContain("pending_operations");
  await stack.destroy({ env });
  expect(cloud.agents()).toEqual([]);
});

it("lets a second state with the same project and stack take over nothing", async () => {
  await using first = await startStack();
  await using second = await startStack({ cloud: first.cloud });
  const program = `new qoder.Agent("worker", { model: "auto" });`;
  await first.up(program, { settles: false });
  first.cloud.clearRequests();
  second.program(program);
  // A refused create must not stay pending, or the second apply would take that as proof.
  for (let attempt = 0; attempt < 2; attempt++) {
    expect(await second.cli(["apply", "--yes"])).toMatchObject({
      code: 1,
      output: expect.stringContaining("QODER_RECOVER=1"),
    });
  }
  await second.destroy();
  expect(first.cloud.writes).toEqual([]);
});

it("makes 100 agents at -p 64 against a limit of 20 requests a second", async () => {
  await using stack = await startStack({ emulator: { requestsPerSecond: 20 } });
  await stack.up(hundred, { args: ["-p", "64"], env: { PULUMI_SKIP_CHECKPOINTS: "true" }, settles: false });
  expect(stack.cloud.agents()).toHaveLength(100);
  expect(stack.cloud.requests.map(({ status }) => status)).toContain(429);
});
