import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ConfigVars, loadArguments } from "../../provider/files";
import { EVERY_KIND } from "./every-kind";
import { faultsOf, folderWith } from "./support";

// The built package is used, because it loads the files' code with `require`.
const qoder = createRequire(__filename)("pulumi-qoder");

const projectWith = (files: Record<string, string>) =>
  join(folderWith({ "Pulumi.yaml": "name: shop\nruntime: nodejs\n", ...files }), "qoder");

it("gives every kind's arguments with no engine, and checkAgent accepts the references in them", () => {
  const loaded = qoder.loadDirectory(folderWith(EVERY_KIND));
  for (const group of Object.values(loaded)) expect(group).not.toEqual({});
  expect(loaded.agents.lead.multiagent.agents).toEqual([{ $ref: "agents/triage" }]);
  expect(qoder.checkAgent(loaded.agents.triage)).toEqual({ Grep: "allow", Read: "allow" });
  expect(qoder.checkAgent(loaded.agents.lead)).toMatchObject({ delegate: "allow" });
});

it("takes variables from the stack's plain config, unless it is given vars", () => {
  const tree = projectWith({
    "Pulumi.dev.yaml": "config:\n  shop:model: lite\n  url: { secure: v1:abc }\n  other:note: theirs\n",
    "qoder/agents/a.yaml":
      "model: { $var: model }\ndescription: { $var: note }\ntools: mcp__crm\nmcp_servers: [{ name: crm, url: { $var: url } }]\n",
  });
  const { a } = qoder.loadDirectory(tree, { stack: "dev" }).agents;
  expect(a).toMatchObject({ model: "lite", description: { $var: "note" }, mcpServers: [{ url: { $var: "url" } }] });
  expect(qoder.checkAgent(a)).toEqual({ "mcp:crm/*": "allow" });
  expect(qoder.loadDirectory(tree, { stack: "dev", vars: { model: "auto" } }).agents.a.model).toBe("auto");
  expect(() => qoder.loadDirectory(tree, { stack: "deb" })).toThrow("has no Pulumi.deb.yaml. Use one of: dev.");
});

const withConfig = (text: string, project: string, config: Record<string, string>): any =>
  loadArguments(join(folderWith({ "a.yaml": text }), "a.yaml"), new ConfigVars(project, config));

it("parses a config value only where the file needs more than a text", () => {
  const text = "model: { $var: model }\ndescription: { $var: labels }\nmetadata: { $var: labels }\nname: { $var: n }\n";
  expect(
    withConfig(text, "shop", { "shop:model": '{"id":"auto"}', "shop:labels": '{"a":"b"}', "shop:n": "1.10" }),
  ).toEqual({ model: { id: "auto" }, description: '{"a":"b"}', metadata: { a: "b" }, name: "1.10" });
});

it.for([
  ["shop", "qoder:token", "A file can read only the project's own config keys"],
  ["shop", "token", 'pulumi config set --secret "token"'],
  ["qoder", "token", "which has no value"],
])("in the project %s, the variable %s is not the provider's credential", ([project, name, remedy]) => {
  const text = `model: auto\nsystem: { $var: "${name}" }\n`;
  expect(faultsOf(() => withConfig(text, project, { "qoder:token": "pt-1" }))).toEqual([
    expect.stringContaining(remedy),
  ]);
});
