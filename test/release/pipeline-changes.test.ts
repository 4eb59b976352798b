// What a plan says of renames, options, outputs and other providers, and what an apply then does. The engine shapes each.
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { apply, formatReport, plan } from "../../provider/automation";
import { say } from "../kinds/table";
import { byName, named, prelude, said, toolset } from "../support/pipeline";
import { startStack } from "../support/stack";

const nightly = (resource: string, agent = "worker") => `new qoder.Deployment("${resource}", {
  name: "Nightly report", agent: ${agent}, environmentId: box.id, initialEvents: ${JSON.stringify(say("Go."))} });`;

/** Rewrites each file below a folder, and gives their paths. */
function editFiles(folder: string, edit: (text: string) => string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => /\.(yaml|md)$/.test(name));
  const paths = names.map((name) => join(folder, name));
  for (const path of paths) writeFileSync(path, edit(readFileSync(path, "utf8")));
  return paths;
}

it("has a row for each option, rename, output and resource of another provider, and binds them", async () => {
  await using stack = await startStack();
  const program = (later: boolean, { size = later ? 2 : 1, stage = later ? "two" : "one" } = {}) =>
    stack.program(`${prelude}
      new qoder.MemoryStore("notes", {}, { protect: ${!later} });
      new qoder.MemoryStore("cases", { onDelete: "${later ? "delete" : "archive"}" });
      agent("${later ? "author" : "writer"}", ["Read"], { name: "Writer" }, { aliases: ${later ? '[{ name: "writer" }]' : "[]"} });
      for (const team of ["red", "blue"]) {
        const parent = new pulumi.ComponentResource("test:index:" + team, team);
        agent("worker", ${later ? '["Bash", "Read"]' : '["Read"]'}, {}, { parent });
      }
      const provider = { create: async (outs) => ({ id: "thing", outs }), update: async (_id, _olds, outs) => ({ outs }) };
      class Thing extends pulumi.dynamic.Resource {}
      new Thing(provider, "thing", { size: ${size} });
      exports.stage = "${stage}";
      exports.key = pulumi.secret("CANARY");`);
  const automation = await stack.automation();
  program(false);
  await stack.up(undefined, { settles: false });

  program(true);
  const { stdout } = await stack.pulumi(["preview"]);
  for (const team of ["red", "blue"]) expect(stdout).toContain(`worker (in ${team}): gains Bash`);
  const planned = await plan(automation);
  expect(byName(planned.changes, "leaves")).toMatchObject({
    notes: [{ path: ["protect"], from: true, to: false }],
    cases: [{ path: ["onDelete"], from: "archive", to: "delete" }],
    thing: [{ path: ["size"], from: 1, to: 2 }],
  });
  expect(byName(planned.changes, "summary").author).toBe("is renamed from writer");
  const workers = planned.changes.filter(({ name }) => name === "worker");
  expect(workers.map(({ parent, widens }) => [parent, widens]).sort()).toEqual([
    ["blue", true],
    ["red", true],
  ]);
  expect(planned).toMatchObject({ destroys: false, outputs: [{ path: ["stage"], from: "one", to: "two" }] });
  for (const format of ["text", "markdown"] as const) {
    for (const word of ["protect", "onDelete", "red", "blue", "stage"])
      expect(formatReport(planned, format)).toContain(word);
  }

  const stoppedAt = async () => byName((await apply(automation, { plan: planned })).stops, "gate");
  program(true, { size: 3 });
  expect(await stoppedAt()).toEqual({ thing: "plan" });
  program(true, { stage: "three" });
  expect(await stoppedAt()).toEqual({ outputs: "plan" });

  program(true);
  const { result, warnings } = await apply(automation, { plan: planned, exact: true });
  expect({ rows: result!.changes.length, outputs: result!.outputs, warnings }).toEqual({
    rows: 6,
    outputs: planned.outputs,
    warnings: [],
  });
  expect(JSON.stringify(result)).not.toContain("CANARY");

  // The plan is spent, so it approves no later change of an option or an output.
  program(false);
  expect(await stoppedAt()).toMatchObject({ notes: "plan", cases: "plan" });
});

it("works on --target and --replace by address, and stops at --fail-on", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const program = (tools: string, more = "") =>
    stack.program(`${prelude} agent("a", ${tools}); agent("b", ${tools}); ${more}`);
  const run = (line: string) => stack.cli(line.split(" "));
  program('["Read"]');
  await stack.up(undefined, { settles: false });
  const { id } = named(stack, "b");

  cloud.clearRequests();
  program('["Bash", "Read"]', 'agent("c"); agent("d");');
  expect(await run("apply --yes --fail-on widening")).toMatchObject(said(3, "gains Bash"));
  expect(await run("plan --target agents/typo")).toMatchObject(said(1, "agents/typo names no resource"));
  expect(cloud.writes).toEqual([]);

  expect(await run("plan --target agents/a --target agents/c --save-plan plan.json")).toMatchObject(
    said(2, "1 to create, 1 to update"),
  );
  expect(await run("apply --yes --plan plan.json --exact --fail-on destroy")).toMatchObject({ code: 0 });
  expect(byName(cloud.agents() as any, "version")).toEqual({ a: 2, b: 1, c: 1 });

  expect(await run("apply --yes --replace agents/b --fail-on destroy")).toMatchObject(said(3, "destroy"));
  expect(await run("apply --yes --replace agents/b")).toMatchObject(said(0, "1 replaced"));
  expect(cloud.agent(id).archived_at).toEqual(expect.any(String));
  expect(cloud.toolAccess(named(stack, "b").id, "Bash")).toBe("runs");
});

it("calls a renamed file of an imported agent a rename, and names the pin that stays behind", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const { id } = cloud.createAgent({ name: "worker", model: "auto", tools: toolset("Bash", "Grep") });
  const environment_id = cloud.create("environments", { name: "box", config: { type: "cloud" } }).id;
  const agent = { type: "agent", id, version: 1 };
  cloud.create("deployments", { name: "nightly", agent, environment_id, initial_events: say("Go.") });
  cloud.editAgent(id, { description: "A typo fix." });
  stack.program('qoder.fromDirectory("qoder");');
  expect(await stack.cli(["import", "--account", "--out", "qoder"])).toMatchObject(said(0, "version 1"));
  const automation = await stack.automation();
  await apply(automation);

  const [file] = editFiles(join(stack.dir, "qoder/agents"), (text) => text.replace(/Bash,? ?|- Bash\n\s*/, ""));
  const [narrowed] = (await plan(automation)).changes;
  expect(narrowed.summary).toBe("loses Bash");
  expect(narrowed.lines.join("\n")).toMatch(/Deployment nightly stays on version 1, with Bash[^]*to move a pin/);
  await apply(automation);

  renameSync(file, file.replace("worker", "helper"));
  editFiles(join(stack.dir, "qoder"), (text) => text.replaceAll("agents/worker", "agents/helper"));
  const renamed = await apply(automation);
  expect(renamed).toMatchObject({ outcome: "applied", plan: { destroys: false, widens: false } });
  expect(byName(renamed.result!.changes, "summary")).toEqual({ helper: "is renamed from worker" });
  expect(cloud.agents()).toMatchObject([{ id }]);
});

it("says once what is wrong before it writes: a taken name or path, another account, or a fault in a file", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const file = (path: string, fields: object) => stack.write(`qoder/${path}.yaml`, stringify(fields));
  const style = { memory_store_id: { $ref: "memory_stores/notes" }, path: "style.md", content: "Be brief." };
  const system = `${prelude} const worker = agent("worker"), box = new qoder.Environment("box", {});`;
  file("memory_stores/notes", { description: "Notes." });
  const old = file("memories/style", style);
  await stack.up(`${system} qoder.fromDirectory("qoder"); ${nightly("nightly")}`, { settles: false });
  cloud.clearRequests();

  rmSync(old);
  file("memories/house-style", style);
  stack.program(`${system} qoder.fromDirectory("qoder"); ${nightly("daily")}`);
  const { code, stderr } = await stack.cli(["apply", "--yes"]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/house-style: its path .*"style", to aliases/);
  expect(stderr).toMatch(/daily: its name .*"nightly", to aliases/);

  await using other = await startStack({ cloud, name: "staging" });
  other.program(system + nightly("nightly"));
  expect(await other.cli(["apply", "--yes"])).toMatchObject(said(1, "belongs to the stack test/dev"));
  expect(cloud.writes).toEqual([]);

  file("memories/house-style", { ...style, aliases: ["style"] });
  stack.program(`${system} qoder.fromDirectory("qoder"); ${nightly("nightly")}`);
  expect(await stack.cli(["apply", "--yes", "--fail-on", "destroy"])).toMatchObject(said(0, "is renamed from style"));

  cloud.addAccount("pt-production");
  const elsewhere = await stack.cli(["plan"], { env: { QODER_ACCESS_TOKEN: "pt-production" } });
  expect(elsewhere).toMatchObject(said(1, "sees none of this stack's objects"));
  expect(elsewhere.output.trim().split("\n")).toHaveLength(1);

  cloud.revokeToken("pt-production");
  const refused = await stack.cli(["plan"], { env: { QODER_ACCESS_TOKEN: "pt-production" } });
  expect(refused).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("401") });

  stack.write("qoder/agents/a.yaml", "model: auto\nsytem: Typo.\n");
  stack.write("qoder/agents/b.yaml", "model: auto\nsystem: { $var: UNSET_PROMPT }\n");
  const { code: faulty, output } = await stack.cli(["plan"]);
  expect(faulty).toBe(1);
  expect(
    [/a\.yaml/g, /b\.yaml/g].map((name) => output.match(name)?.length),
    output,
  ).toEqual([1, 1]);
  expect(output).not.toMatch(/unhandled exception|^\s+at /m);
});
