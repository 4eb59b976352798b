import { expect, it } from "vitest";
import { apply, formatReport, plan } from "../../provider/automation";
import { byName, named, prelude, said, toolset } from "../support/pipeline";
import { startStack } from "../support/stack";

it("lets a saved plan approve its own grants, reverts and deletions, and no others", async () => {
  await using stack = await startStack();
  const program = ({ url, open, agents }) =>
    stack.program(`${prelude}
      agent("revoked", ["Bash", "Read"]);
      agent("served", ["Read"], { mcpServers: [{ name: "git", url: pulumi.secret("https://example.com/${url}") }] });
      const skill = new qoder.Skill("skill", { path: "skill" });
      agent("skilled", ["Read"], { skills: ${url === "a" ? "[]" : "[skill]"} });
      for (const name of ${JSON.stringify(agents)}) agent(name);
      for (const name of ["opened", "closed"]) {
        const networking = ${JSON.stringify(open)}.includes(name) ? { type: "unrestricted" } : { type: "limited" };
        new qoder.Environment(name, { config: { type: "cloud", networking } });
      }`);
  stack.write("skill/SKILL.md", "---\nname: review\ndescription: Reviews.\n---\nRead it.\n");
  const automation = await stack.automation();
  program({ url: "a", open: [], agents: ["kept", "removed"] });
  await apply(automation);

  const revoke = () => stack.cloud.editAgent(named(stack, "revoked").id, { tools: toolset("Read") });
  const reviewed = { url: "b", open: ["opened"], agents: ["kept"] };
  revoke();
  program(reviewed);
  const saved = JSON.parse(formatReport(await plan(automation), "json"));
  expect(byName(saved.changes, "reverts").revoked).toBeDefined();

  stack.cloud.clearRequests();
  program({ url: "b", open: ["opened", "closed"], agents: [] });
  const { stops } = await apply(automation, { plan: saved });
  expect(byName(stops, "gate")).toEqual({ closed: "plan", kept: "plan" });
  expect(stack.cloud.writes).toEqual([]);

  program(reviewed);
  const applied = await apply(automation, { plan: saved });
  expect(applied).toMatchObject({ outcome: "applied", stops: [], warnings: [] });
  expect(byName(applied.result!.changes, "action")).toEqual({
    revoked: "update",
    served: "update",
    skilled: "update",
    opened: "update",
    removed: "delete",
  });

  // The plan approved reverting one edit, and not the same edit made again.
  revoke();
  expect(byName((await apply(automation, { plan: saved })).stops, "gate")).toEqual({ revoked: "drift" });
});

it("lets what was unknown become only what the saved plan foresaw", async () => {
  await using stack = await startStack();
  const stranger = stack.cloud.createAgent({ name: "stranger", model: "ultimate" }).id;
  const program = ({ member = "made", url = "a", deny = '["delete_repo"]', allow = '["Read"]' } = {}) =>
    stack.program(`${prelude}
      const made = agent("made"), other = agent("other");
      agent("lead", ["Read"], { multiagent: { type: "coordinator", agents: [${member}] } });
      agent("lead2", ["Read"], { multiagent: { type: "coordinator", agents: [made${member === "made" ? "" : ", other"}] } });
      agent("served", ["Read"], { mcpServers: [{ name: "git", url: "https://example.com/${url}" }] });
      agent("denied", ["Read"], {
        mcpServers: [{ name: "git", url: "https://example.com/a" }],
        tools: [qoder.tools.mcp("git", { deny: ${deny} })],
      });
      agent("half", ${allow}, { mcpServers: made.id.apply(() => []) });
      agent("late", ["Read"], { tools: made.id.apply(() => [qoder.tools.builtIn({ allow: ["Bash"] })]) });`);
  program();
  const automation = await stack.automation();
  const saved = await plan(automation);
  expect(saved.changes.find(({ name }) => name === "late")).toMatchObject({ widens: true, unknown: ["tools"] });

  program({ member: `{ type: "agent", id: "${stranger}", version: 1 }`, url: "b", deny: "[]", allow: '["Bash"]' });
  expect(byName((await apply(automation, { plan: saved })).stops, "reason")).toEqual({
    lead: "gains roster member stranger",
    lead2: expect.stringContaining("gains roster member"),
    served: "gains MCP server git",
    denied: "gains mcp:git/delete_repo (runs unasked)",
    half: "gains Bash (runs unasked)",
  });
  expect(stack.cloud.writes).toEqual([]);

  program();
  const exact = await apply(automation, { plan: saved, exact: true });
  expect(byName(exact.stops, "gate")).toEqual({ half: "exact", late: "exact" });
  expect(formatReport(exact, "text")).toContain("--target");
  expect(stack.cloud.writes).toEqual([]);

  const applied = await apply(automation, { plan: saved });
  expect(applied).toMatchObject({ outcome: "applied" });
  expect(applied.result!.changes.find(({ name }) => name === "late")).toMatchObject({
    unknown: [],
    capabilities: { after: { Bash: "allow" } },
  });
});

it("revokes while it keeps other people's edits, and applies only the exact plan", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const program = (allow: string[], system = "One.") =>
    stack.program(`${prelude}
      agent("urgent", ${JSON.stringify(allow)}, { system: pulumi.secret("Ours."), description: "${system}" });
      agent("lead", ["Read"], { multiagent: { type: "coordinator", agents: [agent("other")] } });
      agent("gone");`);
  program(["Bash", "Read"]);
  expect(await stack.cli(["apply", "--yes"])).toMatchObject(said(0, "4 created"));

  program(["Read"]);
  expect(await stack.cli(["plan", "--save-plan", "plan.json"])).toMatchObject(said(2, "loses Bash"));
  cloud.clearRequests();
  program(["Read"], "Two.");
  const exact = ["apply", "--yes", "--plan", "plan.json", "--exact"];
  expect(await stack.cli(exact)).toMatchObject(said(3, "is not in the plan: changes description"));
  expect(cloud.writes).toEqual([]);

  program(["Read"]);
  const { id } = named(stack, "urgent");
  cloud.editAgent(id, { name: "renamed" });
  cloud.editAgent(named(stack, "other").id, { tools: toolset("Bash", "Read") });
  cloud.archive(named(stack, "gone").id);
  const { code, stdout } = await stack.cli([...exact, "--on-drift", "keep", "--format", "json"]);
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({
    code: 0,
    result: { changes: [{ name: "urgent", summary: "loses Bash" }] },
    kept: [
      { name: "gone", summary: "was archived or deleted" },
      { name: "other", summary: "gained Bash (runs unasked)" },
      { name: "urgent", summary: "changed name" },
    ],
    warnings: expect.arrayContaining([expect.stringContaining("lead: its pin on other stays where it is")]),
  });
  expect(cloud.writes.map(({ path }) => path)).toEqual([expect.stringContaining(id)]);
  expect(cloud.agent(id)).toMatchObject({ name: "renamed", tools: [{ enabled_tools: ["Read"] }] });
  expect(await stack.cli(["drift"])).toMatchObject(said(2, "3 of 4 resources changed outside Pulumi"));
});
