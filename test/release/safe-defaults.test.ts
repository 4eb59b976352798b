import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { wireTools } from "../support/cloud";
import { startStack } from "../support/stack";

const quick = { settles: false };
const [keep, revert] = ["keep", "revert"].map((QODER_ON_DRIFT) => ({ QODER_ON_DRIFT }));
const up = ["up", "--yes", "--skip-preview"];

it("gives back neither a revoked tool nor an archived agent under plain pulumi, until told to", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const program = (system: string) => `
    const tools = [qoder.tools.builtIn({ allow: ["Read", "Bash"] })];
    exports.id = new qoder.Agent("worker", { model: "auto", system: "${system}", tools }, { protect: true }).id;`;
  const { id } = (await stack.up(program("One."), quick)).outputs;
  cloud.editAgent(id, { tools: wireTools("Read") });
  await stack.up(program("Two."), quick);
  expect(await stack.pulumi(up)).toMatchObject({
    code: expect.toSatisfy(Boolean),
    output: expect.stringContaining("(lost Bash)"),
  });
  await stack.up(program("Three."), { env: keep, ...quick });
  expect(cloud.agent(id)).toMatchObject({ system: "Three.", tools: wireTools("Read") });
  expect((await stack.preview(undefined, { env: { QODER_ON_DRIFT: "kep" } })).output).toContain(
    "neither keep nor revert",
  );

  cloud.archive(id);
  expect((await stack.pulumi([...up, "--refresh"])).output).toContain(
    `${id} was archived outside Pulumi, and creating it again`,
  );
  expect(cloud.agents()).toEqual([]);
  await stack.up(undefined, { args: ["--refresh"], env: revert });
  expect(cloud.agents()).toMatchObject([{ system: "Three." }]);
});

it("gates what changed between an import and the first apply, and an archive that a refresh has seen", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const { id } = cloud.createAgent({ name: "worker", model: "auto", tools: wireTools("Read", "Bash") });
  stack.program(`qoder.fromDirectory("qoder");`);
  expect((await stack.cli(["import", "--account", "--out", "qoder"])).code).toBe(0);
  cloud.editAgent(id, { tools: wireTools("Read") });
  expect(await stack.cli(["apply", "--yes"])).toMatchObject({ code: 3, output: expect.stringContaining("lost Bash") });
  expect((await stack.cli(["apply", "--yes"], { env: keep })).code).toBe(0);
  expect(cloud.writes).toEqual([]);

  const file = join(stack.dir, "qoder/agents/worker.yaml");
  const declaration = readFileSync(file, "utf8");
  writeFileSync(file, `${declaration}protect: true\n`);
  expect((await stack.cli(["apply", "--yes"], { env: keep })).code).toBe(0);
  cloud.archive(id);
  await stack.refresh();
  expect(await stack.cli(["plan"])).toMatchObject({
    code: 1,
    output: expect.stringMatching(/QODER_ON_DRIFT=keep.*remove adoptId.*remove protect.*--on-drift revert/),
  });
  expect((await stack.cli(["plan"], { env: keep })).code).toBe(0);

  rmSync(join(stack.dir, "qoder/_adopt.dev.yaml"));
  writeFileSync(file, declaration);
  expect((await stack.cli(["apply", "--yes"])).code).toBe(3);
  expect((await stack.cli(["apply", "--yes", "--on-drift", "revert"])).code).toBe(0);
  expect(cloud.agents()).toHaveLength(1);
});

it("loses no memory to a rename or a move, and lets go of a store that is retained", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const memory = (store: string, path: string) =>
    stack.write(
      "qoder/memories/style.yaml",
      `memory_store_id: { $ref: memory_stores/${store} }\npath: ${path}\ncontent: Be brief.`,
    );
  const notes = stack.write("qoder/memory_stores/notes.yaml", "name: notes");
  memory("notes", "style.md");
  await stack.up(`qoder.fromDirectory("qoder");`, quick);
  const { id } = cloud.list("memory_stores")[0]!;
  cloud.create("memories", { memory_store_id: id, path: "learned.md", content: "Yes." });
  cloud.clearRequests();

  memory("notes", "learned.md");
  expect((await stack.pulumi(up)).output).toContain("already has a memory at the new path");
  rmSync(notes);
  stack.write("qoder/memory_stores/team.yaml", "name: notes");
  memory("team", "style.md");
  expect(await stack.cli(["apply", "--yes"])).toMatchObject({
    code: 3,
    output: expect.stringMatching(/lose 1 memory.*aliases/s),
  });
  stack.write("qoder/memory_stores/team.yaml", "name: notes\naliases: [notes]");
  expect(cloud.writes).toEqual([]);
  await stack.up(undefined, quick);

  expect((await stack.pulumi(["destroy", "--yes", "--skip-preview"])).output).toContain(`QODER_FORCE_DESTROY=${id}`);
  stack.write("qoder/memory_stores/team.yaml", "name: notes\nretain_on_delete: true");
  await stack.up(undefined, quick);
  await stack.destroy();
  expect(cloud.list("memory_stores")).toMatchObject([{ id }]);
  expect(cloud.list("memories")).toMatchObject([{ path: "learned.md" }]);
});
