import { beforeEach, describe, expect, it, vi } from "vitest";
import { formatAudit, formatReport } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { runDrift } from "../../provider/pipeline/drift/drift";
import { folderWith } from "../files/support";
import { allowing, useCloud, wireTools } from "../support/cloud";
import { idOf, lateValue, Lifecycle, pinOn, secret } from "../support/lifecycle";
import { auditOf, rulesFrom } from "./support";

let cloud: Emulator;
let stack: Lifecycle;
useCloud((started) => (cloud = started));
beforeEach(() => void (stack = new Lifecycle(cloud)));

const shell = { deny: { can: "Bash", unasked: true } };
const exception = (rule: string, subject: string, expires = "2999-01-01") => ({
  rule,
  subject,
  reason: "Needed.",
  expires,
});
const agent = (tools: string[], args = {}) => ({
  type: "Agent",
  args: { model: "auto", tools: allowing(...tools), ...args },
});
const team = (tools: string[]) => ({
  worker: agent(tools),
  lead: agent(["Read"], { multiagent: { type: "coordinator", agents: [pinOn("worker")] } }),
  sandbox: { type: "Environment", args: {} },
  nightly: {
    type: "Deployment",
    args: {
      ...{ agent: pinOn("lead"), environmentId: idOf("sandbox") },
      initialEvents: [{ type: "user.message", content: [{ type: "text", text: "Go." }] }],
    },
  },
});
const verdicts = ({ violations }) => Object.fromEntries(violations.map(({ name, excepted }) => [name, excepted]));

/** Applies a program under the rules, and gives the reasons why that stopped. */
async function stopsOf(program) {
  stack.program = program;
  return (await stack.apply()).stops.map(({ name, reason }) => `${name} ${reason}`);
}

describe("an exception", () => {
  it("covers its subject and that subject's sessions, and no coordinator or deployment that reaches it", async () => {
    await stack.up(team(["Read"]));
    stack.rules = rulesFrom({ rules: { shell }, exceptions: [exception("shell", "agents/worker")] });
    const plan = await stack.plan(team(["Bash"]));
    expect(verdicts(plan)).toEqual({ worker: true, lead: false, nightly: false });
    expect(plan.violations.at(-1)).toMatchObject({ line: 1, path: ["nightly", "lead", "worker", "Bash"] });
    expect(formatReport(plan, "text")).toContain("excepted until 2999-01-01 (qoder.rules.yaml:1): Needed.");
    expect((await stack.apply()).stops.map(({ name, gate }) => [name, gate])).toEqual([
      ["lead", "rule"],
      ["nightly", "rule"],
    ]);

    await stack.up();
    for (const name of ["worker", "lead"]) cloud.startSession(stack.id(name), { title: `chat with ${name}` });
    const report = await auditOf(stack);
    expect(verdicts(report)).toEqual({ ...verdicts(plan), "chat with worker": true, "chat with lead": false });
    expect(report.passed).toBe(false);
  });

  it("covers the sessions that a deployment started", async () => {
    await stack.up(team(["Bash"]));
    const { session_id } = cloud.runDeployment(stack.id("nightly"));
    stack.rules = rulesFrom({ rules: { shell }, exceptions: [exception("shell", stack.id("nightly"))] });
    const { violations } = await auditOf(stack);
    expect(violations.filter((it) => it.excepted).map((it) => it.subject)).toEqual([stack.id("nightly"), session_id]);
  });

  it("ends on its date", async () => {
    stack.rules = rulesFrom({ rules: { shell }, exceptions: [exception("shell", "agents/worker", "2031-03-31")] });
    const planAt = (time: string) => {
      vi.spyOn(Date, "now").mockReturnValue(Date.parse(time));
      return stack.plan({ worker: agent(["Bash"]) });
    };
    expect(verdicts(await planAt("2031-03-30T23:59Z"))).toEqual({ worker: true });
    const late = await planAt("2031-03-31T00:00Z");
    expect(verdicts(late)).toEqual({ worker: false });
    expect(formatReport(late, "text")).toContain("its exception expired on 2031-03-31");
  });

  it("is listed if it matches nothing, as is a server or a secret that nothing has", async () => {
    await stack.up({ worker: agent(["Read"]) });
    const rules = { shell, typo: { deny: { can: "mcp:githb/*", holds: "PASWORD" } } };
    stack.rules = rulesFrom({ rules, exceptions: [exception("shell", "agents/wroker")] });
    for (const text of [formatReport(await stack.plan(), "text"), formatAudit(await auditOf(stack))]) {
      expect(text).toContain("qoder.rules.yaml:1: The exception to shell for agents/wroker matches nothing.");
      expect(text).toMatch(/the MCP server githb, which no agent has[^]*the secret PASWORD, which nothing has/);
    }
  });

  it("that audit prints works once it has a reason, for findings and in drift too", async () => {
    await stack.up({ worker: agent(["Bash"]) });
    const stray = cloud.createAgent({ name: "stray", model: "auto", tools: wireTools("Read") });
    const file = "rules: { shell: { deny: { can: Bash } } }\nexceptions:\n";
    stack.rules = rulesFrom(file);
    const entries = formatAudit(await auditOf(stack))
      .match(/^ {2}- \{.*\n/gm)!
      .join("");
    expect(() => rulesFrom(file + entries)).toThrow("reason is empty");

    const accepted = file + entries.replaceAll('""', "Reviewed.");
    stack.rules = rulesFrom(accepted);
    const report = await auditOf(stack, { failOn: "low" });
    expect(report).toMatchObject({
      passed: true,
      findings: [{ code: "unmanaged", excepted: true }],
      rules: { unused: [] },
    });
    expect(formatAudit(report)).toMatch(/Excepted:\n[^]*0 violations, 0 findings, 2 excepted/);

    const drift = (rules: string) =>
      runDrift({ ...stack.engine, workDir: folderWith({ "qoder.rules.yaml": rules }) }, { account: true });
    expect(await drift(accepted)).toMatchObject({ drifted: false, excepted: [{ id: stray.id }] });
    expect(await drift(accepted.replaceAll(/expires: \d+/g, "expires: 2020"))).toMatchObject({ drifted: true });
  });
});

describe("a plan", () => {
  it("lets a standing violation be, and stops what makes it worse", async () => {
    await stack.up({ worker: agent(["Read", "Bash", "Write"]) });
    stack.rules = rulesFrom({ rules: { readers: { require: { at_most: ["Read", "Grep"] } } } });
    expect(await stopsOf({ worker: agent(["Read", "Grep", "Bash"]) })).toEqual([]);
    expect(await stopsOf({ worker: agent(["Bash", "Edit"]) })).toEqual([expect.stringContaining("can use Edit")]);
  });

  it("counts what is unknown as a violation", async () => {
    stack.rules = rulesFrom({ rules: { shell, models: { require: { models: ["auto"] } } } });
    expect(
      await stopsOf({ worker: agent([], { tools: lateValue(allowing("Read")), model: lateValue("auto") }) }),
    ).toEqual([
      "worker breaks shell (qoder.rules.yaml:1): may use Bash unasked, since its tools are not known",
      "worker breaks models (qoder.rules.yaml:1): uses a model that is not known",
    ]);
  });

  it("judges a secret URL by its host, and prints none of it", async () => {
    const on = (host: string) => ({
      worker: agent(["Read"], { mcpServers: [{ name: "git", url: secret(`https://${host}/CANARY`) }] }),
    });
    stack.rules = rulesFrom({ rules: { hosts: { require: { mcp_hosts: ["*.example.com"] } } } });
    expect(await stopsOf(on("mcp.example.com"))).toEqual([]);
    expect(await stopsOf(on("canary.test"))).toEqual([
      expect.stringContaining("on a host that mcp_hosts does not list"),
    ]);
    expect(JSON.stringify(await stack.plan())).not.toMatch(/canary/i);
  });

  it("selects by a label that was set in the console", async () => {
    await stack.up({ worker: agent(["Read"]) });
    cloud.editAgent(stack.id("worker"), { metadata: { team: "support" } });
    stack.rules = rulesFrom({ rules: { shell: { ...shell, labels: { team: "support" } } } });
    expect(await stopsOf({ worker: agent(["Bash"]) })).toHaveLength(1);
  });

  it("stops a credential that reaches a live session", async () => {
    const base = { worker: agent(["Bash"]), vault: { type: "Vault", args: {} } };
    await stack.up(base);
    cloud.startSession(stack.id("worker"), { title: "chat", vault_ids: [stack.id("vault")] });
    stack.rules = rulesFrom({ rules: { inside: { deny: { can: "Bash", holds: "DB_PASSWORD" } } } });
    const auth = { type: "environment_variable", secretName: "DB_PASSWORD", secretValue: "CANARY" };
    expect(
      await stopsOf({ ...base, password: { type: "Credential", args: { vaultId: idOf("vault"), auth } } }),
    ).toEqual([expect.stringMatching(/^chat breaks inside.*holds DB_PASSWORD, through vault/)]);
  });

  it("only narrows while it cannot list whom a change reaches", async () => {
    await stack.up({ worker: agent(["Read", "Grep"]) });
    stack.rules = rulesFrom({ rules: { shell } });
    cloud.fault({ method: "GET", path: /^\/deployments/, status: 403, times: Infinity });
    expect(await stopsOf({ worker: agent(["Read"]) })).toEqual([]);
    await expect(stopsOf({ worker: agent(["Read", "Edit"]) })).rejects.toThrow("cannot be judged by qoder.rules.yaml");
  });
});

describe("plain pulumi", () => {
  it("refuses what a resource newly breaks by itself, whether it is new, changed or adopted", async () => {
    await stack.up({ old: agent(["Bash", "Read"]), worker: agent(["Read"]) });
    stack.rules = rulesFrom({ rules: { shell }, exceptions: [exception("shell", "agents/release")] });
    const kept = { old: agent(["Bash"]), worker: agent(["Read"]), release: agent(["Bash"]) };
    await stack.up(kept);
    expect(stack.lines).toContainEqual(expect.stringMatching(/^warning: release: .*excepted until/));

    const adoptId = cloud.createAgent({ name: "found", model: "auto", tools: wireTools("Read") }).id;
    for (const [name, args] of [["worker"], ["fresh"], ["found", { adoptId }]] as const) {
      await expect(stack.preview({ ...kept, [name]: agent(["Bash"], args) })).rejects.toThrow(
        `${name}: It breaks shell (qoder.rules.yaml:1): can use Bash unasked.`,
      );
    }
  });

  it("judges a value that a preview does not know in the update, before it is written", async () => {
    stack.rules = rulesFrom({ rules: { shell } });
    await stack.preview({ worker: agent([], { tools: lateValue(allowing("Bash")) }) });
    await expect(stack.up()).rejects.toThrow("breaks shell");
    expect(cloud.agents()).toEqual([]);
  });
});
