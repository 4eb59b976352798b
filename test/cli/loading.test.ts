// Runs the built command, to see which libraries it loads and what it asks of `pulumi`.
import { chmodSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, it } from "vitest";
import { startCloud } from "../api/support";
import { folderOf } from "../kinds/support";
import { start } from "../support/process";

/** This `pulumi` records each call, and answers for an empty stack. */
const PULUMI = `#!/bin/sh
echo "$1" >> calls
for arg; do [ "$previous" = --event-log ] && echo '{"sequence":0,"summaryEvent":{}}' > "$arg"; previous=$arg; done
echo '{}'
`;
const PROBE = `process.on("exit", () => require("fs").writeFileSync("loaded", Object.keys(require.cache).join("\\n")));`;

async function runNode(...args: string[]) {
  const cwd = folderOf({
    "Pulumi.yaml": "name: test\nruntime: nodejs\n",
    "a.yaml": "model: auto\n",
    "probe.cjs": PROBE,
    pulumi: PULUMI,
    calls: "",
  });
  chmodSync(join(cwd, "pulumi"), 0o755);
  const env = { ...(await startCloud()).env, PATH: cwd };
  const { code, stderr } = await start(process.execPath, ["--require", "./probe.cjs", ...args], { cwd, env }).done;
  expect(code, stderr).toBe(0);
  const read = (name: string) => readFileSync(join(cwd, name), "utf8");
  const slow = ["@modelcontextprotocol", "@pulumi", "undici", "yaml", "zod"].filter((name) =>
    read("loaded").includes(`node_modules/${name}/`),
  );
  return { slow, calls: read("calls").split("\n").filter(Boolean).sort() };
}

it.each([
  ["--help", [], []],
  ["validate a.yaml", ["yaml", "zod"], []],
  ["audit -s dev", ["undici", "yaml"], ["config", "stack"]],
  ["revoke Bash --all --yes -s dev", ["undici", "yaml"], ["config", "stack"]],
  ["catalog --check -s dev", ["yaml", "zod"], ["config", "stack"]],
  ["drift -s dev", ["undici"], ["config", "stack"]],
  ["status -s dev", ["undici"], ["config", "stack"]],
  ["diff a b", [], ["config", "config", "stack", "stack"]],
  ["plan -s dev", [], ["preview", "stack"]],
  ["apply --yes -s dev", [], ["preview", "stack", "up"]],
])("%s loads only %j of the slow libraries, and calls pulumi only for %j", async (line, slow, calls) => {
  expect(await runNode(resolve("dist/cli/main.js"), ...line.split(" "))).toEqual({ slow, calls });
});

it("starts the provider with none of the slow libraries", async () => {
  expect((await runNode(resolve("dist/runtime/index.js"))).slow).toEqual([]);
});
