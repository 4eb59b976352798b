import { expect, it } from "vitest";
import { addAgent } from "../revoke/support";
import { said } from "../support/pipeline";
import { startStack } from "../support/stack";

const program = `
  const tools = [qoder.tools.builtIn({ allow: ["Bash", "Read"] })];
  const provider = new qoder.Provider("production", { token: "pt-production-canary", baseUrl: process.env.QODER_BASE_URL });
  new qoder.Agent("worker", { model: "auto", tools, adoptId: process.env.ADOPTED });
  new qoder.Agent("deployer", { model: "auto", tools }, { provider });`;

it("audits and revokes in every account of a stack, and in no other", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const [production, theirs] = [cloud.addAccount("pt-production-canary"), cloud.addAccount("pt-theirs")];
  stack.env.ADOPTED = addAgent(cloud, "worker");
  stack.program(program);
  await stack.up();
  const ids = [stack.env.ADOPTED, production.agents()[0].id, addAgent(theirs as never, "worker")];
  const hasBash = () => [cloud, production, theirs].map((account, index) => account.toolAccess(ids[index], "Bash"));

  const audited = await stack.cli(["audit", "--can", "Bash", "--fail-on", "low"]);
  expect(audited).toMatchObject(said(0, "2 of 2 subjects match, 0 findings."));
  expect(audited.stdout).toMatch(
    /^Audit of access in .*the provider production.*, for the stack \S+\/\S+\. A credential/,
  );
  expect(audited.output).not.toContain("canary");

  stack.env.QODER_ACCESS_TOKEN = "pt-theirs";
  expect(await stack.cli(["revoke", "Bash", "--all", "--yes"])).toMatchObject(said(1, "that account was left alone"));
  expect(hasBash()).toEqual(["runs", "hidden", "runs"]);

  stack.env.QODER_ACCESS_TOKEN = cloud.token;
  cloud.create("templates", { name: "support", model: "auto", environment_id: "env_1" });
  expect(await stack.cli(["revoke", "Bash", "--all", "--yes"])).toMatchObject(said(1, "Forward was not read"));
  expect(hasBash()).toEqual(["hidden", "hidden", "runs"]);
  expect(await stack.cli(["revoke", "Bash", "--all", "--yes", "--skip-forward"])).toMatchObject(said(0, "Verified"));
});
