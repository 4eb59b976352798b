import { expect, it } from "vitest";
import { tools } from "../../provider";
import { useCloud } from "../support/cloud";
import { Subject } from "../support/provider";

let cloud;
useCloud((started) => (cloud = started));

const mcpServers = [{ name: "gh", url: "https://mcp.example.com" }];
const builtIn = (keys) => ({ tools: [{ type: "agent_toolset_20260401", ...keys }] });
const server = (keys) => ({ mcpServers, tools: [{ type: "mcp_toolset", mcpServerName: "gh", ...keys }] });
const [allow, ask, deny] = ["allow", "ask", "deny"].map((level) => ({ permissionPolicy: { type: `always_${level}` } }));
const on = (name, keys = {}) => ({ name, enabled: true, ...keys });
const off = { enabled: false };

/** What a declaration's faults and warnings say. */
async function saidOf(args) {
  const subject = new Subject(cloud);
  const { faults } = await subject.preview({ model: "auto", ...args });
  return [...faults, ...subject.lines.filter((line) => line.startsWith("warning:"))];
}

/** Deploys a declaration of which nothing is said, and checks what the service then does with each tool. */
async function expectAccess(args, meant) {
  expect(await saidOf(args)).toEqual([]);
  const subject = new Subject(cloud);
  await subject.up({ model: "auto", ...args });
  const access = (tool) => cloud.toolAccess(subject.id, tool).replace(/hidden|denied/, "off");
  expect(Object.fromEntries(Object.keys(meant).map((tool) => [tool, access(tool)]))).toEqual(meant);
}

const readOnly = { Read: "runs", Bash: "off" };
const oneTool = { "mcp:gh/get": "runs", "mcp:gh/push": "off" };

// Each row has a mistake, its remedy, the declaration that follows the remedy to the letter, and what was meant.
it.for<[string, object, object, object]>([
  [
    'Remove this key, and write enabledTools: ["Read","Bash"]',
    builtIn({ defaultConfig: off, configs: [on("Read"), on("Bash", ask)] }),
    builtIn({ defaultConfig: {}, enabledTools: ["Read", "Bash"], configs: [on("Read"), on("Bash", ask)] }),
    { Read: "runs", Bash: "asks", Write: "off" },
  ],
  ["Remove the toolset to grant no built-in tool", builtIn({ defaultConfig: off }), {}, { Read: "off" }],
  [
    "name only those to grant, as in tools.mcp(server, { allow })",
    { mcpServers, tools: [tools.mcp("gh", { deny: ["pu*"] })] },
    { mcpServers, tools: [tools.mcp("gh", { allow: ["get"] })] },
    oneTool,
  ],
  [
    'Write it as "push"',
    { mcpServers, tools: [tools.mcp("gh", { deny: ["mcp__gh__push"] })] },
    { mcpServers, tools: [tools.mcp("gh", { deny: ["push"] })] },
    oneTool,
  ],
  [
    "Name it in tools.mcp(server, { allow, ask, deny }), without its prefix",
    { mcpServers, tools: [tools.builtIn({ others: "allow", deny: ["mcp__gh__push"] })] },
    { mcpServers, tools: [tools.builtIn({ others: "allow" }), tools.mcp("gh", { deny: ["push"] })] },
    oneTool,
  ],
  [
    'permissionPolicy: { type: "always_deny" }. Then give each enabled config that has no policy permissionPolicy: { type: "always_allow" }',
    server({ defaultConfig: off, configs: [on("get")] }),
    server({ ...deny, configs: [on("get", allow)] }),
    oneTool,
  ],
  [
    'Then give each enabled config that has no policy permissionPolicy: { type: "always_ask" }',
    server({ defaultConfig: { ...off, ...ask }, configs: [on("get")] }),
    server({ ...deny, configs: [on("get", ask)] }),
    { "mcp:gh/get": "asks", "mcp:gh/push": "off" },
  ],
  [
    'tools[0] denies Read, since enabled: true sets no policy and the default is always_deny. To grant a tool, give its config permissionPolicy: { type: "always_allow" }',
    builtIn({ defaultConfig: deny, configs: [on("Read")] }),
    builtIn({ defaultConfig: deny, configs: [on("Read", allow)] }),
    readOnly,
  ],
  [
    "tools[0] denies get",
    server({ ...deny, configs: [on("get")] }),
    server({ ...deny, configs: [on("get", allow)] }),
    oneTool,
  ],
  [
    "Write it as WebFetch",
    builtIn({ configs: [{ name: "web_fetch", ...off }] }),
    builtIn({ configs: [{ name: "WebFetch", ...off }] }),
    { WebFetch: "off", Read: "runs" },
  ],
  [
    "Write it as Bash",
    { tools: [tools.builtIn({ others: "ask", deny: ["bash"] })] },
    { tools: [tools.builtIn({ others: "ask", deny: ["Bash"] })] },
    { Bash: "off", Read: "asks" },
  ],
  [
    "Remove this config, and set the policy for all tools in defaultConfig.permissionPolicy",
    server({ configs: [{ name: "*", ...off }, on("get", allow)] }),
    server({ defaultConfig: deny, configs: [on("get", allow)] }),
    oneTool,
  ],
  [
    "Remove the one that you do not mean",
    server({ ...allow, defaultConfig: deny }),
    server({ defaultConfig: deny }),
    { "mcp:gh/push": "off" },
  ],
  ["List the tools to grant", builtIn({ enabledTools: [] }), builtIn({ enabledTools: ["Read"] }), readOnly],
  ["remove the toolset to grant none", builtIn({ enabledTools: [] }), {}, { Read: "off" }],
  ["remove enabledTools to grant all", builtIn({ enabledTools: [] }), builtIn({}), { Bash: "runs" }],
  ["List each tool once", builtIn({ enabledTools: ["Read", "Read"] }), builtIn({ enabledTools: ["Read"] }), readOnly],
  [
    "Keep it in one list",
    builtIn({ enabledTools: ["Read", "Bash"], disallowedTools: ["Bash"] }),
    builtIn({ enabledTools: ["Read"], disallowedTools: ["Bash"] }),
    readOnly,
  ],
  [
    "Take it off that list",
    builtIn({ enabledTools: ["Read", "Bash"], configs: [{ name: "Bash", ...off }] }),
    builtIn({ enabledTools: ["Read"], configs: [{ name: "Bash", ...off }] }),
    readOnly,
  ],
  [
    "Remove the toolset to grant no built-in tool, or remove this config",
    builtIn({ enabledTools: ["Bash"], configs: [{ name: "Bash", ...off }] }),
    {},
    { Bash: "off", Read: "off" },
  ],
  [
    "Add the tool to that list",
    builtIn({ enabledTools: ["Grep"], configs: [on("Read")] }),
    builtIn({ enabledTools: ["Grep", "Read"], configs: [on("Read")] }),
    readOnly,
  ],
  [
    "Give each tool one config",
    builtIn({ configs: [on("Bash"), { name: "Bash", ...ask }] }),
    builtIn({ configs: [on("Bash", ask)] }),
    { Bash: "asks" },
  ],
  [
    "Join the two toolsets into one",
    { tools: [tools.builtIn({ allow: ["Read"] }), tools.builtIn({ ask: ["Bash"] })] },
    { tools: [tools.builtIn({ allow: ["Read"], ask: ["Bash"] })] },
    { Read: "runs", Bash: "asks", Write: "off" },
  ],
  ["Add the server", { tools: server(deny).tools }, server(deny), { "mcp:gh/push": "off" }],
  [
    'Add tools.builtIn({ allow: ["Read"] })',
    { multiagent: { type: "coordinator", agents: [{ type: "self" }] } },
    { multiagent: { type: "coordinator", agents: [{ type: "self" }] }, tools: [tools.builtIn({ allow: ["Read"] })] },
    readOnly,
  ],
])("gets what was meant by following: %s", async ([remedy, mistaken, followed, meant]) => {
  expect(await saidOf(mistaken)).toEqual([expect.stringContaining(remedy)]);
  await expectAccess(followed, meant);
});

it.for<[string, any, any, object]>([
  ["Remove deny", { allow: ["Read"], deny: ["Bash"] }, { allow: ["Read"] }, readOnly],
  ['set others to "allow" or "ask"', { deny: ["Bash"] }, { others: "allow", deny: ["Bash"] }, readOnly],
  ["Leave others out", { others: "deny", allow: ["Read"] }, { allow: ["Read"] }, readOnly],
  ["List tools in allow or ask", {}, { allow: ["Read"] }, readOnly],
  ["Keep it in one", { allow: ["Bash"], ask: ["Bash"] }, { ask: ["Bash"] }, { Bash: "asks" }],
])("gets what was meant by following a builder's: %s", async ([remedy, mistaken, followed, meant]) => {
  expect(() => tools.builtIn(mistaken)).toThrow(remedy);
  await expectAccess({ tools: [tools.builtIn(followed)] }, meant);
});

it.for<[object, string]>([
  [{ system: "../prompts/triage.md" }, "system is only a file's path"],
  [{ system: "prompts/triage.txt\n" }, "system is only a file's path"],
  [{ mcpServers: [{ name: "crm", url: "https://crm.example.com/?key=${CRM_KEY}" }] }, "URL for crm that holds ${...}"],
  [{ mcpServers: [...mcpServers, { ...mcpServers[0], name: "hub" }] }, "gives gh and hub the same URL"],
  [{ model: "inherit" }, "model is one of Claude Code's names"],
])("warns of %j", async ([args, warning]) => {
  expect(await saidOf(args)).toEqual([expect.stringContaining(warning)]);
});

it("does not take a prompt that mentions a file for a path", async () => {
  expect(await saidOf({ system: "Follow docs/triage.md" })).toEqual([]);
});

it("takes the forms that older servers give back", async () => {
  const { id } = cloud.createAgent({ name: "member", model: "auto" });
  const { inputs } = await new Subject(cloud).preview({
    model: "auto",
    ...builtIn({}),
    mcpServers: [{ ...mcpServers[0], type: "http" }],
    multiagent: { type: "coordinator", agents: [{ type: "agent", id, version: "1" }] },
  });
  expect(inputs).toMatchObject({ mcpServers: [{ type: "url" }], multiagent: { agents: [{ version: 1 }] } });
});

it.for<[object, string[]]>([
  [{ allow: ["get"] }, ["runs", "off", "off"]],
  [{ allow: [] }, ["off", "off", "off"]],
  [{ allow: ["get"], ask: ["push"] }, ["runs", "asks", "off"]],
  [{ allow: ["get"], deny: ["push"] }, ["runs", "off", "off"]],
  [{ allow: ["get"], others: "ask" }, ["runs", "asks", "asks"]],
  [{ allow: ["get"], deny: ["push"], others: "allow" }, ["runs", "off", "runs"]],
  [{ ask: ["push"] }, ["runs", "asks", "runs"]],
])("tools.mcp with %j gives get, push and any other tool %j", ([grants, [get, push, other]]) =>
  expectAccess(
    { mcpServers, tools: [tools.mcp("gh", grants)] },
    { "mcp:gh/get": get, "mcp:gh/push": push, "mcp:gh/other": other },
  ),
);
