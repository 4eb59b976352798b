import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { checkout } from "../../scripts/system.mjs";
import { startExample } from "../support/examples";
import { readWorkflow, startGitHub } from "../support/workflows";

it("takes a change from a pull request to production with the workflows' own steps", async () => {
  await using stack = await startExample("gitops", { name: "staging" });
  const { cloud } = stack;
  const production = cloud.addAccount("pt-production");
  const edit = (file, from, to) => stack.write(file, readFileSync(join(stack.dir, file), "utf8").replace(from, to));
  await stack.pulumi(["stack", "init", "production"]);
  const command = `#!/bin/sh\nexec node '${join(checkout, "dist/cli/main.js")}' "$@"\n`;
  chmodSync(stack.write("node_modules/.bin/pulumi-qoder", command), 0o755);

  const github = await startGitHub(stack.dir, stack.env);
  const secrets = { QODER_TOKEN_STAGING: cloud.token, QODER_TOKEN_PRODUCTION: "pt-production" };
  const inStaging = (file, job, more = {}) => {
    const [matrix] = readWorkflow(stack.dir, file).jobs[job].strategy.matrix.include;
    return github.runJob(file, job, { matrix, secrets, ...more });
  };
  // A self-managed backend calls its one organization "organization".
  const called = (name, revert = false) => ({
    inputs: { stack: `organization/${name}`, name, revert },
    secrets: { QODER_ACCESS_TOKEN: secrets[`QODER_TOKEN_${name.toUpperCase()}`] },
  });
  const plan = (name = "staging") => github.runJob("stack.yml", "plan", called(name));
  const apply = (planned, name = "staging", revert = false) =>
    github.runJob("stack.yml", "apply", { ...called(name, revert), needs: { plan: planned }, downloads: planned });

  // The first push fails for want of a secret, and the second rewrites that comment.
  expect(await inStaging("review.yml", "plan")).toMatchObject({ code: 1 });
  expect(github.comments).toMatchObject([{ body: expect.stringMatching(/failed.*githubToken/s) }]);
  for (const name of ["staging", "production"])
    await stack.pulumi(["config", "set", "--stack", name, "--secret", "githubToken", `CANARY-${name}`]);
  expect(await inStaging("review.yml", "plan")).toMatchObject({ code: 0 });
  expect(github.comments).toMatchObject([{ body: expect.stringMatching(/\*\*widens\*\* \| `reviewer`.*Grep, Read/) }]);
  expect(github.comments[0]!.body).toContain("debug");
  expect(github.comments[0]!.body).toMatch(/\n\n### Agent tests\n\n1 passed, 0 failed/);
  cloud.configure({ model: () => ({ reply: "LGTM" }) });
  expect(await inStaging("review.yml", "plan", { only: ["Test", "Comment"] })).toMatchObject({ code: 2 });
  expect(github.comments).toMatchObject([{ body: expect.stringContaining("| **fail** | `agents/reviewer` |") }]);
  expect(github.comments[0]!.body).not.toContain("CANARY");

  for (const name of ["staging", "production"]) {
    const planned = await plan(name);
    expect(planned).toMatchObject({ code: 0, outputs: { gated: "true" } });
    expect(await apply(planned, name)).toMatchObject({ code: 1, log: expect.stringContaining("Nobody approved") });
    github.approved.push(`${name}-approval`);
    const applied = await apply(planned, name);
    expect(applied, applied.log).toMatchObject({ code: 0, summary: expect.stringContaining("10 created") });
    expect(applied.log).not.toContain("warning");
  }
  const agentIn = (account, name) => account.agents().find((agent) => agent.name === name);
  expect(agentIn(production, "Release lead").mcp_servers[0].url).toBe("https://mcp.example.com/github");
  expect(agentIn(cloud, "Release lead").mcp_servers[0].url).toBe("https://mcp.staging.example.com/github");

  expect(await inStaging("drift.yml", "drift")).toMatchObject({ code: 0 });
  const audit = await inStaging("audit.yml", "audit");
  expect(audit).toMatchObject({ code: 0, summary: expect.stringContaining("reviewer") });
  expect(await inStaging("audit.yml", "audit", { isPrivate: false })).toMatchObject({ code: 0, summary: "", log: "" });

  cloud.create("vaults", { display_name: "stray" });
  cloud.editAgent(agentIn(cloud, "reviewer").id, { description: "Edited by hand." });
  const drift = await inStaging("drift.yml", "drift");
  expect(drift).toMatchObject({ code: 2, summary: expect.stringContaining("+Edited by hand.") });
  expect(drift.summary).toContain("`stray`");
  expect(await inStaging("drift.yml", "drift", { isPrivate: false })).toMatchObject({ code: 2, summary: "", log: "" });

  const reverting = await plan();
  expect(reverting).toMatchObject({ code: 0, summary: expect.stringContaining("**reverts**") });
  expect(await apply(reverting)).toMatchObject({ code: 3 });
  expect(await apply(reverting, "staging", true)).toMatchObject({ code: 0 });
  expect(agentIn(cloud, "reviewer").description).toBe("Reviews pull requests.");

  // A changed prompt needs no approval, and its plan covers no later change. A changed script needs one.
  github.approved.length = 0;
  edit("qoder/agents/reviewer.md", "the diff", "all");
  const reworded = await plan();
  expect(reworded).toMatchObject({ code: 0, outputs: { gated: "false" } });
  edit("qoder/environments/sandbox.yaml", "detachedHead false", "detachedHead true");
  expect(await apply(reworded)).toMatchObject({ code: 3 });
  expect(await plan()).toMatchObject({ code: 0, outputs: { gated: "true" } });

  cloud.revokeToken(cloud.token);
  expect(await inStaging("audit.yml", "audit")).toMatchObject({ code: 1 });
  expect((await plan()).code).toBe(1);
});
