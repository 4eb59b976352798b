// Brings dist/ up to date. It compiles only what has changed since the last build; remove dist/ to start from nothing.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { writeSchema } from "./schema.mjs";
import { checkout, run, whenRun } from "./system.mjs";

const dist = join(checkout, "dist");
const buildInfo = "build.tsbuildinfo";

export function build() {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  run(process.execPath, [tsc, "--incremental", "--tsBuildInfoFile", join(dist, buildInfo)]);
  removeFilesWithoutSource();
  writeSchema();
}

/** The compiler leaves the output of a removed module behind, where it would be tested and shipped. */
function removeFilesWithoutSource() {
  for (const path of readdirSync(dist, { recursive: true })) {
    const source = join(checkout, "provider", path.replace(/\.(js|d\.ts)$/, ".ts"));
    if (path !== buildInfo && !existsSync(source)) rmSync(join(dist, path), { recursive: true, force: true });
  }
}

await whenRun(import.meta.url, build);
