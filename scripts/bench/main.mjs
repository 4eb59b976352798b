// Times pulumi-qoder beside a provider that does nothing: `npm run bench -- [--agents 1,100,1000] [--runs 3]`.
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { whenRun } from "../system.mjs";
import { LATENCY_MS, startCloud } from "./cloud.mjs";
import { startSide } from "./side.mjs";

/** In the order in which they run. The first one deploys the stack that the others use. */
const OPERATIONS = [
  {
    name: "first `apply --skip-checkpoints`",
    ours: "pulumi-qoder apply --yes --skip-checkpoints --parallel 64",
    floor: "PULUMI_SKIP_CHECKPOINTS=true pulumi up --yes -p 64",
    before: (side) => side.empty(),
  },
  { name: "`pulumi preview`, no change", ours: "pulumi preview --expect-no-changes" },
  { name: "`pulumi refresh --preview-only`", ours: "pulumi refresh --preview-only" },
  { name: "`pulumi-qoder plan`", ours: "pulumi-qoder plan", floor: "pulumi preview --refresh" },
  { name: "`pulumi up`, one agent changed", ours: "pulumi up --yes", before: (side) => side.changeOneAgent() },
];

const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
const middle = (samples, key) => median(samples.map((sample) => sample[key]));
const peak = (samples, key) => Math.max(...samples.map((sample) => sample[key]));
const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);

async function readOneByOne(cloud) {
  const { QODER_BASE_URL, QODER_ACCESS_TOKEN } = cloud.env;
  const headers = { authorization: `Bearer ${QODER_ACCESS_TOKEN}` };
  const ids = await cloud.ids();
  const started = performance.now();
  for (const id of ids) await (await fetch(`${QODER_BASE_URL}/agents/${id}`, { headers })).json();
  return (performance.now() - started) / 1000;
}

async function measure(agents, runs, cloud, root) {
  const ours = await startSide(join(root, "ours"), "ours", agents, cloud);
  const floor = await startSide(join(root, "floor"), "floor", agents, cloud);
  console.log(`\n### ${agents} agent${agents === 1 ? "" : "s"}\n`);
  printRow("Operation", "Ours", "Floor", "Ratio", "Requests", "Provider CPU (floor)", "Provider peak (floor)");
  printRow(...Array(7).fill("---"));

  for (const operation of OPERATIONS) {
    const samples = { ours: [], floor: [] };
    // The sides take turns, so that a machine that slows down slows both.
    for (let run = 0; run < runs; run++) {
      if (operation === OPERATIONS[0]) await cloud.reset();
      for (const [name, side] of Object.entries({ ours, floor })) {
        await operation.before?.(side);
        samples[name].push(await side.run(operation[name] ?? operation.ours));
      }
    }
    const both = (summary) => [summary(samples.ours), summary(samples.floor)];
    const seconds = both((side) => middle(side, "seconds"));
    const cpu = both((side) => middle(side, "cpuSeconds").toFixed(1));
    const memory = both((side) => Math.round(peak(side, "mebibytes")));
    printRow(
      operation.name,
      ...seconds.map((value) => `${value.toFixed(2)} s`),
      (seconds[0] / seconds[1]).toFixed(2),
      peak(samples.ours, "requests"),
      `${cpu[0]} s (${cpu[1]})`,
      `${memory[0]} MiB (${memory[1]})`,
    );
  }

  const drifts = [];
  for (let run = 0; run < runs; run++) drifts.push(await ours.run("pulumi-qoder drift"));
  const [drift, oneByOne] = [middle(drifts, "seconds"), await readOneByOne(cloud)];
  console.log(
    `\n\`pulumi-qoder drift\`: ${drift.toFixed(2)} s and ${peak(drifts, "requests")} requests. Reading the agents one ` +
      `after another: ${oneByOne.toFixed(2)} s, ${(oneByOne / drift).toFixed(1)} times as long.`,
  );
  const bytes = [ours.stateBytes(), floor.stateBytes()];
  console.log(`State: ${bytes[0]} bytes, ${(bytes[0] / bytes[1]).toFixed(2)} times the floor's ${bytes[1]}.`);
}

await whenRun(import.meta.url, async () => {
  const { values } = parseArgs({
    options: { agents: { type: "string", default: "1,100,1000" }, runs: { type: "string", default: "3" } },
  });
  const cloud = await startCloud();
  const root = mkdtempSync(join(tmpdir(), "pulumi-qoder-bench-"));
  console.log(
    `Medians of ${values.runs} runs. ${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.version}, ` +
      `${LATENCY_MS} ms of service latency.`,
  );
  try {
    for (const agents of values.agents.split(","))
      await measure(Number(agents), Number(values.runs), cloud, join(root, agents));
  } finally {
    cloud.close();
    rmSync(root, { recursive: true, force: true });
  }
});
