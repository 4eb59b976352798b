import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { validatePaths } from "../../provider/files/validate";
import { TOOLSET } from "../files/support";
import { manifest } from "../kinds/table";
import { run } from "../support/process";
import { startStack } from "../support/stack";

const PROGRAM = `
const parent = new qoder.MemoryStore("team", {});
const agents = qoder.agentsFromDirectory("agents", {
  vars: { url: pulumi.secret("https://mcp.test/CANARY") },
  transform: (args, stem) => ({ ...args, description: stem.toUpperCase() }),
  opts: { parent },
});
new qoder.Agent("single", qoder.loadAgent("single.json", { vars: { member: Object.values(agents)[0] } }));
exports.stems = Object.keys(agents);`;

const member = (tools: string) => `model: auto
tools: [{ type: ${TOOLSET}, enabled_tools: [${tools}] }]
mcp_servers: [{ name: git, url: { $var: url } }]
system: |
  Two
  lines
`;
const lead = (stem: string) => `---
model: auto
protect: true
tools: [{ type: ${TOOLSET}, enabled_tools: [Read] }]
multiagent: { type: coordinator, agents: [{ $agent: ${stem} }] }
---
Lead
the team.
`;

it("deploys a folder under a parent, keeps secrets, ignores line ends and follows a rename", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const { id } = cloud.createAgent({ name: "old", model: "auto" });
  stack.write("agents/_adopt.dev.yaml", `old: ${id}`);
  stack.write("agents/old.yaml", member("Read, Bash"));
  stack.write("agents/lead.md", lead("old"));
  const multiagent = { type: "coordinator", agents: [{ $var: "member" }] };
  stack.write("single.json", JSON.stringify({ model: "auto", tools: [{ type: TOOLSET }], multiagent }));

  expect((await stack.up(PROGRAM, { settles: false })).outputs.stems).toEqual(["old", "lead"]);
  expect(cloud.agent(id)).toMatchObject({ description: "OLD", mcp_servers: [{ url: "https://mcp.test/CANARY" }] });
  const state = await stack.state();
  expect(JSON.stringify(state)).not.toContain("CANARY");
  expect(state.find(({ urn }) => urn.endsWith("::lead")).protect).toBe(true);

  stack.write("agents/old.yaml", `\uFEFF${member("Read, Bash").replaceAll("\n", "\r\n")}`);
  stack.write("agents/lead.md", lead("old").replaceAll("\n", "\r\n"));
  expect((await stack.preview()).changes).toEqual({});

  rmSync(join(stack.dir, "agents/old.yaml"));
  stack.write("agents/new.yaml", `${member("Read")}aliases: [old]\n`);
  const refused = await stack.preview();
  expect(refused.code).not.toBe(0);
  expect(refused.output).toContain('lead.md:5: multiagent.agents[0] names "old"');
  expect(refused.output).not.toMatch(/^\s+at /m);

  stack.write("agents/lead.md", lead("new"));
  await stack.up();
  const pins = { multiagent: { agents: [{ id, version: 3 }] } };
  expect(cloud.agents({ includeArchived: true })).toHaveLength(3);
  expect(cloud.agent(id)).toMatchObject({ name: "new", version: 3, archived_at: null });
  expect(cloud.agents().filter((each) => each.id !== id)).toMatchObject([pins, pins]);
});

it("prints each fault of a file once, under plain pulumi and under plan, with a remedy that works", async () => {
  await using stack = await startStack();
  stack.write("agents/a.yaml", "model: auto\nsystem: { $var: prompt }\ncolour: red\n");
  stack.program(`qoder.agentsFromDirectory("agents", { vars: { prompt: new pulumi.Config().getSecret("prompt") } });`);
  const results = [await stack.preview(), await stack.cli(["plan"])];
  for (const { code, output } of results) {
    expect(code).not.toBe(0);
    expect(output.match(/a\.yaml:\d/g)).toEqual(["a.yaml:2", "a.yaml:3"]);
    expect(output).not.toMatch(/unhandled|faults:|non-zero|^\s+at /m);
  }

  const [, remedy] = /run: pulumi (config set --secret "prompt")/.exec(results[1].output)!;
  expect(await stack.pulumi([...remedy.replaceAll('"', "").split(" "), "Be brief."])).toMatchObject({ code: 0 });
  stack.write("agents/a.yaml", "model: auto\nsystem: { $var: prompt }\n");
  expect(await stack.preview()).toMatchObject({ code: 0 });
});

it("refuses two skills of one name on an agent, until one is renamed", async () => {
  await using stack = await startStack();
  for (const team of ["a", "b"]) stack.write(`qoder/skills/${team}/SKILL.md`, manifest("review"));
  stack.write("qoder/agents/reviewer.yaml", "model: auto\nskills: [{ $ref: skills/a }, { $ref: skills/b }]");
  const validate = () => validatePaths([join(stack.dir, "qoder")], () => {});
  await expect(validate()).rejects.toThrow(
    'reviewer.yaml:2: skills[1] gives the agent two skills with the name "review"',
  );
  const refused = await stack.preview(`qoder.fromDirectory("qoder");`);
  expect(refused.code).not.toBe(0);
  expect(refused.output).toContain('skills[1] gives the agent two skills with the name "review": a and b');

  stack.write("qoder/skills/b/SKILL.md", manifest("review-tests"));
  expect(await validate()).toHaveLength(3);
  await stack.up(undefined, { settles: false });
  expect(stack.cloud.agents()[0].skills).toHaveLength(2);
});

it("loads neither yaml nor zod for a program that has no agent files, and ships the editors' schema", async () => {
  const script = `require("pulumi-qoder");
    const loaded = Object.keys(require.cache).filter((path) => /node_modules.(yaml|zod)\\b/.test(path));
    console.log(JSON.stringify([loaded, require("pulumi-qoder/agent.schema.json").else.required]));`;
  const { stdout } = await run(process.execPath, ["-e", script], { cwd: join(__dirname, "../..") });
  expect(JSON.parse(stdout)).toEqual([[], ["model"]]);
});
