import { expect, it, vi } from "vitest";
import { apply, formatReport, plan } from "../../provider/automation";
import { byName, named, prelude, toolset } from "../support/pipeline";
import { startStack } from "../support/stack";

const initialEvents = [{ type: "user.message", content: [{ type: "text", text: "Go." }] }];

it("adopts through secrets and other adopted objects, and shows only the true difference", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const agent = (name) => cloud.createAgent({ name, model: "ultimate", tools: toolset("Read") }).id;
  const [worker, hidden] = [agent("worker"), agent("hidden")];
  const vault = cloud.create("vaults", { display_name: "vault" }).id;
  const credential = (secret_name) =>
    cloud.create("credentials", {
      vault_id: vault,
      auth: { type: "environment_variable", secret_name, secret_value: "old" },
    }).id;
  const environment = cloud.create("environments", { name: "environment", config: { type: "cloud" } }).id;
  const file = cloud.create("files", { name: "notes.txt", content: "Notes." }).id;
  const deployment = cloud.create("deployments", {
    name: "deployment",
    agent: { type: "agent", id: worker, version: 1 },
    environment_id: environment,
    initial_events: initialEvents,
    vault_ids: [vault],
    resources: [{ type: "file", file_id: file }],
    environment_variables: "MODE=CANARY-mode",
  }).id;
  stack.write("notes.txt", "Notes.");
  stack.program(`${prelude}
    const variable = (secretName, more) => ({ type: "environment_variable", secretName, secretValue: "CANARY", ...more });
    agent("hidden", ["Read"], { adoptId: pulumi.secret("${hidden}") });
    const vault = new qoder.Vault("vault", { adoptId: "${vault}" });
    new qoder.Credential("by-output", { adoptId: "${credential("A")}", vaultId: vault.id, auth: variable("A") });
    new qoder.Credential("by-secret", {
      adoptId: "${credential("B")}",
      vaultId: pulumi.secret("${vault}"),
      auth: variable("B", { networking: { type: "limited", allowedHosts: ["a.example"] } }),
    });
    new qoder.Deployment("deployment", {
      adoptId: "${deployment}",
      agent: agent("worker", ["Read"], { adoptId: "${worker}" }),
      environmentId: new qoder.Environment("environment", { adoptId: "${environment}", config: { type: "cloud" } }).id,
      initialEvents: ${JSON.stringify(initialEvents)},
      vaultIds: [vault.id],
      resources: [{ type: "file", fileId: new qoder.File("file", { adoptId: "${file}", path: "notes.txt" }).id }],
      environmentVariables: { MODE: pulumi.secret("CANARY-mode") },
    });`);

  const { stdout: notes } = await stack.pulumi(["preview"]);
  expect(notes).toContain("hidden: adopts [secret] as it is");
  expect(notes).toContain("by-output: overwrites the live secret (adopting vcred_");
  expect(notes).toContain(`deployment: adopts ${deployment} as it is`);

  const applied = await apply(await stack.automation());
  expect(applied).toMatchObject({ outcome: "applied", warnings: [], plan: { widens: false } });
  for (const { changes } of [applied.plan, applied.result!]) {
    expect(new Set(changes.map(({ action }) => action))).toEqual(new Set(["adopt"]));
    expect(byName(changes, "summary")).toEqual({
      ...Object.fromEntries(
        ["hidden", "worker", "vault", "environment", "file", "deployment"].map((name) => [name, "stays as it is"]),
      ),
      "by-output": "overwrites the live secret",
      "by-secret": "may no longer send B to any host; overwrites the live secret",
    });
  }
  expect(formatReport(applied, "json")).not.toMatch(new RegExp(`CANARY|${hidden}`));
  expect(cloud.writes).toHaveLength(2);
  expect(JSON.stringify(await stack.state())).not.toContain("__adoption");
});

it("judges a following pin by the versions that it passes over", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const teams = ["still", "granted", "revoked", "behind"];
  const ids = teams.map((team) => {
    const made = (name, more = {}) =>
      cloud.createAgent({ name, model: "ultimate", tools: toolset("Read"), ...more }).id;
    const member = made(team, { tools: toolset("Grep", "Read") });
    return [member, made(`${team}-lead`, { multiagent: { type: "coordinator", agents: [member] } })];
  });
  const program = (grants = {}) =>
    stack.program(`${prelude} ${JSON.stringify(teams)}.forEach((team, i) => {
      const [member, lead] = ${JSON.stringify(ids)}[i];
      const agents = [agent(team, ${JSON.stringify(grants)}[team] ?? ["Grep", "Read"], { adoptId: member })];
      agent(team + "-lead", ["Read"], { adoptId: lead, multiagent: { type: "coordinator", agents } });
    });`);
  cloud.editAgent(ids[3][0], { description: "Version 2" });
  cloud.editAgent(ids[3][0], { description: "" });
  program();
  const automation = await stack.automation();
  const adopting = await apply(automation);
  expect(adopting).toMatchObject({ outcome: "applied", warnings: [] });
  expect(adopting.plan.changes.filter(({ summary }) => summary !== "stays as it is")).toMatchObject([
    { name: "behind-lead", widens: false, summary: "moves its pin on behind from version 1 to version 3" },
  ]);

  const edits = { granted: ["Bash", "Grep", "Read"], revoked: ["Read"] };
  for (const [name, tools] of Object.entries(edits))
    cloud.editAgent(named(stack, name).id, { tools: toolset(...tools) });
  program({ ...edits, still: ["Grep", "Read", "Write"] });
  expect(byName((await plan(automation)).changes, "widens")).toEqual({
    "granted-lead": true,
    "revoked-lead": false,
    still: true,
    "still-lead": false,
  });
});

it("finds a grant that a killed run wrote and did not record", async () => {
  await using stack = await startStack();
  const program = (allow) => stack.program(`${prelude} agent("a", ${allow});`);
  const automation = await stack.automation();
  program('["Read"]');
  await apply(automation);

  program('["Bash", "Read"]');
  stack.cloud.fault({ method: "POST", hang: true, afterHandling: true });
  const running = stack.spawn(["up", "--yes", "--skip-preview"]);
  await vi.waitUntil(() => named(stack, "a").version === 2, { timeout: 120_000 });
  await running.kill();
  await stack.pulumi(["cancel", "--yes"]);

  program('["Read"]');
  expect((await apply(automation)).stops).toMatchObject([{ gate: "drift", reason: "gained Bash (runs unasked)" }]);
  expect(await apply(automation, { onDrift: "revert", skipCheckpoints: true })).toMatchObject({ outcome: "applied" });
  expect(named(stack, "a").tools[0].enabled_tools).toEqual(["Read"]);
});
