// The row of `test`: many cases of one agent, beside the time that their turns take by themselves.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TURN_MS } from "./cloud.mjs";
import { startSide } from "./side.mjs";
import { printHeading, printRow } from "./table.mjs";

/** The command's default. */
const PARALLEL = 8;

export async function measureCases(count, runs, cloud, root) {
  const side = await startSide(root, "ours", 0, cloud);
  const cases = Array.from({ length: count }, (_, i) => ({
    name: `case ${i}`,
    say: "Go.",
    expect: { never: ["Bash"] },
  }));
  const files = { agents: { model: "auto", tools: "Bash" }, tests: { agent: { $ref: "agents/worker" }, cases } };
  for (const [folder, content] of Object.entries(files)) {
    mkdirSync(join(root, "qoder", folder), { recursive: true });
    writeFileSync(join(root, "qoder", folder, "worker.json"), JSON.stringify(content));
  }
  printHeading(`${count} test cases whose turns take ${TURN_MS / 1000} s`);
  const samples = [];
  for (let run = 0; run < runs; run++) {
    await cloud.slowTurns();
    // The parent folder has no Pulumi project, so the environment gives the settings.
    samples.push(await side.run("pulumi-qoder test --cwd .."));
  }
  printRow(`\`test\`, ${PARALLEL} at a time`, samples, [{ seconds: (Math.ceil(count / PARALLEL) * TURN_MS) / 1000 }]);
}
