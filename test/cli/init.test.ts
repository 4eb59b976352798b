import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { parse } from "yaml";
import * as context from "../../provider/cli/context";
import { runInit } from "../../provider/cli/init/init";
import { parseStacks, projectNameFor } from "../../provider/cli/init/names";
import { linkPackages } from "../../scripts/sandbox.mjs";
import { checkout } from "../../scripts/system.mjs";
import { startCloud } from "../api/support";
import { exampleFolder } from "../support/examples";
import { contentsOf } from "../support/init";
import { run, start } from "../support/process";
import { readWorkflow } from "../support/workflows";

/** An empty folder of this name, and `init` in it with no engine on PATH. */
function newFolder(name = "shop", { installed = true } = {}) {
  const root = mkdtempSync(join(tmpdir(), "pulumi-qoder-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  if (installed) linkPackages(root);
  const cwd = join(root, name);
  mkdirSync(cwd, { recursive: true });
  const init = (args: string[] = [], env = {}) =>
    start(process.execPath, [join(checkout, "dist/cli/main.js"), "init", ...args], { cwd, env }).done;
  return { root, cwd, init };
}

function write(folder: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

const twoStacks = ["--stack", "staging", "--stack", "production"];

// After a change to templates/, run this file with --update. The example adds a file of each kind, and their values.
it("writes examples/gitops", async () => {
  const { cwd, init } = newFolder("gitops");
  expect(await init(twoStacks)).toMatchObject({ code: 0, stderr: "" });
  const { "Pulumi.staging.yaml": staging, "Pulumi.production.yaml": production, ...files } = contentsOf(cwd);
  expect([parse(staging!), parse(production!)]).toEqual([{ config: {} }, { config: {} }]);
  for (const [path, text] of Object.entries(files))
    await expect(text).toMatchFileSnapshot(join(exampleFolder("gitops"), path));
});

it("promotes through the stacks in their order, and names their organization", async () => {
  const { cwd, init } = newFolder();
  const { stdout } = await init(["true", "acme/1.10", "acme/eu-prod"].flatMap((name) => ["--stack", name]));
  const { queue: _queue, ...jobs } = readWorkflow(cwd, "deploy.yml").jobs;
  expect(jobs).toMatchObject({
    "deploy-true": { needs: "queue", with: { stack: "true", name: "true" } },
    "deploy-1_10": { needs: "deploy-true", with: { stack: "acme/1.10", name: "1.10" } },
    "deploy-eu-prod": { needs: "deploy-1_10", secrets: { QODER_ACCESS_TOKEN: "${{ secrets.QODER_TOKEN_EU_PROD }}" } },
  });
  expect(readWorkflow(cwd, "drift.yml").jobs.drift.strategy.matrix.include).toEqual([
    { stack: "true", token: "QODER_TOKEN_TRUE" },
    { stack: "acme/1.10", token: "QODER_TOKEN_1_10" },
    { stack: "acme/eu-prod", token: "QODER_TOKEN_EU_PROD" },
  ]);
  expect(stdout).toContain("  pulumi stack init acme/eu-prod\n");
  expect(existsSync(join(cwd, "Pulumi.eu-prod.yaml"))).toBe(true);
  expect((await init(["--stack", "true", "--stack", "us"])).stderr).toContain("was kept, and does not deploy us.");
});

it("puts the workflows of a subfolder at the top of the repository, and follows its branch and lock file", async () => {
  const { root, cwd, init } = newFolder("infra/agents");
  await run("git", ["init", "--quiet"], { cwd: root });
  await run("git", ["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/v2"], { cwd: root });
  write(root, { "infra/package-lock.json": "{}", "infra/node_modules/.bin/pulumi-qoder": "" });

  expect((await init([], { PATH: process.env.PATH })).stdout).toContain(
    "wrote ../../.github/workflows/infra-agents-review.yml",
  );
  expect(existsSync(join(cwd, ".github"))).toBe(false);
  expect(readWorkflow(root, "infra-agents-deploy.yml")).toMatchObject({
    on: { push: { branches: ["release/v2"], paths: expect.arrayContaining(["infra/agents/**"]) } },
    jobs: { "deploy-dev": { uses: "./.github/workflows/infra-agents-stack.yml" } },
  });
  const { defaults, jobs } = readWorkflow(root, "infra-agents-stack.yml");
  expect(defaults.run["working-directory"]).toBe("infra/agents");
  expect(jobs.plan.steps.find(({ name }) => name === "Plan").run).toContain("../node_modules/.bin/pulumi-qoder plan");
  const setup = parse(contentsOf(join(root, ".github"))["actions/infra-agents-setup/action.yml"]!);
  expect(setup.runs.steps.at(-1)).toMatchObject({ run: "npm ci", "working-directory": "infra" });
});

it("takes other names where the repository has a deploy.yml of its own, and warns of another package manager", async () => {
  const { cwd, init } = newFolder();
  write(cwd, { ".github/workflows/deploy.yml": "name: Deploy the site\n", "pnpm-lock.yaml": "" });
  expect((await init()).stderr).toContain("this project has pnpm-lock.yaml");
  expect(readWorkflow(cwd, "deploy.yml")).toEqual({ name: "Deploy the site" });
  expect(readWorkflow(cwd, "qoder-deploy.yml").jobs["deploy-dev"].uses).toContain("qoder-stack.yml");
  expect((await init()).stdout).not.toContain("wrote");
});

it("refuses a subfolder whose name a workflow would run", async () => {
  const { root, cwd, init } = newFolder("${{ secrets.A }}");
  mkdirSync(join(root, ".git"));
  expect(await init()).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot name the folder") });
  expect(contentsOf(cwd)).toEqual({});
});

it("keeps what exists, and adds no program or agent to a project that has its own", async () => {
  const { cwd, init } = newFolder();
  const own = { "Pulumi.yml": "name: own\n", "README.md": "Ours.", "qoder/notes.txt": "Ours." };
  write(cwd, { ...own, "Pulumi.dev.yaml": "{}" });
  symlinkSync("missing", join(cwd, ".gitignore"));

  const { code, stdout, stderr } = await init();
  expect([code, existsSync(join(cwd, "missing"))]).toEqual([0, false]);
  expect(stdout).toContain("kept  README.md");
  expect(stderr).toContain('calls qoder.fromDirectory("qoder")');
  rmSync(join(cwd, ".gitignore"));
  rmSync(join(cwd, ".github"), { recursive: true });
  expect(contentsOf(cwd)).toMatchObject(own);
  expect(Object.keys(contentsOf(cwd)).filter((path) => /^(index|Pulumi.yaml|qoder.agents)/.test(path))).toEqual([]);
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
  const { code, stdout } = await init(["--import", ...twoStacks], cloud.env);
  expect([code, cloud.writes]).toEqual([0, []]);
  expect(stdout).toContain("To take the account over");

  const files = contentsOf(cwd);
  expect(Object.keys(files).filter((path) => path.startsWith("qoder/agents"))).toEqual([
    expect.stringContaining("triage"),
  ]);
  expect(files["qoder/_adopt.production.yaml"]).toContain(vault_id);
  expect(files).not.toHaveProperty(["qoder/_adopt.staging.yaml"]);
  expect(stdout).toMatch(/init staging\n {2}pulumi config set --secret credentials\.\S+\.secret_value\n/);
  expect(JSON.stringify(files)).not.toContain("hunter2");

  expect(await init(["--import", ...twoStacks], cloud.env)).toMatchObject({ code: 0, stderr: "" });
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
  await runInit({ cwd, stack: ["dev"], import: true, yes: true }).finally(() => vi.restoreAllMocks());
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

it.for(["", "a b", "a\n", "-x", "..", "org/", "a/b/c", "a,b", "$(id)", "${{ a }}", 'a"', "生产", "a".repeat(101)])(
  "refuses the stack name %j",
  (name) => expect(() => parseStacks([name])).toThrow("--stack takes"),
);

it.for([
  ['my "agents": ${x}\n', "my-agents-x"],
  ["智能体", "agents"],
  ["qoder", "qoder-agents"],
  ["a".repeat(200), "a".repeat(100)],
])("makes a project's name of the folder %j", ([folder, name]) => expect(projectNameFor(folder!)).toBe(name));

it("refuses two stacks that would share a secret", () => {
  expect(() => parseStacks(["a/eu-prod", "b/EU_prod"])).toThrow("would share the secret QODER_TOKEN_EU_PROD");
});
