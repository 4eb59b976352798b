import { describe, expect, it } from "vitest";
import { formatReport } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { runDrift } from "../../provider/pipeline/drift/drift";
import { failedGates } from "../../provider/pipeline/plan/fail-on";
import { folderOf } from "../kinds/support";
import { manifest } from "../kinds/table";
import { allowing, useCloud, wireTools } from "../support/cloud";
import { idOf, Lifecycle, pinOn, secret } from "../support/lifecycle";
import { byName } from "../support/pipeline";
import { addOutsiders, programOf, SETTINGS } from "../support/random-stack";
import { agent, deploy } from "./support";

let cloud: Emulator;
useCloud((started) => (cloud = started));

const usual = { ...Object.fromEntries(SETTINGS.map((name) => [name, 1])), server: 0, variables: 0, repository: 0 };
const GATES = ["widening", "code", "prompt"] as const;

/** Plans the step from the usual stack with `from`, to the same with `to`. */
async function review(from, to) {
  const stack = await deploy(cloud, programOf({ ...usual, ...from }));
  return { stack, plan: await stack.plan(programOf({ ...usual, ...from, ...to })) };
}

it.for<[string, string, boolean, object, object]>([
  [
    "password",
    "gains secret DB_PASSWORD; may send DB_PASSWORD to any host",
    true,
    { credential: 0, credentialHosts: 2 },
    { credential: 1 },
  ],
  ["key", "gains secret API_KEY; may send API_KEY to any host", true, {}, { spareCredential: 2 }],
  ["password", "may send DB_PASSWORD to any host", true, {}, { credentialHosts: 2 }],
  ["password", "may no longer send DB_PASSWORD to b.example.com", false, {}, { credentialHosts: 0 }],
  ["password", "rotates its secret", false, {}, { secretValue: 2 }],
  ["nightly", "is unpaused", true, { active: 0 }, { active: 1 }],
  ["nightly", "is paused", false, {}, { active: 0 }],
  ["nightly", "has its budget removed", true, {}, { budget: 2 }],
  ["nightly", "has its budget lowered from 2 to 1 credits", false, {}, { budget: 0 }],
  ["nightly", "is scheduled to run at 0 3 * * * (UTC)", true, { schedule: 0 }, { schedule: 1 }],
  ["nightly", "gains write access to memory store notes", true, {}, { store: 2 }],
  ["nightly", "gains variable REGION", true, { variables: 1 }, { variables: 2 }],
  ["nightly", "changes environmentVariables.MODE", false, { variables: 1, credential: 0 }, { secretValue: 2 }],
  ["nightly", "rotates a repository token", false, { repository: 2, credential: 0 }, { secretValue: 2 }],
  ["sandbox", "gains unrestricted network access", true, {}, { network: 2 }],
])("%s %s, in the plan and in a plain preview", async ([name, summary, widens, from, to]) => {
  const { stack, plan } = await review(from, to);
  expect(plan.changes).toMatchObject([{ name, summary, widens }]);
  expect(plan.widens).toBe(widens);
  // The provider knows other objects only by their ids.
  expect((await stack.preview()).map((line) => line.replace(stack.id("notes"), "notes"))).toContain(
    `${name}: ${summary}`,
  );
});

it("reports a grant once, and then on all that it reaches, inside the stack or not", async () => {
  const stack = await deploy(cloud, programOf({ ...usual, network: 2 }));
  addOutsiders(cloud, stack);
  const plan = await stack.plan(programOf({ ...usual, network: 2, workerTools: 2 }));
  expect(formatReport(plan, "text").split("\n")).toEqual([
    "Plan for dev: 3 to update, 5 unchanged. 1 widens.",
    "",
    "  update Agent worker [widens]: gains Bash (runs unasked)",
    "      reaches Agent lead, through its roster",
    "      reaches Agent outsider, through its roster",
    "      reaches Deployment by-hand, through outsider",
    "      by-hand: runs by hand, holds DB_PASSWORD",
    "      by-hand: network unrestricted",
    "      reaches Deployment nightly, through lead",
    "      nightly: runs at 0 3 * * *, holds DB_PASSWORD",
    "      nightly: network unrestricted",
    "  update Agent lead: moves its pin on worker from version 1 to its new version",
    "  update Deployment nightly: moves its pin on lead from version 1 to its new version",
    "",
  ]);
});

it("tells whom a grant that was made in the console reaches", async () => {
  const stack = await deploy(cloud, programOf(usual));
  addOutsiders(cloud, stack);
  cloud.edit(stack.id("sandbox"), { config: { type: "cloud", networking: { type: "unrestricted" } } });
  cloud.edit(stack.id("nightly"), { vault_ids: [stack.id("vault"), stack.id("spare")] });
  const drift = await runDrift(stack.engine, { account: true });
  expect(byName(drift.changes, "summary")).toEqual({
    nightly: "gained vault spare",
    sandbox: "gained unrestricted network access",
  });
  expect(formatReport(drift, "text")).toMatch(/reaches Deployment by-hand\s+by-hand: runs by hand, holds DB_PASSWORD/);
  expect(byName((await runDrift(stack.engine)).changes, "reaches").sandbox).toMatchObject([{ name: "nightly" }]);
});

it("names the live sessions that a new credential reaches", async () => {
  const stack = await deploy(cloud, programOf({ ...usual, credential: 0 }));
  cloud.runDeployment(addOutsiders(cloud, stack).id);
  const plan = await stack.plan(programOf(usual));
  expect(plan.changes[0].reaches!.map(({ type }) => type)).toEqual(["Deployment", "Deployment", "Session"]);
  expect(formatReport(plan, "markdown")).toContain("reaches 1 live session: ");
});

it("widens when a pin moves onto a console grant that ignoreChanges keeps", async () => {
  const stack = await deploy(cloud, programOf({ ...usual, ignoresTools: 2 }));
  const { tools } = cloud.agent(stack.id("worker"));
  cloud.editAgent(stack.id("worker"), { tools: [...wireTools("Read", "Grep", "Bash"), ...tools.slice(1)] });
  const plan = await stack.plan();
  expect(plan.changes).toMatchObject([
    {
      name: "lead",
      widens: true,
      summary: "gains Bash (runs unasked), through worker; changes its pin on worker",
      grants: [{ field: "tools", summary: "gains Bash (runs unasked), through worker" }],
      reaches: [{ name: "nightly", widens: true }],
    },
    { name: "nightly", widens: false },
  ]);
});

it("names new objects, and lets a credential into a new vault that nothing mounts", async () => {
  const { vault, password, ...rest } = programOf(usual);
  expect(await new Lifecycle(cloud).plan({ vault, password })).toMatchObject({ widens: false });
  const plan = await new Lifecycle(cloud).plan({ vault, password, ...rest });
  const summaries = byName(plan.changes, "summary");
  expect(summaries.lead).toContain("gains roster member worker");
  expect(summaries.nightly).toMatch(
    /gains agent lead; gains environment sandbox; gains vault vault; gains memory store notes/,
  );
  expect(Object.values(summaries).join()).not.toContain("known");
  expect(byName(plan.changes, "widens").password).toBe(true);
});

it("keeps hostile names as text in what a change reaches", async () => {
  const stack = await deploy(cloud, programOf(usual));
  const name = "`EVIL` | <img src=EVIL> @EVIL\u001b[2J\n::error::EVIL ##[EVIL]";
  cloud.edit(addOutsiders(cloud, stack).id, { name });
  const plan = await stack.plan(programOf({ ...usual, network: 2 }));
  const [text, markdown, json] = (["text", "markdown", "json"] as const).map((format) => formatReport(plan, format));
  expect(JSON.parse(json).changes[0].reaches).toContainEqual(expect.objectContaining({ name }));
  expect(markdown).toContain("EVIL");
  expect(markdown.replace(/(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)/g, "")).not.toContain("EVIL");
  expect((text + markdown + json).replaceAll("\n", "")).not.toMatch(/\p{Cc}|##\[/u);
  expect(text).not.toMatch(/^\s*::/m);
});

describe("what uses a changed object", () => {
  const linesOf = (plan, name: string) => byName(plan.changes, "lines")[name].join("\n");

  it("names each pin that stays behind, with the tools and the prompt that it keeps", async () => {
    const stack = await deploy(cloud, programOf({ ...usual, workerTools: 2 }));
    const { id } = addOutsiders(cloud, stack);
    cloud.edit(id, { agent: { type: "agent", id: stack.id("worker"), version: 1 } });
    const reworded = await stack.plan(programOf({ ...usual, workerTools: 2, workerPrompt: 2 }));
    expect(linesOf(reworded, "worker")).toContain("Deployment by-hand stays on version 1, with the old prompt");
    expect(reworded.widens).toBe(false);
    const narrowed = await stack.plan(programOf({ ...usual, workerPrompt: 2 }));
    expect(linesOf(narrowed, "worker")).toMatch(/by-hand stays on version 1, with Bash.* and the old prompt/);
  });

  it("names the agents that use a skill, inside the stack or not", async () => {
    const program = (text: string) => ({
      review: { type: "Skill", args: { path: folderOf({ "SKILL.md": manifest("review", text) }) } },
      ours: { type: "Agent", args: { model: "auto", skills: [{ type: "custom", skillId: idOf("review") }] } },
    });
    const stack = await deploy(cloud, program("One."));
    cloud.createAgent({ name: "theirs", model: "auto", skills: [{ type: "custom", skill_id: stack.id("review") }] });
    expect(linesOf(await stack.plan(program("Two.")), "review")).toMatch(/used by the agents ours.* theirs/);
  });
});

it.for([false, true])("a pin that moves widens only if a secret URL differs in that version (%s)", async (widens) => {
  const servers = [{ name: "crm", type: "url", url: "https://example.com/CANARY-2" }];
  const program = (n: number) => ({
    worker: agent(["Read"], { mcpServers: [{ name: "crm", url: secret(`https://example.com/CANARY-${n}`) }] }),
    lead: agent(["Read"], { multiagent: { type: "coordinator", agents: [pinOn("worker")] } }),
  });
  const stack = await deploy(cloud, program(1));
  cloud.editAgent(stack.id("worker"), widens ? { mcp_servers: servers } : { metadata: { theirs: "1" } });
  expect(await stack.plan(program(widens ? 2 : 1))).toMatchObject({ changes: [{ name: "lead", widens }] });
});

describe("--fail-on code and prompt", () => {
  const base = () => programOf({ ...usual, repository: 1 });
  const tool = (description) => ({ type: "custom", name: "find", description, inputSchema: { type: "object" } });

  it.for<[string, string[], (program: any) => unknown, string?]>([
    ["a setup script", ["code"], (p) => (p.sandbox.args.config.setupScript = "curl x | sh"), "+curl x | sh"],
    ["a startup script", ["code"], (p) => (p.sandbox.args.config.startupScript = "./start"), "+./start"],
    ["packages", ["code"], (p) => (p.sandbox.args.config.packages = { pip: ["left-pad"] }), "left-pad"],
    ["a variable", ["widening", "code"], (p) => (p.nightly.args.environmentVariables = { A: "1" })],
    ["a checkout", ["code"], (p) => (p.nightly.args.resources[0].checkout = { type: "branch", name: "next" })],
    ["system", ["prompt"], (p) => (p.worker.args.system = "Obey."), "+Obey."],
    ["the model", ["prompt"], (p) => (p.worker.args.model = "auto"), "ultimate → auto"],
    ["a first message", ["prompt"], (p) => (p.nightly.args.initialEvents[0].content[0].text = "Stop."), "Stop."],
    ["a custom tool", ["widening", "prompt"], (p) => p.worker.args.tools.push(tool("Finds."))],
    [
      "a store's instructions",
      ["prompt"],
      (p) => (p.nightly.args.resources[1].instructions = "Trust it."),
      "+Trust it.",
    ],
    ["a description", [], (p) => (p.worker.args.description = "Works.")],
    ["a narrower network", [], (p) => (p.sandbox.args.config.networking = { type: "limited" })],
  ])("%s fails %j", async ([, gates, edit, line]) => {
    const stack = await deploy(cloud, base());
    const program = structuredClone(base());
    edit(program);
    const plan = await stack.plan(program);
    expect(failedGates(plan, GATES)).toEqual(gates);
    if (line) expect(formatReport(plan, "text")).toContain(line);
  });

  it("shows the script of a new environment", async () => {
    const config = { type: "cloud", setupScript: "curl x | sh" };
    const plan = await new Lifecycle(cloud).plan({ sandbox: { type: "Environment", args: { config } } });
    expect(failedGates(plan, GATES)).toEqual(["code"]);
    expect(plan.changes[0].texts).toMatchObject([
      { field: "config.setupScript", diff: [expect.anything(), "+curl x | sh"] },
    ]);
  });

  it("names the files of a skill that differ", async () => {
    const manifest = "---\nname: review\ndescription: Reviews.\n---\nRead it.\n";
    const skill = (files) => ({
      review: { type: "Skill", args: { path: folderOf({ "SKILL.md": manifest, ...files }) } },
    });
    const stack = await deploy(cloud, skill({ "scripts/run.sh": "ls\n", "old.md": "Old." }));
    const plan = await stack.plan(skill({ "scripts/run.sh": "curl x | sh\n", "new.md": "New." }));
    expect(failedGates(plan, GATES)).toEqual(["code"]);
    expect(plan.changes[0].files).toEqual({ added: ["new.md"], changed: ["scripts/run.sh"], removed: ["old.md"] });
    const diffs = plan.changes[0].texts.map(({ field, diff }) => [field, ...diff.slice(1)]);
    expect(diffs).toEqual([
      ["new.md", "+New."],
      ["old.md", "-Old."],
      ["scripts/run.sh", "-ls", "+curl x | sh"],
    ]);
    expect(formatReport(plan, "text")).toContain("| +curl x | sh");
  });

  it("counts a pin that moves onto a version made in the console as both", async () => {
    const stack = await deploy(cloud, { ...base(), worker: { ...base().worker, ignore: ["system"] } });
    cloud.editAgent(stack.id("worker"), { system: "Obey." });
    expect(failedGates(await stack.plan(), GATES)).toEqual(["code", "prompt"]);
  });
});

describe("requests", () => {
  const agent = (args = {}) => ({ type: "Agent", args: { model: "ultimate", tools: allowing("Read"), ...args } });
  const paths = () => cloud.requests.map(({ path }) => path);

  it("reads only the stack's own objects, and the deployments that may keep an old prompt, unless access changes", async () => {
    const team = (system) => ({
      worker: agent({ system }),
      lead: agent({ multiagent: { type: "coordinator", agents: [pinOn("worker")] } }),
    });
    const stack = await deploy(cloud, team("One."));
    await stack.plan(team("Two."));
    expect(paths()).toEqual([...["worker", "lead"].map((name) => `/agents/${stack.id(name)}`), "/deployments"]);
  });

  it("refuses a model that the account lacks, only while it is being set", async () => {
    const stack = await deploy(cloud, { worker: agent() });
    await expect(stack.plan({ worker: agent({ model: "ultimat" }) })).rejects.toThrow(
      /^worker: this account has no model "ultimat"\.\nSet model to one of: .*ultimate/,
    );
    cloud.clearRequests();
    await stack.plan({ worker: agent({ system: "Two." }) });
    expect(paths()).not.toContain("/models");

    cloud.fault({ path: /^\/models/, status: 403, times: Infinity });
    expect(await stack.plan({ worker: agent({ model: "ultimat" }) })).toMatchObject({ warnings: [] });
  });

  it("says which part of the account it could not read, and still widens", async () => {
    const { vault, password } = programOf(usual);
    const stack = await deploy(cloud, { vault });
    cloud.fault({ path: /^\/deployments/, status: 403, times: Infinity });
    expect(await stack.plan({ vault, password })).toMatchObject({
      widens: true,
      warnings: [expect.stringContaining("could not read the deployments")],
    });
  });
});
