// Times pulumi-qoder beside a floor: `npm run bench -- [--agents 1,1000] [--accounts 1000,10000] [--systems 200]
// [--status 1000] [--rules 1000] [--cases 40] [--files 1000] [--runs 3]`. An empty list leaves that part out.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { whenRun } from "../system.mjs";
import { measureAccount, measureStatus } from "./account.mjs";
import { measureCases } from "./cases.mjs";
import { LATENCY_MS, startCloud } from "./cloud.mjs";
import { measureFiles } from "./files.mjs";
import { measureAgents, measureRules, measureSystems } from "./stacks.mjs";

const PARTS = {
  agents: measureAgents,
  accounts: measureAccount,
  status: measureStatus,
  systems: measureSystems,
  rules: measureRules,
  cases: measureCases,
  files: measureFiles,
};

await whenRun(import.meta.url, async () => {
  const { values } = parseArgs({
    options: {
      agents: { type: "string", default: "1,1000" },
      accounts: { type: "string", default: "1000,10000" },
      status: { type: "string", default: "1000" },
      systems: { type: "string", default: "200" },
      rules: { type: "string", default: "1000" },
      files: { type: "string", default: "1000" },
      cases: { type: "string", default: "40" },
      runs: { type: "string", default: "3" },
    },
  });
  const cloud = await startCloud();
  const root = mkdtempSync(join(tmpdir(), "pulumi-qoder-bench-"));
  console.log(
    `Medians of ${values.runs} runs. ${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.version}, ` +
      `${LATENCY_MS} ms of service latency.`,
  );
  try {
    for (const [part, measure] of Object.entries(PARTS)) {
      for (const size of values[part].split(",").filter(Boolean)) {
        await measure(Number(size), Number(values.runs), cloud, join(root, `${part}-${size}`));
      }
    }
  } finally {
    cloud.close();
    rmSync(root, { recursive: true, force: true });
  }
});
