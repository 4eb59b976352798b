// An apply writes only what its plan showed, whenever the program or its files change.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { apply, formatReport, plan } from "../../provider/automation";
import { manifest, say } from "../kinds/table";
import { canaries } from "../support/canaries";
import { byName, named, prelude, said } from "../support/pipeline";
import { startStack } from "../support/stack";

const events = JSON.stringify(say("Go."));

it("keeps two deployments on the new environment that the plan named, by .id and by $ref", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  stack.write("qoder/agents/worker.yaml", "model: auto\ntools: Bash\n");
  stack.write("qoder/environments/closed.yaml", "config: { type: cloud, networking: { type: limited } }\n");
  stack.write("qoder/environments/open.yaml", "config: { type: cloud, networking: { type: unrestricted } }\n");
  const program = (environment: string) => {
    const references = `agent: { $ref: agents/worker }\nenvironment_id: { $ref: environments/${environment} }`;
    stack.write("qoder/deployments/in-file.yaml", `${references}\ninitial_events: ${events}\n`);
    stack.program(`const { agents, environments } = qoder.fromDirectory("qoder");
      new qoder.Deployment("in-code", { agent: agents.worker, environmentId: environments.${environment}.id, initialEvents: ${events} });`);
  };
  const exact = ["apply", "--yes", "--plan", "plan.json", "--exact", "--format", "json"];
  program("closed");
  const { stdout } = await stack.cli(["plan", "--save-plan", "plan.json"]);
  expect(stdout.match(/environment closed/g)).toHaveLength(2);
  expect(stdout).not.toContain("known after");

  program("open");
  const refused = await stack.cli(exact);
  expect([refused.code, byName(JSON.parse(refused.stdout).stops, "gate")]).toEqual([
    3,
    { "in-code": "plan", "in-file": "plan" },
  ]);
  expect(cloud.writes).toEqual([]);

  program("closed");
  expect(await stack.cli(exact)).toMatchObject({ code: 0 });
  expect(cloud.list("deployments").map(({ environment_id }) => cloud.get(environment_id).name)).toEqual([
    "closed",
    "closed",
  ]);
});

it("writes nothing of a file that changes between the apply's preview and its update", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const file = (tools: string, prompt: string) => `---\nmodel: auto\ntools: ${tools}\n---\n${prompt}\n`;
  const path = stack.write("qoder/agents/support.md", file("Read", "A."));
  const program = (inUpdate = "") =>
    stack.program(`if (!pulumi.runtime.isDryRun()) { ${inUpdate} } qoder.fromDirectory("qoder");`);
  program();
  await stack.up(undefined, { settles: false });

  cloud.clearRequests();
  stack.write("qoder/agents/support.md", file("Read", "B."));
  program(`require("fs").writeFileSync(${JSON.stringify(path)}, ${JSON.stringify(file("Bash, Read", "B."))});`);
  expect(await stack.cli(["apply", "--yes"])).toMatchObject(said(3, "sets Bash from off to allow"));
  expect(cloud.writes).toEqual([]);

  // The same edit, made while a person reads the plan.
  const automation = await stack.automation();
  program();
  stack.write("qoder/agents/support.md", file("Read", "B."));
  const confirm = () => (stack.write("qoder/agents/support.md", file("Bash, Read", "B.")), true);
  expect((await apply(automation, { confirm })).stops).toMatchObject([{ reason: "gains Bash (runs unasked)" }]);
  expect(cloud.writes).toEqual([]);

  // The plan shows A to B, so it does not approve C to B.
  stack.write("qoder/agents/support.md", file("Read", "B."));
  await stack.cli(["plan", "--save-plan", "plan.json"]);
  stack.write("qoder/agents/support.md", file("Read", "C."));
  await stack.up(undefined, { settles: false });
  stack.write("qoder/agents/support.md", file("Read", "B."));
  expect(await stack.cli(["apply", "--yes", "--plan", "plan.json", "--exact"])).toMatchObject(
    said(3, "system has changed since the plan"),
  );
  expect(named(stack, "support").system).toContain("C.");

  // A create that the update never comes to is not reported as done.
  stack.write("qoder/agents/support.md", file("Read", "C."));
  const added = stack.write("qoder/agents/added.md", file("Read", "New."));
  program(`require("fs").rmSync(${JSON.stringify(added)});`);
  expect(await apply(automation)).toMatchObject({
    result: { changes: [] },
    warnings: [expect.stringContaining("added: its planned create was not made")],
  });
});

it("shows and binds the plain values beside a secret, and saves no secret or pasted token", async () => {
  await using stack = await startStack();
  const pasted = JSON.stringify(canaries.map(({ text }) => text).join("\n"));
  const program = ({ url = "one", script = "one", host = "one" }) =>
    stack.program(`${prelude}
      const mcpServers = [
        { name: "crm", url: pulumi.secret("https://crm.example.com/CANARY") },
        { name: "git", url: "https://git.example.com/${url}" },
      ];
      agent("served", ["Read"], { mcpServers });
      agent("pasted", ["Read"], { system: ${pasted} + "\\n${url === "one" ? "One" : "Two"}: " + process.env.QODER_ACCESS_TOKEN });
      const startupScript = pulumi.secret("login CANARY");
      new qoder.Environment("scripted", { config: { type: "cloud", startupScript, setupScript: "./setup-${script}" } });
      const networking = { type: "limited", allowedHosts: ["${host}.example.com"] };
      new qoder.Environment("networked", { config: { type: "cloud", startupScript, networking } });`);
  const automation = await stack.automation();
  program({});
  const first = await apply(automation);

  program({ url: "two", script: "two", host: "two" });
  const { stdout } = await stack.cli(["plan", "--save-plan", "plan.json"]);
  for (const value of ["git.example.com/two", "./setup-two", "two.example.com"]) expect(stdout).toContain(value);
  const saved = JSON.parse(readFileSync(join(stack.dir, "plan.json"), "utf8"));

  stack.cloud.clearRequests();
  program({ url: "three", script: "three", host: "three" });
  const stopped = await apply(automation, { plan: saved, exact: true });
  expect(byName(stopped.stops, "gate")).toEqual({ served: "plan", scripted: "plan", networked: "plan" });
  expect(stack.cloud.writes).toEqual([]);

  program({ url: "two", script: "two", host: "two" });
  const applied = await apply(automation, { plan: saved, exact: true });
  expect(applied.outcome).toBe("applied");
  const formats = ["text", "markdown", "json"] as const;
  const printed = [first, saved, stopped, applied].flatMap((report) => formats.map((it) => formatReport(report, it)));
  const secrets = ["CANARY", stack.cloud.token, ...canaries.map(({ secret }) => secret)];
  expect(secrets.filter((secret) => [stdout, ...printed].join().includes(secret))).toEqual([]);
});

it("finishes an apply that failed midway with the same plan, even inside a replacement", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  stack.write("skill/SKILL.md", manifest("review"));
  const program = (n: number) =>
    stack.program(`${prelude}
      const skill = new qoder.Skill("skill", { path: "skill", displayTitle: "Review ${n}" });
      const worker = agent("worker", ["Read"], { system: "Work ${n}.", skills: [skill] });
      const store = new qoder.MemoryStore("store", {});
      const note = new qoder.Memory("note", { memoryStoreId: store.id, path: "${n}.md", content: "Hi." }, { dependsOn: worker });
      const box = new qoder.Environment("box", {}, { dependsOn: note });
      new qoder.Deployment("nightly", { agent: worker, environmentId: box.id, initialEvents: ${events} });`);
  const automation = await stack.automation();
  program(1);
  await stack.up(undefined, { settles: false });
  const box = cloud.list("environments")[0].id;

  program(2);
  const saved = await plan(automation, { replace: ["environments/box"] });
  const actions = { skill: "replace", worker: "update", note: "replace", box: "replace", nightly: "update" };
  expect(byName(saved.changes, "action")).toEqual(actions);
  // The memory is deleted before its successor is created, and the skill after.
  const failures = [
    { method: "POST", path: /\/memories$/ },
    { method: "POST", path: /^\/deployments\// },
    { method: "DELETE", path: /^\/skills\// },
  ];
  for (const failure of failures) {
    cloud.fault({ ...failure, status: 403 });
    await expect(apply(automation, { plan: saved }).then((it) => formatReport(it, "text"))).rejects.toThrow("403");
  }
  expect(await apply(automation, { plan: saved })).toMatchObject({ outcome: "applied", stops: [] });
  expect((await plan(automation)).changes).toEqual([]);
  expect(cloud.list("skills")).toMatchObject([{ display_title: "Review 2" }]);
  expect(cloud.list("memories")).toMatchObject([{ path: "2.md" }]);
  const boxes = cloud.list("environments", { includeArchived: true }).map(({ id }) => id);
  expect(boxes).toEqual([cloud.list("deployments")[0].environment_id, box]);
});

it("finishes the requested replacement of an agent with the same plan, wherever it failed", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const program = `${prelude}
    const worker = agent("worker", ["Read", "Bash"]);
    const lead = agent("lead", ["Read"], { multiagent: { type: "coordinator", agents: [worker] } });
    const box = new qoder.Environment("box", {});
    new qoder.Deployment("nightly", { agent: worker, environmentId: box.id, initialEvents: ${events} });`;
  const automation = await stack.automation();
  await stack.up(program, { settles: false });
  const old = named(stack, "worker").id;

  const saved = await plan(automation, { replace: ["agents/worker"] });
  const failures = [
    { method: "POST", path: "/agents" },
    { method: "POST", path: `/agents/${named(stack, "lead").id}` },
  ];
  for (const failure of failures) {
    cloud.fault({ ...failure, status: 403 });
    await expect(apply(automation, { plan: saved }).then((it) => formatReport(it, "text"))).rejects.toThrow("403");
  }
  expect(await apply(automation, { plan: saved })).toMatchObject({ outcome: "applied", stops: [] });
  expect((await plan(automation)).changes).toEqual([]);
  const { id } = named(stack, "worker");
  expect(cloud.list("agents", { includeArchived: true }).filter(({ name }) => name === "worker")).toHaveLength(2);
  expect(id).not.toBe(old);
  expect([cloud.list("deployments")[0].agent.id, named(stack, "lead").multiagent.agents[0].id]).toEqual([id, id]);
});

it("finishes no replacement with more than its plan showed, even if the state had that", async () => {
  await using stack = await startStack();
  const { cloud } = stack;
  const program = (allow: string[], system = "Work.") =>
    stack.program(`${prelude} agent("worker", ${JSON.stringify(allow)}, { system: "${system}" });`);
  const automation = await stack.automation();
  async function failAfterDelete() {
    const saved = await plan(automation, { replace: ["worker"] });
    cloud.fault({ method: "POST", path: "/agents", status: 403 });
    await expect(apply(automation, { plan: saved })).rejects.toThrow("403");
    cloud.clearRequests();
    return saved;
  }
  const stopped = { outcome: "stopped", stops: [{ name: "worker", gate: "plan" }] };

  program(["Read"]);
  await apply(automation);
  const first = await failAfterDelete();
  program(["Read", "Bash"]);
  expect(await apply(automation, { plan: first })).toMatchObject(stopped);
  expect(cloud.writes).toEqual([]);

  // A plan that is made after the failure shows a create, and binds all of it.
  program(["Read"], "Work well.");
  const afterwards = await plan(automation);
  program(["Read"]);
  expect(await apply(automation, { plan: afterwards })).toMatchObject(stopped);
  program(["Read"], "Work well.");
  expect(await apply(automation, { plan: afterwards })).toMatchObject({ outcome: "applied" });

  // The console and the program agree on a new prompt, and only the state has the old one.
  cloud.editAgent(named(stack, "worker").id, { system: "Rest." });
  program(["Read"], "Rest.");
  const second = await failAfterDelete();
  program(["Read"], "Work well.");
  expect(await apply(automation, { plan: second })).toMatchObject(stopped);
  expect(cloud.writes).toEqual([]);
});
