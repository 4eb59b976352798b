import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { checkout } from "../../scripts/system.mjs";
import type { Emulator } from "../../provider/emulator";
import { useCloud } from "../support/cloud";
import { start } from "../support/process";

let cloud: Emulator;
useCloud((started) => (cloud = started));

/** The working folder, which has no Pulumi project. It is also the whole PATH. */
const folder = mkdtempSync(join(tmpdir(), "pulumi-qoder-"));
writeFileSync(join(folder, "pulumi"), "#!/bin/sh\necho v3.277.0\n", { mode: 0o755 });
afterAll(() => rmSync(folder, { recursive: true }));

const doctor = (...args: string[]) =>
  start(process.execPath, [join(checkout, "dist/cli/main.js"), "doctor", ...args], {
    cwd: folder,
    env: { ...cloud.env, PATH: folder },
  });
const live = () =>
  (["agents", "environments", "vaults", "deployments", "sessions"] as const).flatMap((kind) => cloud.list(kind));

test("the command needs no stack, prints JSON and exits 2 when a check fails", async () => {
  cloud.configure({ dropSessionPatch: true });
  const mcp = ["--mcp", "https://mcp.example.com", "--mcp-tool", "get_time"];
  const { code, stdout, stderr } = await doctor("--run", ...mcp, "--format", "json").done;
  const { format, checks } = JSON.parse(stdout);
  expect([code, stderr, format, live()]).toEqual([2, "", 1, []]);
  expect(checks).toContainEqual({ code: "engine", result: "holds", detail: "Pulumi 3.277.0 is on PATH." });
  expect(checks.at(-1).code).toBe("mcp-allow-under-deny");
  expect(checks.filter(({ result }) => result !== "holds")).toEqual([
    { code: "narrowed-session", result: "fails", detail: expect.stringContaining("--archive-sessions") },
  ]);
});

test("Ctrl-C during a turn leaves nothing live, even if it is pressed again during the cleanup", async () => {
  cloud.configure({ holdTurns: true });
  const running = doctor("--run");
  const before = () => void running.kill("SIGINT");
  cloud.fault({ method: "GET", path: /\/events$/, before });
  cloud.fault({ method: "DELETE", before });
  const { code, stdout, stderr } = await running.done;
  expect([code, live()]).toEqual([1, []]);
  expect(stderr).toContain("Stopping.");
  expect(stdout).toMatch(/^unknown +allow-runs +The run was interrupted\.$/m);
  expect(stdout).toMatch(/^Archived, .*env_/m);
});
