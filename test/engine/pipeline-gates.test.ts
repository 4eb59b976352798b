import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { checkout } from "../../scripts/system.mjs";
import { named, prelude, toolset } from "../support/pipeline";
import { start } from "../support/process";
import { startStack } from "../support/stack";

const said = (code, text) => ({ code, output: expect.stringContaining(text) });

it("plans without writing, and holds an apply to the saved plan", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const fleet = (allow, last = allow) =>
    stack.program(`${prelude} for (let i = 1; i <= 20; i++) agent("a" + i, i < 20 ? ${allow} : ${last});`);
  fleet('["Read"]');
  expect(await stack.cli(["apply", "--yes", "--skip-checkpoints"])).toMatchObject(said(0, "[20/20] create"));
  expect(cloud.requests).toHaveLength(21);
  expect(await stack.cli(["plan", "--fail-on", "widening,destroy"])).toMatchObject(said(0, "No changes to 20"));
  expect(await stack.cli(["drift"])).toMatchObject(said(0, "No drift in 20"));

  const state = await stack.state();
  cloud.clearRequests();
  fleet('["Read", "Grep"]');
  expect(await stack.cli(["plan", "--fail-on", "widening", "--save-plan", "plan.json"])).toMatchObject(
    said(3, "update Agent a7 [widens]: gains Grep (runs unasked)"),
  );
  fleet('["Read", "Grep"]', '["Read", "Grep", "Bash"]');
  const refused = await stack.cli(["apply", "--yes", "--plan", "plan.json", "--format", "json"]);
  expect(refused.code).toBe(3);
  expect(JSON.parse(refused.stdout).stops).toMatchObject([
    { name: "a20", gate: "plan", reason: "gains Bash (runs unasked)" },
  ]);

  cloud.editAgent(named(stack, "a3").id, { tools: toolset("Read", "Bash") });
  expect(await stack.cli(["drift"])).toMatchObject(said(2, "a3 [widens]: gained Bash (runs unasked)"));
  expect(await stack.cli(["plan", "--fail-on", "destroy"])).toMatchObject(said(2, "a3 [widens, reverts]"));
  expect(cloud.writes).toEqual([]);
  expect(await stack.state()).toEqual(state);

  cloud.editAgent(named(stack, "a3").id, { tools: toolset("Read") });
  fleet('["Read", "Grep"]');
  expect(await stack.cli(["apply", "--yes", "--plan", "plan.json"])).toMatchObject(said(0, "20 updated"));
  expect(cloud.writes).toHaveLength(20);

  cloud.revokeToken(cloud.token);
  for (const command of ["plan", "drift"]) {
    const { code, stdout, stderr } = await stack.cli([command]);
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
    expect(stderr).toContain("401");
    expect(stderr).not.toMatch(/^\s+at /m);
  }
  await cloud.close();
  const unreachable = await Promise.all([stack.cli(["plan", "--parallel", "32"]), stack.cli(["drift"])]);
  expect(unreachable).toMatchObject([said(1, "127.0.0.1"), said(1, "127.0.0.1")]);
});

it("does not grant again what the console revoked, and tells a rename from a destruction", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const file = (stem, fields) => stack.write(`agents/${stem}.yaml`, stringify({ model: "ultimate", ...fields }));
  const apply = (...args) => stack.cli(["apply", "--yes", "--stack", "dev", ...args]);
  stack.program('qoder.agentsFromDirectory("agents");');
  file("builder", { tools: toolset("Bash", "Read") });
  file("writer", { system: "One." });
  expect(await apply()).toMatchObject({ code: 0 });
  const { id } = named(stack, "builder");

  cloud.editAgent(id, { tools: toolset("Read") });
  file("writer", { system: "Two." });
  cloud.clearRequests();
  const stopped = await apply();
  expect(stopped).toMatchObject(said(3, "builder: would revert a change made outside Pulumi: lost Bash"));
  expect(stopped.stdout).toContain("import --update");
  expect(cloud.writes).toEqual([]);
  expect(await apply("--on-drift", "revert")).toMatchObject({ code: 0 });
  expect(cloud.agent(id).tools[0].enabled_tools).toEqual(["Bash", "Read"]);

  cloud.editAgent(id, { tools: toolset("Read") });
  file("writer", { system: "Three." });
  expect(await stack.cli(["import", id, "--update", "--out", "agents"])).toMatchObject({ code: 0 });
  expect(await apply()).toMatchObject(said(0, "1 updated"));
  expect(cloud.agent(id)).toMatchObject({ version: 4, tools: [{ enabled_tools: ["Read"] }] });
  expect(await stack.cli(["drift"])).toMatchObject({ code: 0 });

  renameSync(join(stack.dir, "agents/writer.yaml"), join(stack.dir, "agents/author.yaml"));
  expect(await stack.cli(["plan", "--fail-on", "destroy"])).toMatchObject(said(3, "writer [destroys]: is archived"));
  file("author", { system: "Three.", aliases: ["writer"] });
  expect(await stack.cli(["plan", "--fail-on", "destroy"])).toMatchObject(said(2, "update Agent author"));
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
