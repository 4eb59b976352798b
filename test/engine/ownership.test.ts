import { expect, it } from "vitest";
import { startStack } from "../support/stack";

const urn = (name: string) => `urn:pulumi:dev::test::pulumi-nodejs:dynamic/qoder:Agent::${name}`;
const quick = { settles: false };

it("follows a rename and a replacement, and archives only the predecessor of an object that it made", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const [bare, marked] = ["bare", "marked"].map((name) => cloud.createAgent({ name, model: "auto" }));
  const adoptsBare = (name: string) =>
    `new qoder.Agent("${name}", { name: "bare", model: "auto", adoptId: "${bare.id}" });`;
  const adoptsMarked = (name: string, onConflict = "merge") =>
    `new qoder.Agent("${name}", { name: "marked", model: "auto", system: "Ours.", adoptId: "${marked.id}", onConflict: "${onConflict}" });`;
  const makes = (name: string, options = "{}") =>
    `exports.id = new qoder.Agent("${name}", { name: "Same", model: "auto" }, ${options}).id;`;
  const made = () => cloud.agents({ includeArchived: true }).filter(({ name }) => name === "Same");
  const adopted = () => cloud.agents().filter(({ name }) => name !== "Same");

  const adopting = adoptsBare("bare") + adoptsMarked("marked");
  const { output, outputs } = await stack.up(adopting + makes("old"));
  const { id } = outputs;
  const marker = cloud.agent(id).metadata["pulumi.owner"];
  expect(output).toContain(`bare: adopts ${bare.id} as it is`);
  expect(output).toContain(`marked: changes system (adopting ${marked.id})`);
  expect(cloud.writes.map(({ path }) => path).sort()).toEqual(["/agents", `/agents/${marked.id}`]);

  // The adopting resources are renamed without an alias, and the other one with.
  const parent = `new pulumi.ComponentResource("test:index:Team", "team")`;
  const aliased = makes("new", `{ parent: ${parent}, aliases: [${JSON.stringify(urn("old"))}] }`);
  await stack.up(adoptsBare("bare-2") + adoptsMarked("marked-2") + aliased);
  expect(made()).toMatchObject([{ id, version: 2, archived_at: null }]);
  expect(cloud.agent(id).metadata["pulumi.owner"]).not.toBe(marker);

  const args = ["**::new", urn("bare-2"), urn("marked-2")].flatMap((target) => ["--replace", target]);
  const successor = (await stack.up(undefined, { args, ...quick })).outputs.id;
  expect(made()).toMatchObject([
    { id: successor, archived_at: null },
    { id, archived_at: expect.any(String) },
  ]);
  expect(adopted()).toHaveLength(2);

  // An object that another stack has taken over is not archived either.
  await using second = await startStack({ cloud, name: "prod" });
  expect((await second.preview(adopting)).output).toContain("belongs to the stack test/dev");
  await second.up(adoptsMarked("marked", "overwrite"), quick);
  const destroyed = await stack.destroy({ args: ["--target", urn("marked-2")] });
  expect(destroyed.output).toContain("now belongs to the stack test/prod");
  expect(adopted()).toHaveLength(2);
});

it("archives an object only when no resource of the program stands for it", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const { id } = cloud.createAgent({ name: "bare", model: "auto" });
  const adopting = (name: string) => `new qoder.Agent("${name}", { name: "bare", model: "auto", adoptId: "${id}" })`;
  await stack.up(adopting("old"), quick);
  expect((await stack.preview(`${adopting("new")}; ${adopting("old")}`)).output).toContain(`manages ${id} too`);

  // A run that fails deletes nothing, so the state is left with both names, and the agent still has no marker.
  const failing = `new qoder.Agent("other", { model: "no-such-model" }, { dependsOn: ${adopting("new")} })`;
  await expect(stack.up(failing, quick)).rejects.toThrow("other:");
  expect((await stack.up(adopting("new"), quick)).output).toContain(`old: left ${id} in place`);
  expect(cloud.agents()).toHaveLength(1);

  await stack.destroy({ args: ["--run-program"] });
  expect(cloud.agents()).toEqual([]);
});

it("ends no vault or environment because a file that it refers to is replaced", async () => {
  await using stack = await startStack();
  const program = `
    const file = new qoder.File("file", { path: "data.txt" });
    new qoder.Environment("env", { config: { type: "cloud", setupScript: pulumi.interpolate\`echo \${file.id}\` } });
    new qoder.Vault("vault", { metadata: { file: file.id } });`;
  stack.write("data.txt", "one");
  await stack.up(program, quick);
  stack.write("data.txt", "two");
  await expect(stack.up(program, quick)).rejects.toThrow("pass --replace");
  for (const collection of ["environments", "vaults"] as const) {
    expect(stack.cloud.list(collection, { includeArchived: true })).toMatchObject([{ archived_at: null }]);
  }
});
