import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { listAgents } from "../../provider/account/agents";
import { readHistories } from "../../provider/commands/history";
import type { EmulatorOptions } from "../../provider/emulator";
import { loadDeclarations } from "../../provider/files";
import { importObjects } from "../../provider/files/import";
import { foldCase, uniqueStem } from "../../provider/files/load/layout";
import { renderYaml } from "../../provider/files/yaml/render";
import { parseSource } from "../../provider/files/yaml/source";
import { agent } from "../../provider/kinds/agent";
import { hasIneffectiveDefault } from "../../provider/kinds/agent/unsupported";
import { parseObject } from "../../provider/kinds/observe";
import { historyToText } from "../../provider/pipeline/report/text";
import { slice } from "../support/slice";
import { makeFleet, NEWER_TYPE } from "./fleet";
import { contentsOf, folderWith, startCloud, TOOLSET } from "./support";

async function start(options?: EmulatorOptions) {
  const { cloud, client } = await startCloud({ extraToolTypes: [NEWER_TYPE, "mcp_toolset_v2"], ...options });
  const directory = folderWith();
  const run = (more = {}) =>
    importObjects(client, { directory, project: "p", stack: "dev", deployed: [], all: true, ...more });
  const make = (name: string, more = {}) => cloud.createAgent({ name, model: "auto", ...more }).id;
  return { cloud, client, directory, run, make };
}

const roster = (...agents: unknown[]) => ({ tools: [{ type: TOOLSET }], multiagent: { type: "coordinator", agents } });

it.for(["merge", "replace"] as const)("writes files that declare just what the agents hold (%s)", async (dialect) => {
  const { cloud, directory, run, make } = await start({ dialect });
  makeFleet(cloud, 120);
  make("near miss", { tools: [{ type: "mcp_toolset_v2", a: 1 }] });
  // Some of the fleet restrict a toolset only in default_config.
  const open = cloud.agents().filter(({ tools }) => tools.some(hasIneffectiveDefault));
  const warnings = open.map(() => expect.stringContaining("the file reads it as a grant"));
  expect(warnings.length).toBeGreaterThan(0);
  expect(await run()).toMatchObject({ warnings, counts: { written: 121 } });
  expect(cloud.writes).toEqual([]);

  const ids = new Map<string, string>();
  for (const { stem, argsWith } of loadDeclarations(directory, "dev", {})) {
    const args: any = argsWith(({ name, latest }) => ({
      type: "agent",
      id: ids.get(name),
      version: latest ? "latest" : 1,
    }));
    ids.set(stem, args.adoptId);
    expect(agent.inputs.normalize(args)).toEqual(parseObject(agent, cloud.agent(args.adoptId)).spec);
  }
  expect(new Set(ids.values()).size).toBe(121);
  const { "_adopt.dev.yaml": _, ...files } = contentsOf(directory);
  expect(Object.values(files).join()).not.toMatch(/agent_(?!toolset)/);
  expect(await run({ update: true })).toMatchObject({ writes: [], warnings: [] });
});

it("writes any value so that it reads back exactly", () => {
  const pieces = [
    ..."\n\n\r\t  :#-'\"\\|>{}[],&*!%@`~0.1ea中\u0085\u2028\uFEFF\u00a0\0",
    "\ud800",
    "---",
    "...",
    "<<",
    "null",
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });
  const data = fc.dictionary(
    text,
    fc.oneof(text, fc.array(text), fc.jsonValue({ stringUnit: fc.constantFrom(...pieces) })),
  );
  fc.assert(
    fc.property(data, (value) => {
      const plain = JSON.parse(JSON.stringify({ name: "a", ...value }));
      expect(parseSource("a.yaml", Buffer.from(renderYaml(plain)).toString(), () => true).data).toEqual(plain);
    }),
    { seed: 1, numRuns: slice(1500) },
  );
});

it("gives stems that every file system takes", () => {
  const taken = new Set<string>();
  const names = [
    "Code Review",
    "code/review",
    "代码 审查",
    "../..",
    "_x",
    "ReadMe",
    "nul",
    "COM¹",
    "Straße",
    "STRASSE",
    "𠀀".repeat(99),
  ];
  const stems = names.map((name) => {
    const stem = uniqueStem(name, taken);
    taken.add(foldCase(stem));
    return stem;
  });
  expect(stems.join(" ")).toBe(
    `code-review code-review-2 代码-审查 agent x readme-agent nul-agent com1-agent straße strasse-2 ${"𠀀".repeat(48)}`,
  );
});

it("keeps stems and edits when it imports again", async () => {
  const { cloud, directory, run, make } = await start();
  const [first, second] = [make("a"), make("b")];
  await run();
  const adopt = `# mine\r\nb: ${second} # why\r\na: ${first}\r\n`;
  writeFileSync(join(directory, "_adopt.dev.yaml"), adopt);
  writeFileSync(join(directory, "a.yaml"), "half: [edited");
  rmSync(join(directory, "b.yaml"));
  cloud.editAgent(second, { name: "renamed" });
  const third = make("A");

  expect((await run()).counts).toEqual({ written: 2, updated: 0, kept: 1, skipped: 0 });
  expect(contentsOf(directory)).toEqual({
    "_adopt.dev.yaml": `# mine\r\nb:\r\n  id: ${second}\r\n  seen: v2\r\n  # why\r\na: ${first}\r\na-2:\r\n  id: ${third}\r\n  seen: v1\r\n`,
    "a.yaml": "half: [edited",
    "a-2.yaml": "name: A\nmodel: auto\n",
    "b.yaml": "name: renamed\nmodel: auto\n",
  });
  await expect(run({ update: true })).rejects.toThrow("a.yaml:1: ");
});

it("names members by address, keeps an old pin, and warns of both what it cannot name and the pin", async () => {
  const { cloud, directory, run, make } = await start();
  const [member, outsider] = [make("member"), make("outsider")];
  const lead = make("lead", roster(member, outsider));
  const peer = make("peer", roster(lead));
  cloud.editAgent(lead, roster({ type: "agent", id: member, version: 1 }, outsider, peer));
  cloud.editAgent(member, { system: "Newer" });

  const { warnings } = await run({ all: false, ids: [member, lead, peer] });
  expect(warnings).toEqual([
    expect.stringContaining("lead.yaml: it pins agents/member at version 1, and the current one is 2."),
    expect.stringContaining(`lead.yaml: it names ${outsider}, which only this account has`),
    expect.stringContaining(`peer.yaml: it names ${lead}, which only this account has`),
  ]);
  expect(loadDeclarations(directory, "dev", {}).map(({ stem }) => stem)).toEqual(["member", "peer", "lead"]);
  const args: any = loadDeclarations(directory, "dev", {})[2]!.argsWith(({ name }) => ({ id: name }));
  expect(args.multiagent.agents[0]).toEqual({ type: "agent", id: "member", version: 1 });
});

it("warns of what a file cannot say, and of URLs that may hold a secret, without showing them", async () => {
  const { cloud, run, make } = await start();
  const urls = [
    "https://h.test/mcp",
    "https://h.test/?key=CANARY",
    "https://u:CANARY@h.test",
    "https://h.test/CANARY0123456789/sse",
  ];
  const reply = {
    ...cloud.agent(make("odd", { mcp_servers: urls.map((url, n) => ({ name: `s${n}`, type: "url", url })) })),
    budget: 5,
    skills: [{ type: "custom", skill_id: "skill_1" }],
    tools: [
      { type: TOOLSET, disallowed_tools: ["Teleport"], default_config: { enabled: false } },
      { type: "custom", name: "a", description: "", input_schema: { type: "object" } },
    ],
  };
  cloud.fault({ path: "/agents", body: { data: [reply], has_more: false } });
  const { warnings } = await run();
  expect(warnings).toEqual(
    [
      "mcp_servers[2].url contains a key",
      "server s1 may",
      "server s3 may",
      "names skill_1",
      "add Teleport",
      "reads it as a grant",
      "(budget)",
      "does not deploy",
    ].map((part) => expect.stringContaining(part)),
  );
  expect(warnings.join()).not.toContain("CANARY");
});

it("leaves alone what another stack, or this stack's program, manages", async () => {
  const { cloud, directory, run, make } = await start();
  const theirs = make("theirs", { metadata: { "pulumi.owner": "p/prod/1" } });
  const deployed = [{ name: "coded", id: make("x"), spec: {}, secret: [], ignored: [] }];
  make("coded");
  const { left, counts } = await run({ deployed });
  expect(counts).toMatchObject({ written: 1, skipped: 2 });
  expect(left.map(({ reason }) => reason).join()).toMatch(/manages it as coded.*belongs to the stack p\/prod/);
  expect(contentsOf(directory)).toHaveProperty(["coded-2.yaml"]);

  expect((await run({ ids: [theirs] })).warnings).toEqual([expect.stringContaining("on_conflict: overwrite")]);
  expect(contentsOf(directory)["theirs.yaml"]).toBe("name: theirs\nmodel: auto\n");
  expect(cloud.writes).toEqual([]);
});

it("writes nothing if an agent cannot be read", async () => {
  const { cloud, directory, run, make } = await start();
  const [id, archived] = [make("a"), cloud.archive(make("b")).id];
  await expect(run({ ids: [id, "agent_none"] })).rejects.toThrow("no live agent agent_none");
  await expect(run({ ids: [id, archived] })).rejects.toThrow(new RegExp(`${archived}.* archived object cannot be`));
  await expect(run({ ids: ["env_1"] })).rejects.toThrow("Name an agent by its id");
  await expect(run({ ids: [id], version: 2 })).rejects.toThrow("has no version 2");
  expect(contentsOf(directory)).toEqual({});
});

it("tells each version by capability, with no prompt or URL", async () => {
  const { cloud, client, make } = await start();
  const server = (url: string) => ({ mcp_servers: [{ name: "git\u001b[0m", type: "url", url }] });
  const id = make("a", {
    system: "CANARY",
    tools: [{ type: TOOLSET, enabled_tools: ["Read"] }],
    ...server("https://a.test/CANARY"),
  });
  cloud.editAgent(id, { system: "CANARY 2", tools: [{ type: TOOLSET, enabled_tools: ["Bash"] }] });
  cloud.editAgent(id, { ...server("https://b.test/CANARY"), metadata: { "pulumi.owner": "p/dev/1" } });
  for (let n = 0; n < 100; n++) cloud.editAgent(id, {});

  const agents = await readHistories(client, await listAgents(client));
  const lines = historyToText({ format: 1, report: "history", agents }, false, false).trimEnd().split("\n");
  expect(lines.slice(-4).map((line) => line.replace(/\d{4}-[\d:T-]+Z/, "<time>"))).toEqual([
    "  4  <time>  no change",
    "  3  <time>  changed the URL of MCP server git\\u001b[0m; marked by the stack p/dev",
    "  2  <time>  gained Bash (runs unasked); lost Read; changed system",
    "  1  <time>  created; gained Read, mcp:git\\u001b[0m/* (run unasked); gained MCP server git\\u001b[0m",
  ]);
  expect(lines).toHaveLength(103);
});
