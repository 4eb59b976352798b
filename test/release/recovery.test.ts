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
  const { output } = await stack.up(undefined, {
    args: ["--refresh"],
    env: { ...env, QODER_RECOVER: "1" },
    settles: false,
  });
  expect(output).toContain("which an interrupted run left");
  expect(new Set(cloud.agents().map(({ name }) => name)).size).toBe(100);
  expect(cloud.agents({ includeArchived: true })).toHaveLength(100);
  await stack.destroy({ env });
  expect(cloud.agents()).toEqual([]);
});

it("makes 100 agents at -p 64 against a limit of 20 requests a second", async () => {
  await using stack = await startStack({ emulator: { requestsPerSecond: 20 } });
  await stack.up(hundred, { args: ["-p", "64"], env: { PULUMI_SKIP_CHECKPOINTS: "true" }, settles: false });
  expect(stack.cloud.agents()).toHaveLength(100);
  expect(stack.cloud.requests.map(({ status }) => status)).toContain(429);
});
