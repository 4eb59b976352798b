import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { wrapSecret } from "../../provider/core/pulumi";
import { cliEngine } from "../../provider/pipeline/engine/cli-engine";
import { runEngine } from "../../provider/pipeline/engine/run";

/** An engine whose `pulumi` is this shell script. It records its arguments, and `$log` is the event log. */
function scripted(script: string, { stack }: { stack?: string } = { stack: "acme/project/dev" }) {
  const workDir = mkdtempSync(join(tmpdir(), "scripted-"));
  onTestFinished(() => rmSync(workDir, { recursive: true }));
  const command = join(workDir, "pulumi");
  const prelude =
    '#!/bin/sh\necho "$*" >> calls\nfor arg; do [ "$previous" = --event-log ] && log=$arg; previous=$arg; done';
  writeFileSync(command, `${prelude}\n${script}\n`, { mode: 0o755 });
  const read = (name: string) => readFileSync(join(workDir, name), "utf8").trim();
  const engine = cliEngine({ command, workDir, env: { PATH: process.env.PATH } }, stack);
  return { engine, read, workDir };
}

const SUMMARY = `echo '{"sequence":0,"summaryEvent":{}}' > "$log"`;

it("streams events while the command runs, leaves no log on disk, and interrupts the command on request", async () => {
  const { engine, read } = scripted(`
    exec 3>> "$log"; echo "$log" > log
    trap 'echo "{\\"sequence\\":1}" >&3; echo "error: interrupted" >&2; exit 1' INT
    printf '{"sequence":0,"text":"\\303' >&3; sleep 0.1; printf '\\251"}\\n' >&3
    while :; do sleep 0.05; done`);
  const controller = new AbortController();
  const seen: unknown[] = [];
  const onEvent = (event) => {
    seen.push({ ...event, onDisk: existsSync(read("log")) });
    controller.abort();
  };
  await expect(engine.run({ operation: "up" }, onEvent, controller.signal)).rejects.toThrow(/^interrupted$/);
  expect(seen).toEqual([
    { sequence: 0, text: "é", onDisk: false },
    { sequence: 1, onDisk: false },
  ]);
});

it("fails a run whose log has a broken line", async () => {
  const { engine } = scripted(`printf '{"sequence":0,\\n{"sequence":1,"summaryEvent":{}}\\n' > "$log"`);
  await expect(runEngine(engine, { mode: "plan" }, {})).rejects.toThrow("events were lost");
});

it("shares the records in a private, encrypted folder, and removes it even if the run fails", async () => {
  const { engine, read } = scripted(`
    folder=\${PULUMI_QODER_RECORDS#*:}; echo "$folder" > folder
    ls -ld "$folder" "$folder"/* | cut -c1-10 > modes; cat "$folder"/* > contents; exit 1`);
  const { error } = await runEngine(engine, { mode: "update", removals: ["agent_pasted"] }, {});
  expect(error).toBeDefined();
  expect(read("modes").split("\n")).toEqual(["drwx------", "-rw-------", "-rw-------"]);
  expect(read("contents") + Buffer.from(read("contents"), "base64")).not.toContain("agent_pasted");
  expect(existsSync(read("folder"))).toBe(false);
});

it("never lets an update refresh, and skips checkpoints in it only on request", async () => {
  const { engine, read } = scripted(`echo "[$PULUMI_SKIP_CHECKPOINTS]" >> skipped; ${SUMMARY}`);
  await runEngine(engine, { mode: "update" }, { refresh: true });
  await runEngine(engine, { mode: "update" }, { skipCheckpoints: true });
  expect(read("calls")).toMatch(/^up .*--refresh=false .*--stack acme\/project\/dev /);
  expect(read("skipped")).toBe("[]\n[true]");
});

it("tells a preview whether to refresh", async () => {
  const { engine, read } = scripted(SUMMARY);
  await runEngine(engine, { mode: "plan" }, { refresh: true });
  await runEngine(engine, { mode: "plan" }, { refresh: false });
  expect(read("calls").match(/--refresh\S*/g)).toEqual(["--refresh=true", "--refresh=false"]);
});

it("reads the state and the config once between two runs", async () => {
  const { engine, read } = scripted(`if [ "$1" = up ]; then ${SUMMARY}; else echo '{}'; fi`);
  await Promise.all([engine.exportState(), engine.exportState()]);
  await Promise.all([engine.config(), engine.config()]);
  await runEngine(engine, { mode: "update" }, {});
  await engine.exportState();
  expect(read("calls").match(/^\w+/gm)).toEqual(["stack", "config", "up", "stack"]);
});

it.for([
  [{ id: "plain" }, [false]],
  [{ id: wrapSecret(undefined) }, [false, true]],
] as const)("exports the state again only to decrypt it: %j", async ([outputs, decrypts]) => {
  const { engine, read } = scripted(`echo '${JSON.stringify({ deployment: { resources: [{ outputs }] } })}'`);
  await engine.exportEncrypted();
  await engine.exportState();
  const calls = read("calls").split("\n");
  expect(calls.map((call) => call.includes("--show-secrets"))).toEqual(decrypts);
});

it("keeps what it read through a preview, and the config through an update, until it is told to forget", async () => {
  const { engine, read } = scripted(`case $1 in up | preview) ${SUMMARY} ;; *) echo '{}' ;; esac`);
  const readBoth = () => engine.exportState().then(engine.config);
  await readBoth();
  await runEngine(engine, { mode: "plan" }, {});
  await readBoth();
  await runEngine(engine, { mode: "update" }, {});
  await engine.config();
  engine.forgetReads!();
  await engine.config();
  expect(read("calls").match(/^\w+/gm)).toEqual(["stack", "config", "preview", "up", "config"]);
});

it("reads the project's name from a file with a BOM, CRLF and comments", async () => {
  const { engine, workDir } = scripted("");
  writeFileSync(join(workDir, "Pulumi.yml"), "\uFEFF# Agents\r\nname: agents\r\nruntime: nodejs\r\n");
  expect([await engine.projectName(), await engine.stackName()]).toEqual(["agents", "dev"]);
});

const SELECTED = `[ "$2" = ls ] && echo '[{"name":"acme/dev","current":true}]' && exit`;

it("reads the selected stack without asking for its name, and names it from the first run on", async () => {
  const { engine, read } = scripted(`${SELECTED}; if [ "$1" = up ]; then ${SUMMARY}; else echo '{}'; fi`, {});
  await engine.config();
  await runEngine(engine, { mode: "update" }, {});
  await engine.exportState();
  const calls = read("calls").split("\n");
  expect(calls.map((call) => call.split(" ")[0])).toEqual(["config", "stack", "up", "stack"]);
  expect(calls.map((call) => call.includes("--stack acme/dev"))).toEqual([false, false, true, true]);
  expect(await engine.stackName()).toBe("dev");
});

it("says that no stack is selected, whichever call comes first", async () => {
  const { engine } = scripted(`[ "$2" = ls ] && echo '[]' && exit; echo "error: no stack" >&2; exit 1`, {});
  for (const call of [
    engine.config,
    engine.exportState,
    engine.stackName,
    () => engine.run({ operation: "preview" }, () => {}),
  ]) {
    await expect(call()).rejects.toThrow("No stack is selected. Name one with --stack.");
  }
});
