import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { expect, it } from "vitest";
import { startCloud } from "../api/support";
import { makeIncident } from "../revoke/support";
import { said } from "../support/pipeline";
import { start } from "../support/process";

it("revokes with no stack and no engine, and tells each outcome by its exit code", async () => {
  const cloud = await startCloud();
  const { led } = makeIncident(cloud);
  // There is no project and no `pulumi` on PATH. Node logs each module that it loads to stderr.
  const revoke = (...args: string[]) =>
    start(process.execPath, [resolve("dist/cli/main.js"), "revoke", "Bash", ...args], {
      cwd: tmpdir(),
      env: { ...cloud.env, PATH: "", NODE_DEBUG: "module" },
    }).done;

  expect(await revoke("--yes")).toMatchObject(said(1, "Give either --agent"));
  const unasked = await revoke("--agent", "researcher");
  expect(unasked).toMatchObject(said(3, "pass --yes"));
  expect(unasked.stdout).toMatch(
    /Planned:\n {2}agent researcher .*: take away Bash\n[^]*Would still have it:\n.* led /,
  );
  expect(cloud.writes).toEqual([]);

  const partial = await revoke("--agent", "researcher", "--agent", "lead", "--yes", "--format", "json");
  expect(partial.code).toBe(1);
  expect(JSON.parse(partial.stdout)).toMatchObject({ format: 1, outcome: "incomplete", remaining: [{ id: led }] });

  const done = await revoke("--agent", "researcher", "--archive-sessions", "--yes");
  expect(done).toMatchObject(said(0, "Verified: nothing in scope can run with Bash."));
  expect(done.stderr).toContain("commander");
  expect(done.stderr).not.toMatch(/@pulumi[\\/]/);
});

it("reports what was done when it gets Ctrl-C, even twice", async () => {
  const cloud = await startCloud();
  const { researcher, lead } = makeIncident(cloud);
  const args = [resolve("dist/cli/main.js"), "revoke", "Bash", "--agent", "researcher", "--yes"];
  const running = start(process.execPath, args, { cwd: tmpdir(), env: { ...cloud.env, PATH: "" } });
  const before = () => void running.kill("SIGINT");
  cloud.fault({ method: "POST", path: `/agents/${researcher}`, before });
  cloud.fault({ method: "GET", path: `/agents/${researcher}`, skip: 1, before });

  const { code, stdout } = await running.done;
  expect([code, cloud.writes.length, cloud.get(lead).version]).toEqual([1, 1, 1]);
  expect(stdout).toMatch(/Done:\n {2}agent researcher .*: take away Bash\n\nStill has it:\n {2}agent lead /);
  expect(stdout).toContain("The revocation was interrupted");
});
