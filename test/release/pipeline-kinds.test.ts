import { expect, it } from "vitest";
import { apply, detectDrift, formatReport, plan } from "../../provider/automation";
import { kinds } from "../../provider/kinds";
import { byName, named, prelude, toolset } from "../support/pipeline";
import { startStack } from "../support/stack";

it("plans, applies and finds drift in every kind", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const limited = (...hosts) =>
    `{ type: "cloud", networking: { type: "limited", allowedHosts: ${JSON.stringify(hosts)} } }`;
  stack.write("skill/SKILL.md", "---\nname: review\ndescription: Reviews.\n---\nRead it.\n");
  stack.write("notes.txt", "Notes.");
  const program = (later) =>
    stack.program(`${prelude}
      const skill = new qoder.Skill("skill", { path: "skill" });
      const worker = agent("worker", ["Read"], { skills: [skill] });
      const environment = new qoder.Environment("environment", { config: ${later ? limited("a.example.com", "b.example.com") : limited("a.example.com")} });
      new qoder.Environment("unmasked", { config: ${later ? '{ type: "cloud", networking: { type: "unrestricted" } }' : `pulumi.secret(${limited("a.example.com")})`} });
      const vault = new qoder.Vault("vault", {});
      const auth = { type: "static_bearer", mcpServerUrl: "https://example.com/mcp", token: "CANARY-${later}" };
      new qoder.Credential("credential", { vaultId: vault.id, auth });
      const notes = new qoder.MemoryStore("notes", {});
      new qoder.Memory("style", { memoryStoreId: notes.id, path: "style.md", content: "Be brief." });
      new qoder.File("file", { path: "notes.txt" });
      ${later ? "" : 'new qoder.MemoryStore("memory", {});'}
      new qoder.Vault("spare", {}, { replacementTrigger: "${later}" });
      new qoder.Deployment("deployment", {
        agent: worker,
        environmentId: environment.id,
        initialEvents: [{ type: "user.message", content: [{ type: "text", text: "Go." }] }],
        vaultIds: ${later ? "[vault.id]" : "[]"},
      });`);
  program(false);
  const automation = await stack.automation();
  const first = await plan(automation);
  expect(new Set(first.changes.map(({ type }) => type))).toEqual(new Set(kinds.map(({ type }) => type)));
  expect(await apply(automation, { plan: first })).toMatchObject({ outcome: "applied", warnings: [] });
  expect(await detectDrift(automation)).toMatchObject({ drifted: false, checked: 12 });

  stack.write("notes.txt", "Other notes.");
  stack.write("skill/SKILL.md", "---\nname: review\ndescription: Reviews.\n---\nRead it twice.\n");
  program(true);
  const second = await plan(automation);
  expect(byName(second.changes, "summary")).toMatchObject({
    environment: "gains network access to b.example.com",
    unmasked: "gains unrestricted network access; config stops being secret",
    deployment: expect.stringContaining("gains vault"),
    memory: "is archived, and loses its memories",
    file: expect.stringContaining("is replaced"),
    credential: "rotates its secret",
  });
  // The provider is not told of a replacement trigger, so the delete and the create have a row each.
  expect(second.changes.filter(({ name }) => name === "spare")).toMatchObject([
    { action: "delete", summary: expect.stringContaining("loses its credentials") },
    { action: "create" },
  ]);
  const widening = second.changes.filter(({ widens }) => widens).map(({ name }) => name);
  expect(widening).toEqual(["deployment", "unmasked", "environment"]);
  expect(formatReport(second, "json")).not.toContain("CANARY");
  const progress: number[] = [];
  const applied = await apply(automation, { plan: second, onProgress: ({ done }) => progress.push(done) });
  // A replacement trigger does not tell the provider which vault is the prior one.
  expect(applied).toMatchObject({ outcome: "applied", warnings: [expect.stringMatching(/^spare: created vault_/)] });
  expect(progress).toHaveLength(second.changes.length);

  const ids = Object.fromEntries((await stack.state()).map(({ urn, id }) => [urn.split("::").at(-1), id]));
  cloud.edit(ids.environment, { config: { type: "cloud", networking: { type: "unrestricted" } } });
  cloud.edit(ids.deployment, { description: "By hand." });
  cloud.editAgent(ids.worker, { description: "By hand." });
  cloud.addSkillVersion(ids.skill, { "review/SKILL.md": "---\nname: review\ndescription: Reviews.\n---\nSkip it.\n" });
  cloud.delete(ids.file);
  cloud.delete(ids.vault);
  const drift = await detectDrift(automation);
  expect(byName(drift.changes, "summary")).toEqual({
    environment: "gained unrestricted network access",
    deployment: "changed description",
    worker: "changed description",
    skill: expect.stringContaining("changed"),
    file: "was deleted",
    vault: "was deleted, with its credentials",
    credential: "was deleted",
  });
  expect(drift.pins).toMatchObject([{ name: "deployment", agent: "worker", deliberate: false }]);
  const { stops } = await apply(automation);
  expect(stops.map(({ name }) => name).sort()).toEqual(drift.changes.map(({ name }) => name).sort());
});

const everyFormat = (report) => (["text", "markdown", "json"] as const).map((f) => formatReport(report, f)).join("\n");

const thing = `class Thing extends pulumi.dynamic.Resource {
  constructor(name, props) {
    super({ create: async (outs) => ({ id: "thing", outs }), update: async (_id, _olds, outs) => ({ outs }) }, name, props);
  }
}`;

it("judges secrets, adoptions, reverts and other providers' resources", async () => {
  await using stack = await startStack();
  await stack.configure({ "qoder:token": { secret: "pt-CANARY-token" }, key: { secret: "CANARY-key" } });
  const { cloud } = stack;
  const program = (n, more = "") =>
    stack.program(`${prelude} ${thing}
      const secret = (text) => pulumi.secret("CANARY-" + text);
      const servers = (path) => [{ name: "git", url: pulumi.secret("https://example.com/CANARY-" + path) }];
      const custom = qoder.tools.custom({ name: "look", description: secret("tool"), inputSchema: { type: "object" } });
      agent("still", ["Read"], { system: secret("prompt"), mcpServers: servers("a"), description: "v${n}" });
      agent("prompt", ["Read"], { system: secret("prompt${n}") });
      agent("marked", ["Read"], { system: ${n} > 1 ? secret("was-plain") : "CANARY-was-plain, nearly" });
      agent("moved", ["Read"], { mcpServers: servers("v${n}") });
      agent("armed", ["Read"], { tools: [custom, qoder.tools.builtIn({ allow: ${n} > 1 ? ["Bash", "Read"] : ["Read"] })] });
      agent("redirected", ["Read"], { mcpServers: servers("b") });
      agent("rewritten", ["Read"], { system: secret("prompt") });
      agent("matched", ["Read"], { system: secret("matched${n}"), description: "v${n}" });
      agent("archived");
      agent("ignoring", ["Read"], { description: "v${n}" }, { ignoreChanges: ["tools"] });
      agent("replaced", ["Read"], { description: "v${n}" }, { replaceOnChanges: ["description"] });
      new Thing("thing", { size: ${n} });
      ${more}`);
  program(1);
  const automation = await stack.automation();
  expect((await apply(automation)).outcome).toBe("applied");

  const edit = (name, patch) => cloud.editAgent(named(stack, name).id, patch);
  edit("redirected", { mcp_servers: [{ name: "git", type: "url", url: "https://example.com/CANARY-console" }] });
  edit("rewritten", { system: "CANARY-console", description: "Pasted: pt-CANARY-token, CANARY-tool" });
  edit("matched", { system: "CANARY-matched2", description: "v2" });
  edit("ignoring", { tools: toolset("Bash") });
  cloud.archive(named(stack, "archived").id);
  const outside = (name, more = {}) =>
    cloud.createAgent({ name, model: "ultimate", tools: toolset("Read"), ...more }).id;
  program(
    2,
    `agent("as-is", ["Read"], { adoptId: "${outside("as-is")}" });
     agent("regranted", ["Bash", "Read"], { adoptId: "${outside("regranted", { system: "Use CANARY-key." })}" });
     qoder.Agent.get("looked-up", "${outside("looked-up")}");`,
  );

  const planned = await plan(automation);
  expect(byName(planned.changes, "summary")).toEqual({
    still: "changes description",
    prompt: "changes system",
    marked: "system becomes secret; changes system",
    moved: "changes the URL of MCP server git",
    armed: "gains Bash (runs unasked)",
    redirected: "changes the URL of MCP server git",
    rewritten: "changes description, system",
    archived: "gains Read (runs unasked)",
    ignoring: "changes description",
    replaced: "changes description; is replaced",
    thing: "changes size",
    "as-is": "stays as it is",
    regranted: "gains Bash (runs unasked); changes system",
  });
  const names = (test) => planned.changes.filter(test).map(({ name }) => name);
  expect(names(({ widens }) => widens).sort()).toEqual(["archived", "armed", "moved", "redirected", "regranted"]);
  expect(names(({ reverts }) => reverts).sort()).toEqual(["archived", "redirected", "rewritten"]);
  expect(names(({ action }) => action === "adopt")).toEqual(["regranted", "as-is"]);
  expect(everyFormat(planned)).toContain("description: v1 → v2");
  expect(everyFormat(planned)).toContain("-Use [secret].");

  const drift = await detectDrift(automation, { unmanaged: true });
  expect(byName(drift.changes, "summary")).toEqual({
    redirected: "changed the URL of MCP server git",
    archived: "was archived",
    matched: "changed description, system",
    rewritten: "changed description, system",
  });
  expect(drift.unchecked).toMatchObject([{ name: "thing" }]);
  expect(drift.unmanaged.map(({ name }) => name).sort()).toEqual(["as-is", "looked-up", "regranted"]);

  const applied = await apply(automation, { plan: JSON.parse(formatReport(planned, "json")) });
  expect(applied).toMatchObject({ outcome: "applied", warnings: [] });
  expect([planned, drift, applied].map(everyFormat).join("\n")).not.toContain("CANARY");
  expect(await detectDrift(automation, { unmanaged: true })).toMatchObject({
    changes: [],
    unmanaged: [],
  });
});

it("reports what an apply did, and a replacement that it left unfinished", async () => {
  await using stack = await startStack();
  stack.write("skill/SKILL.md", "---\nname: review\ndescription: Reviews.\n---\nRead it.\n");
  const program = (description, displayTitle) =>
    stack.program(`${prelude}
      const store = new qoder.MemoryStore("store", { description: "${description}" });
      const vault = new qoder.Vault("vault", { displayName: store.createdAt.apply(() => "keys") });
      const auth = { type: "static_bearer", mcpServerUrl: "https://example.com/mcp", token: "CANARY" };
      const first = new qoder.Credential("first", { vaultId: vault.id, auth });
      new qoder.Credential("second", { vaultId: vault, auth }, { dependsOn: first });
      new qoder.Credential("elsewhere", { vaultId: new qoder.Vault("other", {}).id, auth });
      agent("worker", ["Read"], { skills: [new qoder.Skill("skill", { path: "skill", displayTitle: "${displayTitle}" })] });`);
  const automation = await stack.automation();
  program("One.", "One");
  const created = await apply(automation);
  expect(created.plan.warnings).toEqual([
    expect.stringMatching(/^(first|second): has the same auth.mcpServerUrl as (first|second),/),
  ]);

  program("Two.", "Two");
  const progress: string[] = [];
  const applied = await apply(automation, { onProgress: ({ done, total }) => progress.push(`${done}/${total}`) });
  expect(byName(applied.plan.changes, "summary")).toMatchObject({
    vault: "changes displayName; may be replaced, and would lose its credentials",
    skill: "changes displayTitle; is replaced",
  });
  expect(formatReport(applied.plan, "text")).toContain("2 to update, 1 to replace, 3 may be replaced");
  expect(byName(applied.result!.changes, "action")).toEqual({ store: "update", worker: "update", skill: "replace" });
  expect(formatReport(applied, "text")).toContain("2 updated, 1 replaced, 5 unchanged.");
  expect(formatReport(applied, "text")).not.toContain("credentials");
  expect(progress).toHaveLength(3);

  program("Two.", "Three");
  stack.cloud.fault({ method: "DELETE", status: 403 });
  await expect(apply(automation)).rejects.toThrow("skill");
  expect(await detectDrift(automation)).toMatchObject({
    drifted: true,
    changes: [{ name: "skill", status: "replacing" }],
  });
  const finished = await apply(automation);
  expect(finished.result!.changes).toMatchObject([
    { name: "skill", action: "delete", summary: "its old copy is deleted" },
  ]);
});
