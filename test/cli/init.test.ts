import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { parse } from "yaml";
import * as context from "../../provider/cli/context";
import { runInit } from "../../provider/cli/init/init";
import { checkStackName, projectNameFor } from "../../provider/cli/init/names";
import { renderRepository } from "../../provider/cli/init/repository";
import { linkPackages } from "../../scripts/sandbox.mjs";
import { checkout } from "../../scripts/system.mjs";
import { startCloud } from "../api/support";
import { exampleFolder } from "../support/examples";
import { contentsOf } from "../support/init";
import { start } from "../support/process";

/** An empty folder of this name, and `init` in it with no engine on PATH. */
function newFolder(name = "shop", { installed = true } = {}) {
  const root = mkdtempSync(join(tmpdir(), "pulumi-qoder-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  if (installed) linkPackages(root);
  const cwd = join(root, name);
  mkdirSync(cwd);
  const init = (args: string[] = [], env = {}) =>
    start(process.execPath, [join(checkout, "dist/cli/main.js"), "init", ...args], { cwd, env }).done;
  return { cwd, init };
}

it("writes examples/gitops", async () => {
  const { cwd, init } = newFolder("gitops");
  expect(await init(["--stack", "production"])).toMatchObject({ code: 0, stderr: "" });
  const { "package.json": _writtenByNpm, ...example } = contentsOf(exampleFolder("gitops"));
  expect(contentsOf(cwd)).toEqual(example);
});

it("keeps what exists, and adds no program or agent to a project that has its own", async () => {
  const { cwd, init } = newFolder();
  const own = { "Pulumi.yml": "name: own\n", "README.md": "Ours.", "qoder/notes.txt": "Ours." };
  mkdirSync(join(cwd, "qoder"));
  for (const [path, text] of Object.entries(own)) writeFileSync(join(cwd, path), text);
  symlinkSync("missing", join(cwd, ".gitignore"));

  const { code, stdout, stderr } = await init();
  expect([code, existsSync(join(cwd, "missing"))]).toEqual([0, false]);
  expect(stdout).toContain("kept  README.md");
  expect(stderr).toContain('calls qoder.fromDirectory("qoder")');
  rmSync(join(cwd, ".gitignore"));
  rmSync(join(cwd, ".github"), { recursive: true });
  expect(contentsOf(cwd)).toEqual(own);
});

it("writes nothing where the package is not installed", async () => {
  const { cwd, init } = newFolder("shop", { installed: false });
  expect(await init()).toMatchObject({ code: 1, stderr: expect.stringContaining("pulumi-qoder is not installed") });
  expect(contentsOf(cwd)).toEqual({});
});

it("imports with the environment's settings, keeps secrets out, and changes nothing the second time", async () => {
  const cloud = await startCloud();
  cloud.createAgent({ name: "Triage", model: "ultimate" });
  const vault_id = cloud.create("vaults", { display_name: "keys" }).id;
  cloud.create("credentials", {
    vault_id,
    auth: { type: "environment_variable", secret_name: "DB", secret_value: "hunter2" },
  });
  const { cwd, init } = newFolder();
  const { code, stdout } = await init(["--import", "--stack", "prod"], cloud.env);
  expect([code, cloud.writes]).toEqual([0, []]);
  expect(stdout).toContain("To take the account over");

  const files = contentsOf(cwd);
  expect(Object.keys(files).filter((path) => path.startsWith("qoder/agents"))).toEqual([
    expect.stringContaining("triage"),
  ]);
  expect(files["qoder/_adopt.prod.yaml"]).toContain(vault_id);
  expect(files["index.mjs"]).toMatch(/config\.getSecret\("credentials\.\S+\.auth\.secret_value"\)/);
  expect(JSON.stringify(files)).not.toContain("hunter2");

  expect(await init(["--import", "--stack", "prod"], cloud.env)).toMatchObject({ code: 0, stderr: "" });
  expect(contentsOf(cwd)).toEqual(files);
});

it("keeps the secrets of a stack that exists out of the files", async () => {
  const cloud = await startCloud();
  cloud.createAgent({ name: "triage", model: "ultimate", system: "The code is CANARY-1234." });
  const { cwd } = newFolder();
  writeFileSync(join(cwd, "Pulumi.yaml"), "name: shop\n");
  writeFileSync(join(cwd, "Pulumi.dev.yaml"), "{}\n");
  vi.spyOn(context, "openStack").mockReturnValue({
    stackName: async () => "dev",
    env: cloud.env,
    projectName: async () => "shop",
    config: async () => ({ "shop:code": { value: "CANARY-1234", secret: true } }),
    exportState: async () => ({}),
  } as any);
  for (const stream of [process.stdout, process.stderr]) vi.spyOn(stream, "write").mockReturnValue(true);
  await runInit({ cwd, stack: "dev", import: true, yes: true }).finally(() => vi.restoreAllMocks());
  expect(contentsOf(cwd)["qoder/agents/triage.yaml"]).toContain("$var: agents.triage.system");
  expect(JSON.stringify(contentsOf(cwd))).not.toContain("CANARY");
});

it("writes nothing if the import fails, and the example agent if the account is empty", async () => {
  const cloud = await startCloud();
  const { cwd, init } = newFolder();
  expect(await init(["--import"])).toMatchObject({ code: 1, stderr: expect.stringContaining("QODER_ACCESS_TOKEN") });
  expect(contentsOf(cwd)).toEqual({});
  expect(await init(["--import"], cloud.env)).toMatchObject({ code: 0 });
  expect(Object.keys(contentsOf(cwd))).toContain("qoder/agents/reviewer.md");
});

it.for(["", "a b", "a\n", "-x", "..", "org/dev", "$(id)", "${{ a }}", 'a"', "生产", "a".repeat(101)])(
  "refuses the stack name %j",
  (name) => expect(() => checkStackName(name)).toThrow("--stack takes"),
);

it.for([
  ['my "agents": ${x}\n', "my-agents-x"],
  ["智能体", "agents"],
  ["qoder", "qoder-agents"],
  ["a".repeat(200), "a".repeat(100)],
])("makes a project's name of the folder %j", ([folder, name]) => expect(projectNameFor(folder!)).toBe(name));

it.for([
  ["true", "QODER_TOKEN_TRUE"],
  ["1.10", "QODER_TOKEN_1_10"],
  ["eu-prod", "QODER_TOKEN_EU_PROD"],
  ["__PROJECT__", "QODER_TOKEN___PROJECT__"],
])("keeps the name %s text in YAML", ([name = "", token]) => {
  const files = renderRepository({ project: `${name}0`, stack: name, variables: [] });
  const read = (path) => parse(files.get(path)!);
  expect(read("Pulumi.yaml").name).toBe(`${name}0`);
  expect(read(".github/workflows/deploy.yml").jobs.deploy.with.stack).toBe(name);
  expect(read(".github/workflows/drift.yml").jobs.drift.strategy.matrix.include).toEqual([{ stack: name, token }]);
});

it("keeps a variable's name text in the program", () => {
  const variables = ['a"); throw 1; //', "b\n`${c}`", "凭据.token"];
  const program = renderRepository({ project: "shop", stack: "dev", variables }).get("index.mjs")!;
  const vars = /const vars = (\{.*?\n\});/s.exec(program)![1];
  const values = new Function("config", `return ${vars}`)({ getSecret: (name) => name });
  expect(Object.entries(values)).toEqual(variables.map((name) => [name, name]));
});
