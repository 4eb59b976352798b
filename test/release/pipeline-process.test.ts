// How `apply` runs the engine: its environment, its signals and what it leaves on disk.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, it, vi } from "vitest";
import { checkout } from "../../scripts/system.mjs";
import { named, prelude, said, toolset } from "../support/pipeline";
import { start } from "../support/process";
import { startStack } from "../support/stack";

it("reads the account with a token that only the engine's environment has, as under Pulumi ESC", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const real = execFileSync("sh", ["-c", "command -v pulumi"], { env: stack.env, encoding: "utf8" }).trim();
  const wrapper = stack.write("bin/pulumi", `#!/bin/sh\nQODER_ACCESS_TOKEN=${cloud.token} exec "${real}" "$@"\n`);
  chmodSync(wrapper, 0o755);
  const env = { QODER_ACCESS_TOKEN: undefined, PATH: dirname(wrapper) + delimiter + stack.env.PATH };
  await stack.up(`${prelude} agent("a"); agent("b");`, { settles: false });
  const agents = [{ type: "agent", id: named(stack, "a").id, version: "latest" }];
  cloud.createAgent({
    name: "outsider",
    model: "auto",
    tools: toolset("Read"),
    multiagent: { type: "coordinator", agents },
  });

  stack.program(`${prelude} agent("a", ["Bash", "Read"]);`);
  const applied = await stack.cli(["apply", "--yes"], { env });
  expect(applied).toMatchObject(said(0, "reaches Agent outsider"));
  expect(applied.output).not.toMatch(new RegExp(`warning|${cloud.token}`));

  // No provider runs in a preview that only deletes.
  stack.program("");
  expect(await stack.cli(["apply", "--yes"], { env })).toMatchObject(said(1, "pulumi env run"));
  expect(named(stack, "a")).toBeDefined();
});

const processes = () =>
  execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z"))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));

const descendants = (root: number, all = processes()): number[] =>
  all.filter(({ parent }) => parent === root).flatMap(({ pid }) => [pid, ...descendants(pid, all)]);

const SIGNALS: [name: string, send: (pid: number) => void, code: number | null][] = [
  ["Ctrl-C", (pid) => process.kill(-pid, "SIGINT"), 1],
  ["kill -INT", (pid) => process.kill(pid, "SIGINT"), 1],
  ["kill -KILL", (pid) => process.kill(pid, "SIGKILL"), null],
];

it("finishes the step under way after a signal, starts no other and leaves nothing behind", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const TMPDIR = join(stack.dir, "tmp");
  mkdirSync(TMPDIR);
  stack.program(
    `${prelude} ["a", "b", "c", "d"].reduce((last, name) => [agent(name, ["Read"], {}, { dependsOn: last })], []);`,
  );
  const command = [join(checkout, "dist/cli/main.js"), "apply", "--yes"];

  // Each run creates one more agent, so the one before it has released the lock and left nothing pending.
  for (const [index, [name, send, code]] of SIGNALS.entries()) {
    const running = start(process.execPath, command, { cwd: stack.dir, env: { ...stack.env, TMPDIR }, detached: true });
    let children: number[] = [];
    cloud.fault({
      method: "POST",
      async before() {
        children = descendants(running.pid);
        send(running.pid);
        // A second signal would end the engine during this wait, and the state would lack the agent.
        await new Promise((resolve) => setTimeout(resolve, 3000));
      },
    });

    expect(await running.done, name).toMatchObject({ code });
    expect(children.length, name).toBeGreaterThan(2);
    const haveEnded = () => !processes().some(({ pid }) => children.includes(pid));
    await vi.waitUntil(haveEnded, { timeout: 120_000, interval: 500 });
    expect(cloud.agents(), name).toHaveLength(index + 1);
    expect(
      (await stack.state()).map(({ id }) => id),
      name,
    ).toContain(cloud.agents()[0].id);
    // A killed command cannot remove its folder, but the key to it has died with the run.
    if (code !== null)
      expect(
        readdirSync(TMPDIR).filter((it) => it.startsWith("pulumi-qoder")),
        name,
      ).toEqual([]);
  }
  expect(await stack.cli(["apply", "--yes"])).toMatchObject(said(0, "1 created"));
});
