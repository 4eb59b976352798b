import { expect, it } from "vitest";
import { startStack } from "../support/stack";

const PACK = `
const { PolicyPack } = require("@pulumi/policy"), guard = require("pulumi-qoder/policy");
new PolicyPack("guardrails", {
  policies: [guard.noUnattendedBash(), guard.noOpenToolset(), guard.allowedMcpHosts(), guard.allowedModels({ models: ["auto"] }), guard.requiredMetadata()],
});`;

const program = (grants: string, host: string) => `
const first = new qoder.Agent("first", { model: "auto", metadata: { owner: "qa" } });
new qoder.Agent("worker", {
  model: "auto",
  metadata: { owner: "qa" },
  mcpServers: [{ name: "git", url: pulumi.secret("https://${host}/CANARY") }],
  tools: first.id.apply(() => [qoder.tools.builtIn(${grants})]),
});
qoder.Agent.get("read", first.id);`;

it("blocks unattended Bash, also where a preview cannot know it, and passes the same agent with ask", async () => {
  await using stack = await startStack();
  const config = stack.write("limits.json", JSON.stringify({ "allowed-mcp-hosts": { hosts: ["mcp.example.com"] } }));
  const args = ["--policy-pack", await stack.policyPack(PACK), "--policy-pack-config", config];

  stack.program(program('{ allow: ["Bash"] }', "canary.test"));
  const blocked = await stack.pulumi(["up", "--yes", "--skip-preview", ...args]);
  expect(blocked.code).not.toBe(0);
  expect(blocked.output).toContain("worker may run Bash unasked");
  expect(blocked.output).toContain("worker has the MCP server git on a host that is not allowed (mcp.example.com)");
  expect(blocked.output).not.toMatch(/canary/i);
  expect(stack.cloud.agents().map(({ name }) => name)).toEqual(["first"]);

  for (const command of [["plan"], ["apply", "--yes"]]) {
    const refused = await stack.cli([...command, ...args]);
    expect(refused.code).toBe(1);
    expect(refused.stderr).toContain("worker may run Bash unasked");
    expect(refused.stderr).toContain("on a host that is not allowed");
  }

  await stack.up(program('{ ask: ["Bash"] }', "mcp.example.com"), { args, settles: false });
  expect(stack.cloud.agents().map(({ name }) => name)).toEqual(["worker", "first"]);
});
