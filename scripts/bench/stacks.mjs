// The rows that need a stack: agents beside a provider that does nothing, and whole systems.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startSide } from "./side.mjs";
import { printHeading, printRow } from "./table.mjs";

const FIRST_APPLY = "pulumi-qoder apply --yes --skip-checkpoints --parallel 64";
const EXPORT = "pulumi stack export --show-secrets";
const changeOneAgent = (side) => side.changeOneAgent();

/** They run in this order, and the first deploys the stack. `floor` defaults to the same command. */
const OPERATIONS = [
  {
    name: "first `apply --skip-checkpoints`",
    ours: FIRST_APPLY,
    floor: "PULUMI_SKIP_CHECKPOINTS=true pulumi up --yes -p 64",
    before: (side) => side.empty(),
  },
  { name: "`pulumi preview`", ours: "pulumi preview --expect-no-changes" },
  { name: "`pulumi refresh --preview-only`", ours: "pulumi refresh --preview-only" },
  // Our previews skip checkpoints. That saving is not the provider's, so the floor gets it too.
  { name: "`plan`", ours: "pulumi-qoder plan", floor: "PULUMI_SKIP_CHECKPOINTS=true pulumi preview" },
  { name: "`drift`", ours: "pulumi-qoder drift", floor: EXPORT },
  { name: "`pulumi up`, one change", ours: "pulumi up --yes", before: changeOneAgent },
];

const FOR_ONE_AGENT = [
  {
    name: "`apply --yes`, one change",
    ours: "pulumi-qoder apply --yes",
    floor: "pulumi up --yes",
    before: changeOneAgent,
  },
  { name: "`validate`", ours: "pulumi-qoder validate agent.yaml", floor: EXPORT },
];

export async function measureAgents(agents, runs, cloud, root) {
  const ours = await startSide(join(root, "ours"), "ours", agents, cloud);
  const floor = await startSide(join(root, "floor"), "floor", agents, cloud);
  printHeading(`${agents} agent${agents === 1 ? "" : "s"}`);

  for (const operation of [...OPERATIONS, ...(agents === 1 ? FOR_ONE_AGENT : [])]) {
    const samples = { ours: [], floor: [] };
    // The sides take turns, so that a machine that slows down slows both.
    for (let run = 0; run < runs; run++) {
      if (operation.ours === FIRST_APPLY) await cloud.reset();
      for (const [name, side] of Object.entries({ ours, floor })) {
        await operation.before?.(side);
        samples[name].push(await side.run(operation[name] ?? operation.ours));
      }
    }
    printRow(operation.name, samples.ours, samples.floor);
  }
  const bytes = [ours.stateBytes(), floor.stateBytes()];
  console.log(`\nState: ${bytes[0]} bytes, ${(bytes[0] / bytes[1]).toFixed(2)} times the floor's ${bytes[1]}.`);
}

/** One rule of each sort, five times over. Nothing breaks them, so every agent is judged by all. */
function twentyRules() {
  const sorts = (n) => [
    { deny: { can: ["Bash", "Write", "Edit", "browser", "delegate"][n], unasked: true } },
    { deny: { reaches: `host-${n}.example.com`, holds: `SECRET_${n}` } },
    { require: { at_most: ["Glob", "Grep", "Read", "WebFetch"], closed_toolsets: true } },
    { require: { models: ["auto"], mcp_hosts: ["*.example.com"], budget: 20 } },
  ];
  const rules = [0, 1, 2, 3, 4].flatMap(sorts).map((rule, index) => [`rule-${index}`, rule]);
  return JSON.stringify({ rules: Object.fromEntries(rules) });
}

/** The floor is the same plan with no rules. */
export async function measureRules(agents, runs, cloud, root) {
  const side = await startSide(root, "ours", agents, cloud);
  printHeading(`${agents} agents with rules`);
  await cloud.reset();
  await side.empty();
  await side.run(FIRST_APPLY);
  writeFileSync(join(root, "rules.json"), twentyRules());
  const samples = { ours: [], floor: [] };
  for (let run = 0; run < runs; run++) {
    samples.ours.push(await side.run("pulumi-qoder plan --rules ../rules.json"));
    samples.floor.push(await side.run("pulumi-qoder plan"));
  }
  printRow("`plan` with 20 rules, beside `plan` with none", samples.ours, samples.floor);
}

export async function measureSystems(systems, runs, cloud, root) {
  const side = await startSide(root, "systems", systems, cloud);
  printHeading(`${systems} whole systems`);
  await cloud.reset();
  await side.empty();
  printRow("first `apply --skip-checkpoints` (one run)", [await side.run(FIRST_APPLY)]);
  const samples = { drift: [], floor: [], plan: [], preview: [] };
  for (let run = 0; run < runs; run++) {
    samples.drift.push(await side.run("pulumi-qoder drift"));
    samples.floor.push(await side.run(EXPORT));
    samples.plan.push(await side.run("pulumi-qoder plan"));
    samples.preview.push(await side.run("PULUMI_SKIP_CHECKPOINTS=true pulumi preview"));
  }
  printRow("`drift`", samples.drift, samples.floor);
  printRow("`plan`, beside its own `pulumi preview`", samples.plan, samples.preview);
}
