import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { expect, it } from "vitest";
import { makeShop, withoutIds } from "../access/shop";
import { startCloud } from "../api/support";
import { start } from "../support/process";

/** Runs the command outside any project, with no `pulumi` on PATH. Node logs each module that it loads to stderr. */
const cli = (cloud, ...args: string[]) =>
  start(process.execPath, [resolve("dist/cli/main.js"), ...args], {
    cwd: tmpdir(),
    env: { ...cloud.env, PATH: "", NODE_DEBUG: "module" },
  }).done;

it("audits an account with no stack and no engine, and prints the report that the manual shows", async () => {
  const cloud = await startCloud();
  makeShop(cloud);

  const { code, stdout, stderr } = await cli(cloud, "audit", "--can", "Bash", "--unasked", "--fail-on", "high");
  expect(code).toBe(3);
  expect(stdout).toContain("3 of 5 subjects match");
  // A failing audit also prints the exceptions to paste, which the guide's query does not.
  const [exceptions] = /^To accept one.*\n(?: {2}- .*\n){3}\n/m.exec(stdout)!;
  const [firstLine, ...rest] = stdout.replace(exceptions, "").split("\n");
  expect(firstLine).toMatch(/^Audit of access in the account of QODER_ACCESS_TOKEN at 127.*, with no stack\./);
  expect(withoutIds(await readFile("docs/guides/audit-an-account.md", "utf8"))).toContain(withoutIds(rest.join("\n")));
  expect(stderr).toContain("commander");
  expect(stderr).not.toMatch(/@pulumi[\\/]/);

  const repeated = await cli(cloud, "audit", "--can", "Bash", "--can", "Write");
  expect(repeated).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("--can takes one value") });

  cloud.create("templates", { name: "support", model: "auto", environment_id: "env_1" });
  expect(await cli(cloud, "audit")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Could not read Forward"),
  });

  cloud.configure({ forbiddenCollections: ["sessions"] });
  const partial = await cli(cloud, "audit", "--skip-forward", "--format", "json");
  expect(partial.code).toBe(1);
  expect(JSON.parse(partial.stdout)).toMatchObject({ format: 1, passed: false, unread: [{ part: "the sessions" }] });
  expect(cloud.writes).toEqual([]);
});
