// Takes a fresh clone to where the demo and the tests can run: dependencies, a build and the engine.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { build } from "./build.mjs";
import { ensureEngine } from "./engine.mjs";
import { checkout, readJson, run, whenRun } from "./system.mjs";

export function installedAsLocked() {
  const { packages } = readJson(join(checkout, "package-lock.json"));
  return Object.entries(packages).every(([folder, { version, optional }]) => {
    const manifest = join(checkout, folder, "package.json");
    // Some of Pulumi's packages write a "v" before their version.
    return existsSync(manifest) ? readJson(manifest).version.replace(/^v/, "") === version : optional;
  });
}

await whenRun(import.meta.url, async () => {
  // `npm ci` builds too, through the `prepare` script.
  if (installedAsLocked()) build();
  else run("npm", ["ci", "--include=dev", "--ignore-scripts=false", "--no-audit", "--no-fund", "--loglevel=error"]);
  await ensureEngine();
});
