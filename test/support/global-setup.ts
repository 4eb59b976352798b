import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { ensureEngine } from "../../scripts/engine.mjs";

/** Test workers inherit this process's environment. */
export default async function prepareEngine() {
  // The Automation API finds the CLI on the PATH of the process that calls it.
  process.env.PATH = `${await ensureEngine()}${delimiter}${process.env.PATH}`;
  // fast-start.cjs fills this folder. Each test run starts with an empty one, so it never holds an earlier build.
  const moduleCache = (process.env.TEST_MODULE_CACHE = mkdtempSync(join(tmpdir(), "pulumi-qoder-modules-")));
  return () => rmSync(moduleCache, { recursive: true, force: true });
}
