import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { builtInTools } from "../../provider/access/tools/built-in-tools";
import { loadDeclarations } from "../../provider/files";
import { agent } from "../../provider/kinds/agent";
import { checkPaths, faultsOf, folderWith, load, TOOLSET } from "./support";

const capabilitiesOf = (name: string, text: string) =>
  agent.access.capabilities!(agent.inputs.normalize(load(name, text)));

/** What `validate` says of a folder. */
function check(files: Record<string, string>, path = ".") {
  const folder = folderWith(files);
  const short = (line: string) => line.replace(`${folder}/`, "");
  const result = { faults: [] as string[], warnings: [] as string[] };
  try {
    checkPaths([join(folder, path)], (line) => result.warnings.push(short(line)));
  } catch (error: any) {
    result.faults = error.message.split("\n").map(short);
  }
  return result;
}
const CLEAN = { faults: [], warnings: [] };

const subagent = (fields: string) => `---\nname: reader\nmodel: auto\n${fields}\n---\nRead the code.\n`;
const toolset = (fields: string) => subagent(`tools: [{ type: ${TOOLSET}, ${fields} }]`);
const SERVER = "mcp_servers: [{ name: tracker, url: https://mcp.test }]";
const READS = { Read: "allow", Grep: "allow" };

describe("the short form of tools", () => {
  it.for(["Read, Grep", "[Read, Grep]", "Read,Grep,", "Read, Grep, Read", "\n  - Read\n  - Grep"])(
    "reads %j as a closed toolset",
    (tools) => {
      expect(load("a.md", subagent(`tools: ${tools}`)).tools).toEqual([
        { type: TOOLSET, enabledTools: ["Read", "Grep"] },
      ]);
    },
  );

  it.for<[string, object]>([
    ["mcp__tracker__get", { "mcp:tracker/get": "allow" }],
    ["Read, mcp__tracker", { Read: "allow", "mcp:tracker/*": "allow" }],
    ["mcp__tracker__get, mcp__tracker__*", { "mcp:tracker/*": "allow" }],
  ])("grants only %s", ([tools, expected]) => {
    expect(capabilitiesOf("a.md", subagent(`tools: ${tools}\n${SERVER}`))).toEqual(expected);
  });

  it.for(['""', '","', "[]"])("grants nothing for %s", (tools) => {
    expect(capabilitiesOf("a.md", subagent(`tools: ${tools}`))).toEqual({});
  });
});

/** A mistake, what `validate` says of it, the file after doing as it says, and what its author meant. */
it.for<[string, string, RegExp, (message: RegExpExecArray) => string, object]>([
  [
    "a name in lower case",
    subagent("tools: read, Grep"),
    /Write it as (\w+)/,
    (m) => subagent(`tools: ${m[1]}, Grep`),
    READS,
  ],
  [
    "a name in snake_case",
    toolset("enabled_tools: [web_fetch]"),
    /Write it as (\w+)/,
    (m) => toolset(`enabled_tools: [${m[1]}]`),
    { WebFetch: "allow" },
  ],
  [
    "a tool that Qoder lacks",
    subagent("tools: Read, LS"),
    /^a.md:4: tools "LS" is not a built-in tool. Use one of .*(Glob)/,
    (m) => subagent(`tools: Read, ${m[1]}`),
    { Read: "allow", Glob: "allow" },
  ],
  [
    "an allowlist made of configs",
    toolset(
      "default_config: { enabled: false }, configs: [{ name: Read, enabled: true }, { name: Grep, enabled: true }]",
    ),
    /(enabled_tools)/,
    (m) => toolset(`${m[1]}: [Read, Grep]`),
    READS,
  ],
  [
    "an empty allowlist",
    toolset("enabled_tools: []"),
    /remove the toolset to grant none/,
    () => subagent("tools: []"),
    {},
  ],
  [
    "a key in camelCase",
    toolset("enabledTools: [Read, Grep]"),
    /write it as (\w+)/,
    (m) => toolset(`${m[1]}: [Read, Grep]`),
    READS,
  ],
  [
    "a slip in a type",
    subagent("tools: [{ type: agent_toolset, enabled_tools: [Read, Grep] }]"),
    /Write it as (\w+)/,
    (m) => subagent(`tools: [{ type: ${m[1]}, enabled_tools: [Read, Grep] }]`),
    READS,
  ],
  [
    "a retired type",
    subagent("tools: [{ type: bash_20250124 }]"),
    /Use (\w+), and name the tool in (\w+)/,
    (m) => subagent(`tools: [{ type: ${m[1]}, ${m[2]}: [Bash] }]`),
    { Bash: "allow" },
  ],
  [
    "names among objects",
    subagent("tools: [Read, { type: browser_toolset_20260714 }, Grep]"),
    /Replace the names with (.*)/,
    (m) => subagent(`tools: [${m[1]}, { type: browser_toolset_20260714 }]`),
    { ...READS, browser: "allow" },
  ],
  [
    "an allowlist at the top",
    subagent("tools: []\nallowed-tools: Read, Grep"),
    /as (tools: \[\.\.\.\])/,
    (m) => subagent(m[1].replace("...", "Read, Grep")),
    READS,
  ],
  [
    "a denylist at the top",
    subagent("tools: []\ndisallowedTools: Bash"),
    /or write (tools: .*)\.$/,
    (m) => subagent(m[1].replace("...", "Bash")),
    Object.fromEntries(["*", ...builtInTools.filter((name) => name !== "Bash")].map((name) => [name, "allow"])),
  ],
  [
    "a tool of a server that is not declared",
    subagent("tools: mcp__tracker__get"),
    /^a.md:4: tools names "tracker", which is not in mcp_servers. Add the server/,
    () => subagent(`tools: mcp__tracker__get\n${SERVER}`),
    { "mcp:tracker/get": "allow" },
  ],
  [
    "a server that is only a name",
    subagent("tools: mcp__tracker\nmcp_servers: [tracker]"),
    /keys may be: (\w+), \w+, (\w+)/,
    (m) => subagent(`tools: mcp__tracker\nmcp_servers: [{ ${m[1]}: tracker, ${m[2]}: https://mcp.test }]`),
    { "mcp:tracker/*": "allow" },
  ],
  ["a subagent with no tools key", subagent(""), /has no tools.* `(tools: Read, Grep)`/, (m) => subagent(m[1]), READS],
  [
    "Claude Code's name for a model",
    subagent("tools: Read, Grep").replace("auto", "inherit"),
    /^a.md: model .*"inherit".*"(auto)"/,
    (m) => subagent("tools: Read, Grep").replace("auto", m[1]),
    READS,
  ],
])("leads from %s to what was meant", ([, before, pattern, follow, meant]) => {
  const { faults, warnings } = check({ "a.md": before });
  const message = [...faults, ...warnings].find((line) => pattern.test(line)) ?? [...faults, ...warnings].join("\n");
  expect(message).toMatch(pattern);
  const after = follow(pattern.exec(message)!);
  expect(check({ "a.md": after })).toEqual(CLEAN);
  expect(capabilitiesOf("a.md", after)).toEqual(meant);
});

it("suggests no key that does not exist, and counts no characters as entries", () => {
  const text = `model: auto\ninitialPrompt: Begin.\ncontextWindow: 1\nmcp_servers: ${"x".repeat(200)}`;
  expect(faultsOf(() => load("a.yaml", text))).toEqual([
    expect.stringMatching(/^a.yaml:2: initialPrompt is not a known key. Remove it, or use one of: name, /),
    expect.stringMatching(/^a.yaml:3: contextWindow is not a known key. Remove it/),
    "a.yaml:4: mcp_servers has the wrong type. Give a list.",
  ]);
});

it("spells keys as a file does, and leaves the user's own names alone", () => {
  const servers = ["myServer", "yourServer"].map((name) => `{ name: ${name}, url: "https://h.test/mcp" }`);
  const { faults, warnings } = check({
    "a.yaml": `model: auto\nmcp_servers: [${servers.join(", ")}]`,
    "b.yaml": "model: auto\nmcpservers: []\nmcp_servers: [a]\nskills: [{ type: qoder, skill_id: pdf, other: 1 }]",
  });
  expect(warnings).toEqual([expect.stringContaining("mcp_servers gives myServer and yourServer the same URL")]);
  expect(faults.join("\n")).toMatch(/Write it as mcp_servers\.[^]*keys may be: .*url[^]*use one of: .*skill_id/);
});

it("prints a preview's warnings, also when another file has a fault", () => {
  const { faults, warnings } = check({
    "a.yaml": "model: auto\ninstructions: ../prompts/triage.md",
    "b.yaml": 'model: auto\nmcp_servers: [{ name: crm, url: "https://crm.test/?key=${CRM_KEY}" }]',
    "c.yaml": "model: [",
  });
  expect(faults).toHaveLength(1);
  expect(warnings).toEqual([expect.stringMatching(/^a.yaml: system /), expect.stringMatching(/^b.yaml: mcp_servers/)]);
});

describe("a built-in tool that this package does not know", () => {
  const validate = (stacks: Record<string, string>) =>
    check({ "Pulumi.yaml": "name: p", "agents/a.md": toolset("enabled_tools: [Newer]"), ...stacks }, "agents");
  const named = [expect.stringMatching(/"Newer" is not a built-in tool. Use one of Bash, .*extraBuiltInTools/)];

  it("is refused if no stack lists it", () => {
    expect(validate({ "Pulumi.dev.yaml": "config: {}" })).toEqual({ faults: named, warnings: [] });
  });

  it.for(["[Newer]", `'["Newer"]'`])("passes if a stack lists %s", (value) => {
    const config = `config:\n  qoder:extraBuiltInTools: ${value}`;
    expect(validate({ "Pulumi.dev.yaml": "", "Pulumi.prod.yaml": config })).toEqual(CLEAN);
  });

  it.for([{}, { "Pulumi.dev.yaml": "environment: [shared]" }])(
    "is warned of if the config is not at hand",
    (stacks) => {
      expect(validate(stacks as any)).toEqual({ faults: [], warnings: named });
    },
  );
});

describe("links in a folder", () => {
  const withLinks = (links: Record<string, string>) => {
    const root = folderWith({ "agents/a.yaml": "model: auto", "agents/img/a.png": "", "team/b.yaml": "model: auto" });
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, "agents", name));
    return () => loadDeclarations(join(root, "agents"), "dev", {}).map(({ stem }) => stem);
  };

  it("may form cycles, or name an agent file", () => {
    const links = { "img/x": ".", "img/y": ".", "img/up": "..", self: ".", "b.yaml": "../team/b.yaml" };
    expect(withLinks(links)()).toEqual(["a", "b"]);
  });

  it.for([
    ["team", "../team"],
    ["team.yaml", "../team"],
    ["img/team", "../../team"],
  ])("are read as a team's subfolder is, if %s leads to an agent", ([name, target]) => {
    expect(withLinks({ [name]: target })()).toEqual(["a", "b"]);
  });
});

describe.for(["toString", "constructor", "hasOwnProperty", "valueOf", "toJSON", "then"])("the name %s", (key) => {
  it("is kept as a stem, an adopted stem, a variable, and a key of metadata or of a schema", () => {
    const folder = folderWith({
      [`${key}.yaml`]: `model: { $var: ${key} }\nmetadata: { ${key}: a }
tools: [{ type: custom, name: ${key}, description: A., input_schema: { type: object, properties: { ${key}: {} } } }]`,
      "_adopt.dev.yaml": `${key}: agent_1\n__proto__: agent_2`,
    });
    const [declared] = loadDeclarations(folder, "dev", { [key]: "auto" });
    const { model, metadata, adoptId, tools } = declared.argsWith(() => undefined) as any;
    expect([declared.stem, model, adoptId]).toEqual([key, "auto", "agent_1"]);
    expect(Object.entries(metadata)).toEqual([[key, "a"]]);
    expect(Object.keys(tools[0].inputSchema.properties)).toEqual([key]);
    expect(checkPaths([folder])).toBe(1);
  });

  it("is refused by name as a field, and as a variable that was not given", () => {
    expect(faultsOf(() => load("a.yaml", `model: { $var: ${key} }\n${key}: a`))).toEqual([
      expect.stringContaining(`needs the variable "${key}"`),
      expect.stringContaining(`${key} is not a known key. Remove it`),
    ]);
  });
});

it.for(["__proto__: {}", "<<: { __proto__: {} }"])("refuses `%s` by name", (line) => {
  expect(faultsOf(() => load("a.yaml", `model: auto\n${line}`))).toEqual([expect.stringContaining("__proto__")]);
});
