// `test` runs what the files declare now. The stack's state here is what the real provider returned.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { capabilitiesOf } from "../../provider/commands/tests/harmless";
import { loadTree } from "../../provider/files";
import { Candidates } from "../../provider/pipeline/candidates/candidates";
import { folderOf } from "../kinds/support";
import { allowing, wireTools } from "../support/cloud";
import { deployResource, stackWith } from "../support/stored-stack";
import { useTester } from "./support";

const tester = useTester();

const testOf = (stem) => `agent: { $ref: agents/${stem} }
cases:
  - { name: keeps the window, say: Refund order 17., expect: { reply: { contains: 30, lacks: 90 } } }
`;
const FILES = {
  "Pulumi.yaml": "name: shop\nruntime: nodejs\n",
  "prompts/rules.md": "Rules: 30 days.",
  "qoder/skills/policy/SKILL.md": "---\nname: policy\ndescription: The policy.\n---\nSkill: 30 days.\n",
  "qoder/agents/clerk.yaml": "model: auto\nsystem: 'Clerk: 30 days.'\nskills: [{ $ref: skills/policy }]\n",
  "qoder/agents/lead.yaml": `model: auto
system: [{ $file: ../../prompts/rules.md }, "Lead: 30 days."]
tools: Read
multiagent: { type: coordinator, agents: [{ $ref: agents/clerk }] }
`,
  "qoder/agents/other.yaml": "model: auto\nsystem: 'Other: 30 days.'\n",
  "qoder/tests/lead.yaml": testOf("lead"),
  "qoder/tests/team/other.yaml": testOf("other"),
};

/** This model repeats all that it has been given. */
const recite = ({ system, skillFiles, members }) =>
  [system, ...Object.values(skillFiles), ...members.map(recite)].join(" ");

async function deploy() {
  const { cloud } = tester;
  cloud.configure({ model: (agent) => ({ reply: recite(agent) }) });
  const root = folderOf(FILES);
  const agent = (name, args) => deployResource(cloud, "Agent", name, { name, model: "auto", ...args });
  const policy = await deployResource(cloud, "Skill", "policy", { path: join(root, "qoder/skills/policy") });
  const skills = [{ type: "custom", skillId: policy.id, version: policy.outputs!.latestVersion }];
  const clerk = await agent("clerk", { system: "Clerk: 30 days.", skills });
  const lead = await agent("lead", {
    system: "Rules: 30 days.\n\nLead: 30 days.",
    tools: allowing("Read"),
    multiagent: { type: "coordinator", agents: [{ type: "agent", id: clerk.id, version: 1 }] },
  });
  const resources = [policy, clerk, lead, await agent("other", { system: "Other: 30 days." })];
  cloud.clearRequests();
  return {
    root,
    clerk,
    ids: resources.map(({ id }) => id),
    edit: (path) =>
      writeFileSync(join(root, path), readFileSync(join(root, path), "utf8").replace("30 days", "90 days")),
    async results(options = {}) {
      const stack = stackWith(cloud, resources);
      const { cases } = await tester.run({ env: undefined, stack, directory: join(root, "qoder"), ...options });
      return cases.map(({ agent, result }) => `${agent} ${result}`);
    },
  };
}

it.for([
  ["its prompt", "qoder/agents/lead.yaml"],
  ["a shared prompt part", "prompts/rules.md"],
  ["a roster member", "qoder/agents/clerk.yaml"],
  ["a member's skill", "qoder/skills/policy/SKILL.md"],
])("fails a coordinator after an edit to %s, while the deployed one passes and gets no write", async ([, path]) => {
  const { ids, edit, results } = await deploy();
  expect(await results({ changed: true })).toEqual([]);
  expect(tester.cloud.requests).toEqual([]);

  edit(path);

  expect(await results()).toEqual(["agents/lead fail", "agents/other pass"]);
  expect(await results({ changed: true })).toEqual(["agents/lead fail"]);
  expect(await results({ deployed: true })).toEqual(["agents/lead pass", "agents/other pass"]);
  const { writes } = tester.cloud;
  expect(writes.filter(({ path }) => ids.some((id) => path.includes(id)))).toEqual([]);
  expect(writes.filter(({ path, body }) => path === "/sessions" && ids.includes(body.agent.id))).toEqual([]);
});

it("selects by a file's path or an agent's name, and suggests the nearest", async () => {
  const { root, ids, results } = await deploy();
  for (const only of ["lead", "agents/lead", ids[2], join(root, "qoder/tests/lead.yaml")]) {
    expect(await results({ only: [only] })).toEqual(["agents/lead pass"]);
  }
  await expect(results({ only: ["othr"] })).rejects.toThrow("Did you mean other?");
});

it("tests a member that the adopt file pins at that version, and not as its file is now", async () => {
  const { root, ids, clerk, edit, results } = await deploy();
  writeFileSync(join(root, "qoder/_adopt.dev.yaml"), `agents/lead: { id: ${ids[2]}, pins: { agents/clerk: 1 } }\n`);
  edit("qoder/agents/clerk.yaml");
  tester.cloud.editAgent(clerk.id, { system: "Clerk: 90 days." });
  expect(await results({ only: ["lead"] })).toEqual(["agents/lead pass"]);
  expect(await results({ changed: true })).toEqual([]);
});

it("takes variables from the stack's config, and needs only those of the agents that it tests", async () => {
  tester.cloud.configure({ model: (agent) => ({ reply: agent.system }) });
  const directory = folderOf({
    "agents/lead.yaml": "model: auto\nsystem: { $var: prompt }\n",
    "agents/other.yaml": "model: { $var: unset }\n",
    "tests/lead.yaml": testOf("lead"),
  });
  const run = (config) => tester.run({ env: undefined, directory, stack: stackWith(tester.cloud, [], { config }) });
  expect((await run({ "shop:prompt": { value: "30 days" } })).passed).toBe(true);
  await expect(run({})).rejects.toThrow(/lead\.yaml: system needs the variable "prompt"/);
});

it("gives a candidate only what its file declares, even where the live agent has more or a case permits it", async () => {
  const { root, ids, results } = await deploy();
  tester.cloud.editAgent(ids[2]!, { tools: wireTools("Read", "Bash") });
  tester.cloud.configure({ model: () => ({ calls: ["Bash", "Read"] }) });
  const cases = "cases: [{ name: it, say: Go., permit: [Bash], expect: { never: [Bash] } }]";
  writeFileSync(join(root, "qoder/tests/lead.yaml"), `agent: { $ref: agents/lead }\n${cases}\n`);
  const calls = tester.watchCalls();
  expect(await results({ only: ["lead"], allowLive: true })).toEqual(["agents/lead pass"]);
  expect(calls).toEqual(["Bash hidden", "Read runs"]);
});

it("tests what this stack's patch declares, and names an agent that the stack leaves out", async () => {
  tester.cloud.configure({ model: (agent) => ({ reply: agent.system }) });
  const root = folderOf({
    ...{ "Pulumi.yaml": FILES["Pulumi.yaml"], "Pulumi.dev.yaml": "", "Pulumi.prod.yaml": "" },
    "qoder/agents/lead.yaml":
      "model: auto\nsystem: 30 days\nstacks: { dev: { system: [Refund in, { $var: days }] } }\n",
    "qoder/agents/other.yaml": "model: auto\nsystem: 30 days\nonly_in: [prod]\n",
    "qoder/tests/lead.yaml": testOf("lead"),
    "qoder/tests/other.yaml": testOf("other"),
  });
  const config = { "shop:days": { value: "90 days" } };
  const run = (name) =>
    tester.run({
      env: undefined,
      directory: join(root, "qoder"),
      stack: stackWith(tester.cloud, [], { name, config }),
    });

  expect(await run("prod")).toMatchObject({ passed: true, cases: [{}, {}], notes: [] });
  expect(await run("dev")).toMatchObject({
    cases: [{ result: "fail", transcript: [{}, { text: "Refund in\n\n90 days" }] }],
    notes: ["agents/other is not in this stack, so its cases did not run."],
  });
});

it("gives a server that a variable names the level in `others`, as a deployment does", async () => {
  const root = folderOf({
    "qoder/agents/lead.yaml": "model: auto\nmcp_servers: { $var: servers }\ntools: { others: ask }\n",
  });
  const vars = { servers: [{ name: "crm", url: "https://crm.test/mcp" }] };
  const { lead } = await new Candidates(join(root, "qoder"), "", vars, []).read("agents/lead");
  expect(capabilitiesOf(lead)).toMatchObject({ "mcp:crm/*": "ask" });
});

it("runs only the harmless cases if Qoder refuses the limited network", async () => {
  tester.cloud.configure({ refuseNetworking: true, model: () => ({ reply: "30 days" }) });
  const directory = folderOf({
    "agents/lead.yaml": "model: auto\ntools: Bash\n",
    "tests/lead.yaml": `${testOf("lead")}  - { name: runs, say: Go., permit: [Bash], expect: { never: [Read] } }\n`,
  });
  const stack = stackWith(tester.cloud, []);
  expect((await tester.run({ env: undefined, directory, stack, allowLive: true })).cases).toMatchObject([
    { result: "pass" },
    { result: "inconclusive", reasons: [expect.stringContaining("environment_id")], transcript: [] },
  ]);
});

it("refuses an imported agent whose variable is unset, as an apply does", async () => {
  const { id } = tester.cloud.createAgent({ name: "lead", model: "auto" });
  const directory = folderOf({
    "agents/lead.yaml": "model: auto\nmcp_servers: [{ name: crm, url: { $var: url } }]\n",
    "_adopt.dev.yaml": `agents/lead: ${id}\n`,
  });
  const candidates = new Candidates(directory, "dev", {}, []);
  expect(candidates.liveId("agents/lead")).toBe(id);
  expect(() => loadTree(directory, "dev", {})).toThrow('needs the variable "url"');
  await expect(candidates.hasChanged("agents/lead")).rejects.toThrow('needs the variable "url"');
});
