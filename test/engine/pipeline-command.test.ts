import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, it, onTestFinished } from "vitest";
import { checkout, readJson } from "../../scripts/system.mjs";
import { startStack } from "../support/stack";
import { runVendorScript } from "../vendor-sdk/run";

it("answers bad usage with exit code 1, a remedy and no stack trace", async () => {
  await using stack = await startStack();
  const cases: [string[], string, object?][] = [
    [["plan", "--fail-on", "widening,destory"], "The gates are widening and destroy"],
    [["plan", "--fail-on", ""], "The gates are widening and destroy"],
    [["plan", "--parallel", "0"], "whole number of 1 or more"],
    [["plan", "--format", "yaml"], "text, markdown, json"],
    [["plan", "--cwd", "nowhere"], "does not exist"],
    [["plan", "--cwd", ".."], "There is no Pulumi.yaml"],
    [["drift", "--stack", "nope"], "no stack named 'nope'"],
    [["drift"], "pulumi command is not on PATH", { PATH: stack.dir }],
    [["apply"], "Pass --yes"],
    [["apply", "--yes", "--plan", "missing.json"], "could not be read"],
    [["apply", "--yes", "--plan", "index.js"], "is not JSON"],
    [["emulator", "--port", new URL(stack.cloud.baseUrl).port], "is in use"],
  ];
  for (const [args, remedy, env] of cases) {
    const result = await stack.cli(args, { env: env as any });
    expect(result, args.join(" ")).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(remedy) });
    expect(result.stderr).not.toMatch(/^\s+at /m);
  }
  expect((await stack.cli(["--version"])).stdout).toBe(`${readJson(join(checkout, "package.json")).version}\n`);
});

it("serves Qoder's Python client, whose agent is then imported and settles", async () => {
  const emulator = spawn(process.execPath, [join(checkout, "dist/cli/main.js"), "emulator"]);
  onTestFinished(() => void emulator.kill());
  const [baseUrl] = await once(createInterface(emulator.stdout), "line");
  expect(await runVendorScript("agent_lifecycle", { baseUrl })).toMatchObject({
    conflict: 409,
    versions: [2, 1],
    live: 6,
    with_archived: 7,
  });

  const tools = [{ type: "agent_toolset_20260401", enabled_tools: ["Read"] }];
  const { id } = await runVendorScript("make_agent", { baseUrl }, { name: "made", model: "ultimate", tools });
  await using stack = await startStack({ env: { QODER_BASE_URL: baseUrl } });
  stack.program('qoder.agentsFromDirectory("agents");');
  expect(await stack.cli(["import", id, "--out", "agents"])).toMatchObject({ code: 0 });
  expect((await stack.cli(["apply", "--yes"])).stdout).toContain("adopt Agent made: stays as it is");
  expect(await stack.cli(["plan"])).toMatchObject({ code: 0 });

  emulator.kill();
  expect(await once(emulator, "exit")).toEqual([0, null]);
});
