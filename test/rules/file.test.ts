import { join } from "node:path";
import Ajv from "ajv";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { reviewRules } from "../../provider/access/rules/review";
import { loadRules } from "../../provider/files/rules";
import { rulesEditorSchema } from "../../provider/files/rules/schema";
import { faultsOf, folderWith } from "../files/support";
import { rulesFrom, validated } from "./support";

const RULES = `rules:
  no-unattended-shell: { deny: { can: Bash, unasked: true } }
  password-stays-inside: { deny: { holds: DB_PASSWORD, reaches: any } }
  readers: { labels: { team: support }, require: { at_most: [Read, Grep, "mcp:crm/*"] } }
  budgets: { kinds: [deployment], stacks: [production], require: { budget: 20 } }
  house: { require: { models: [auto, ultimate], mcp_hosts: ["*.example.com"], metadata: [owner], closed_toolsets: true } }
exceptions:
  - { rule: no-unattended-shell, subject: agents/release, reason: Tags releases., expires: 2027-03-31 }
  - { rule: exfiltration, subject: deployments/nightly, reason: Reads public pages., expires: 2027-01-31 }
`;

describe("the rules file", () => {
  it("reads the same with CRLF and a BOM, and gives each rule its line", () => {
    expect(rulesFrom(RULES).rules.map(({ line }) => line)).toEqual([2, 3, 4, 5, 6]);
    expect(rulesFrom(`\uFEFF${RULES.replaceAll("\n", "\r\n")}`)).toEqual(rulesFrom(RULES));
    expect(rulesFrom("# Nothing yet.\nrules:\nexceptions:\n")).toMatchObject({ rules: [], exceptions: [] });
  });

  it.for([
    ["unasked: true", "unaskd: true", /:2: .*unaskd is not a known key/],
    ["can: Bash", "can: bash", /:2: .*not a capability\. Write it as Bash/],
    ["Grep", "Gerp", /:4: .*"Gerp", which is not a capability/],
    ['"mcp:crm/*"', "mcp__crm__get", /:4: .*Write it as mcp:crm\/get/],
    ["[deployment]", "[deployments]", /:5: .*kinds/],
    ["[deployment]", "[agent]", /:5: .*guards nothing/],
    ["budget: 20", "budget: lots", /:5: .*budget/],
    ['"*.example.com"', "https://example.com", /:6: .*not a host name/],
    ["exceptions:", "exception:", /:7: .*not a known key/],
    ["rule: no-unattended-shell", "rule: no-shell", /:8: .*"no-shell", which is no rule or finding/],
    ["agents/release", "release", /:8: .*no address or id/],
    ["Tags releases.", '""', /:8: .*reason is empty/],
    [", expires: 2027-03-31", "", /:8: .*expires/],
    ["2027-03-31", "2027-02-31", /:8: .*not a date/],
    ["{ can: Bash, unasked: true }", "{}", /:2: .*has no condition/],
    ["  house:", "  readers:", /:6: /],
  ] as const)("refuses %s written as %s, with its line", ([right, wrong, expected]) => {
    expect(faultsOf(() => rulesFrom(RULES.replace(right, wrong)))).toEqual([expect.stringMatching(expected)]);
  });

  it("is found beside Pulumi.yaml from a folder below it, and must exist if it is named", async () => {
    const project = folderWith({ "Pulumi.yaml": "name: p", "qoder.rules.yaml": RULES, "src/index.js": "" });
    expect((await loadRules(undefined, join(project, "src")))?.rules).toHaveLength(5);
    expect(await loadRules(undefined, folderWith({ "Pulumi.yaml": "name: p" }))).toBeUndefined();
    await expect(loadRules(join(project, "other.yaml"), project)).rejects.toThrow("does not exist");
    await expect(loadRules("", project)).rejects.toThrow("is empty");
  });

  it("has a JSON Schema that describes every key, and agrees with the reader", () => {
    const schema = rulesEditorSchema();
    const accepts = new Ajv().compile(schema);
    expect([RULES, RULES.replace("unasked", "unaskd")].map((text) => accepts(parse(text)))).toEqual([true, false]);
    const undescribed: string[] = [];
    JSON.stringify(schema, (key, value) => {
      if (key === "properties") undescribed.push(...Object.keys(value).filter((name) => !value[name].description));
      return value;
    });
    expect(undescribed).toEqual([]);
  });
});

describe("validate", () => {
  const found = async (files, path?: string) =>
    (await validated(files, path)).violations.map(({ rule, subject, stacks, reasons }) => [
      rule,
      subject,
      stacks,
      ...reasons,
    ]);

  it("judges each stack with its own config, and counts a secret or missing variable as a violation", async () => {
    const files = {
      "qoder.rules.yaml": "rules: { models: { stacks: [a, b, c], require: { models: [auto] } } }",
      "qoder/agents/one.yaml": "model: { $var: model }",
      "Pulumi.a.yaml": "config: { test:model: auto }",
      "Pulumi.b.yaml": "config: { test:model: lite }",
      "Pulumi.c.yaml": "config: { test:model: { secure: abc } }",
      "Pulumi.d.yaml": "",
    };
    expect(await found(files)).toEqual([
      ["models", "agents/one", ["b"], "uses the model lite, which models does not list"],
      ["models", "agents/one", ["c"], "uses a model that is not known"],
    ]);
  });

  it.for([
    ["the folder", "qoder", {}],
    ["one file", "qoder/agents/support/one.yaml", {}],
    ["one file beside a broken one", "qoder/agents/support/one.yaml", { "qoder/agents/broken.yaml": "model: [" }],
  ] as const)("judges what a patch gives one stack, in %s", async ([_name, path, others]) => {
    const files = {
      "qoder.rules.yaml": "rules: { shell: { deny: { can: Bash, unasked: true } } }",
      "qoder/agents/support/one.yaml":
        "{ model: auto, tools: { ask: [Bash] }, only_in: [a, b], stacks: { b: { tools: { allow: [Bash], ask: null } } } }",
      ...{ "Pulumi.a.yaml": "", "Pulumi.b.yaml": "", "Pulumi.c.yaml": "", ...others },
    };
    expect(await found(files, path)).toEqual([["shell", "agents/one", ["b"], "can use Bash unasked"]]);
  });

  const team = {
    "qoder.rules.yaml": "rules: { shell: { deny: { can: Bash } } }",
    "qoder/agents/worker.yaml": "{ model: auto, tools: [Bash] }",
    "qoder/agents/lead.yaml": "{ model: auto, multiagent: { type: coordinator, agents: [{ $ref: agents/worker }] } }",
  };

  it("follows the references of a file that is named alone", async () => {
    expect(await found(team, "qoder/agents/lead.yaml")).toEqual([
      ["shell", "agents/lead", [], "can use Bash, through worker"],
    ]);
  });

  it("does not take an old version that an adopt file pins for the one in the file", async () => {
    const files = {
      ...team,
      "qoder/agents/worker.yaml": "{ model: auto, tools: [Read] }",
      "Pulumi.dev.yaml": "",
      "qoder/_adopt.dev.yaml": "agents/lead: { id: agent_1, pins: { agents/worker: 1 } }",
    };
    expect(await found(files)).toEqual([["shell", "agents/lead", [], expect.stringContaining("may use Bash")]]);
  });

  it("gives a server from a variable no tools in the short form", async () => {
    const files = {
      "qoder.rules.yaml": "rules: { closed: { require: { closed_toolsets: true } } }",
      "qoder/agents/one.yaml": "{ model: auto, tools: [Read], mcp_servers: { $var: servers } }",
      "Pulumi.dev.yaml": "config: { test:servers: [{ name: git, url: 'https://a.test' }] }",
    };
    expect(await found(files)).toEqual([]);
  });
});

it("warns of a tool in a rule that its locked server lacks", async () => {
  const servers = [{ name: "gh", origin: "https://gh.test", tools: [{ name: "delete_repository" }] }];
  const root = folderWith({
    "Pulumi.yaml": "name: test\n",
    "qoder.lock.json": JSON.stringify({ format: 1, servers, snorbe: [] }),
    "qoder.rules.yaml":
      "rules:\n  a: { deny: { can: mcp:gh/delete_repo } }\n  b: { deny: { can: mcp:gh/delete_repository } }\n",
  });
  const evidence = { graphs: [], used: [], couldUse: () => true };
  expect(reviewRules((await loadRules(undefined, root))!, { today: "2027-01-01" }, evidence).unused).toEqual([
    { line: 2, message: expect.stringContaining('Did you mean "delete_repository"?') },
  ]);
});
