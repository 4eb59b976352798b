import { mkdirSync, renameSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { formatReport } from "../../provider/automation";
import { loadArguments, loadTree } from "../../provider/files";
import { validatePaths } from "../../provider/files/validate";
import { manifest } from "../kinds/table";
import { argsIn, deploy, edit, projectWith } from "./project";
import { checkPaths, faultsOf } from "./support";

const faultsIn = (action: () => unknown) => faultsOf(action).map((line) => line.replace(/^qoder\//, ""));
const warningsIn = async (tree: string) => {
  const lines: string[] = [];
  await validatePaths([tree], (line) => lines.push(line.slice(tree.length + 1)));
  return lines;
};

const NIGHTLY = `agent: { $ref: agents/a }
environment_id: { $ref: environments/main }
initial_events: [{ type: user.message, content: [{ type: text, text: Go. }] }]
schedule: { expression: 0 3 * * *, timezone: UTC }
`;
const SYSTEM = { "agents/a.yaml": "model: auto", "environments/main.yaml": "{}" };

describe("a patch", () => {
  it("merges maps, replaces lists, texts and references, and removes with null", () => {
    const patch = `budget: { max_credit_cost: 20 }
environment_variables: { A: { $var: a }, B: b, C: c }
stacks:
  staging:
    schedule: { expression: 0 4 * * 1 }
    environment_id: { $ref: environments/test }
    environment_variables: { A: 1.10, B: null }
    initial_events: [{ type: user.define_outcome, description: d, rubric: { type: text, content: r }, max_iterations: 2 }]
    budget: null
    paused: true
`;
    const test = { "environments/test.yaml": "only_in: [staging]" };
    const tree = projectWith({ ...SYSTEM, ...test, "deployments/n.yaml": NIGHTLY + patch });
    const [staging, production] = ["staging", "production"].map((stack) => argsIn(tree, stack, { a: "x" }));
    expect(staging["deployments/n"]).toEqual({
      agent: "agents/a",
      environmentId: "environments/test",
      initialEvents: [expect.objectContaining({ maxIterations: 2 })],
      schedule: { expression: "0 4 * * 1", timezone: "UTC" },
      environmentVariables: { A: "1.10", C: "c" },
      paused: true,
    });
    expect(production["deployments/n"]).toMatchObject({
      budget: { maxCreditCost: "20" },
      environmentVariables: { B: "b" },
    });
    expect(Object.keys(production)).not.toContain("environments/test");
  });

  it.for(["tools: Read\n", ""])("grants nothing by removing tools (case %#)", (tools) => {
    const text = `model: auto\n${tools}mcp_servers: [{ name: gh, url: 'https://gh.test' }]\nstacks: { staging: { tools: null } }`;
    expect(argsIn(projectWith({ "agents/a.yaml": text }), "staging")["agents/a"].tools).toEqual([
      { type: "mcp_toolset", mcpServerName: "gh", permissionPolicy: { type: "always_deny" } },
    ]);
  });

  it("refuses a misspelt key that it removes, and accepts a known one that the shared file lacks", () => {
    const withPatch = (patch: string) =>
      projectWith({
        "agents/a.yaml": `model: auto\ntools: { allow: [Bash] }\nmetadata: { a: b }\nstacks: { staging: ${patch} }`,
      });
    for (const patch of ["{ tool: null }", "{ tools: { alow: null } }", "{ model: { id: lite, efort: null } }"]) {
      expect(faultsIn(() => argsIn(withPatch(patch), "staging"))).toEqual([expect.stringMatching(/:4: .*known key/)]);
    }
    const harmless = "{ skills: null, protect: null, tools: { ask: null }, metadata: { c: null } }";
    expect(argsIn(withPatch(harmless), "staging")).toEqual(argsIn(withPatch(harmless), "production"));
  });

  it("puts system before a Markdown body, which only `body` replaces", () => {
    const text =
      "---\nmodel: auto\nsystem: Rules.\nstacks:\n  staging: { system: Test. }\n  production: { body: Other. }\n---\nBody.\n";
    const tree = projectWith({ "agents/a.md": text });
    expect(["", "staging", "production"].map((stack) => argsIn(tree, stack)["agents/a"].system)).toEqual([
      "Rules.\n\nBody.",
      "Test.\n\nBody.",
      "Rules.\n\nOther.",
    ]);
  });

  it("applies in loadAgent, which cannot honour only_in", () => {
    const tree = projectWith({
      "a.yaml": "stacks: { staging: { model: lite } }",
      "b.yaml": "model: auto\nonly_in: [staging]",
    });
    const load = (name: string) => loadArguments(join(tree, name), {}, () => {}, { stack: "staging" });
    expect(load("a.yaml")).toEqual({ model: "lite" });
    expect(faultsIn(() => load("b.yaml"))).toEqual([expect.stringContaining("b.yaml:2: only_in decides whether")]);
  });
});

it.for([
  [
    "only_in: [prodcution]",
    /^agents.a.yaml:2: only_in\[0\] names a stack that has no Pulumi.prodcution.yaml. Use one of: production, staging/,
  ],
  ["only_in: [Production]", /has no Pulumi.Production.yaml/],
  ["stacks:\n  stagign: { model: lite }", /^agents.a.yaml:3: stacks.stagign names a stack that has no/],
  ["only_in: []", /only_in needs a list of stacks/],
  ["only_in:\n#  - production", /only_in needs a list of stacks/],
  ["only_in: production", /only_in needs a list of stacks/],
  ["stacks: [staging]", /stacks has the wrong type/],
  ["stacks: { staging: lite }", /stacks.staging has the wrong type/],
  ["stacks: { staging: { only_in: [staging] } }", /only_in cannot be in a patch/],
] as [string, RegExp][])("refuses %j in every stack, and so removes nothing", ([line, fault]) => {
  const tree = projectWith({ "agents/a.yaml": `model: auto\n${line}\n`, "agents/b.yaml": "model: auto" });
  const readers = [() => checkPaths([tree]), () => argsIn(tree, "staging"), () => argsIn(tree, "production")];
  for (const reader of readers) expect(faultsIn(reader)).toEqual([expect.stringMatching(fault)]);
});

describe("validate", () => {
  it.for([
    [
      "stacks:\n  staging:\n    name: a\n    modle: lite",
      /^agents.a.yaml:6: in the stack staging, modle is not a known key/,
    ],
    ["stacks:\n  staging:\n    model: null", /^agents.a.yaml:5: in the stack staging, model must name a model/],
    [
      "stacks:\n  staging:\n    tools:\n      ask: [Read]",
      /^agents.a.yaml:6: in the stack staging, tools.ask\[0\] is in allow too/,
    ],
    [
      "stacks:\n  staging:\n    tools:\n      ask:\n        - Grep\n        - Shell",
      /:8: in the stack staging, tools.ask\[1\] "Shell" is not a built-in/,
    ],
    ["colour: red\nstacks: { staging: { model: lite } }", /^agents.a.yaml:3: colour is not a known key/],
  ] as [string, RegExp][])("gives the file, line and stack of the fault in %j", ([lines, fault]) => {
    const tree = projectWith({ "agents/a.yaml": `model: auto\ntools: { allow: [Read] }\n${lines}\n` });
    for (const path of [tree, join(tree, "agents/a.yaml")]) {
      expect(faultsIn(() => checkPaths([path]))).toEqual([expect.stringMatching(fault)]);
    }
  });

  it("finds a reference to an object that one stack lacks", () => {
    const tree = projectWith({
      ...SYSTEM,
      "environments/main.yaml": "only_in: [staging]",
      "deployments/n.yaml": NIGHTLY,
    });
    const fault =
      /^deployments.n.yaml:2: in the stack production, environment_id names environments.main, whose only_in/;
    expect(faultsIn(() => checkPaths([tree]))).toEqual([expect.stringMatching(fault)]);
    expect(faultsIn(() => argsIn(tree, "production"))).toEqual([expect.stringMatching(fault)]);
    expect(Object.keys(argsIn(tree, "staging"))).toHaveLength(3);
  });

  it("names, as a preview does, each patch that grants more or hides a shared list or prompt", async () => {
    const tree = projectWith({
      "agents/a.yaml": `model: auto
system: Be kind.
tools: { allow: [Read], ask: [Bash] }
stacks:
  staging: { model: lite, description: Cheap }
  production: { tools: { allow: [Read, Bash], ask: null }, system: Be brief. }
`,
      "environments/main.yaml": `config: { type: cloud, networking: { type: allowed_hosts } }
stacks: { staging: { config: { networking: { type: unrestricted } } } }
`,
      "deployments/n.yaml": `${NIGHTLY}budget: { max_credit_cost: 5 }\nstacks:\n  staging: { paused: true }\n  production: { budget: { max_credit_cost: 50 } }`,
    });
    const warnings = (await warningsIn(tree)).filter((line) => line.includes(" stacks.")).sort();
    expect(warnings).toEqual([
      expect.stringMatching(/^agents.a.yaml:6: stacks.production grants more than the shared file: .*Bash/),
      "agents/a.yaml:6: stacks.production replaces the shared tools.allow, tools.ask, system, so a change to that does not reach this stack.",
      expect.stringMatching(/^deployments.n.yaml:8: stacks.production grants more .*50/),
      expect.stringMatching(/^environments.main.yaml:2: stacks.staging grants more .*unrestricted/),
    ]);
    const previewed = loadTree(tree, "production", {}).flatMap((it) => it.patchWarnings);
    expect(previewed.map((line) => line.slice(tree.length + 1))).toEqual(warnings.slice(0, 3));
  });
});

describe("a team's subfolder", () => {
  const TEAMS = {
    "agents/support/a.md":
      "---\nmodel: auto\nsystem: { $file: ../../prompts/rules.md }\nskills: [{ $ref: skills/style }]\n---\nHelp.",
    "agents/support/notes.md": "No front matter.",
    "agents/support/eu/b.yaml":
      "model: auto\nsystem: { $file: example.json }\nstacks: { staging: { system: { $file: test.yaml } } }",
    "agents/support/eu/example.json": '{ "model": "auto" }',
    "agents/support/eu/test.yaml": "model: auto",
    "prompts/rules.md": "Rules.\n",
    "skills/support/style/SKILL.md": manifest("style"),
    "skills/support/style/config.yaml": "a: b",
    "files/support/data.yaml": "path: data/rows.json",
    "files/support/data/rows.json": '{ "$file": "../../../agents/support/a.md" }',
    "tests/a.yaml": "cases: []",
  };

  it("is no part of an address, and what files name stays content in every stack", () => {
    const tree = projectWith(TEAMS);
    for (const stack of ["staging", "production"]) {
      expect(Object.keys(argsIn(tree, stack)).sort()).toEqual(["agents/a", "agents/b", "files/data", "skills/style"]);
    }
    const paths = ["", "agents", "agents/support", "agents/support/a.md", "skills/support", "skills/support/style"];
    expect(paths.map((path) => checkPaths([join(tree, path)]))).toEqual([4, 2, 2, 1, 1, 1]);
  });

  it("can be changed with no change to the plan", async () => {
    const tree = projectWith({
      ...TEAMS,
      "agents/support/a.md": TEAMS["agents/support/a.md"].replace(/skills.*\n/, ""),
    });
    const { plan } = await deploy(tree, "production");
    for (const path of ["agents/support/a.md", "skills/support/style", "files/support"]) {
      const target = join(tree, path.replace("support", "billing"));
      mkdirSync(dirname(target), { recursive: true });
      renameSync(join(tree, path), target);
    }
    expect(plan).toThrow("Remove it if it was a team's folder");
    rmdirSync(join(tree, "skills/support"));
    expect(await plan()).toMatchObject({ changes: [], unchanged: 4 });
  });

  it.for([
    ["agents/billing/A.yaml", "model: auto", /It has the stem of billing.A.yaml, ignoring case/],
    ["agents/support/c.markdown", "---\nmodel: auto\n---\n", /c.markdown: It looks like an agent file/],
    ["agents/support/_adopt.staging.yaml", "a: agent_1", /It is in a team's subfolder, where it is not read/],
    ["vaults/support/v.md", "---\nprotect: true\n---\n", /only an agent can be a Markdown file/],
    ["skills/support/broken/run.py", "print(1)", /broken.*SKILL.md/],
  ] as [string, string, RegExp][])("refuses %s, which would look deleted", async ([name, text, fault]) => {
    await expect(warningsIn(projectWith({ ...TEAMS, [name]: text }))).rejects.toThrow(fault);
  });
});

describe("a text in parts", () => {
  const withRules = (own: string) => `model: auto\nsystem: [{ $file: ../prompts/rules.md }, ${JSON.stringify(own)}]\n`;

  it("has one blank line between them, wherever a text goes", () => {
    const tree = projectWith({
      "agents/a.md":
        "---\nmodel: auto\nsystem: [{ $file: ../prompts/rules.md }, '', { $var: tone }, 007]\n---\n\nBody.\n",
      "environments/main.yaml": "config: { type: cloud, setup_script: [set -e, { $file: ../prompts/rules.md }] }",
      "prompts/rules.md": "One.\n\n\nTwo.\n\n",
    });
    const args = argsIn(tree, "staging", { tone: "Be kind." });
    expect(args["agents/a"].system).toBe("One.\n\n\nTwo.\n\nBe kind.\n\n007\n\nBody.");
    expect(args["environments/main"].config.setupScript).toBe("set -e\n\nOne.\n\n\nTwo.\n\n");
  });

  it("is one diff in the report, with the agents that it reaches", async () => {
    const tree = projectWith({
      "agents/a.yaml": withRules("You are A.\n1\n2\n3\n4\n5\n6\nOld."),
      "agents/b.yaml": withRules("You are B."),
      "agents/c.yaml": "model: auto\nsystem: [You are C., { $file: ../prompts/rules.md }]",
      "agents/d.yaml": "model: auto\nsystem: You are D.",
      "prompts/rules.md": "Be kind.\nRefund up to 50.\n",
    });
    const { plan } = await deploy(tree, "production");
    edit(tree, "prompts/rules.md", "50", "500");
    edit(tree, "agents/a.yaml", "Old.", "New.");
    const report = await plan();
    for (const format of ["text", "markdown"] as const) {
      const text = formatReport(report, format);
      expect(text.match(/\+Refund up to 500/g)).toHaveLength(1);
      expect(text).toContain("reaches 3 agents: a, b, c");
      expect(text).toContain("+New.");
    }
    expect(report.changes.map(({ texts }) => texts[0].diff.includes("+Refund up to 500."))).toEqual([true, true, true]);
  });
});

it("says to add aliases when a file is renamed", async () => {
  const tree = projectWith({ "agents/a.yaml": "model: auto\nsystem: Help." });
  const { plan } = await deploy(tree, "production");
  renameSync(join(tree, "agents/a.yaml"), join(tree, "agents/b.yaml"));
  expect(formatReport(await plan(), "text")).toContain(
    "b is created with the same content. If that is a rename, add `aliases: [a]`",
  );
});
