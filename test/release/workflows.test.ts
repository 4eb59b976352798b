// What the workflows ask of GitHub. gitops.test.ts runs their plans and applies.
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { ensureProgram } from "../../scripts/programs.mjs";
import { linkPackages } from "../../scripts/sandbox.mjs";
import { checkout } from "../../scripts/system.mjs";
import { exampleFolder } from "../support/examples";
import { run } from "../support/process";
import { evaluate, fillIn, readWorkflow, startGitHub } from "../support/workflows";

const example = exampleFolder("gitops");

it("writes workflows that actionlint accepts for a project in a subfolder", async () => {
  const top = mkdtempSync(join(tmpdir(), "pulumi-qoder-"));
  onTestFinished(() => rmSync(top, { recursive: true }));
  linkPackages(top);
  await run("git", ["init", "--quiet", "--initial-branch", "trunk"], { cwd: top });
  const cwd = join(top, "infra/our agents");
  mkdirSync(cwd, { recursive: true });
  const stacks = ["acme/1.0", "acme/eu-west", "queue"].flatMap((name) => ["--stack", name]);
  await run(process.execPath, [join(checkout, "dist/cli/main.js"), "init", ...stacks], { cwd });

  await run(join(ensureProgram("actionlint"), "actionlint"), [], { cwd: top });
  expect(readdirSync(join(top, ".github/workflows"))).toContain("infra-our-agents-deploy.yml");
  expect(readWorkflow(top, "infra-our-agents-deploy.yml").on.push.branches).toContain("trunk");

  // The steps run in the project's folder, and an error's text stays text in the comment.
  mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true });
  const command = join(cwd, "node_modules/.bin/pulumi-qoder");
  writeFileSync(command, "#!/bin/sh\nprintf 'error: @all\\n```\\n# $(id)\\n' >&2; exit 1\n");
  chmodSync(command, 0o755);
  const github = await startGitHub(top);
  await github.runJob("infra-our-agents-review.yml", "plan", { matrix: { stack: "queue" }, only: ["Plan", "Comment"] });
  expect(github.comments[0]!.body).toContain("\n\n    error: @all\n    ```\n    # $(id)\n");
});

it("comments even if the set-up failed, and rewrites only its own comment for that stack", async () => {
  const github = await startGitHub(example);
  const comment = (stack) => github.runJob("review.yml", "plan", { matrix: { stack }, only: ["Comment"] });
  github.comments.push({ id: 1, user: { login: "ada" }, body: "<!-- pulumi-qoder review staging --> Mine." });
  for (const stack of ["staging", "staging-eu", "staging"]) expect(await comment(stack)).toMatchObject({ code: 0 });
  expect(github.comments.map(({ body }) => body)).toEqual([
    expect.stringContaining("Mine."),
    expect.stringMatching(/plan for `staging` failed.*acme\/app\/actions\/runs\/500/s),
    expect.stringContaining("plan for `staging-eu` failed"),
  ]);
  expect(github.requests.at(-1)).toBe("PATCH issues/comments/2");
});

it("cancels an older run that waits for approval, and lets one that is working finish", async () => {
  const github = await startGitHub(example);
  const statuses = ["completed", "waiting", "in_progress", "in_progress", "in_progress", "waiting"];
  github.runs.push(...statuses.map((status, index) => ({ id: (index + 1) * 100, run_number: index + 1, status })));
  let polls = 0;
  github.onRequest = (route) => {
    if (route.startsWith("GET")) polls++;
    if (polls === 2 && route.startsWith("GET")) github.runs[2]!.status = "completed";
    if (polls === 3 && route.startsWith("GET")) github.runs[3]!.status = "waiting";
  };
  expect(await github.runJob("deploy.yml", "queue")).toMatchObject({ code: 0 });
  expect(github.requests.filter((route) => route.startsWith("POST"))).toEqual([
    "POST actions/runs/200/cancel",
    "POST actions/runs/400/cancel",
  ]);
  expect(polls).toBe(4);

  github.isDown = true;
  expect(await github.runJob("deploy.yml", "queue")).toMatchObject({ code: 1 });
});

it.for([
  ["someone approved this stack", { approved: ["staging-approval", "production-approval"] }, 0],
  ["the environment has no reviewers", {}, 1],
  ["only another stack was approved", { approved: ["staging-approval"] }, 1],
  ["GitHub cannot be asked", { approved: ["production-approval"], isDown: true }, 1],
] as const)("lets a gated plan through only with an approval: %s", async ([, state, code]) => {
  const github = Object.assign(await startGitHub(example), state);
  const contexts = {
    inputs: { stack: "acme/production", name: "production", revert: false },
    needs: { plan: { outputs: { gated: "true" } } },
  };
  expect(fillIn(readWorkflow(example, "stack.yml").jobs.apply.environment, contexts)).toBe("production-approval");
  const result = await github.runJob("stack.yml", "apply", { ...contexts, only: ["Check the approval"] });
  expect(result.code).toBe(code);
});

it("deploys only the default branch, and reviews neither a fork nor Dependabot", () => {
  const deploys = (ref) =>
    evaluate(readWorkflow(example, "deploy.yml").jobs.queue.if, {
      github: { ref, event: { repository: { default_branch: "trunk" } } },
    });
  expect(["refs/heads/trunk", "refs/heads/main", "refs/tags/trunk"].map(deploys)).toEqual([true, false, false]);

  const reviews = (actor, full_name) =>
    evaluate(readWorkflow(example, "review.yml").jobs.plan.if, {
      github: { actor, repository: "acme/app", event: { pull_request: { head: { repo: { full_name } } } } },
    });
  expect([reviews("ada", "acme/app"), reviews("ada", "ada/app"), reviews("dependabot[bot]", "acme/app")]).toEqual([
    true,
    false,
    false,
  ]);
});

it("expands nothing into a shell, never runs the package by name, and fetches LFS files", () => {
  const steps = readdirSync(join(example, ".github/workflows")).flatMap((file) =>
    Object.values<any>(readWorkflow(example, file).jobs).flatMap(({ steps = [] }) => steps),
  );
  const [scripts, checkouts] = [steps.filter(({ run }) => run), steps.filter(({ uses }) => /checkout/.test(uses))];
  expect(Math.min(scripts.length, checkouts.length)).toBeGreaterThan(4);
  for (const { run } of scripts) expect(run).not.toMatch(/\$\{\{|npx|npm exec/);
  for (const step of checkouts) expect(step.with).toMatchObject({ lfs: true, "persist-credentials": false });
});

it.for([
  [{}, 0],
  [{ blocked: true }, 3],
] as const)("fails the plan job only for a plan that no approval can lift: %j", async ([plan, code]) => {
  const top = mkdtempSync(join(tmpdir(), "pulumi-qoder-"));
  onTestFinished(() => rmSync(top, { recursive: true }));
  cpSync(join(example, ".github"), join(top, ".github"), { recursive: true });
  mkdirSync(join(top, "node_modules/.bin"), { recursive: true });
  writeFileSync(join(top, "package.json"), "{}");
  const script = `#!/bin/sh\necho '${JSON.stringify(plan)}' > "$RUNNER_TEMP/plan.json"; exit 3\n`;
  writeFileSync(join(top, "node_modules/.bin/pulumi-qoder"), script, { mode: 0o755 });
  const github = await startGitHub(top);
  const result = await github.runJob("stack.yml", "plan", { inputs: { stack: "production" }, only: ["Plan"] });
  expect(result, result.log).toMatchObject({ code, outputs: { gated: "true" } });
});
