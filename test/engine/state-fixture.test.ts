import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { startStack } from "../support/stack";

// Never regenerate these: they stand for the stacks that an earlier release deployed.
const fixture = (name: string) => readFileSync(join(__dirname, "../fixtures/state", name), "utf8");

const program = (allow: string[]) => `
  const reviewer = new qoder.Agent("reviewer", {
    model: "ultimate",
    system: pulumi.secret("Review the diff. The passphrase is tangerine-canary."),
    tools: [qoder.tools.builtIn({ allow: ${JSON.stringify(allow)}, ask: ["Bash"] })],
    metadata: { team: "platform" },
  });
  new qoder.Agent("lead", {
    model: "ultimate",
    tools: [qoder.tools.builtIn({ allow: ["Read"] })],
    multiagent: { type: "coordinator", agents: [reviewer] },
    onDelete: "delete",
  });`;

it("refreshes, updates and destroys a stack that was exported in state format 1", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const renamed = new Map([["http://127.0.0.1:40791/api/v1/cloud", cloud.baseUrl]]);
  const here = (text: string) => [...renamed].reduce((result, [from, to]) => result.replaceAll(from, to), text);
  const [reviewer, lead] = JSON.parse(fixture("format-1.agents.json")).map((agent) => {
    const { id, type, version, created_at, updated_at, archived_at, ...body } = agent;
    return renamed.set(id, cloud.createAgent(JSON.parse(here(JSON.stringify(body)))).id).get(id);
  });
  const exported = here(fixture("format-1.stack.json"));
  stack.write("Pulumi.dev.yaml", `encryptionsalt: ${JSON.parse(exported).deployment.secrets_providers.state.salt}\n`);
  expect(await stack.pulumi(["stack", "import", "--file", stack.write("old.json", exported)])).toMatchObject({
    code: 0,
  });

  expect((await stack.preview(program(["Read", "Grep"]))).changes).toEqual({});
  expect((await stack.refresh()).output).not.toContain("outside Pulumi");

  expect((await stack.up(program(["Read"]), { settles: false })).output).toContain("reviewer: loses Grep");
  expect(cloud.agent(lead).multiagent.agents).toMatchObject([{ id: reviewer, version: 2 }]);
  expect(JSON.stringify(await stack.state())).not.toContain("canary");

  await stack.destroy();
  expect(cloud.agents({ includeArchived: true })).toMatchObject([{ id: reviewer, archived_at: expect.any(String) }]);
});
