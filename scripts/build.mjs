// Builds dist/ from nothing, so that no file of a removed module is shipped.
import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { writeSchema } from "./schema.mjs";
import { checkout, run, whenRun } from "./system.mjs";

export function build() {
  rmSync(join(checkout, "dist"), { recursive: true, force: true });
  run(process.execPath, [createRequire(import.meta.url).resolve("typescript/bin/tsc")]);
  writeSchema();
}

await whenRun(import.meta.url, build);
