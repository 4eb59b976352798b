// Runs the soak in full: `npm run soak -- [--histories N] [--seed N]`. `npm test` runs a slice of it.
import { parseArgs } from "node:util";
import { run, whenRun } from "./system.mjs";

await whenRun(import.meta.url, () => {
  const { values } = parseArgs({
    options: { histories: { type: "string", default: "10000" }, seed: { type: "string", default: "1" } },
  });
  Object.assign(process.env, { SOAK_HISTORIES: values.histories, SOAK_SEED: values.seed });
  run("npx", ["--no", "vitest", "run", "test/soak"]);
});
