import { join } from "node:path";
import { expect, it } from "vitest";
import { checkout } from "../../scripts/system.mjs";
import { named, prelude, said, toolset } from "../support/pipeline";
import { start } from "../support/process";
import { startStack } from "../support/stack";

it("plans, applies a saved plan and finds drift, with the exit code of each", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const fleet = (allow) => stack.program(`${prelude} for (let i = 1; i <= 20; i++) agent("a" + i, ${allow});`);
  fleet('["Read"]');
  expect(await stack.cli(["apply", "--yes", "--skip-checkpoints"])).toMatchObject(said(0, "[20/20] create"));
  // Besides the creates: the search for markers, the models, and the eight listings that say whom the gains reach.
  expect([cloud.writes.length, cloud.requests.length]).toEqual([20, 30]);

  const state = await stack.state();
  cloud.clearRequests();
  fleet('["Read", "Grep"]');
  cloud.editAgent(named(stack, "a3").id, { tools: toolset("Read", "Bash") });
  expect(await stack.cli(["drift"])).toMatchObject(said(2, "a3 [widens]: gained Bash (runs unasked)"));
  expect(await stack.cli(["plan", "--fail-on", "widening", "--save-plan", "plan.json"])).toMatchObject(
    said(3, "update Agent a7 [widens]: gains Grep (runs unasked)"),
  );
  // The provider took every agent from the command's listing.
  expect(cloud.requests.filter(({ path }) => path.startsWith("/agents/"))).toEqual([]);
  expect(cloud.writes).toEqual([]);
  expect(await stack.state()).toEqual(state);

  expect(await stack.cli(["apply", "--yes", "--plan", "plan.json"])).toMatchObject(said(0, "20 updated"));
  expect(cloud.writes).toHaveLength(20);

  await cloud.close();
  const unreachable = await Promise.all([stack.cli(["plan", "--parallel", "32"]), stack.cli(["drift"])]);
  expect(unreachable).toMatchObject([said(1, "127.0.0.1"), said(1, "127.0.0.1")]);
  for (const { stdout, stderr } of unreachable) {
    expect(stdout).toBe("");
    expect(stderr).not.toMatch(/^\s+at /m);
  }
});

it("asks on a terminal, in colour unless NO_COLOR is set", async () => {
  await using stack = await startStack();
  stack.program(`${prelude} agent("a");`);
  const terminal = [
    "import os, pty, sys",
    "def read(fd):",
    "    data = os.read(fd, 65536)",
    "    if b'[y/N]' in data: os.write(fd, sys.argv[1].encode() + b'\\n')",
    "    return data",
    "sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[2:], read)))",
  ].join("\n");
  const answer = (text, NO_COLOR) =>
    start("python3", ["-c", terminal, text, process.execPath, join(checkout, "dist/cli/main.js"), "apply"], {
      cwd: stack.dir,
      env: { ...stack.env, TERM: "xterm", NO_COLOR },
    }).done;

  expect(await answer("n", undefined)).toMatchObject(said(3, "\u001b[31m[widens]"));
  expect(stack.cloud.writes).toEqual([]);
  const accepted = await answer("y", "1");
  expect(accepted).toMatchObject(said(0, "[1/1] create a"));
  expect(accepted.output).not.toContain("\u001b[31m");
  expect(stack.cloud.agents()).toHaveLength(1);
});
