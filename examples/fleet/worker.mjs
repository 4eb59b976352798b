// Deploys this worker's share of the shards. Start as many at once as `--of` says, on any machines:
//
//   export PULUMI_BACKEND_URL=postgres://user@host/database PULUMI_CONFIG_PASSPHRASE=... QODER_ACCESS_TOKEN=...
//   node worker.mjs fleet.json --worker 0 --of 2 &
//   node worker.mjs fleet.json --worker 1 --of 2
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { LocalWorkspace } from "@pulumi/pulumi/automation/index.js";
import * as qoder from "pulumi-qoder";
import { apply, formatReport } from "pulumi-qoder/automation";
import { shardsOf } from "./shards.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { worker: { type: "string", default: "0" }, of: { type: "string", default: "1" } },
});
const [worker, workers] = [Number(values.worker), Number(values.of)];
if (!(worker >= 0 && worker < workers)) throw new Error("--worker counts from 0, and must be less than --of.");

const shards = shardsOf(JSON.parse(readFileSync(positionals[0] ?? "fleet.json", "utf8")));

// The engine loads the provider from its working folder, which by default is a temporary one with no packages.
const workDir = fileURLToPath(new URL(".", import.meta.url));

for (const [shard, members] of shards.entries()) {
  if (shard % workers !== worker) continue;
  const program = async () => {
    for (const { number, name } of members) {
      new qoder.Agent(`customer-${number}`, {
        model: "auto",
        system: `You answer the support questions of ${name}.`,
        tools: [qoder.tools.builtIn({ allow: ["Read", "Grep"] })],
      });
    }
  };
  const stackName = `shard-${shard}`;
  const stack = await LocalWorkspace.createOrSelectStack({ projectName: "fleet", stackName, program }, { workDir });
  const report = await apply(stack, { skipCheckpoints: true, parallel: 64 });
  if (report.outcome === "applied") console.log(`${stackName}: ${report.plan.changes.length} changed`);
  else {
    console.error(formatReport(report, "text"));
    process.exitCode = 3;
  }
}
