import { expect, it } from "vitest";
import { wireTools } from "../support/cloud";
import { engineDialect as dialect, startStack } from "../support/stack";

const schema = {
  type: "object",
  properties: { "a.b": { $ref: "#/$defs/snake_case", default: null }, __meta: { enum: [null, 0, ""] }, camelCase: {} },
  $defs: { snake_case: { type: ["string", "null"], examples: [] } },
  required: [],
};

const full = (tools: string) => `
  const reviewer = new qoder.Agent("reviewer", {
    model: { id: "ultimate", effort: "max", contextWindow: 400000 },
    description: "Reviews.",
    system: "Review the diff.",
    mcpServers: [{ name: "github", url: "https://mcp.example.com/github" }],
    tools: [${tools}],
    skills: [{ type: "qoder", skillId: "skill_pdf" }],
    multiagent: { type: "coordinator", agents: [{ type: "self" }] },
    metadata: { team_name: "platform" },
  });
  Object.assign(exports, { id: reviewer.id, version: reviewer.version, capabilities: reviewer.capabilities });`;
const lookup = `qoder.tools.custom({ name: "lookup", description: "Finds.", inputSchema: ${JSON.stringify(schema)} })`;
const built = `qoder.tools.builtIn({ allow: ["Read", "Grep"], ask: ["Bash"] }), qoder.tools.mcp("github", { deny: ["delete_repo"] }),
  ${lookup}, qoder.tools.browser()`;
const respelled = `qoder.tools.browser(), ${lookup},
  { type: "mcp_toolset", mcpServerName: "github", defaultConfig: { permissionPolicy: { type: "always_allow" } },
    configs: [{ name: "push", enabled: true }, { name: "delete_repo", permissionPolicy: { type: "always_deny" } }] },
  { type: "agent_toolset_20260401", enabledTools: ["Grep", "Bash", "Read"], disallowedTools: [],
    configs: [{ name: "Read", permissionPolicy: { type: "always_allow" } }, { name: "Bash", permissionPolicy: { type: "always_ask" } }] }`;
const bare = `exports.id = new qoder.Agent("reviewer", { model: "auto" }).id;`;

it(`takes an agent through its whole life (${dialect})`, async () => {
  await using stack = await startStack({ dialect });
  const { cloud } = stack;
  const { id, ...outputs } = (await stack.up(full(built), { settles: false })).outputs;
  expect(outputs).toEqual({
    version: 1,
    capabilities: {
      ...{ Bash: "ask", Grep: "allow", Read: "allow", browser: "allow", delegate: "allow", "custom:lookup": "allow" },
      ...{ "mcp:github/*": "allow", "mcp:github/delete_repo": "deny" },
    },
  });
  expect(cloud.agent(id).tools.find(({ type }) => type === "custom").input_schema).toEqual(schema);
  expect(cloud.agent(id).metadata).toEqual({
    team_name: "platform",
    "pulumi.owner": expect.stringMatching(/^test\/dev\/\w{16}$/),
  });

  cloud.clearRequests();
  await stack.up(full(respelled), { args: ["--expect-no-changes"], settles: false });
  expect(cloud.requests).toEqual([]);
  await stack.refresh({ args: ["--expect-no-changes"] });
  expect((await stack.preview()).changes).toEqual({});

  const { tools } = cloud.agent(id);
  cloud.editAgent(id, {
    description: "Mine now",
    tools: [...wireTools("Read", "Grep", "Bash", "Write"), ...tools.slice(1)],
  });
  expect((await stack.refresh()).output).toContain(
    "reviewer was changed outside Pulumi: gained Write (runs unasked); Bash now runs unasked; changed description",
  );
  expect((await stack.up(undefined, { settles: false })).output).toContain("reviewer: Bash now asks; loses Write");
  expect(cloud.agent(id)).toMatchObject({ description: "Reviews.", tools, version: 3 });

  await stack.up(bare);
  const cleared = {
    model: "auto",
    description: "",
    system: "",
    tools: [],
    mcp_servers: [],
    skills: [],
    multiagent: null,
  };
  expect(cloud.agent(id)).toEqual(expect.objectContaining(cleared));
  expect(Object.keys(cloud.agent(id).metadata)).toEqual(["pulumi.owner"]);

  cloud.archive(id);
  const again = (await stack.up(undefined, { args: ["--refresh"], env: { QODER_ON_DRIFT: "revert" }, settles: false }))
    .outputs.id;
  expect(cloud.agents().map((agent) => agent.id)).toEqual([again]);
  await stack.destroy();
  expect(cloud.agent(again).archived_at).not.toBeNull();
});

it("moves a coordinator's pin with its member, and changes onDelete without a request", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const outsider = cloud.createAgent({ name: "outsider", model: "auto", metadata: { by: "hand" } });
  const team = (allow: string[], onDelete: string) => `
    const tools = [qoder.tools.builtIn({ allow: ${JSON.stringify(allow)} })];
    const member = new qoder.Agent("member", { model: "auto", tools, onDelete: "${onDelete}" });
    const outsider = qoder.Agent.get("outsider", "${outsider.id}");
    const lead = new qoder.Agent("lead", {
      model: "auto",
      tools: [qoder.tools.builtIn({ allow: ["Read"] })],
      multiagent: { type: "coordinator", agents: [pulumi.output(member), outsider] },
      onDelete: "delete",
    });
    Object.assign(exports, { member: member.id, lead: lead.id, labels: outsider.metadata });`;
  const { member, lead, labels } = (await stack.up(team(["Read", "Bash"], "delete"), { settles: false })).outputs;
  expect(labels).toEqual({ by: "hand" });

  // The engine's update plan must hold, though the preview could not know the pin.
  const [env, plan] = [{ PULUMI_EXPERIMENTAL: "true" }, `${stack.dir}/plan.json`];
  const preview = await stack.preview(team(["Read"], "delete"), { args: ["--save-plan", plan], env });
  expect(preview.output).toContain(`lead: changes its pin on ${member}`);
  await stack.up(undefined, { args: ["--plan", plan], env });
  expect(cloud.agent(lead).multiagent.agents).toMatchObject([
    { id: member, version: 2 },
    { id: outsider.id, version: 1 },
  ]);

  cloud.clearRequests();
  await stack.up(team(["Read"], "archive"), { settles: false });
  expect(cloud.requests.map(({ path }) => path)).toEqual([`/agents/${outsider.id}`]);
  await stack.destroy();
  expect(cloud.agents({ includeArchived: true })).toMatchObject([
    { id: member, archived_at: expect.any(String) },
    outsider,
  ]);

  const missing = await stack.preview(`qoder.Agent.get("outsider", "${member}");`);
  expect(missing.code).not.toBe(0);
  expect(missing.output).toContain("is archived");
});

it("deploys and settles an agent at every limit", async () => {
  await using stack = await startStack();
  const { id } = (
    await stack.up(`
      const nest = (depth) => (depth === 1 ? {} : { items: nest(depth - 1) });
      const tool = (_, i) => qoder.tools.custom({ name: "t" + i, description: "A tool.", inputSchema: { type: "object", ...nest(i ? 1 : 24) } });
      const metadata = Object.fromEntries(Array.from({ length: 15 }, (_, i) => [String(i).padEnd(64, "k"), "v".repeat(512)]));
      exports.id = new qoder.Agent("big", { model: "auto", system: "字".repeat(100000), tools: Array.from({ length: 128 }, tool), metadata }).id;`)
  ).outputs;
  expect([stack.cloud.agent(id).tools.length, stack.cloud.agent(id).system.length]).toEqual([128, 100_000]);
});
