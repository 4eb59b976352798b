import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { model } from "../../examples/agent-tests/model.mjs";
import { checkout } from "../../scripts/system.mjs";
import { startExample } from "../support/examples";
import { openGuide } from "../support/guide";
import { run } from "../support/process";

it("follows the guide: an edit that is not applied fails, and the live agent is untouched", async () => {
  await using guide = await openGuide("docs/guides/test-an-agent.md");
  const { stack } = guide;
  stack.cloud.configure({ model });

  await guide.followUntil("90 days");
  expect((await stack.cli(["test", "--changed"])).stdout).toContain("No case ran.");
  await guide.follow();

  expect(await stack.cli(["test", "--deployed"])).toMatchObject({ code: 0 });
  expect(stack.cloud.agents()).toMatchObject([{ name: "refunds", version: 1 }]);
  expect(await stack.cli(["drift", "--account"])).toMatchObject({ code: 0 });
});

it("passes the vitest example", async () => {
  await using stack = await startExample("agent-tests");
  const vitest = join(checkout, "node_modules/vitest");
  mkdirSync(join(stack.dir, "node_modules"));
  symlinkSync(vitest, join(stack.dir, "node_modules/vitest"));

  const options = { cwd: stack.dir, env: { NO_COLOR: "1" } };
  const { stdout } = await run(process.execPath, [join(vitest, "vitest.mjs"), "run"], options);

  expect(stdout).toMatch(/Tests +3 passed \(3\)/);
});
