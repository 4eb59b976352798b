import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { stringify } from "yaml";
import { afterAll, beforeAll, expect, it } from "vitest";
import { checkout, readJson } from "../../scripts/system.mjs";
import { exampleFolder } from "../support/examples";
import { openGuide } from "../support/guide";
import { followInit, freePort } from "../support/init";
import { run } from "../support/process";
import { startStack } from "../support/stack";
import type { Stack } from "../support/stack";

const repository = mkdtempSync(join(tmpdir(), "pulumi-qoder-repository-"));
const sources = { tarball: "", "git URL": `git+${pathToFileURL(repository)}` };
let packed: string[];

// Packing rebuilds dist/, which other tests are using, so it happens in a copy: the working tree, newly committed.
beforeAll(async () => {
  const listing = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: checkout });
  for (const file of listing.stdout.split("\0").filter((file) => file && existsSync(join(checkout, file)))) {
    cpSync(join(checkout, file), join(repository, file));
  }
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null" };
  const git = (...args: string[]) => run("git", args, { cwd: repository, env });
  await git("init");
  await git("add", ".");
  await git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Copy");

  symlinkSync(join(checkout, "node_modules"), join(repository, "node_modules"));
  cpSync(join(checkout, "dist/index.js"), join(repository, "dist/removed/index.js"));
  const [{ filename, files }] = JSON.parse((await run("npm", ["pack", "--json"], { cwd: repository })).stdout);
  sources.tarball = `file:${join(repository, filename)}`;
  packed = files.map(({ path }) => path);
});

afterAll(() => rmSync(repository, { recursive: true, force: true }));

it("ships neither the output of a removed module nor the compiler's cache", () => {
  expect(packed).toEqual(expect.arrayContaining(["dist/index.js", "dist/index.d.ts", "dist/agent.schema.json"]));
  expect(packed.filter((path) => /^dist\/removed|tsbuildinfo/.test(path))).toEqual([]);
});

const installers = {
  npm: ["install", "--prefer-offline", "--no-audit", "--no-fund"],
  pnpm: ["exec", "--yes", "--prefer-offline", "--", "pnpm@10", "install", "--prefer-offline"],
};

/** What `pulumi new typescript` writes. */
const usualTsconfig = {
  compilerOptions: {
    strict: true,
    outDir: "bin",
    target: "es2020",
    module: "commonjs",
    moduleResolution: "node",
    sourceMap: true,
    experimentalDecorators: true,
    pretty: true,
    noFallthroughCasesInSwitch: true,
    noImplicitReturns: true,
    forceConsistentCasingInFileNames: true,
  },
  files: ["index.ts"],
};

const declare = (name: string) =>
  `new qoder.Agent("${name}", { model: "ultimate", tools: [qoder.tools.builtIn({ allow: ["Read", "Grep"] })] });`;

async function up(stack: Stack, main: string, source: string) {
  stack.write("Pulumi.yaml", stringify({ name: stack.project, runtime: "nodejs", main }));
  stack.write(main, source);
  await stack.up(undefined, { settles: false });
}

/** Each leaves just one agent, named `<its key>-reviewer`. */
const programs = {
  async typescript(stack: Stack) {
    stack.write("tsconfig.json", JSON.stringify(usualTsconfig));
    await up(stack, "index.ts", `import * as qoder from "pulumi-qoder"; ${declare("typescript-reviewer")}`);
  },
  commonjs: (stack: Stack) =>
    up(stack, "main.js", `const qoder = require("pulumi-qoder"); ${declare("commonjs-reviewer")}`),
  esm: (stack: Stack) => up(stack, "main.mjs", `import * as qoder from "pulumi-qoder"; ${declare("esm-reviewer")}`),
  async inline(stack: Stack) {
    stack.write("deploy.mjs", readFileSync(join(exampleFolder("automation"), "deploy.mjs")));
    await run(process.execPath, ["deploy.mjs", "inline"], { cwd: stack.dir, env: stack.env });
  },
};

const asInCheckout = (...names: string[]) =>
  Object.fromEntries(
    names.map((name) => [name, readJson(join(checkout, "node_modules", name, "package.json")).version]),
  );

it.for([
  { source: "tarball", installer: "npm", runs: ["typescript", "esm"] },
  { source: "git URL", installer: "npm", runs: ["commonjs", "inline"] },
  { source: "tarball", installer: "pnpm", runs: ["typescript", "commonjs", "esm", "inline"] },
] as const)("deploys after $installer installs it from a $source: $runs", async ({ source, installer, runs }) => {
  await using stack = await startStack({ project: "automation", linked: false });
  rmSync(join(stack.dir, "index.js"));
  const dependencies = {
    "pulumi-qoder": sources[source],
    ...asInCheckout("@pulumi/pulumi", "typescript", "@types/node"),
  };
  stack.write("package.json", JSON.stringify({ name: "deployment", private: true, dependencies }));
  await run("npm", installers[installer], { cwd: stack.dir });

  // `init` starts from a folder that has only the installed package.
  const projectFiles = ["Pulumi.yaml", "Pulumi.dev.yaml"].map(
    (name) => [name, readFileSync(join(stack.dir, name))] as const,
  );
  for (const [name] of projectFiles) rmSync(join(stack.dir, name));
  await followInit(stack.dir, stack.env);
  for (const [name, bytes] of projectFiles) stack.write(name, bytes);

  for (const program of runs) {
    await programs[program](stack);

    const tools = [{ enabled_tools: ["Grep", "Read"] }];
    expect(stack.cloud.agents()).toMatchObject([{ name: `${program}-reviewer`, tools }]);
  }
});

it.for(["tarball", "git URL"] as const)("follows the tutorial, installed from a %s", async (source) => {
  const { version } = readJson(join(checkout, "package.json"));
  const replace = { [`../pulumi-qoder-${version}.tgz`]: sources[source], "8787": await freePort() };
  const env = { npm_config_prefer_offline: "true", npm_config_audit: "false" };
  await using guide = await openGuide("docs/guides/tutorial.md", { empty: true, linked: false, replace, env });

  await guide.follow();

  const headers = { authorization: "Bearer pt-tutorial" };
  const { data } = await (await fetch(`${guide.stack.env.QODER_BASE_URL}/agents`, { headers })).json();
  expect(data).toContainEqual(expect.objectContaining({ name: "triage", version: 2 }));
  expect(guide.stack.cloud.requests).toEqual([]);
});
