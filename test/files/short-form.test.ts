import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, it } from "vitest";
import { importObjects } from "../../provider/files/import";
import { Subject } from "../support/provider";
import { faultsOf, folderWith, load, startCloud, TOOLSET } from "./support";

// The built package is used, because `loadAgent` loads its code with `require`.
const [{ loadAgent }, pulumi] = ["pulumi-qoder", "@pulumi/pulumi"].map((name) => createRequire(__filename)(name));

const servers =
  "mcp_servers: [{ name: gh, url: 'https://gh.example.com' }, { name: crm, url: 'https://crm.example.com' }]";
const file = (...lines: string[]) => ["model: auto", servers, ...lines, ""].join("\n");
const TOOLS = ["Read", "mcp:gh/get", "mcp:gh/push", "mcp:crm/refund"];

/** Deploys an agent's arguments, and lists the tools that the service then runs. */
async function granted(args) {
  const { cloud } = await startCloud();
  const subject = new Subject(cloud);
  await subject.up(args);
  return TOOLS.filter((tool) => cloud.toolAccess(subject.id, tool) === "runs");
}

it.for<[string, string[]]>([
  ["tools: Read", ["Read"]],
  ["tools: []", []],
  ["tools:", []],
  ['tools: ""', []],
  ["tools: [mcp__gh__get]", ["mcp:gh/get"]],
  ["tools: Read, mcp__gh", ["Read", "mcp:gh/get", "mcp:gh/push"]],
])("%s grants only %j", async ([tools, meant]) => {
  expect(await granted(load("a.yaml", file(tools)))).toEqual(meant);
});

const [gh, crm] = ["gh", "crm"].map((name) => ({ name, url: `https://${name}.example.com` }));
const withNamed =
  "[{ name: gh, url: 'https://gh.example.com' }, { name: { $var: it }, url: 'https://crm.example.com' }]";

it.for<[string, string, () => unknown]>([
  ["a list", "{ $var: it }", () => [gh, crm]],
  ["a secret list", "{ $var: it }", () => pulumi.secret([gh, crm])],
  ["a list with a promise", "{ $var: it }", () => [gh, Promise.resolve(crm)]],
  ["a name", withNamed, () => pulumi.output("crm")],
])("closes the servers that a variable gives as %s", async ([, written, value]) => {
  const path = join(folderWith({ "a.yaml": `model: auto\ntools: mcp__gh__get\nmcp_servers: ${written}` }), "a.yaml");
  const args = loadAgent(path, { vars: { it: value() } });
  expect(await pulumi.isSecret(pulumi.output(args.tools))).toBe(false);
  expect(await granted(await (pulumi.output(args) as any).promise())).toEqual(["mcp:gh/get"]);
});

it("refuses a pattern, and says to name each tool", () => {
  expect(faultsOf(() => load("a.yaml", file("tools: Read, mcp__gh__ge*")))).toEqual([
    expect.stringMatching(/^a.yaml:3: tools "ge\*" matches no tool.* as in tools: mcp__<server>__<tool>\.$/),
  ]);
});

it.for<[string, string, string[]]>([
  ["Read, mcp__gh", "mcp__gh__push", ["Read", "mcp:gh/get"]],
  ["Read, mcp__gh__get, mcp__gh__push, mcp__crm", "[Read, mcp__gh__push]", ["mcp:gh/get", "mcp:crm/refund"]],
  ["Read, mcp__gh__get, mcp__crm", "mcp__gh", ["Read", "mcp:crm/refund"]],
])("rewrites tools: %s with disallowedTools: %s", async ([tools, denied, meant]) => {
  const [fault] = faultsOf(() => load("a.yaml", file(`tools: ${tools}`, `disallowedTools: ${denied}`)));
  const remedy = fault.split("Remove it, and write ")[1];
  expect(await granted(load("a.yaml", file(remedy)))).toEqual(meant);
});

const toolset = (name, keys = {}) => ({ type: "mcp_toolset", mcp_server_name: name, ...keys });
const closed = { permission_policy: { type: "always_deny" } };
const get = { ...closed, configs: [{ name: "get", permission_policy: { type: "always_allow" } }] };
const read = { type: TOOLSET, enabled_tools: ["Read"] };

it.for<[object[], string | undefined, string[]]>([
  [[read, toolset("gh", get), toolset("crm", closed)], "tools: Read, mcp__gh__get\n", ["Read", "mcp:gh/get"]],
  [[toolset("gh", closed), toolset("crm", closed)], "tools: []\n", []],
  [[read, toolset("gh", closed), toolset("crm")], "tools: Read, mcp__crm\n", ["Read", "mcp:crm/refund"]],
  [[read, toolset("gh", closed)], undefined, ["Read", "mcp:crm/refund"]],
  [[], undefined, TOOLS.slice(1)],
])("pulls the live tools %j into a file in the short form", async ([tools, line = "", meant]) => {
  const { cloud, client } = await startCloud();
  const mcp_servers = [gh, crm].map((server) => ({ ...server, type: "url" }));
  const { id } = cloud.createAgent({ name: "a", model: "auto", mcp_servers, tools });
  const directory = folderWith({ "a.yaml": file("tools: Read"), "_adopt.dev.yaml": `a: ${id}` });
  await importObjects(client, { project: "p", stack: "dev", deployed: [], directory, update: true });
  const text = readFileSync(join(directory, "a.yaml"), "utf8");
  expect(text).toContain(line);
  expect(await granted(load("a.yaml", text))).toEqual(meant);
});
