import { appendFileSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { stableJson } from "../../provider/core/json";
import type { EmulatorConsole } from "../../provider/emulator";
import { agent } from "../../provider/kinds/agent";
import { hasIneffectiveDefault } from "../../provider/kinds/agent/unsupported";
import { parseObject } from "../../provider/kinds/observe";
import { makeFleet, NEWER_TYPE } from "../files/fleet";
import { contentsOf, TOOLSET } from "../files/support";
import { succeeded } from "../support/process";
import { startStack } from "../support/stack";
import { runVendorScript } from "../vendor-sdk/run";

const PROGRAM = 'qoder.agentsFromDirectory("agents");';
const QUICK = { args: ["--parallel", "64"], env: { PULUMI_SKIP_CHECKPOINTS: "true" } };

/** An account's agents, with each id on a roster replaced by what that member is. */
function meaningOf(account: EmulatorConsole): string[] {
  const textOf = (id: string): string =>
    stableJson(parseObject(agent, account.agent(id)).spec).replace(/agent_(?!toolset)\w+/g, textOf);
  return account
    .agents()
    .map(({ id }) => textOf(id))
    .sort();
}

it("imports 200 varied agents with no write, and deploys the same folder to a second account", async () => {
  await using stack = await startStack({ emulator: { extraToolTypes: [NEWER_TYPE] } });
  const { cloud } = stack;
  const folder = join(stack.dir, "agents");
  makeFleet(cloud, 199);
  const tools = [{ type: TOOLSET, enabled_tools: ["Read"] }];
  await runVendorScript("make_agent", cloud, { name: "From Python", model: "auto", system: "Hi\n", tools });
  cloud.clearRequests();

  const imported = succeeded("import", await stack.cli(["import", "--all", "--out", "agents"]));
  expect(imported.stdout).toContain("200 written");
  // Some of the fleet restrict a toolset only in default_config. Nothing else is warned of.
  const open = cloud.agents().filter(({ tools }) => tools.some(hasIneffectiveDefault));
  expect(imported.stderr.trim().split("\n")).toEqual(open.map(() => expect.stringContaining("reads it as a grant")));
  expect(await stack.cli(["validate", "agents"])).toMatchObject({ code: 0, stdout: "200 agent files are valid.\n" });
  const { output } = await stack.up(PROGRAM, QUICK);
  expect(output).toMatch(/from-python: adopts \w+ as it is/);
  expect(cloud.writes).toEqual([]);

  appendFileSync(join(folder, "reviewer.yaml"), "# edited\nprotect: true\n");
  const edited = contentsOf(folder);
  expect((await stack.cli(["import", "--all", "--out", "agents"])).stdout).toContain("0 written, 0 updated, 200 kept");
  expect(contentsOf(folder)).toEqual(edited);

  const second = cloud.addAccount("pt-second");
  await using other = await startStack({ cloud, name: "prod", env: { QODER_ACCESS_TOKEN: "pt-second" } });
  cpSync(folder, join(other.dir, "agents"), { recursive: true });
  await other.up(PROGRAM, QUICK);
  expect(meaningOf(second)).toEqual(meaningOf(cloud));
});

it("pulls a console edit into the file of an agent that the stack made, and rolls it back", async () => {
  await using stack = await startStack({ dialect: "replace" });
  const text = `---
model: auto # cheap
tools: [{type: ${TOOLSET}, enabled_tools: [Read, Bash]}]
mcp_servers: [{ name: git, url: { $var: url } }]
---
Review.
`;
  const path = stack.write("agents/reviewer.md", text);
  await stack.up('qoder.agentsFromDirectory("agents", { vars: { url: pulumi.secret("https://mcp.test/CANARY") } });', {
    settles: false,
  });
  const [{ id }] = stack.cloud.agents();
  stack.cloud.editAgent(id, { tools: [{ type: TOOLSET, enabled_tools: ["Read"] }] });
  stack.write("agents/reviewer.md", text.replace("Review.", "Not applied yet."));
  stack.cloud.clearRequests();

  const pulled = await stack.cli(["import", "--update", "--out", "agents"]);
  expect(pulled).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining("reviewer.md: tools") });
  expect(readFileSync(path, "utf8")).toBe(text.replace("Review.", "Not applied yet.").replace(", Bash", ""));

  const history = await stack.cli(["history", id]);
  expect(history.stdout).toMatch(/^2 .* lost Bash\n1 .* created; gained Bash/);
  const rolled = await stack.cli(["import", id, "--update", "--version", "1", "--out", "agents"]);
  expect(readFileSync(path, "utf8")).toBe(text.replace("Review.", "Not applied yet."));
  expect(rolled.stderr).toContain("system was not pulled");
  expect(history.output + rolled.output).not.toContain("CANARY");
  expect(stack.cloud.writes).toEqual([]);

  const invalid = await stack.cli(["validate", stack.write("bad.md", "# Notes")]);
  expect(invalid).toMatchObject({ code: 1, stderr: expect.stringContaining("bad.md:1: It has no front matter") });
});

it("writes no secret of the stack's state, or of a config that it once had", async () => {
  await using stack = await startStack();
  const text = "model: auto\nsystem: { $var: text }\n";
  const path = stack.write("agents/a.yaml", text);
  const program = `qoder.agentsFromDirectory("agents", { vars: { text: new pulumi.Config().getSecret("text") } });
    new qoder.Vault("v", { displayName: pulumi.secret("CANARY-vault") });`;
  await stack.pulumi(["config", "set", "--secret", "text", "CANARY-former"]);
  await stack.up(program, { settles: false });
  await stack.pulumi(["config", "rm", "text"]);
  stack.write("agents/a.yaml", "model: auto\n");
  await stack.up(program, { settles: false });
  const [{ id }] = stack.cloud.agents();
  stack.cloud.editAgent(id, { description: "See CANARY-vault" });

  const pulled = await stack.cli(["import", "--update", "--out", "agents"]);
  expect(pulled.stderr).toContain("description was not pulled: it contains a key, a token or a secret");
  const rolled = await stack.cli(["import", id, "--update", "--version", "1", "--out", "agents"]);
  expect(rolled.stderr).toContain("system was not pulled: it contains a key, a token or a secret");
  expect(readFileSync(path, "utf8")).toBe("model: auto\n");
  expect(pulled.output + rolled.output).not.toContain("CANARY");
});
