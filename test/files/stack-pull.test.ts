import { expect, it } from "vitest";
import { revoke } from "../../provider/automation";
import { manifest } from "../kinds/table";
import { argsIn, deploy, projectWith, read } from "./project";
import { TOOLSET } from "./support";

const AGENT = `# Handles refunds.
model: auto # good enough
tools:
  allow:
    - Read # the orders
    - Bash # to run the tests
  ask: [Write]
stacks:
  staging: { model: lite } # cheaper
`;
const NIGHTLY = `# Runs at night.
agent: { $ref: agents/a }
environment_id: { $ref: environments/main }
initial_events: [{ type: user.message, content: [{ type: text, text: Go. }] }]
schedule: { expression: 0 3 * * *, timezone: UTC } # before the office opens
`;
const toolset = (...names: string[]) => ({ tools: [{ type: TOOLSET, enabled_tools: names }] });

it("pulls a revocation and a pause into production's patch, and leaves staging as it was", async () => {
  const tree = projectWith({ "agents/a.yaml": AGENT, "environments/main.yaml": "{}", "deployments/n.yaml": NIGHTLY });
  const [staging, production] = [await deploy(tree, "staging"), await deploy(tree, "production")];
  await revoke({ capabilities: ["Bash"], all: true, pause: true, env: production.cloud.env });
  await production.pull();
  expect(read(tree, "agents/a.yaml")).toBe(`${AGENT}  production:\n    tools:\n      allow: [Read]\n`);
  expect(read(tree, "deployments/n.yaml")).toBe(`${NIGHTLY}stacks:\n  production:\n    paused: true\n`);

  expect((await staging.plan()).changes).toEqual([]);
  await production.plan();
  const writes = production.cloud.writes.length;
  expect(await production.lifecycle.apply()).toMatchObject({ outcome: "applied", plan: { widens: false } });
  expect(production.cloud.writes).toHaveLength(writes);
  expect((await production.plan()).changes).toEqual([]);
});

/** Deploys the agent `a` to production, edits it in the console, and pulls. */
async function pulled(files: Record<string, string>, change: object, options = {}) {
  const tree = projectWith(files);
  const { cloud, lifecycle, pull, plan } = await deploy(tree, "production");
  const before = argsIn(tree, "staging");
  cloud.editAgent(lifecycle.id("a"), change);
  const { warnings } = await pull(options);
  const { changes } = await plan();
  const keepsStaging = JSON.stringify(argsIn(tree, "staging")) === JSON.stringify(before);
  return { tree, text: read(tree, Object.keys(files)[0]), warnings, changes, keepsStaging };
}

it("with shared, changes what all stacks have, except a value that the patch sets", async () => {
  const text = `${AGENT}  production: { description: Live }\n`;
  const change = {
    description: "New",
    tools: [
      {
        type: TOOLSET,
        enabled_tools: ["Read", "Write"],
        configs: [{ name: "Write", permission_policy: { type: "always_ask" } }],
      },
    ],
  };
  expect(await pulled({ "agents/a.yaml": text }, change, { shared: true })).toMatchObject({
    text: text.replace("    - Bash # to run the tests\n", "").replace("{ description: Live }", "{description: New}"),
    changes: [],
  });
});

it("refuses a shared change that another stack's patch cannot take", async () => {
  const text = "model: auto\ntools: { allow: [Read] }\nstacks: { staging: { tools: { ask: [Bash] } } }\n";
  await expect(pulled({ "agents/a.yaml": text }, toolset("Read", "Bash"), { shared: true })).rejects.toThrow(
    "would not be valid: in the stack staging, tools.ask[0] is in allow too",
  );
});

const SERVER = "mcp_servers: [{ name: gh, url: 'https://gh.example.com' }]\n";

it.for<[string, object, string]>([
  ["system: Old\nstacks:\n  production: { system: Mine }\n", { system: "Old" }, "system: Old\n"],
  ["description: Old\n", { description: "" }, "description: Old\nstacks:\n  production:\n    description: null\n"],
  [
    "metadata: { a: b, c: d }\n",
    { metadata: { a: "007" } },
    'metadata: { a: b, c: d }\nstacks:\n  production:\n    metadata:\n      a: "007"\n',
  ],
  ["tools: Read, Bash\n", toolset("Read"), "tools: Read, Bash\nstacks:\n  production:\n    tools: Read\n"],
  ["tools: Read\n", { tools: [] }, "tools: Read\nstacks:\n  production:\n    tools: []\n"],
  ["only_in: [production]\nsystem: Old\n", { system: "New" }, "only_in: [production]\nsystem: New\n"],
])("pulls into %j", async ([before, change, after]) => {
  const files = { "agents/a.yaml": `model: auto\n${before}` };
  expect(await pulled(files, change)).toMatchObject({ text: `model: auto\n${after}`, changes: [], keepsStaging: true });
});

it("names a server in the patch when the console has removed its toolset, which grants all its tools", async () => {
  const { text, changes } = await pulled({ "agents/a.yaml": `model: auto\n${SERVER}tools: Read\n` }, { tools: [] });
  expect(text).toContain("  production:\n    tools:\n      allow: [mcp__gh]\n");
  expect(changes.flatMap(({ capabilities }) => capabilities.changes)).toEqual([]);
});

const PARTS = {
  "agents/a.md":
    "---\nmodel: auto\nsystem:\n  - { $file: ../prompts/rules.md } # for all\n  - { $file: ../prompts/own.md }\n---\n\nBody.\n",
  "agents/b.yaml": "model: auto\nsystem: { $file: ../prompts/rules.md }",
  "prompts/rules.md": "Rules.\n",
  "prompts/own.md": "Own.\n",
};

it.for([
  "Rules.\n\nOwn.\n\nNew body.",
  "Rules.\n\nOwn.\n\nBody.\n",
  "Rules.\n\nOwn, edited.\n\nBody.",
  "Rules, edited.\n\nOwn.\n\nBody.",
  "First.\n\nRules.\n\nOwn.\n\nBody.\n\nLast.",
  "Rules.\n\nOwn.",
  "Rules.\n\n\n\nOwn.\r\n",
  "",
])("pulls the prompt %j into parts, and changes no other agent", async (system) => {
  const own = await pulled(PARTS, { system });
  expect(own).toMatchObject({ changes: [], keepsStaging: true });
  expect(own.text).toContain("# for all");
  const shared = await pulled(PARTS, { system }, { shared: true });
  expect(shared.changes).toEqual([]);
  expect(argsIn(shared.tree, "staging")).toMatchObject({ "agents/b": { system: "Rules.\n" } });
  expect(argsIn(shared.tree, "staging")["agents/a"].system ?? "").toBe(system);
  expect(shared.text.includes("rules.md")).toBe(system.includes("Rules.\n\nOwn"));
});

it("writes an edited part into its own file, and an edited body into the patch", async () => {
  const shared = await pulled(PARTS, { system: "Rules.\n\nOwn, edited.\n\nBody." }, { shared: true });
  expect([shared.text, read(shared.tree, "prompts/own.md")]).toEqual([PARTS["agents/a.md"], "Own, edited.\n"]);
  const { text } = await pulled(PARTS, { system: "Rules.\n\nOwn.\n\nNew body." });
  expect(text).toBe(PARTS["agents/a.md"].replace("---\n\n", "stacks:\n  production:\n    body: New body.\n---\n\n"));
});

it("pulls a skill's folder, which every stack has, only with shared", async () => {
  const tree = projectWith({ "skills/team/s/SKILL.md": manifest("s") });
  const { cloud, lifecycle, pull } = await deploy(tree, "production");
  cloud.addSkillVersion(lifecycle.id("s"), { "s/SKILL.md": manifest("s", "More.") });
  expect((await pull()).warnings).toEqual([expect.stringContaining("the folder serves staging too")]);
  expect(read(tree, "skills/team/s/SKILL.md")).toBe(manifest("s"));
  await pull({ shared: true });
  expect(read(tree, "skills/team/s/SKILL.md")).toContain("More.");
});
