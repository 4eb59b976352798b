// Runs the built command against a `pulumi` whose preview interrupts it, and then ends well all the same.
import { chmodSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, it } from "vitest";
import { folderOf } from "../kinds/support";
import { start } from "../support/process";

const PULUMI = `#!/bin/sh
echo "$1" >> calls
for arg; do [ "$previous" = --event-log ] && echo '{"sequence":0,"summaryEvent":{}}' > "$arg"; previous=$arg; done
if [ "$1" = preview ]; then
  trap 'echo SIGINT >> calls' INT
  kill -INT $PPID
  until grep -q SIGINT calls; do sleep 0.02; done
fi
echo '{}'
`;
const probe = (isTTY: boolean) => `process.stdin.isTTY = ${isTTY};`;

async function run(line: string[], isTTY = false) {
  const cwd = folderOf({ "Pulumi.yaml": "name: test\n", "probe.cjs": probe(isTTY), pulumi: PULUMI, calls: "" });
  chmodSync(join(cwd, "pulumi"), 0o755);
  const args = ["--require", "./probe.cjs", resolve("dist/cli/main.js"), ...line];
  const ended = await start(process.execPath, args, { cwd, env: { PATH: `${cwd}:${process.env.PATH}` } }).done;
  return { ...ended, calls: readFileSync(join(cwd, "calls"), "utf8").split("\n").filter(Boolean) };
}

it.for([true, false])("starts no update after SIGINT (terminal: %s)", async (isTTY) => {
  const { code, stderr, calls } = await run(["apply", "--yes", "-s", "dev"], isTTY);
  expect([code, stderr]).toEqual([1, expect.stringContaining("Interrupted.")]);
  expect(calls).not.toContain("up");
  // `kill -INT` reaches only the command, which passes it on once. A second signal would kill the engine.
  expect(calls.filter((call) => call === "SIGINT")).toHaveLength(1);
});

it("refuses an empty --stack, as an unset variable gives it", async () => {
  const { code, stderr, calls } = await run(["apply", "--yes", "--stack", ""]);
  expect([code, stderr, calls]).toEqual([1, expect.stringContaining("--stack is empty."), []]);
});
