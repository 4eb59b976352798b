import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { checkout } from "../../scripts/system.mjs";
import { openGuide } from "../support/guide";
import { startMcp, tool } from "../support/mcp";
import { startStack } from "../support/stack";
import { startGitHub } from "../support/workflows";

it("with a lock, fails a plain preview on a misspelt denial, and no preview asks a server", async () => {
  const mcp = Object.assign(await startMcp(), { token: "server-canary" });
  const config = { url: { secret: `${mcp.url}?key=url-canary` } };
  await using stack = await startStack({ config, env: { QODER_MCP_TOKEN_GITHUB: mcp.token } });
  const agent = (name: string, denied: string) => `
    new qoder.Agent("${name}", {
      model: "auto",
      mcpServers: [{ name: "github", url: new pulumi.Config().requireSecret("url") }],
      tools: [qoder.tools.mcp("github", { deny: ["${denied}"] })],
    });`;

  // Without a lock, the misspelt denial is deployed as before.
  const first = await stack.up(agent("old", "delete_repo"), { args: ["--skip-preview=false"], settles: false });
  expect([first.output.includes("qoder.lock.json"), mcp.requests]).toEqual([false, []]);

  const locking = await stack.cli(["catalog", "--update"]);
  expect(locking.stdout).toContain("github (at a secret URL): 4 tools, newly locked");
  const asked = mcp.requests.length;

  const refused = await stack.preview(agent("old", "delete_repo") + agent("new", "delete_repo"));
  expect(refused.code).not.toBe(0);
  expect(refused.output).toContain(
    'new: tools denies "delete_repo", which the server github does not have in qoder.lock.json. Did you mean "delete_repository"?',
  );

  stack.program(agent("old", "delete_repo") + agent("new", "delete_repository"));
  const plan = await stack.cli(["plan"]);
  expect(plan.code, plan.output).toBe(2);
  expect(plan.stdout).toContain(
    "mcp:github/* covers 3 locked tools, and any added later: create_issue, delete_ref, get_issue",
  );
  expect(plan.stdout).toContain('warning: old: tools denies "delete_repo"');
  expect(mcp.requests).toHaveLength(asked);

  mcp.tools.push(tool("push"));
  const check = await stack.cli(["catalog", "--check"]);
  expect([check.code, check.stdout]).toEqual([2, expect.stringContaining("new push: gained by agents/old (unasked)")]);
  expect(check.stdout).toContain(
    'qoder.tools.mcp("github", { allow: ["create_issue", "delete_ref", "delete_repository", "get_issue"] })',
  );

  const workflow = ".github/workflows/drift.yml";
  stack.write(workflow, readFileSync(join(checkout, "examples/gitops", workflow)));
  const command = `#!/bin/sh\nexec node '${join(checkout, "dist/cli/main.js")}' "$@"\n`;
  chmodSync(stack.write("node_modules/.bin/pulumi-qoder", command), 0o755);
  const github = await startGitHub(stack.dir, stack.env);
  const nightly = await github.runJob("drift.yml", "drift", {
    only: ["Check the tool catalogs"],
    matrix: { stack: "dev" },
  });
  expect(nightly).toMatchObject({ code: 2, summary: expect.stringContaining("new push: gained by agents/old") });

  const lock = readFileSync(join(stack.dir, "qoder.lock.json"), "utf8");
  expect(lock + [locking, refused, plan, check].map(({ output }) => output).join()).not.toMatch(/canary/);
  expect(JSON.stringify(mcp.requests)).not.toContain(stack.cloud.token);
});

it("follows the guide", async () => {
  const mcp = Object.assign(await startMcp(), { token: "your-token" });
  const replace = { "https://mcp.example.com": mcp.origin };
  await using guide = await openGuide("docs/guides/pin-tool-catalogs.md", { replace });
  await guide.followUntil("catalog --check");
  mcp.tools.push(tool("push_files"));
  await guide.follow();
  expect(guide.outputs.join()).toContain("custom:search");
});
