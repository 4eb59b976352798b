import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { DECLARED } from "../../provider/access/tools/toolset";
import { UNKNOWN } from "../../provider/core/json";
import { agent } from "../../provider/kinds/agent";
import { agentFromWire } from "../../provider/kinds/agent/wire";
import { parseObject } from "../../provider/kinds/observe";
import { makeFleet, NEWER_TYPE } from "./fleet";
import { faultsOf, load, startCloud, TOOLSET } from "./support";

const FIELDS = `model: { id: ultimate, context_window: 400000 }
tools:
  - type: ${TOOLSET} # closed
    enabled_tools: [Read]
  - { type: custom, name: find, description: Finds., input_schema: { type: object, max_items: 1, a: null } }
metadata: { cost_center: a, teamName: b }
on_delete: delete
`;
const ARGS = {
  model: { id: "ultimate", contextWindow: 400000 },
  tools: [
    { type: TOOLSET, enabledTools: ["Read"] },
    { type: "custom", name: "find", description: "Finds.", inputSchema: { type: "object", max_items: 1, a: null } },
  ],
  metadata: { cost_center: "a", teamName: "b" },
  onDelete: "delete",
  system: "Review.\n\n---\nNever push.",
};
const SAMPLES = {
  "a.yaml": `${FIELDS}system: |-\n  Review.\n\n  ---\n  Never push.\n`,
  "a.md": `---\n${FIELDS}---\n\nReview.\n\n---\nNever push.\n`,
  "a.json": JSON.stringify({ $schema: "x", ...ARGS }, null, "\t").replace(
    /contextWindow|enabledTools|inputSchema|onDelete/g,
    (key) => key.replace(/[A-Z]/, (c) => `_${c.toLowerCase()}`),
  ),
};

describe.for(Object.entries(SAMPLES))("%s", ([name, text]) => {
  it("gives a program's arguments, and re-cases no key of the user's", () => {
    expect(load(name, text)).toStrictEqual(ARGS);
  });

  it("gives the same however it was saved", () => {
    for (const saved of [`\uFEFF${text.replaceAll("\n", "\r\n")}`, text.trimEnd(), `\n${text}\n\n`]) {
      expect(load(name, saved)).toStrictEqual(ARGS);
    }
  });
});

it("keeps text that YAML would read as a number, a boolean or a date", () => {
  const args = load(
    "a.yaml",
    `%YAML 1.1\n---\nname: 007\nmodel: auto\nskills: [{ type: custom, skill_id: s, version: 9759178010641129 }]
metadata: { a: 1.10, b: true, c: 2026-01-02, d: no, 1.50: 0x1F, enabled: 1e3, gone: }`,
  );
  expect(args.name).toBe("007");
  expect(args.skills[0].version).toBe("9759178010641129");
  expect(args.metadata).toEqual({ a: "1.10", b: "true", c: "2026-01-02", d: "no", "1.50": "0x1F", enabled: "1e3" });
});

it("follows anchors and merge keys", () => {
  const { tools } = load(
    "a.yml",
    "model: auto\ntools:\n- &t {type: custom, name: a, description: 1.0, input_schema: {type: object}}\n- {<<: *t, name: b}",
  );
  expect(tools[1]).toEqual({ type: "custom", name: "b", description: "1.0", inputSchema: { type: "object" } });
});

it("puts a variable's value in as it is, but not inside a schema or a text", () => {
  const output = new (class Output {})();
  const args = load(
    "a.yaml",
    `model: { $var: model }\nsystem: "{ $var: model }"\nmetadata: { a: { $var: later }, $$var: b }
tools: [{ $var: tool }, { type: custom, name: a, description: b, input_schema: { type: object, x: { $var: no } } }]`,
    { model: "auto", later: output, tool: ARGS.tools[0] },
  );
  expect(args).toMatchObject({ model: "auto", system: "{ $var: model }", metadata: { $var: "b" } });
  expect(args.metadata.a).toBe(output);
  expect(args.tools).toMatchObject([ARGS.tools[0], { inputSchema: { x: { $var: "no" } } }]);
});

it.for(["merge", "replace"] as const)("loads every GET reply as pasted (%s)", async (dialect) => {
  const { cloud, client } = await startCloud({ dialect, extraToolTypes: [NEWER_TYPE] });
  let loaded = 0;
  for (const id of makeFleet(cloud, 60)) {
    const { metadata } = cloud.agent(id);
    cloud.editAgent(id, {
      metadata: { "pulumi.owner": "a/b/c", ...("$var" in metadata && { $var: null }), $$var: null },
    });
    const reply = await client.request({ method: "GET", path: `/agents/${id}` });
    const text = JSON.stringify(reply, null, 2);
    // A key named $var cannot be told from a variable.
    if (text.includes('"someKey"')) continue;
    // In a file, default_config means what it says, though the service does not enforce it.
    const expected = { ...parseObject(agent, reply).spec, tools: agentFromWire(reply, DECLARED).tools };
    for (const name of ["a.json", "a.yaml"]) expect(agent.inputs.normalize(load(name, text))).toEqual(expected);
    loaded++;
  }
  expect(loaded).toBeGreaterThan(40);
});

const TIMES = { created_at: "2026-01-01T00:00:00Z", updated_at: "2026-01-01T00:00:00Z" };

it.for([[null], [[]]])("reads enabled_tools: %j as every tool only in what may be a reply", ([list]) => {
  const body = { id: "agent_1", model: "auto", tools: [{ type: TOOLSET, enabled_tools: list }] };
  const reply = { ...body, version: 1, ...TIMES };
  for (const name of ["a.json", "a.yaml"]) expect(load(name, JSON.stringify(reply)).tools).toEqual([{ type: TOOLSET }]);
  for (const [name, text] of [
    ["a.json", JSON.stringify(body)],
    ["a.json", JSON.stringify({ ...reply, protect: false })],
    ["a.yaml", stringify(reply, { nullStr: "" })],
    ["a.md", `---\n${JSON.stringify(reply)}\n---\n`],
  ]) {
    expect(faultsOf(() => load(name, text))).toEqual([expect.stringContaining("tools[0].enabled_tools is empty")]);
  }
});

it("loads an older server's reply, with its nulls and its own id on the roster", () => {
  const reply = {
    ...{ id: "agent_1", type: "agent", version: 3, archived: false, default_environment: "", description: null },
    ...TIMES,
    model: { id: "auto", effective_context_window: 1 },
    instructions: "Hi",
    tools: [
      { type: TOOLSET, enabled_tools: null },
      { type: NEWER_TYPE, a_b: 1 },
    ],
    skills: [{ type: "custom", skill_id: "s", version: 2 }],
    multiagent: { type: "coordinator", agents: [{ type: "agent", id: "agent_1", version: 3 }] },
  };
  expect(load("a.json", JSON.stringify(reply))).toStrictEqual({
    model: { id: "auto" },
    system: "Hi",
    tools: [{ type: TOOLSET }, { type: "raw", wire: { type: NEWER_TYPE, a_b: 1 } }],
    skills: [{ type: "custom", skillId: "s", version: "2" }],
    multiagent: { type: "coordinator", agents: [{ type: "self" }] },
  });
});

it("tells every fault at once, by line, in the file's own words", () => {
  const text = `---
model: auto
mcpServers: []
tools:
  - type: ${TOOLSET}
    enabled_tools: [read]
    default_config: { enabled: false }
  - { type: mcp_toolset, mcp_server_name: gitHub }
metadata:
  teamName: [CANARY]
---
${"x".repeat(100_001)}`;
  expect(faultsOf(() => load("a.md", text))).toEqual([
    "a.md:3: mcpServers is not a known key. Agent files use snake_case: write it as mcp_servers.",
    'a.md:6: tools[0].enabled_tools[0] "read" is not a built-in tool. Write it as Read.',
    'a.md:7: tools[0].default_config.enabled is false, which Qoder is not known to honour. Remove this key, and write enabled_tools: ["Read"].',
    'a.md:8: tools[1].mcp_server_name names "gitHub", which is not in mcp_servers. Add the server, or remove its toolset.',
    "a.md:10: metadata.teamName has the wrong type. Give a string.",
    "a.md:12: system is longer than the limit of 100000 characters. Shorten it.",
  ]);
});

const bomb = [..."abcdefghi"].map((name, i) => `${name}: &n${i + 1} [${`*n${i},`.repeat(9)}]`).join("\n");
const tool = (entry: string) => `model: auto\ntools:\n  - ${entry}`;

it.for<[string, string | Uint8Array, RegExp]>([
  ["a.yaml", "model: auto\nsystem: CANARY\nsystem: b", /^a.yaml:3: The key "system" is given twice/],
  ["a.json", '{"model": "auto",\n"model": "CANARY"}', /^a.json:2: The key "model" is given twice/],
  ["a.json", '{"model": "auto",\n"system": CANARY}', /^a.json:2: This is not valid JSON/],
  ["a.yaml", `z: &n0 CANARY\n${bomb}`, /aliases expand to too much/],
  ["a.yaml", "model: &a [*a]", /alias holds itself/],
  ["a.yaml", "model: auto\nsystem: *CANARY*", /^a.yaml:2: A value begins with \*/],
  ["a.yaml", "model: auto\nsystem: !CANARY x", /^a.yaml:2: A value begins with a tag/],
  ["a.yaml", "model: auto\nsystem: CANARY: b", /^a.yaml:2: A value holds ": "/],
  ["a.yaml", "model: auto\nsystem: {{ CANARY }}", /^a.yaml:2: .* never templated/],
  ["a.yaml", "model: auto\n---\nmodel: lite", /^a.yaml:2: A second document/],
  ["a.yaml", "model: auto\n<<: CANARY", /merge key/],
  ["a.yaml", "```yaml\nmodel: auto\n```", /^a.yaml:1: This is not valid YAML.* code fence/],
  ["a.yaml", "name: a\nsystem:\u00a0CANARY\nmodel: auto", /^a.yaml:2: This is not valid YAML.* no-break space/],
  ["a.yaml", "model:\n\tid: auto\n\teffort: max", /^a.yaml:2: YAML does not indent with tabs/],
  ["a.yaml", "- model: auto", /does not hold keys and values/],
  ["a.yaml", "", /^a.yaml:1: model must name a model/],
  ["a.yaml", `model: ${"[".repeat(50_000)}${"]".repeat(50_000)}`, /nested deeper than the limit/],
  ["a.yaml", `system: ${"x".repeat(4 * 2 ** 20)}`, /larger than the limit of 4 MB/],
  ["a.yaml", Buffer.from("model: auto", "utf16le"), /not UTF-8/],
  ["a.yaml", Buffer.from("model: auto\nname: café", "latin1"), /not UTF-8/],
  ["a.toml", "", /not an agent file/],
  ["a.md", "# CANARY\n\n---\n", /^a.md:1: It has no front matter/],
  ["a.md", "---\nmodel: auto\nCANARY", /front matter never ends/],
  ["a.md", "---\nmodel: auto\nsystem: [[CANARY]]\n---\nb", /^a.md:3: system\[0\] is not a part of a text/],
  ["a.yaml", "model: auto\nsystem: a\ninstructions: CANARY", /^a.yaml:3: instructions differs from system/],
  ["a.yaml", "model: { $var: constructor }", /^a.yaml:1: model needs the variable "constructor".* one of: bad/],
  [
    "a.yaml",
    "model: auto\nmcp_servers: [{ name: a, url: { $var: bad } }]",
    /^a.yaml:2: mcp_servers\[0\].url is not a URL/,
  ],
  ["a.yaml", "model: auto\nmetadata: { $var: bad, a: b }", /metadata.\$var stands for the whole value/],
  ["a.yaml", "model: auto\nmetadata: { __proto__: a }", /metadata.__proto__ is a key that Pulumi keeps/],
  ["a.yaml", tool(`{ type: ${TOOLSET}, __follows: true }`), /__follows is a key that Pulumi keeps/],
  ["a.yaml", `model: ${UNKNOWN}`, /engine's mark/],
  ["a.yaml", "model: auto\nadopt_id: agent_1", /_adopt.<stack>.yaml/],
  ["a.yaml", "model: auto\nignore_changes: [mcpServers]", /ignore_changes\[0\] cannot hold .* mcp_servers/],
  ["a.yaml", "model: auto\nprotect: true", /^a.yaml:2: protect is a resource option/],
  ["a.yaml", tool(`type: ${TOOLSET}\n    enabled_tools: []`), /^a.yaml:4: tools\[0\].enabled_tools is empty/],
  ["a.yaml", tool(`type: ${TOOLSET}\n    enabled_tools:\n    # - Read`), /enabled_tools is empty/],
  ["a.yaml", tool(`{ type: ${TOOLSET}, enabled-tools: [Read] }`), /Write it as enabled_tools/],
  ["a.yaml", tool("type: agent_toolset"), /Write it as agent_toolset_20260401/],
  ["a.yaml", tool("type: agent_toolset_2026041"), /Write it as agent_toolset_20260401/],
  ["a.yaml", tool("type: Cusotm"), /Write it as custom/],
  ["a.yaml", tool("type: mcp"), /Write it as mcp_toolset/],
  ["a.yaml", tool("type: bash_20250124"), /^a.yaml:3: tools\[0\].type is a type that Qoder has retired/],
  ["a.yaml", tool(`{ type: ${NEWER_TYPE}, limit: .inf }`), /tools\[0\].limit is not a number that JSON has/],
])("refuses a bad %s (case %#)", ([name, content, expected]) => {
  const faults = faultsOf(() => load(name, content, { bad: "CANARY" }));
  expect(faults).toEqual([expect.stringMatching(expected)]);
  expect(faults[0]).not.toContain("CANARY");
});

it("takes many uses of a small anchor", () => {
  const tools = Array.from(
    { length: 120 },
    (_, i) => `- { type: custom, name: t${i}, description: A., input_schema: *s }`,
  );
  const first = "- { type: custom, name: t, description: A., input_schema: &s { type: object } }";
  const args = load("a.yaml", ["model: auto", "tools:", first, ...tools].join("\n"));
  expect(args.tools.map((each) => each.inputSchema)).toEqual(Array(121).fill({ type: "object" }));
});

it.for(["a.yaml", "a.json"])("reads a schema of 64 levels from %s", (name) => {
  let input_schema: object = { type: "object" };
  for (let level = 1; level < 64; level++) input_schema = { type: "object", not: input_schema };
  const data = { model: "auto", tools: [{ type: "custom", name: "a", description: "A.", input_schema }] };
  const text = name === "a.json" ? JSON.stringify(data) : stringify(data);
  expect(load(name, text).tools[0].inputSchema).toEqual(input_schema);
});

it("lists a hundred faults, and counts the rest", () => {
  const keys = Array.from({ length: 5000 }, (_, i) => `key${i}: 1`);
  const faults = faultsOf(() => load("a.yaml", ["model: auto", ...keys].join("\n")));
  expect(faults).toHaveLength(101);
  expect(faults.join("\n")).toContain("has 4900 more faults");
});

it("reads no $file, $ref or $agent inside a tool of an unknown type", () => {
  const wire = {
    type: NEWER_TYPE,
    $ref: "#/a",
    description: { $file: "a.yaml" },
    configs: [{ name: { $agent: "b" } }],
  };
  expect(load("a.yaml", stringify({ model: "auto", tools: [wire] })).tools).toEqual([{ type: "raw", wire }]);
});
