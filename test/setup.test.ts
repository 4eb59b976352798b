import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it } from "vitest";
import { installedAsLocked } from "../scripts/setup.mjs";
import { checkout } from "../scripts/system.mjs";
import { start } from "./support/process";

let home: string;
let bin: string;

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), "pulumi-qoder-setup-"));
  bin = join(home, "bin");
  mkdirSync(bin);
});
afterEach(() => rmSync(home, { recursive: true }));

const install = (name: string, script = "") => writeFileSync(join(bin, name), `#!/bin/sh\n${script}`, { mode: 0o755 });

/** Runs a set-up script on a machine that has only what `install` put there. */
const script = (name: string, env = {}, args: string[] = []) =>
  start(process.execPath, [join(checkout, "scripts", name), ...args], { env: { HOME: home, PATH: bin, ...env } }).done;

const fromSource = { PULUMI_QODER_ENGINE: "source" };

it("uses the engine on PATH, unless told to build one", async () => {
  install("pulumi");

  expect(await script("engine.mjs")).toMatchObject({ code: 0, stdout: `${bin}\n` });
  expect(await script("engine.mjs", fromSource)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("needs Go"),
  });
});

it("keeps nothing of a build that fails halfway", async () => {
  install("go", 'case "$*" in *language*) exit 1;; esac; /bin/mkdir ../bin; : > ../bin/pulumi');

  const { code, stderr } = await script("engine.mjs", fromSource);

  expect(code).toBe(1);
  expect(stderr).toContain("pulumi-language-nodejs` failed");
  expect(readdirSync(join(home, ".cache/pulumi-qoder"))).toEqual([]);
});

it("says how to install a program that it cannot fetch", async () => {
  const { code, stderr } = await script("programs.mjs", {}, ["actionlint"]);

  expect(code).toBe(1);
  expect(stderr).toMatch(/actionlint is missing.*micromamba/);
});

it("does not install the dependencies again once they are there", () => {
  expect(installedAsLocked()).toBe(true);
});
