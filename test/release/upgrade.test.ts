import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { named, said } from "../support/pipeline";
import { type Stack, startStack } from "../support/stack";

// Never regenerate these: the release dbef4fb deployed this program, and saved the plan that adds `newcomer`.
const fixture = (name: string) => readFileSync(join(__dirname, "../fixtures/state", `open-defaults.${name}`), "utf8");
/** The program with the changelog's upgrade step for the one toolset that was meant to stay open. */
const program = () => fixture("program.txt").replace('deny: ["push"] }', 'deny: ["push"], others: "allow" }');
const newcomer = 'agent("newcomer", [builtIn({ others: "allow" })]);';

async function deployedByLastRelease(): Promise<Stack> {
  const stack = await startStack();
  let exported = fixture("stack.json").replaceAll(/http:\/\/127\.0\.0\.1:\d+\/api\/v1\/cloud/g, stack.cloud.baseUrl);
  for (const { id, type, version, created_at, updated_at, archived_at, ...body } of JSON.parse(
    fixture("agents.json"),
  )) {
    exported = exported.replaceAll(id, stack.cloud.createAgent(body).id);
  }
  stack.write("Pulumi.dev.yaml", `encryptionsalt: ${JSON.parse(exported).deployment.secrets_providers.state.salt}\n`);
  const imported = await stack.pulumi(["stack", "import", "--file", stack.write("old.json", exported)]);
  expect(imported).toMatchObject({ code: 0 });
  stack.program(program());
  expect(access(stack, "denies", "mcp:gh/delete_repo")).toEqual(["runs"]);
  expect(access(stack, "careful", "Bash")).toEqual(["runs"]);
  return stack;
}

const access = (stack: Stack, name: string, ...tools: string[]) =>
  tools.map((tool) => stack.cloud.toolAccess(named(stack, name).id, tool));

async function expectClosed(stack: Stack) {
  const server = ["mcp:gh/get_issue", "mcp:gh/push", "mcp:gh/delete_repo"];
  expect(access(stack, "denies", ...server)).toEqual(["runs", "denied", "denied"]);
  expect(access(stack, "asks", ...server)).toEqual(["runs", "asks", "asks"]);
  expect(access(stack, "secretive", ...server)).toEqual(["denied", "asks", "denied"]);
  expect(access(stack, "careful", "Read", "Bash", "Grep", "Write", "VideoGen", "AddedLater")).toEqual([
    "runs",
    "asks",
    "asks",
    "hidden",
    "hidden",
    "hidden",
  ]);
  expect(["open", "closed"].map((name) => named(stack, name).version)).toEqual([1, 1]);
  expect((await stack.preview()).changes).toEqual({});
}

it("closes the agents that the last release left open with one plain up", async () => {
  await using stack = await deployedByLastRelease();
  const { output } = await stack.up(undefined, { settles: false });
  expect(output).toContain("denies: loses mcp:gh/*");
  expect(output).toMatch(/4 updated\s+(\S+ changes\. )?3 unchanged/);
  expect(output).not.toMatch(/outside Pulumi|warning/);
  expect(stack.cloud.writes).toHaveLength(4);
  await expectClosed(stack);
});

it("refuses a plan that the last release saved, and closes them under a new one", async () => {
  await using stack = await deployedByLastRelease();
  stack.program(program() + newcomer);
  const apply = ["apply", "--yes", "--plan", stack.write("plan.json", fixture("plan.json"))];
  expect(await stack.cli(apply)).toMatchObject(said(1, "Plan again"));
  expect(stack.cloud.writes).toEqual([]);
  expect(await stack.cli(["plan", "--save-plan", "plan.json"])).toMatchObject({ code: 2 });
  expect(await stack.cli([...apply, "--exact"])).toMatchObject({ code: 0 });
  expect(stack.cloud.writes).toHaveLength(5);
  await expectClosed(stack);
});

it("closes them with one apply that has no saved plan", async () => {
  await using stack = await deployedByLastRelease();
  const applied = await stack.cli(["apply", "--yes"]);
  expect(applied).toMatchObject({ code: 0, output: expect.not.stringContaining("reverts") });
  expect(stack.cloud.writes).toHaveLength(4);
  await expectClosed(stack);
});

it("plans no change to a stack of every kind that 0.1.0 deployed, and writes nothing to it", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const read = (name: string) => readFileSync(join(__dirname, "../fixtures/state", `every-kind.${name}`), "utf8");
  const { files, objects } = JSON.parse(read("account.json"));
  // The emulator assigns other ids, versions and times than it did then.
  const assignedNow = new Map<string | RegExp, string>([[/http:\/\/127\.0\.0\.1:\d+\/api\/v1\/cloud/g, cloud.baseUrl]]);
  const here = (text: string) => [...assignedNow].reduce((result, [from, to]) => result.replaceAll(from, to), text);
  for (const { collection, assigned, body } of objects) {
    const created = cloud.create(collection, JSON.parse(here(JSON.stringify(body))));
    for (const [key, then] of Object.entries<string>(assigned)) assignedNow.set(then, created[key]);
  }
  const exported = here(read("stack.json"));
  stack.write("Pulumi.dev.yaml", `encryptionsalt: ${JSON.parse(exported).deployment.secrets_providers.state.salt}\n`);
  expect(await stack.pulumi(["stack", "import", "--file", stack.write("old.json", exported)])).toMatchObject({
    code: 0,
  });
  for (const [path, text] of Object.entries<string>(files)) stack.write(path, text);
  stack.program(read("program.txt"));

  const clean = `No changes to ${objects.length} resources.`;
  expect(await stack.cli(["plan", "--save-plan", "plan.json"])).toMatchObject(said(0, clean));
  expect(await stack.cli(["drift"])).toMatchObject(said(0, "No drift"));
  expect((await stack.preview()).changes).toEqual({});
  const applied = await stack.cli(["apply", "--yes", "--plan", "plan.json", "--exact"]);
  expect(applied).toMatchObject(said(0, clean));
  expect(applied.output).not.toMatch(/warning|CANARY/);
  expect(cloud.writes).toEqual([]);
});
