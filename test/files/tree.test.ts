import { symlinkSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { snakeCase } from "../../provider/core/text";
import { unsupplied } from "../../provider/core/unsupplied";
import { loadDeclarations, loadTree } from "../../provider/files";
import { readStackAdoptions } from "../../provider/files/load/adoptions";
import { editorSchema } from "../../provider/files/load/json-schema";
import { kindOfSubfolder, subfolderOf } from "../../provider/files/load/layout";
import { validatePaths } from "../../provider/files/validate";
import { kinds } from "../../provider/kinds";
import { rulesOf } from "../../provider/kinds/rules";
import { EVERY_KIND, VARS } from "./every-kind";
import { checkPaths, faultsOf, folderWith, load } from "./support";

type Files = Record<string, string | Uint8Array | undefined>;

/** The sample folder with these files changed. `undefined` removes one. */
const treeWith = (changes: Files = {}) =>
  folderWith(
    Object.fromEntries(Object.entries({ ...EVERY_KIND, ...changes }).filter(([, it]) => it !== undefined)) as any,
  );

/** Each resource's arguments by address. A resource reads as `{ id: "<address>" }`. */
function argsIn(tree: string, { stack = "dev", vars = VARS as Record<string, unknown> } = {}): Record<string, any> {
  const entries = loadTree(tree, stack, vars).map(({ address, argsWith }) => [
    address,
    argsWith((reference) => ({ id: `<${reference.address}>` })),
  ]);
  return JSON.parse(JSON.stringify(Object.fromEntries(entries)).replaceAll(tree, ""));
}

const edited = (name: string, from: string, to: string): Files => {
  expect(EVERY_KIND[name]).toContain(from);
  return { [name]: EVERY_KIND[name].replace(from, () => to) };
};
const NIGHTLY = "deployments/nightly.yaml";
const PROMPT = EVERY_KIND["prompts/triage.md"];

it("has a sample, a subfolder and the provider's own rules for every kind", async () => {
  expect(new Set(loadTree(treeWith(), "dev", VARS).map(({ kind }) => kind))).toEqual(new Set(kinds));
  for (const kind of kinds) {
    const folder = snakeCase(kind.type).slice(1).replace("_", "-");
    expect(rulesOf(kind).schema).toBe((await import(`../../provider/kinds/${folder}/schema.ts`)).schema);
  }
});

it("gives a program's arguments, and declares each object after those that it names", () => {
  const args = argsIn(treeWith());
  expect(args).toEqual({
    "skills/style": { displayTitle: "House style", path: "/skills/style" },
    "agents/triage": {
      model: "auto",
      system: PROMPT,
      tools: [{ type: "agent_toolset_20260401", enabledTools: ["Read", "Grep"] }],
      skills: [{ id: "<skills/style>" }],
    },
    "agents/lead": expect.objectContaining({
      multiagent: { type: "coordinator", agents: [{ id: "<agents/triage>" }] },
    }),
    "environments/main": {
      config: {
        type: "cloud",
        packages: { pip: ["requests"] },
        setupScript: "echo one\necho two\n",
        networking: { type: "limited", allowedHosts: ["api.example.com"], allowMcpServers: true },
      },
      metadata: { cost_center: "007", teamName: "a" },
    },
    "vaults/main": { displayName: "CI" },
    "credentials/tracker": {
      vaultId: "<vaults/main>",
      auth: { type: "static_bearer", mcpServerUrl: "https://mcp.test/tracker", token: "CANARY-1" },
    },
    "memory_stores/main": { description: "What the agents learn." },
    "memories/rules": { memoryStoreId: "<memory_stores/main>", path: "notes/rules.md", content: PROMPT },
    "files/handbook": { path: "/files/content/handbook.json" },
    "deployments/nightly": {
      agent: { id: "<agents/lead>" },
      environmentId: "<environments/main>",
      vaultIds: ["<vaults/main>"],
      initialEvents: [{ type: "user.message", content: [{ type: "text", text: PROMPT }] }],
      schedule: { expression: "0 3 * * *", timezone: "UTC" },
      resources: [
        { type: "file", fileId: "<files/handbook>" },
        { type: "memory_store", memoryStoreId: "<memory_stores/main>", access: "read_only" },
        { type: "github_repository", url: "https://github.com/acme/app", authorizationToken: "CANARY-2" },
      ],
      environmentVariables: { log_level: "1.10", DB_PASSWORD: "CANARY-3" },
      budget: { maxCreditCost: "12.50" },
      paused: true,
    },
  });
  const order = Object.keys(args);
  for (const [index, address] of order.entries()) {
    for (const [, named] of JSON.stringify(args[address]).matchAll(/<(.+?)>/g))
      expect(order.slice(0, index)).toContain(named);
  }
});

it("gives the same for files with a BOM, CRLF and comments, texts from $file included", () => {
  const saved = Object.entries(EVERY_KIND).map(([name, text]) => {
    const commented = name.endsWith(".yaml") ? `# ours\n---\n${text}\n` : text;
    return [name, `\uFEFF${commented.replaceAll("\n", "\r\n")}`];
  });
  const clutter = { ".DS_Store": "", "README.md": "# Ours", "skills/README.md": "", "_old/a.yaml": "[" };
  expect(argsIn(treeWith({ ...Object.fromEntries(saved), ...clutter }))).toEqual(argsIn(treeWith()));
});

it("declares a skill by its folder alone, whose whole name is the stem", () => {
  const args = argsIn(folderWith({ "skills/style.v2/SKILL.md": EVERY_KIND["skills/style/SKILL.md"] }));
  expect(args).toEqual({ "skills/style.v2": { path: "/skills/style.v2" } });
});

it("reads $ref and $file as plain keys among the user's own", () => {
  const wire = { type: "newer_tool", schema: { $ref: "#/a" }, source: { $file: "a" } };
  const data = { model: "auto", metadata: { $ref: "a", $file: "b" }, tools: [{ type: "raw", wire }] };
  expect(load("a.json", JSON.stringify(data))).toEqual(data);
});

it.for<[string, () => Files, RegExp]>([
  [
    "a missing target",
    () => edited(NIGHTLY, "environments/main", "environments/prod"),
    /^deployments\/nightly.yaml:2: environment_id names "environments\/prod", .* Add environments\/prod.yaml, or use one of: main\.$/,
  ],
  [
    "an extension",
    () => edited(NIGHTLY, "environments/main", "environments/main.yaml"),
    /Write it as "environments\/main"/,
  ],
  [
    "a path",
    () => edited(NIGHTLY, "environments/main", "../environments/main.yaml"),
    /Write it as "environments\/main"/,
  ],
  [
    "a bare stem",
    () => edited(NIGHTLY, "environments/main", "main"),
    /:2: environment_id.\$ref .* Write it as "environments\/main"/,
  ],
  [
    "an address with no $ref",
    () => edited(NIGHTLY, "{ $ref: environments/main }", "environments/main"),
    /:2: environment_id .* Write it as \{ \$ref: environments\/main \}/,
  ],
  [
    "a target of another kind",
    () => edited(NIGHTLY, "environments/main", "vaults/main"),
    /:2: environment_id.\$ref names a vault, where an environment is needed/,
  ],
  ["a $ref for a text", () => ({ "vaults/b.yaml": "display_name: { $ref: vaults/main }" }), /stands only where the id/],
  ["a version", () => edited(NIGHTLY, "agents/lead", "agents/lead, version: 2"), /:1: agent.\$ref follows .* _adopt/],
  [
    "a version that Qoder lacks",
    () => edited(NIGHTLY, "agents/lead", "agents/lead, version: latest"),
    /beside it\. A pin/,
  ],
  [
    "a cycle",
    () =>
      edited("agents/triage.yaml", "skills:", "multiagent: { type: coordinator, agents: [{ $agent: lead }] }\nskills:"),
    /^agents\/triage.yaml:4: multiagent.agents\[0\] closes a cycle \(lead -> triage -> lead\)/,
  ],
  [
    "a missing $file",
    () => ({ "environments/setup.sh": undefined }),
    /:4: config.setup_script.\$file names "setup.sh", which does not exist/,
  ],
  [
    "a $file outside",
    () => edited("environments/main.yaml", "setup.sh", "../../x"),
    /"..\/..\/x", which is outside the project/,
  ],
  ["an absolute $file", () => edited("environments/main.yaml", "setup.sh", "/x"), /Give a path relative to this file/],
  ["a $file that is a folder", () => edited("environments/main.yaml", "setup.sh", "."), /It is not a file/],
  ["a binary $file", () => ({ "environments/setup.sh": Buffer.from([0xff, 0]) }), /"setup.sh". It is not UTF-8/],
  [
    "a $file over the limit",
    () => ({ "environments/setup.sh": "x".repeat(70_000) }),
    /:4: config.setup_script is over the limit/,
  ],
  ["a $file for an object", () => ({ "environments/b.yaml": "config: { $file: setup.sh }" }), /stands only for a text/],
  ["an upload outside", () => ({ "files/other.yaml": "path: ../../x" }), /:1: path .* outside the project/],
  [
    "a secret",
    () => edited("credentials/tracker.yaml", "{ $var: trackerToken }", "CANARY"),
    /:5: auth.token is a secret.* \$var/,
  ],
  [
    "a token",
    () => edited(NIGHTLY, "{ $var: repoToken }", "CANARY"),
    /:11: resources\[2\].authorization_token is a secret/,
  ],
  ["a secret in a $file", () => edited(NIGHTLY, "$var: repoToken", "$file: ../prompts/triage.md"), /is a secret/],
  ["camelCase", () => edited(NIGHTLY, "vault_ids", "vaultIds"), /:3: vaultIds .* Deployment files use snake_case/],
  ["an empty file", () => ({ "environments/main.yaml": "\uFEFF\n" }), /^environments\/main.yaml: It is empty/],
  [
    "a path from a $file",
    () => ({ "files/handbook.yaml": "path: { $file: content/handbook.json }" }),
    /Write the path itself/,
  ],
  ["a misspelt key", () => edited(NIGHTLY, "vault_ids", "vaults"), /:3: vaults is not a known key/],
  [
    "an unknown key",
    () => ({ "vaults/b.yaml": "name: a" }),
    /^vaults\/b.yaml:1: name is not a known key.* display_name/,
  ],
  ["a misspelt subfolder", () => ({ "enviroments/b.yaml": "" }), /^enviroments: .* Rename it to environments\.$/],
  ["a singular", () => ({ "memory/b.yaml": "" }), /^memory: .* Rename it to memories\.$/],
  ["a hyphen", () => ({ "memory-stores/b.yaml": "" }), /Rename it to memory_stores\.$/],
  ["an unknown subfolder", () => ({ "team/b.md": "---\nmodel: auto\n---" }), /^team: .* one of agents, credentials, /],
  ["a file in no subfolder", () => ({ "b.yaml": "model: auto" }), /^b.yaml: .* Move it into one of agents, /],
  [
    "a kind inside another",
    () => ({ "vaults/agents/b.yaml": "" }),
    /^vaults\/agents: It has the name of a kind's folder/,
  ],
  ["Markdown", () => ({ "skills/SKILL.md": "---\nname: a\n---" }), /^skills\/SKILL.md: .* goes in skills\/<stem>\//],
  [
    "a skill's file with no folder",
    () => ({ "skills/b.yaml": "{}" }),
    /^skills\/b.yaml:1: path names "b", which does not exist/,
  ],
  [
    "a stem in the adopt file",
    () => ({ "_adopt.dev.yaml": "main: env_1" }),
    /^_adopt.dev.yaml:1: main is not a subfolder and a stem/,
  ],
  ["an id of another kind", () => ({ "_adopt.dev.yaml": "vaults/main: env_1" }), /is not given the id of a vault/],
  [
    "a pin that is no version",
    () => ({ "_adopt.dev.yaml": "agents/lead: { id: agent_1, pins: { agents/triage: x } }" }),
    /is not a version/,
  ],
])("refuses %s with one fault, in the loader and in validate", ([, changes, expected]) => {
  const tree = treeWith(changes());
  const faults = faultsOf(() => argsIn(tree));
  expect(faults).toEqual([expect.stringMatching(expected)]);
  expect(faults[0]).not.toContain("CANARY");
  expect(faultsOf(() => checkPaths([tree]))).toEqual(faults);
});

it("refuses a folder that declares nothing, since that would archive everything", () => {
  expect(faultsOf(() => argsIn(folderWith({ "agents/README.md": "" })))[0]).toContain("It declares nothing");
});

describe("the project", () => {
  const project = (path: string, links: Record<string, string> = {}) => {
    const root = folderWith({
      "outside/a.md": "CANARY",
      "app/Pulumi.yaml": "name: app",
      "app/prompts/a.md": "Inside.",
      "app/qoder/agents/a.yaml": `model: auto\nsystem: { $file: ${path} }`,
      "app/qoder/skills/README.md": "",
    });
    for (const [name, target] of Object.entries(links)) symlinkSync(join(root, target), join(root, "app", name));
    return () => argsIn(join(root, "app/qoder"))["agents/a"].system;
  };

  it("holds a $file anywhere, behind a link too", () => {
    expect(project("../../prompts/a.md")()).toBe("Inside.");
    expect(project("../../alias/a.md", { alias: "app/prompts" })()).toBe("Inside.");
  });

  it.for<[string, Record<string, string>]>([
    ["../../b.md", { "b.md": "outside/a.md" }],
    ["../../shared/a.md", { shared: "outside" }],
    ["../../prompts/a.md", { "qoder/skills/b": "outside" }],
  ])("is not left through a link (case %#)", ([path, links]) => {
    expect(faultsOf(project(path, links))).toEqual([
      expect.stringContaining("through a link to a place outside the project"),
    ]);
  });
});

describe("the adopt file", () => {
  const adopted = {
    "agents/_adopt.dev.yaml": "lead: agent_1",
    "_adopt.dev.yaml": `agents/triage: { id: agent_2, pins: { skills/style: 9759178010641129 } }
credentials/tracker: vcred_1
deployments/nightly: { id: dep_1, pins: { agents/lead: 3 } }
files/handbook: { id: file_1, external: true }`,
  };

  it("gives ids and old pins to its own stack only", () => {
    const tree = treeWith(adopted);
    expect(argsIn(tree)).toMatchObject({
      "agents/lead": { adoptId: "agent_1" },
      "agents/triage": { skills: [{ type: "custom", skillId: "<skills/style>", version: "9759178010641129" }] },
      "deployments/nightly": { adoptId: "dep_1", agent: { type: "agent", id: "<agents/lead>", version: 3 } },
      "files/handbook": { adoptId: "file_1" },
    });
    expect(argsIn(tree, { stack: "prod" })).toEqual(argsIn(treeWith()));
  });

  it("is read in the order of its lines, and wins over the one in a subfolder", () => {
    const directory = treeWith({
      ...adopted,
      "_adopt.dev.yaml": "agents/triage: agent_2\nagents/lead: agent_3\nfiles/handbook: file_1",
    });
    expect([...readStackAdoptions({ directory }, "dev")].map(([, { id }]) => id)).toEqual([
      "agent_3",
      "agent_2",
      "file_1",
    ]);
  });

  it("may adopt a credential whose file leaves the secret out", () => {
    const tree = treeWith({
      ...adopted,
      ...edited("credentials/tracker.yaml", "  token: { $var: trackerToken }\n", ""),
    });
    expect(Object.keys(argsIn(tree)["credentials/tracker"].auth)).toEqual(["type", "mcpServerUrl"]);
  });

  it("keeps a pin when the pinned file is renamed", () => {
    const renamed = { "agents/lead.md": undefined, "agents/chief.yaml": "model: auto\naliases: [lead]" };
    const args = argsIn(treeWith({ ...adopted, ...renamed, ...edited(NIGHTLY, "agents/lead", "agents/chief") }));
    expect(args["deployments/nightly"].agent).toEqual({ type: "agent", id: "<agents/chief>", version: 3 });
  });

  it("stands in for an external object, but not for a file that was deleted", () => {
    const tree = treeWith({ ...adopted, "files/handbook.yaml": undefined, "files/content/handbook.json": undefined });
    expect(argsIn(tree)["deployments/nightly"].resources[0].fileId).toBe("file_1");
    expect(checkPaths([tree])).toBe(9);
    expect(faultsOf(() => argsIn(tree, { stack: "prod" }))).toEqual([
      expect.stringContaining("Add files/handbook.yaml"),
    ]);
    const deleted = treeWith({ ...adopted, "agents/lead.md": undefined });
    expect(faultsOf(() => argsIn(deleted))).toEqual([expect.stringContaining('names "agents/lead"')]);
  });

  it("lets an adopted object go without the variables that may be secret, and no other object", () => {
    const tree = treeWith(adopted);
    expect(argsIn(tree, { vars: {} })).toMatchObject({
      "credentials/tracker": { auth: { token: unsupplied("trackerToken") } },
      "deployments/nightly": { environmentVariables: { DB_PASSWORD: unsupplied("dbPassword") } },
    });
    expect(faultsOf(() => argsIn(tree, { stack: "prod", vars: {} }))).toEqual([
      expect.stringMatching(/^credentials\/tracker.yaml:5: auth.token needs the variable "trackerToken"/),
      expect.stringMatching(/:11: resources\[2\].authorization_token needs the variable "repoToken"/),
      expect.stringMatching(/:12: environment_variables.DB_PASSWORD needs the variable "dbPassword"/),
    ]);
    const other = treeWith({ ...adopted, ...edited(NIGHTLY, "UTC", "{ $var: zone }") });
    expect(faultsOf(() => argsIn(other))).toEqual([expect.stringContaining('needs the variable "zone"')]);
  });
});

it("tells agentsFromDirectory's user how to name another kind", () => {
  expect(faultsOf(() => loadDeclarations(join(treeWith(), "agents"), "dev", {}))).toEqual([
    expect.stringMatching(/triage.yaml:5: skills\[0\] .* Use fromDirectory/),
  ]);
});

describe("validate", () => {
  it.for<[string[], number]>([
    [["."], 10],
    [["deployments"], 1],
    [["skills"], 1],
    [["skills/style"], 1],
    [["skills/style/", "skills/style.yaml"], 1],
    [[NIGHTLY, "agents/triage.yaml"], 2],
    [[...kinds.map(subfolderOf), "prompts"], 10],
  ])("takes %j", async ([names, count]) => {
    const [tree, warnings] = [treeWith(), [] as string[]];
    const paths = names.map((name) => join(tree, name));
    expect(await validatePaths(paths, (line) => warnings.push(line))).toHaveLength(count);
    expect(warnings).toEqual([]);
  });

  it("reads the content to upload, and reports its faults with the others", async () => {
    const tree = treeWith({ "skills/bare/notes.txt": "", "vaults/b.yaml": "name: a" });
    await expect(validatePaths([tree], () => {})).rejects.toThrow(
      /vaults\/b.yaml:1: .*\n.*skills\/bare: It .*SKILL.md/,
    );
  });
});

describe("the editors' schemas", () => {
  const accepts = (name: string, text: string) =>
    new Ajv().validate(editorSchema(kindOfSubfolder(name.split("/")[0])), parse(text));

  it.for(Object.entries(EVERY_KIND).filter(([name]) => /^\w+\/\w+\.(yaml|json)$/.test(name)))(
    "accept %s, and no unknown key in it",
    ([name, text]) => {
      expect(accepts(name, text)).toBe(true);
      expect(accepts(name, JSON.stringify({ ...parse(text), colour: "blue" }))).toBe(false);
    },
  );

  it.for([
    ["environments/main", "vaults/main"],
    ["{ $var: repoToken }", "literal"],
    ["paused: true", "paused: { $file: a }"],
  ])("refuse a deployment with %s as %s", ([from, to]) => {
    expect(accepts(NIGHTLY, edited(NIGHTLY, from, to)[NIGHTLY] as string)).toBe(false);
  });
});
