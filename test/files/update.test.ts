import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { loadDeclarations } from "../../provider/files";
import { importObjects } from "../../provider/files/import";
import { agent } from "../../provider/kinds/agent";
import { agentToWire } from "../../provider/kinds/agent/wire";
import { parseObject } from "../../provider/kinds/observe";
import { makeFleet, NEWER_TYPE } from "./fleet";
import { contentsOf, folderWith, startCloud, TOOLSET } from "./support";

const VARS = { url: "https://mcp.test/CANARY", text: "CANARY", tool: "Bash", model: "ultimate" };

/** The folder as a stack has applied it. The last agent that it declares is the one under test. */
async function applied(
  files: Record<string, string>,
  { transform = (args: any) => args, secret = [] as string[] } = {},
) {
  const { cloud, client } = await startCloud();
  const directory = folderWith(files);
  const deployed: any[] = [];
  for (const { stem, argsWith } of loadDeclarations(directory, "dev", VARS)) {
    const args = argsWith(({ name }) => ({
      type: "agent",
      id: deployed.find((it) => it.name === name).id,
      version: 1,
    }));
    const spec = agent.inputs.normalize(transform({ name: stem, ...args }));
    deployed.push({ name: stem, id: cloud.createAgent(agentToWire(spec)).id, spec, secret, ignored: [] });
  }
  const { id, name } = deployed.at(-1);
  const file = Object.keys(files).find((each) => each.startsWith(`${name}.`))!;
  const pull = async (patch?: object, more = {}) => {
    if (patch) cloud.editAgent(id, patch);
    const plan = await importObjects(client, {
      directory,
      project: "p",
      stack: "dev",
      deployed,
      ids: [id],
      update: true,
      ...more,
    });
    expect(JSON.stringify(plan)).not.toContain("CANARY");
    const warnings = [
      ...plan.left.map(({ reason }) => reason),
      ...plan.warnings.map((line) => line.replace(/^\S+: /, "")),
    ];
    return { text: contentsOf(directory)[file], warnings };
  };
  return {
    cloud,
    client,
    directory,
    deployed,
    pull,
    save: (text: string) => writeFileSync(join(directory, file), text),
  };
}

const toolset = (...names: string[]) => ({ tools: [{ type: TOOLSET, enabled_tools: names }] });

const YAML = `# The reviewer
model:   'auto'   # cheap
description: >-
    Folded by
    hand.

tools:
-   type: ${TOOLSET}
    # Keep this short
    enabled_tools:
    - Read  # always
    - Bash  # for tests
    - Grep
    default_config: {permission_policy: {type: always_allow}}
mcp_servers:
-   name: github
    url: {$var: url}
metadata: {build: 007, rev: 1.10}
protect: true
`;

it("changes only the lines that differ in YAML", async () => {
  const { pull } = await applied({ "a.yaml": YAML });
  expect(await pull()).toMatchObject({ text: YAML });
  expect(await pull({ ...toolset("Grep", "Read"), metadata: { rev: "1.20" }, system: "New\nprompt" })).toEqual({
    text: `${YAML.replace("    - Bash  # for tests\n", "").replace("1.10", '"1.20"')}system: |-\n  New\n  prompt\n`,
    warnings: [],
  });
});

it("keeps a BOM and CRLF", async () => {
  const saved = `\uFEFF${YAML.replaceAll("\n", "\r\n")}`;
  const { pull } = await applied({ "a.yaml": saved });
  expect((await pull({ name: "b" })).text).toBe(`${saved}name: b\r\n`);
});

it("changes only what differs in JSON, and both names of a pasted prompt", async () => {
  const json = `{\n\t"id": "agent_1",\n\t"model": {"id": "auto"},\n\t"version": 1,\n\t"system": "a",\n\t"instructions": "a"\n}\n`;
  const { pull } = await applied({ "a.json": json });
  expect((await pull({ system: "b" })).text).toBe(json.replaceAll('"a"', '"b"'));
});

it("pulls a prompt into a Markdown body, or into the front matter if a body cannot hold it", async () => {
  const front = "---\nmodel: auto # cheap\n";
  const { pull, save } = await applied({ "a.md": `${front}---\n\nOld\n` });
  expect((await pull({ description: "d" })).text).toBe(`${front}description: d\n---\n\nOld\n`);
  expect((await pull({ system: "New\n---\nText" })).text).toBe(`${front}description: d\n---\n\nNew\n---\nText\n`);
  save(`${front}description: d\n---\n\nOld\n`);
  expect((await pull({ system: "CR\r\n" })).text).toBe(`${front}description: d\nsystem: "CR\\r\\n"\n---\n`);
});

it("keeps a change that is not applied yet, and pulls nothing that a transform added", async () => {
  const text = `model: auto\nsystem: Old\ntools: [{ type: ${TOOLSET}, enabled_tools: [Read, Bash] }]\n`;
  const { pull, save } = await applied(
    { "a.yaml": text },
    { transform: (args) => ({ ...args, description: "Added" }) },
  );
  const pending = text.replace("Old", "Pending").replace("Read", "Read, Grep");
  save(pending);
  expect(await pull(undefined, { ids: [] })).toEqual({
    text: pending,
    warnings: [expect.stringContaining("name its id")],
  });
  expect((await pull(toolset("Read"))).text).toBe(pending.replace(/\{ (.*), Bash\] \}/, "{$1]}"));
});

const server = (name: string, url: string) => ({ name, type: "url", url });
const SERVERS = "model: auto\nmcp_servers:\n  - { name: a, url: { $var: url } }\n";

it.for<[string, object, string]>([
  ["model: auto\nsystem: { $var: text }\n", { system: "CANARY 2" }, "system"],
  ["model: auto\nsystem: { $var: text }\n", { system: "" }, "system"],
  ["model: { id: { $var: model }, effort: max }\n", { model: { id: "gmodel", effort: "max" } }, "model"],
  ["model: auto\nmetadata: { a: { $var: text } }\n", { metadata: { a: "CANARY 2" } }, "metadata"],
  [SERVERS, { mcp_servers: [server("a", `${VARS.url}2`)] }, "mcp_servers"],
  [SERVERS, { mcp_servers: [server("renamed", VARS.url)] }, "mcp_servers"],
  [`model: auto\ntools: [{ type: ${TOOLSET}, enabled_tools: [Read, { $var: tool }] }]\n`, toolset(), "tools"],
])("never writes over a variable, and says so (case %#)", async ([text, patch, path]) => {
  const { pull } = await applied({ "a.yaml": text });
  expect(await pull(patch)).toEqual({ text, warnings: [expect.stringContaining(`${path} was not pulled`)] });
});

it("reports a field that has a variable, and pulls the others", async () => {
  const { pull } = await applied({ "a.yaml": SERVERS });
  const expected = { text: `${SERVERS}description: d\n`, warnings: [skipped("mcp_servers", VARIABLE)] };
  const added = server("b", "https://b.test");
  expect(await pull({ mcp_servers: [server("a", VARS.url), added], description: "d" })).toEqual(expected);
  expect((await pull({ mcp_servers: [added] })).text).toBe(expected.text);
});

it("adds and removes a server together with its toolset", async () => {
  const text = "model: auto\nmcp_servers:\n  - name: a # ours\n    url: https://a.test\n";
  const { pull } = await applied({ "a.yaml": text });
  const servers = [server("a", "https://a.test"), server("b", "https://b.test")];
  const tools = [{ type: "mcp_toolset", mcp_server_name: "b", configs: [{ name: "push", enabled: false }] }];
  const added = await pull({ mcp_servers: servers, tools });
  expect(added.text).toContain(`${text}  - name: b\n    type: url\n    url: https://b.test\ntools:`);
  expect(added.text).toContain("name: push");
  expect((await pull({ mcp_servers: [servers[0]], tools: [] })).text).toBe(text);
});

it("pulls no toolset of a new server if the file ignores its servers", async () => {
  const text = "model: auto\nignore_changes: [mcp_servers]\n";
  const { pull } = await applied({ "a.yaml": text });
  const tools = [{ type: "mcp_toolset", mcp_server_name: "b", configs: [{ name: "push", enabled: false }] }];
  expect(await pull({ mcp_servers: [server("b", "https://b.test")], tools })).toEqual({ text, warnings: [] });
});

it("pulls no new server whose URL is secret, nor its toolset", async () => {
  const { pull } = await applied({ "a.yaml": "model: auto\n" });
  const patch = { mcp_servers: [server("b", VARS.url)], tools: [{ type: "mcp_toolset", mcp_server_name: "b" }] };
  expect(await pull(patch, { secrets: [VARS.url] })).toEqual({
    text: "model: auto\n",
    warnings: [skipped("mcp_servers.b", SECRET)],
  });
});

it("pulls no field that is secret, ignored or somebody else's", async () => {
  const text = "model: auto\nignore_changes: [description]\n";
  const { pull } = await applied(
    { "a.yaml": text },
    { transform: (args) => ({ ...args, system: "CANARY" }), secret: ["system"] },
  );
  expect(await pull({ system: "CANARY 2", description: "Theirs", metadata: { lastRun: "1" } })).toEqual({
    text,
    warnings: [
      expect.stringContaining("system was not pulled: it is secret"),
      expect.stringContaining("metadata.lastRun was not"),
    ],
  });
});

it("pulls no secret that a transform put beside a variable", async () => {
  const transform = (args: any) => ({ ...args, mcpServers: [...args.mcpServers, server("added", VARS.url)] });
  const { pull } = await applied({ "a.yaml": SERVERS }, { transform, secret: ["mcpServers"] });
  expect(await pull()).toEqual({ text: SERVERS, warnings: [expect.stringContaining("mcp_servers was not pulled")] });
});

it("keeps the toolset of a server that it could not remove", async () => {
  const text = `${SERVERS}tools: [{ type: mcp_toolset, mcp_server_name: a, configs: [{ name: push, enabled: false }] }]\n`;
  const { pull } = await applied({ "a.yaml": text });
  const renamed = { mcp_servers: [server("b", VARS.url)], tools: [{ type: "mcp_toolset", mcp_server_name: "b" }] };
  expect(await pull(renamed)).toEqual({ text, warnings: [expect.stringContaining("mcp_servers was not pulled")] });
});

it("keeps the toolset of a server that is not applied yet, beside a variable", async () => {
  const { pull, save } = await applied({ "a.yaml": SERVERS });
  const text = `${SERVERS}  - { name: b, url: https://b.test }
tools: [{ type: mcp_toolset, mcp_server_name: b, configs: [{ name: push, enabled: false }] }]\n`;
  save(text);
  expect(await pull()).toEqual({ text, warnings: [skipped("mcp_servers", VARIABLE)] });
});

const skipped = (path: string, why: string) => expect.stringContaining(`${path} was not pulled: ${why}`);
const SECRET = "it contains a key, a token or a secret";
const VARIABLE = "it has a variable";
const EDITED = "the file, or a transform, has a change";
const custom = (more = {}) => ({
  type: "custom",
  name: "c",
  description: "d",
  input_schema: { type: "object" },
  ...more,
});

it.for<[object, string, string?]>([
  [{ mcp_servers: [server("a", VARS.url), server("b", VARS.url)] }, "mcp_servers", VARIABLE],
  [{ system: `Call ${VARS.url}.` }, "system"],
  [{ system: `Open https://b.test/?next=${encodeURIComponent(VARS.url)}` }, "system"],
  [{ tools: [custom({ input_schema: { type: "object", default: VARS.url } })] }, "tools.c"],
])("pulls all but a secret that was copied elsewhere (case %#)", async ([patch, path, why = SECRET]) => {
  const { pull } = await applied({ "a.yaml": SERVERS }, { secret: ["mcpServers"] });
  expect(await pull({ ...patch, description: "Has a url" })).toEqual({
    text: `${SERVERS}description: Has a url\n`,
    warnings: [skipped(path, why)],
  });
});

it("pulls no secret of another resource, nor its token alone", async () => {
  const { pull } = await applied({ "a.yaml": "model: auto\n" });
  const secrets = ["https://b.test/CANARY0123456789", "pin"];
  const patch = { system: "Use CANARY0123456789", description: "Spinning", name: "The pin" };
  expect(await pull(patch, { secrets })).toEqual({
    text: "model: auto\ndescription: Spinning\n",
    warnings: [skipped("name", SECRET), skipped("system", SECRET)],
  });
});

it.for([
  { url: "https://mcp.test/CANARY-old", secret: ["mcpServers"] },
  { url: "https://mcp.test/?key=CANARY", secret: [] },
])("rolls back to no URL that may have been secret (case %#)", async ({ url, secret }) => {
  const { cloud, deployed, pull } = await applied({ "a.yaml": SERVERS }, { secret });
  cloud.editAgent(deployed[0].id, { mcp_servers: [server("a", VARS.url), server("old", url)] });
  const { text, warnings } = await pull({ mcp_servers: [server("a", VARS.url)] }, { version: 2 });
  expect(text).toBe(SERVERS);
  expect(warnings).toContainEqual(skipped("mcp_servers", VARIABLE));
});

it("rolls back to no URL with a query, in a field that has no variable", async () => {
  const { cloud, deployed, pull } = await applied({ "a.yaml": "model: auto\n" });
  cloud.editAgent(deployed[0].id, { mcp_servers: [server("old", "https://mcp.test/?key=CANARY")] });
  expect(await pull({ mcp_servers: [] }, { version: 2 })).toEqual({
    text: "model: auto\n",
    warnings: [skipped("mcp_servers.old", SECRET)],
  });
});

it("writes a variable for a secret in a new file, and no file where none can stand", async () => {
  const { cloud, directory, pull } = await applied({ "a.yaml": SERVERS }, { secret: ["mcpServers"] });
  cloud.createAgent({ name: "b", model: "auto", mcp_servers: [server("b", VARS.url)] });
  cloud.createAgent({ name: VARS.url, model: "auto" });
  const { warnings } = await pull(undefined, { ids: [], all: true });
  expect(warnings).toEqual([
    expect.stringContaining("its name or"),
    expect.stringContaining("mcp_servers[0].url contains"),
  ]);
  expect(contentsOf(directory)["b.yaml"]).toContain("$var: b.mcp_servers.0.url");
  expect(JSON.stringify(contentsOf(directory))).not.toMatch(/canary/i);
});

const GRANTS = `model: auto\nsystem: Old\ntools:\n  - { type: ${TOOLSET}, enabled_tools: [Read, Bash] }\n`;
const ASKS = { permission_policy: { type: "always_ask" } };

it("keeps the file's side of a leaf that both changed", async () => {
  const { pull, save } = await applied({ "a.yaml": GRANTS });
  const pending = GRANTS.replace("Old", "Mine").replace(", Bash", "");
  save(pending);
  const tools = [{ type: TOOLSET, enabled_tools: ["Read", "Bash"], configs: [{ name: "Bash", ...ASKS }] }];
  expect(await pull({ system: "Theirs", description: "d", tools })).toEqual({
    text: `${pending}description: d\n`,
    warnings: [skipped("system", EDITED), skipped("tools.Bash", EDITED)],
  });
  expect((await pull(undefined, { version: 1 })).text).toBe(pending);
});

it("says so when a named agent replaces what the file has", async () => {
  const { pull, save } = await applied({ "a.yaml": GRANTS });
  save(GRANTS.replace("Old", "Mine"));
  expect(await pull()).toEqual({ text: GRANTS, warnings: [expect.stringMatching(/^system: .* not applied yet/)] });
});

it("keeps the file's edits beside a variable that names a tool", async () => {
  const more = "  - { type: mcp_toolset, mcp_server_name: a, configs: [{ name: { $var: tool }, enabled: false }] }\n";
  const text = `${GRANTS}${more}mcp_servers: [{ name: a, url: https://a.test }]\n`;
  const { cloud, deployed, pull, save } = await applied({ "a.yaml": text });
  save(text.replace(", Bash", ""));
  const tools = [...toolset("Read", "Bash", "Grep").tools, cloud.agent(deployed[0].id).tools[1]];
  expect(await pull({ tools })).toEqual({ text: text.replace(", Bash", ""), warnings: [skipped("tools", VARIABLE)] });
});

const GUARDED = `model: auto
mcp_servers: [{ name: gh, url: https://a.test }]
tools: [{ type: mcp_toolset, mcp_server_name: gh, configs: [{ name: push, enabled: false }] }]
`;

it.for<[string, object]>([
  ["model: auto\n", { mcp_servers: [server("gh", "https://b.test")] }],
  [GUARDED.replaceAll("gh", "github"), { mcp_servers: [server("gh", "https://b.test")] }],
  ["model: auto\n", { tools: [{ type: "mcp_toolset", mcp_server_name: "gh" }] }],
  [GUARDED.replace("push", "merge"), { mcp_servers: [], tools: [] }],
])("leaves a server and its toolset that one side removed and the other changed (case %#)", async ([text, patch]) => {
  const { pull, save } = await applied({ "a.yaml": GUARDED });
  save(text);
  expect(await pull(patch)).toEqual({ text, warnings: [skipped("mcp_servers.gh", EDITED)] });
});

it("pulls no server whose toolset it cannot pull", async () => {
  const text =
    "model: auto\ntools:\n  - { type: custom, name: { $var: text }, description: d, input_schema: { type: object } }\n";
  const { pull } = await applied({ "a.yaml": text });
  const tools = [custom({ name: VARS.text }), { type: "mcp_toolset", mcp_server_name: "gh", default_config: ASKS }];
  expect(await pull({ mcp_servers: [server("gh", "https://a.test")], tools })).toEqual({
    text,
    warnings: [skipped("mcp_servers.gh", "its toolset could not be"), skipped("tools", VARIABLE)],
  });
});

it("warns of a revoked tool that a transform adds, and of an archived agent", async () => {
  const text = GRANTS.replace(", Bash", "");
  const transform = (args: any) => ({ ...args, tools: [{ type: TOOLSET, enabledTools: ["Read", "Bash"] }] });
  const { cloud, deployed, pull } = await applied({ "a.yaml": text }, { transform });
  expect(await pull(toolset("Read"), { ids: [] })).toEqual({
    text,
    warnings: [expect.stringMatching(/^tools.Bash: .*change the transform/)],
  });
  cloud.archive(deployed[0].id);
  expect(await pull(undefined, { ids: [] })).toEqual({
    text,
    warnings: [expect.stringMatching(/was archived or deleted.*delete the file.*--on-drift revert/)],
  });
});

it("keeps references, and makes one for a new member", async () => {
  const lead = `model: auto\ntools: [{ type: ${TOOLSET} }]\nmultiagent:\n  type: coordinator\n  agents:\n    - $agent: a # first\n`;
  const { pull, deployed } = await applied({ "a.yaml": "model: auto", "b.yaml": "model: auto", "lead.yaml": lead });
  const agents = [{ type: "agent", id: deployed[1].id, version: "latest" }, deployed[0].id];
  expect(await pull({ multiagent: { type: "coordinator", agents } })).toEqual({
    text: `${lead}    - $ref: agents/b\n      version: latest\n`,
    warnings: [],
  });
});

it("changes an anchored value without changing its aliases", async () => {
  const text =
    "model: auto\ntools:\n  - &t { type: custom, name: a, description: Old, input_schema: { type: object } }\n  - { <<: *t, name: b }\n";
  const { cloud, deployed, pull } = await applied({ "a.yaml": text });
  const [a, b] = cloud.agent(deployed[0].id).tools;
  const pulled = await pull({ tools: [{ ...a, description: "New" }, b] });
  const [{ argsWith }] = loadDeclarations(folderWith({ "a.yaml": pulled.text }), "dev", {});
  expect(argsWith(() => {}).tools).toMatchObject([{ description: "New" }, { name: "b", description: "Old" }]);
});

it("rolls a file back to an older version", async () => {
  const text = `model: auto # cheap\nsystem: First\nmetadata:\n  a: b\n`;
  const { cloud, pull } = await applied({ "a.yaml": text });
  expect((await pull({ system: "Second", metadata: { a: null }, ...toolset("Bash") })).text).toMatch(/Second\ntools/);
  expect((await pull(undefined, { version: 1 })).text).toBe(text);
  expect(cloud.writes).toEqual([]);
});

it("turns any agent's file into that of any other", async () => {
  const { cloud, client } = await startCloud({ extraToolTypes: [NEWER_TYPE] });
  const ids = makeFleet(cloud, 60).filter((_id, n) => n % 10 < 7);
  const options = { directory: folderWith(), project: "p", stack: "dev", deployed: [], ids, update: true };
  await importObjects(client, options);
  for (const step of [1, 5, 11]) {
    const bodies = ids.map((id) => agentToWire(parseObject(agent, cloud.agent(id)).spec));
    ids.forEach((id, n) => cloud.editAgent(id, { ...bodies[(n + step) % ids.length], metadata: {} }));
    await importObjects(client, options);
    for (const { argsWith } of loadDeclarations(options.directory, "dev", {})) {
      const args: any = argsWith(() => {});
      expect(agent.inputs.normalize(args)).toEqual(parseObject(agent, cloud.agent(args.adoptId)).spec);
    }
  }
});

it.for([
  ["Read, Bash, Grep", "Read, Grep"],
  ["[Read, Bash, Grep]", "[Read, Grep]"],
])("keeps the short form of tools: %s", async ([before, after]) => {
  const file = (tools: string, prompt: string) => `---\nmodel: auto\ntools: ${tools} # few\n---\n${prompt}\n`;
  const { pull } = await applied({ "a.md": file(before, "Read.") });
  expect(await pull({ system: "Look." })).toEqual({ text: file(before, "Look."), warnings: [] });
  expect(await pull(toolset("Grep", "Read"))).toMatchObject({ text: file(after, "Look.") });
});

it.for(["Read, Bash", "[Read, Bash]"])("writes toolsets where `%s` cannot say what the agent has", async (names) => {
  const { pull, directory } = await applied({ "a.yaml": `model: auto\ntools: ${names}\n` });
  const configs = [{ name: "Bash", permission_policy: { type: "always_ask" } }];
  await pull({ tools: [{ type: TOOLSET, enabled_tools: ["Read", "Bash"], configs }] });
  const args = loadDeclarations(directory, "dev", {})[0].argsWith(() => undefined);
  expect(agent.access.capabilities!(agent.inputs.normalize(args))).toEqual({ Read: "allow", Bash: "ask" });
});

it("pulls the other files when one cannot be written, and fails if that one is all", async () => {
  const files = { "a.yaml": "model: auto\n", "b.yaml": "model: auto\n", "c.yaml": "model: auto\n" };
  const { cloud, deployed, directory, pull } = await applied(files);
  writeFileSync(join(directory, "a.yaml"), "model: [");
  const input_schema = { type: "object", description: "x".repeat(70_000) };
  cloud.editAgent(deployed[1].id, { tools: [{ type: "custom", name: "big", description: "A.", input_schema }] });

  expect((await pull({ description: "New." }, { ids: [] })).warnings.sort()).toEqual([
    expect.stringMatching(/^After the update it would not be valid: .* The file was not updated\.$/),
    expect.stringMatching(/a bracket is still open.* The file was not updated\.$/),
  ]);
  expect(contentsOf(directory)).toEqual({
    ...files,
    "a.yaml": "model: [",
    "c.yaml": "model: auto\ndescription: New.\n",
  });
  await expect(pull(undefined, { ids: [deployed[1].id] })).rejects.toThrow("would not be valid");
});

it("warns of a lone surrogate, and writes it as an escape", async () => {
  const { pull } = await applied({ "a.yaml": "model: auto\n" });
  expect(await pull({ description: "Whole 😀", system: "Cut \ud83d" })).toEqual({
    text: 'model: auto\ndescription: Whole 😀\nsystem: "Cut \\ud83d"\n',
    warnings: [expect.stringMatching(/^system holds half of a Unicode character/)],
  });
});

it("pulls and removes keys that every JavaScript object has", async () => {
  const { pull } = await applied({ "a.yaml": "model: auto\nmetadata: { toString: a, constructor: b }\n" });
  expect((await pull({ metadata: { toString: "c", constructor: null } })).text).toContain("metadata: {toString: c}");
});

it("keeps a file's default that the agent has only in default_config, and imports what is enforced", async () => {
  const tools = [
    { type: TOOLSET, enabled_tools: ["bash"] },
    { type: "mcp_toolset", mcp_server_name: "gh", default_config: { permission_policy: { type: "always_deny" } } },
  ];
  const body = { name: "a", model: "auto", mcp_servers: [{ name: "gh", type: "url", url: "https://mcp.test" }], tools };
  const { cloud, client } = await startCloud();
  const request = { project: "p", stack: "dev", deployed: [], ids: [cloud.createAgent(body).id] };

  const empty = folderWith();
  const imported = await importObjects(client, { ...request, directory: empty });
  expect(imported.warnings).toEqual([expect.stringContaining("the file reads it as a grant")]);
  const args = loadDeclarations(empty, "dev", {})[0].argsWith(() => undefined);
  expect(agent.access.capabilities!(agent.inputs.normalize(args))).toEqual({ Bash: "allow", "mcp:gh/*": "allow" });

  const files = { "a.json": JSON.stringify(body).replace("bash", "Bash"), "_adopt.dev.yaml": `a: ${request.ids[0]}` };
  const directory = folderWith(files);
  const { warnings } = await importObjects(client, { ...request, directory, update: true });
  expect(warnings).toEqual([expect.stringContaining("The file keeps its restriction")]);
  expect(contentsOf(directory)).toEqual(files);
});

const policy = (level: string) => ({ permission_policy: { type: `always_${level}` } });
const mcpToolset = (keys: object) => ({ type: "mcp_toolset", mcp_server_name: "gh", ...keys });
const withDefault = (keys: object) =>
  JSON.stringify({ model: "auto", mcp_servers: [{ name: "gh", url: "https://mcp.test" }], tools: [mcpToolset(keys)] });

it("keeps a deployed file's default when the agent is open because only default_config was sent", async () => {
  const text = withDefault({ default_config: policy("deny") });
  const { pull } = await applied({ "a.json": text });
  expect((await pull({ tools: [mcpToolset({ default_config: policy("deny") })] })).text).toBe(text);
});

it("does not leave the file's old default beside the one that it pulls", async () => {
  const { pull } = await applied({ "a.json": withDefault({ default_config: policy("deny") }) });
  const { text } = await pull({ tools: [mcpToolset({ ...policy("ask"), default_config: policy("ask") })] });
  expect(JSON.parse(text).tools[0].default_config).toEqual(policy("ask"));
});

it("replaces a field whole where a small patch would change its meaning", async () => {
  const text = `model: auto\ntools: [{ type: ${TOOLSET}, configs: [{ name: Bash, enabled: false }] }]\n`;
  const { pull, directory } = await applied({ "a.yaml": text });
  await pull({ tools: [{ type: TOOLSET }] });
  expect(loadDeclarations(directory, "dev", {})[0].argsWith(() => undefined).tools).toEqual([{ type: TOOLSET }]);
});

it("counts a rollback that could pull nothing as skipped, so that the command fails", async () => {
  const { cloud, client } = await startCloud();
  const directory = folderWith({ "a.yaml": "model: auto\nsystem: [New, { $var: team }]\n" });
  const { id } = cloud.createAgent({ name: "a", model: "auto", system: "Old\n\nsupport" });
  cloud.editAgent(id, { system: "New\n\nsupport" });
  const spec = agent.inputs.normalize({ name: "a", model: "auto", system: "New\n\nsupport" });
  const deployed = [{ name: "a", id, spec, secret: [], ignored: [] }];
  const options = { directory, project: "p", stack: "dev", deployed, ids: [id], update: true };
  expect((await importObjects(client, { ...options, version: 1 })).counts).toMatchObject({ kept: 0, skipped: 1 });
  expect((await importObjects(client, { ...options, version: 2 })).counts).toMatchObject({ kept: 1, skipped: 0 });
});

it.for([
  ["a prompt with a variable", "system: [Old, { $var: text }]", { system: "Older" }, ["system"]],
  ["a prompt that is a secret", "system: { $var: text }", { system: "Older" }, undefined],
  ["a rotated URL", "", { mcp_servers: [server("a", "https://mcp.test/old")] }, undefined],
  [
    "a server that is gone",
    "",
    { mcp_servers: [server("a", VARS.url), server("b", "https://b.test")] },
    ["mcp_servers"],
  ],
] as const)("names what a rollback leaves, unless it is wholly a secret: %s", async ([, line, patch, unrestored]) => {
  const text = `model: auto\n${line}\nmcp_servers: [{ name: a, url: { $var: url } }]\n`;
  const { cloud, client, directory, deployed } = await applied(
    { "a.yaml": text },
    { secret: ["system", "mcpServers"] },
  );
  const [{ id, spec }] = deployed;
  cloud.editAgent(id, { ...patch, description: "Before" });
  cloud.editAgent(id, { description: "", ...agentToWire(spec) });
  const stack = { directory, project: "p", stack: "dev", deployed, secrets: [VARS.url, VARS.text] };
  const plan = await importObjects(client, { ...stack, ids: [id], update: true, version: 2 });
  expect([plan.counts.updated, plan.unrestored]).toEqual([1, unrestored]);
  expect(plan.warnings).toContainEqual(expect.stringContaining("was not pulled"));
});
