// Follows the guides on shipping a change, each in a repository that `init` wrote.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { checkout } from "../../scripts/system.mjs";
import { openGuide } from "../support/guide";
import { named } from "../support/pipeline";
import { run } from "../support/process";
import type { Stack } from "../support/stack";

const REVIEWER = "qoder/agents/reviewer.md";
const read = (stack: Stack, path: string) => readFileSync(join(stack.dir, path), "utf8");

async function succeed(stack: Stack, line: string) {
  const result = await stack.cli(line.split(" "));
  expect(result.code, result.output).toBe(0);
  return result;
}

/** Opens a guide in a folder where the package has just been installed. */
async function open(name: string, replace?: Record<string, string>) {
  const guide = await openGuide(`docs/guides/${name}.md`, { empty: true, replace });
  guide.stack.write("package.json", "{}");
  return guide;
}

/** Opens a guide whose reader has run `init`, added these files and deployed. */
async function openDeployed(name: string, files: Record<string, string> = {}, config?: Record<string, unknown>) {
  const guide = await open(name);
  const { stack } = guide;
  await succeed(stack, "init");
  await stack.pulumi(["stack", "init", "dev"]);
  if (config) await stack.configure(config);
  for (const [path, text] of Object.entries(files)) stack.write(path, text);
  await succeed(stack, "apply --yes");
  return guide;
}

it("deploys one folder to two accounts, and keeps an incident in production out of staging", async () => {
  await using guide = await open("staging-to-production");
  const { stack } = guide;
  const [staging, production] = ["pt-staging", "pt-production"].map((token) => stack.cloud.addAccount(token));
  await guide.follow();

  const summaryOf = (account) => {
    const agents = Object.fromEntries(account.agents().map((agent) => [agent.name, agent]));
    const [{ id, schedule, status }] = account.list("deployments");
    const { model, mcp_servers } = agents.refunds;
    const bash = account.toolAccess(agents.refunds.id, "Bash");
    const secret = /\w+-s3cret/.exec(JSON.stringify(account.reveal(id).environment_variables))?.[0];
    return [model.id ?? model, schedule.expression, mcp_servers[0].url, secret, "smoke" in agents, status, bash];
  };
  const inStaging = ["lite", "0 3 * * 1", "https://crm.staging.example.com/mcp", "staging-s3cret", true];
  const inProduction = ["ultimate", "0 3 * * *", "https://crm.example.com/mcp", "production-s3cret", false];
  expect(summaryOf(staging)).toEqual([...inStaging, "active", "asks"]);
  expect(summaryOf(production)).toEqual([...inProduction, "active", "asks"]);
  expect(read(stack, "index.mjs")).toBe(readFileSync(join(checkout, "templates/index.mjs"), "utf8"));

  const { stdout } = await stack.cli(["diff", "staging", "production", "--format", "json"]);
  const { differences } = JSON.parse(stdout);
  expect(
    differences.map(({ address, onlyIn, leaves }) => [address, onlyIn ?? leaves.map((it) => it.path.join("."))]),
  ).toEqual([
    ["agents/refunds", ["model", "mcpServers.crm.url"]],
    ["agents/smoke", "staging"],
    ["deployments/nightly", ["schedule.expression", "environmentVariables.CRM_TOKEN"]],
  ]);
  expect([stdout, ...guide.outputs].join()).not.toMatch(/s3cret|pt-staging|pt-production/);

  await succeed(stack, "revoke Bash --agent refunds --pause --yes --stack production");
  await succeed(stack, "import --update --stack production");
  await succeed(stack, "plan --stack staging");
  stack.cloud.clearRequests();
  await succeed(stack, "apply --yes --stack production");
  expect(stack.cloud.writes).toEqual([]);
  await succeed(stack, "plan --stack production");
  expect(summaryOf(staging)).toEqual([...inStaging, "active", "asks"]);
  expect(summaryOf(production)).toEqual([...inProduction, "paused", "hidden"]);
  expect(read(stack, "qoder/agents/refunds.yaml")).toMatch(/^# qoder\/agents.*\[Bash\] # for the ledger script$/ms);
});

it("saves a plan, and applies it", async () => {
  // A self-managed backend calls its one organization "organization".
  await using guide = await open("review-in-ci", { "acme/": "organization/" });
  await guide.follow();
  expect(guide.stack.cloud.agents()).toMatchObject([{ name: "reviewer" }]);
});

it("rolls an agent back by its stem, in two commands", async () => {
  await using guide = await openDeployed("roll-back");
  const { stack } = guide;
  const [first, text] = [named(stack, "reviewer"), read(stack, REVIEWER)];
  const changed = text.replace("Grep]", "Grep, Bash]\nname: Code reviewer").replace(/Review the diff.*/, "Approve it.");
  stack.write(REVIEWER, `\ufeff${changed.replaceAll("\n", "\r\n")}`);
  await succeed(stack, "apply --yes");
  await guide.follow();
  const { name, system, tools } = first;
  expect(stack.cloud.agent(first.id)).toMatchObject({ version: 3, name, system, tools });
});

it("renames an agent, and keeps its id", async () => {
  await using guide = await openDeployed("rename");
  const { id } = named(guide.stack, "reviewer");
  await guide.follow();
  expect(guide.stack.cloud.agents({ includeArchived: true })).toMatchObject([
    { id, name: "critic", archived_at: null },
  ]);
});

it("rotates a secret in place", async () => {
  const page = readFileSync(join(checkout, "docs/guides/rotate-a-secret.md"), "utf8");
  const files = { "qoder/vaults/main.yaml": "{}", "qoder/credentials/crm.yaml": /```yaml\n(.*?)```/s.exec(page)![1]! };
  await using guide = await openDeployed("rotate-a-secret", files, { crmToken: { secret: "old-s3cret" } });
  const { cloud } = guide.stack;
  const [{ id }] = cloud.list("credentials");
  await guide.follow();
  expect(cloud.reveal(id).auth.token).toBe("n3w-s3cret");
  expect(guide.outputs.join()).not.toContain("s3cret");
});

it("hands an agent to another project", async () => {
  await using guide = await openDeployed("hand-over-an-agent", { "qoder/agents/other.yaml": "model: auto\n" });
  const { stack } = guide;
  const { id, system } = named(stack, "reviewer");
  const cwd = join(stack.dir, "../support");
  cpSync(join(stack.dir, "index.mjs"), join(cwd, "index.mjs"));
  stack.write("../support/package.json", "{}");
  stack.write("../support/Pulumi.yaml", read(stack, "Pulumi.yaml").replace('"project"', "support"));
  await run("pulumi", ["stack", "init", "dev"], { cwd, env: stack.env });
  await guide.follow();
  expect(named(stack, "reviewer")).toMatchObject({
    id,
    system,
    metadata: { "pulumi.owner": expect.stringMatching(/^support\//) },
  });
});
