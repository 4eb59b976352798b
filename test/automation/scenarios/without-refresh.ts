import { expect } from "vitest";
import { apply, plan } from "../../../provider/automation";
import { named, prelude } from "../../support/pipeline";

export const title = "plans the same changes with a refresh as without one, in every kind and with nested secrets";

export async function run(stack) {
  stack.write("skill/SKILL.md", "---\nname: review\ndescription: Reviews.\n---\nRead it.\n");
  stack.write("notes.txt", "Notes.");
  const program = (n) =>
    stack.program(`${prelude}
      const [secret, description] = [pulumi.secret("CANARY"), "v${n}"];
      const skill = new qoder.Skill("skill", { path: "skill" });
      const worker = agent("worker", ["Read"], { description, skills: [skill], metadata: { team: "a", key: secret } });
      agent("lead", ["Read"], { description, system: secret, multiagent: { type: "coordinator", agents: [worker] } });
      agent("bystander");
      const networking = { type: "limited", allowedHosts: [pulumi.secret("a.example.com")] };
      const environment = new qoder.Environment("environment", { description, config: { type: "cloud", networking } });
      const vault = new qoder.Vault("vault", {});
      const auth = { type: "static_bearer", mcpServerUrl: "https://example.com/mcp", token: secret };
      new qoder.Credential("credential", { vaultId: vault.id, auth, metadata: { description } });
      const notes = new qoder.MemoryStore("notes", { description });
      new qoder.Memory("style", { memoryStoreId: notes.id, path: "style.md", content: description });
      new qoder.File("file", { path: "notes.txt" });
      new qoder.Deployment("deployment", {
        description,
        agent: worker,
        environmentId: environment.id,
        environmentVariables: { KEY: secret, MODE: "quiet" },
        initialEvents: [{ type: "user.message", content: [{ type: "text", text: "Go." }] }],
        vaultIds: [vault.id],
      });`);
  program(1);
  const automation = await stack.automation();
  expect((await apply(automation)).outcome).toBe("applied");
  // The store now counts the memory that was created after it, and a second apply saves that.
  expect((await apply(automation)).result).toMatchObject({ changes: [] });

  program(2);
  const plain = await plan(automation);
  // A key that the program does not declare is no drift, but its version makes the state stale.
  stack.cloud.editAgent(named(stack, "bystander").id, { metadata: { theirs: "1" } });
  const refreshed = await plan(automation);
  expect(stack.through.refreshed).toEqual([false, true, false, true]);
  expect(plain.changes).toHaveLength(7);
  expect(plain).toEqual(refreshed);
  expect((await apply(automation, { plan: plain, exact: true })).outcome).toBe("applied");
}
