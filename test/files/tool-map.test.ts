import { createRequire } from "node:module";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { loadArguments } from "../../provider/files";
import { toFileData } from "../../provider/files/from-live/file-data";
import { importObjects } from "../../provider/files/import";
import { withToolForm } from "../../provider/files/load/tool-names";
import { renderYaml } from "../../provider/files/yaml/render";
import { agent } from "../../provider/kinds/agent";
import { slice } from "../support/slice";
import { deploy, projectWith, read } from "./project";
import { faultsOf, folderWith, load, startCloud, TOOLSET } from "./support";

// The built package is used, because `checkAgent` and `loadAgent` load their code with `require`.
const [qoder, pulumi] = ["pulumi-qoder", "@pulumi/pulumi"].map((name) => createRequire(__filename)(name));

const SERVERS = ["gh", "crm"];
const servers = SERVERS.map((name) => ({ name, url: `https://${name}.example.com` }));
const LISTS = ["allow", "ask", "deny"] as const;
const CUSTOM = { name: "look_up", description: "Finds.", input_schema: { type: "object", minProperties: 1 } };

const level = fc.constantFrom(...LISTS);
const levels = (names: string[]) => fc.dictionary(fc.constantFrom(...names), level, { maxKeys: 4 });
const server = fc.record({ whole: fc.option(level, { nil: undefined }), tools: levels(["get", "push", "a_b"]) });
const choices = fc.record({
  others: fc.option(level, { nil: undefined }),
  builtIn: levels([...qoder.builtInTools]),
  mcp: fc.tuple(server, server),
  browser: fc.boolean(),
  custom: fc.boolean(),
});

const listsOf = (named: Record<string, string>) =>
  Object.fromEntries(LISTS.map((list) => [list, Object.keys(named).filter((name) => named[name] === list)]));

it("gives the capabilities of the builders, and import writes a map that loads back to the same", () => {
  let accepted = 0;
  const property = fc.property(choices, ({ others, builtIn, mcp, browser, custom }) => {
    const named = { ...builtIn };
    for (const [i, { whole, tools }] of mcp.entries()) {
      if (whole) named[`mcp__${SERVERS[i]}`] = whole;
      for (const [tool, list] of Object.entries(tools)) named[`mcp__${SERVERS[i]}__${tool}`] = list;
    }
    const tools = { ...listsOf(named), others, browser, custom: custom ? [CUSTOM] : [] };
    const text = stringify({ model: "auto", mcp_servers: servers, tools });
    const isOpen = others === "allow" || others === "ask";
    const onlyDenies = ({ whole, tools }) =>
      !others && !whole && Object.keys(tools).length > 0 && Object.values(tools).every((it) => it === "deny");
    if ((!isOpen && listsOf(builtIn).deny.length > 0) || mcp.some(onlyDenies)) {
      for (const fault of faultsOf(() => load("a.yaml", text)))
        expect(fault).toContain("denies a tool that nothing grants");
      return;
    }
    accepted++;
    const built = [
      ...(isOpen || Object.keys(builtIn).length > 0
        ? [qoder.tools.builtIn({ ...listsOf(builtIn), others: isOpen ? others : undefined })]
        : []),
      ...mcp.map(({ whole, tools }, i) => qoder.tools.mcp(SERVERS[i], { ...listsOf(tools), others: whole ?? others })),
      ...(browser ? [qoder.tools.browser()] : []),
      ...(custom
        ? [qoder.tools.custom({ name: CUSTOM.name, description: "Finds.", inputSchema: CUSTOM.input_schema })]
        : []),
    ];
    const [args, inCode] = [load("a.yaml", text), { model: "auto", mcpServers: servers, tools: built }];
    expect(qoder.checkAgent(args)).toEqual(qoder.checkAgent(inCode));
    const spec = agent.inputs.normalize(args);
    expect(spec).toEqual(agent.inputs.normalize(inCode));

    const data = toFileData(agent, spec, { addressOf: () => undefined, versions: new Map() }, "a");
    const imported = renderYaml(withToolForm(undefined, data));
    expect(parse(imported).tools).not.toBeInstanceOf(Array);
    expect(agent.inputs.normalize(load("a.yaml", imported))).toEqual(spec);
  });
  fc.assert(property, { seed: 22, numRuns: slice(1000) });
  expect(accepted).toBeGreaterThan(slice(1000) / 3);
});

it("makes the service ask, allow and deny as the map says", async () => {
  const tools = { allow: ["Read", "mcp__gh"], ask: ["Bash", "mcp__gh__merge"], deny: ["mcp__gh__delete"] };
  const tree = projectWith({ "agents/a.yaml": stringify({ model: "auto", mcp_servers: servers, tools }) });
  const { cloud, lifecycle } = await deploy(tree, "staging");
  const access = (tool: string) => cloud.toolAccess(lifecycle.id("a"), tool);
  expect(["Read", "mcp:gh/get"].map(access)).toEqual(["runs", "runs"]);
  expect(["Bash", "mcp:gh/merge"].map(access)).toEqual(["asks", "asks"]);
  expect(["Write", "mcp:gh/delete", "mcp:crm/get"].map(access)).toEqual(
    Array(3).fill(expect.not.stringMatching(/runs|asks/)),
  );
});

it("imports a map where it says the same, and toolsets elsewhere", async () => {
  const { cloud, client } = await startCloud();
  const tools = [
    {
      type: TOOLSET,
      enabled_tools: ["Read", "Bash"],
      configs: [{ name: "Bash", permission_policy: { type: "always_ask" } }],
    },
  ];
  cloud.createAgent({ name: "map", model: "auto", tools: [...tools, { type: "custom", ...CUSTOM }] });
  const odd = {
    mcp_servers: [{ name: "a__b", type: "url", url: servers[0].url }],
    tools: [{ type: "mcp_toolset", mcp_server_name: "a__b" }],
  };
  cloud.createAgent({ name: "list", model: "auto", ...odd });
  const directory = folderWith();
  await importObjects(client, { project: "p", stack: "dev", deployed: [], directory, all: true });
  expect(parse(read(directory, "map.yaml")).tools).toEqual({ allow: ["Read"], ask: ["Bash"], custom: [CUSTOM] });
  expect(parse(read(directory, "list.yaml")).tools).toEqual(odd.tools);
});

it.for([
  ["alow: [Read]", /:4: tools.alow is not a known key. Use one of: allow, ask/],
  ["allow: Read", /:4: tools.allow needs a list of names/],
  ["allow: [{ $var: a }]", /tools.allow needs a list of names/],
  ["allow: [Grep, read]", /:4: tools.allow\[1\] "read" is not a built-in tool. Write it as Read/],
  ["others: ask\n  deny: [bash]", /:5: tools.deny\[0\] "bash" is not a built-in tool. Write it as Bash/],
  ["allow: [grep_code]", /"grep_code" is not a built-in tool. Write it as Grep/],
  ["allow: [mcp__hub__get]", /tools.allow\[0\] names "hub", which is not in mcp_servers/],
  ["others: allow\n  deny: [mcp__gh__delete_*]", /:5: tools.deny\[0\] "delete_\*" matches no tool/],
  ["deny: [Bash]", /tools.deny\[0\] denies a tool that nothing grants.* others: allow/],
  ["deny: [mcp__gh__delete]", /grant the rest with mcp__gh in allow or ask/],
  ["others: always", /tools.others is not one of the allowed values/],
  ["browser: ask", /tools.browser has the wrong type/],
  [`custom: [{ type: ${TOOLSET} }]`, /tools.custom needs a list of tools/],
  ["custom:\n    - name: a\n      input_schema: { type: object }", /:5: tools.custom\[0\].description is missing/],
  [`type: ${TOOLSET}`, /tools has a toolset in place of a list/],
] as [string, RegExp][])("refuses %j", ([lines, fault]) => {
  const text = `model: auto\nmcp_servers: [{ name: gh, url: "https://gh.example.com" }]\ntools:\n  ${lines}\n`;
  expect(faultsOf(() => load("a.yaml", text))).toEqual([expect.stringMatching(fault)]);
});

it("names Grep and Bash for the tools of a Qoder IDE subagent", () => {
  expect(
    faultsOf(() =>
      loadArguments(
        join(folderWith({ "a.md": "---\nmodel: auto\ntools: grep_code, run_in_terminal\n---\nHelp." }), "a.md"),
        {},
      ),
    ),
  ).toEqual([
    expect.stringContaining('"grep_code" is not a built-in tool. Write it as Grep.'),
    expect.stringContaining('"run_in_terminal" is not a built-in tool. Write it as Bash.'),
  ]);
});

it.for(LISTS)("gives the servers that a variable names the level of others: %s", async (others) => {
  const path = join(
    folderWith({ "a.yaml": `model: auto\ntools: { others: ${others} }\nmcp_servers: { $var: it }` }),
    "a.yaml",
  );
  const args = await pulumi.output(qoder.loadAgent(path, { vars: { it: pulumi.output(servers) } })).promise();
  expect(qoder.checkAgent(args)["mcp:gh/*"] ?? "deny").toBe(others);
});
