// What `audit` and `revoke` claim to have read. `test/release/coverage.test.ts` does the same with a real stack.
import { describe, expect, it } from "vitest";
import { audit, formatAudit, formatRevoke, revoke } from "../../provider/automation";
import { PROVIDER_TYPE } from "../../provider/core/pulumi";
import type { Emulator } from "../../provider/emulator";
import { addAgent, addDeployment, server } from "../revoke/support";
import { useCloud, wireTools } from "../support/cloud";
import { startRun } from "../support/provider";

let cloud: Emulator;
useCloud((started) => (cloud = started));

const urnOf = (type: string, name: string) => `urn:pulumi:dev::shop::${type}::${name}`;

/** Deploys an agent with Bash, and gives its record in an exported state. */
async function deploy(name: string, { token = cloud.token, provider = "", args = {} } = {}) {
  const type = "pulumi-nodejs:dynamic/qoder:Agent";
  const started = startRun(cloud, { env: { QODER_ACCESS_TOKEN: token } });
  const tools = [{ type: "agent_toolset_20260401", enabledTools: ["Bash", "Read"] }];
  const declared = { model: "auto", tools, ...args, __qoder: { name, owner: `shop/dev/${name}` } };
  const { inputs } = await started.provider("Agent").check({}, declared);
  const { id, outs } = await started.provider("Agent").create(inputs!);
  await started.run.api.close();
  const reference = `${urnOf(PROVIDER_TYPE, provider || "default")}::1`;
  return { urn: urnOf(type, name), type, custom: true, id, inputs, outputs: outs, provider: reference };
}

const providerRecord = (name: string, token: string) => ({
  ...{ urn: urnOf(PROVIDER_TYPE, name), type: PROVIDER_TYPE, id: "1", custom: true },
  inputs: { "qoder:provider": name, "qoder:baseUrl": cloud.baseUrl, "qoder:token": token },
});

const stackOf = (resources: object[], env = {}, config = {}): any => ({
  name: "organization/shop/dev",
  exportStack: async () => ({ deployment: { resources } }),
  getAllConfig: async () => config,
  workspace: { envVars: { ...cloud.env, ...env }, workDir: "test", projectSettings: async () => ({ name: "shop" }) },
});

/** `worker` is in the default account, and `deployer` in that of the provider `production`. */
async function twoAccounts() {
  const production = cloud.addAccount("pt-production");
  const worker = await deploy("worker");
  const deployer = await deploy("deployer", { token: "pt-production", provider: "production" });
  const resources = [worker, providerRecord("production", "pt-production"), deployer];
  cloud.clearRequests();
  const hasBash = () => [cloud.toolAccess(worker.id, "Bash"), production.toolAccess(deployer.id, "Bash")];
  return { production, resources, stack: stackOf(resources), hasBash, worker, deployer };
}

const revokeBash = (options) => revoke({ capabilities: ["Bash"], ...(!options.agents && { all: true }), ...options });
const firstLine = (text: string) => text.split("\n")[0];
const ACCOUNT = String.raw`at 127\.0\.0\.1:\d+ \(credential [0-9a-f]{8}\)`;

describe("a stack with two accounts", () => {
  const BOTH = RegExp(
    `in the account of QODER_ACCESS_TOKEN ${ACCOUNT} and the account of the provider production ${ACCOUNT}, ` +
      String.raw`for the stack shop/dev\. A credential sees one workspace\.$`,
  );

  it("is audited in both, and every format names them and no token", async () => {
    const { stack } = await twoAccounts();
    const report = await audit({ stack, can: "Bash", usage: 30 });
    expect(report).toMatchObject({ passed: true, stack: "shop/dev", checked: 2 });
    expect(report.subjects.map(({ name, account }) => [name, account])).toEqual([
      ["deployer", "the provider production"],
      ["worker", "QODER_ACCESS_TOKEN"],
    ]);
    expect(firstLine(formatAudit(report, "text"))).toMatch(BOTH);
    expect(firstLine(formatAudit(report, "markdown")).replaceAll("`", "")).toMatch(BOTH);
    expect(formatAudit(report, "csv").split("\r\n")[1]).toMatch(/^"coverage",,"shop\/dev",.*the provider production/);
    expect(formatAudit(report, "json")).not.toMatch(/pt-production|pt-emulator/);
  });

  it("asks once, before it writes to either, and then revokes in both", async () => {
    const { stack, hasBash } = await twoAccounts();
    const asked: string[][] = [];
    const answering = (answer: boolean) => (plan) => {
      asked.push(plan.planned.map(({ name }) => name));
      return answer && cloud.writes.length === 0;
    };
    expect(await revokeBash({ stack, confirm: answering(false) })).toMatchObject({ outcome: "declined" });
    expect(hasBash()).toEqual(["runs", "runs"]);

    const report = await revokeBash({ stack, confirm: answering(true) });
    expect([report.outcome, hasBash()]).toEqual(["revoked", ["hidden", "hidden"]]);
    expect(asked).toEqual(Array(2).fill(["worker", "deployer"]));
    expect(firstLine(formatRevoke(report, "text"))).toMatch(BOTH);
    expect(formatRevoke(report, "text")).toMatch(/deployer \(\w+\) in the account of the provider production: take/);
  });

  it("finds a name in whichever account has it, and refuses one that neither has", async () => {
    const { stack, hasBash } = await twoAccounts();
    await expect(revokeBash({ stack, agents: ["deployer", "nobody"] })).rejects.toThrow("(number 2 of those given)");
    expect(cloud.writes).toEqual([]);
    expect(await revokeBash({ stack, agents: ["deployer"] })).toMatchObject({ outcome: "revoked" });
    expect(hasBash()).toEqual(["runs", "hidden"]);
  });

  it("takes a capability that only one account names", async () => {
    const { stack, production, deployer } = await twoAccounts();
    production.editAgent(deployer.id, { mcp_servers: [server("github")] });
    expect((await audit({ stack, can: "mcp:github/*" })).subjects).toMatchObject([{ name: "deployer" }]);
    expect(await revoke({ stack, capabilities: ["mcp:github/*"], all: true })).toMatchObject({ outcome: "revoked" });
    expect(production.toolAccess(deployer.id, "mcp:github/merge")).toBe("denied");
  });

  it("goes on in one account if the other cannot be read, and does not pass", async () => {
    const { stack, hasBash } = await twoAccounts();
    cloud.revokeToken("pt-production");
    const unread = [{ part: "the account of the provider production", reason: expect.stringContaining("401") }];
    const accounts = [{ name: "QODER_ACCESS_TOKEN" }];

    expect(await audit({ stack })).toMatchObject({ passed: false, unread, accounts, subjects: [{ name: "worker" }] });
    await expect(revokeBash({ stack, agents: ["deployer"] })).rejects.toThrow(/No agent has[^]*production: .*401/);
    const report = await revokeBash({ stack });
    expect(report).toMatchObject({ outcome: "incomplete", unread, accounts });
    expect(formatRevoke(report, "text")).not.toContain("Verified");
    expect(hasBash()).toEqual(["hidden", "runs"]);
  });

  it("reports and writes an object once if two credentials see it", async () => {
    const stack = stackOf([await deploy("worker"), providerRecord("again", "pt-same-account")]);
    expect(await audit({ stack })).toMatchObject({ checked: 1, subjects: [{ name: "worker" }], accounts: [{}, {}] });
    expect(await revokeBash({ stack })).toMatchObject({ outcome: "revoked", planned: [{}], done: [{}] });
    expect(cloud.agents()).toMatchObject([{ version: 2 }]);
  });

  it("leaves out the environment's token if every resource has a provider, but not the config's", async () => {
    const resources = (await twoAccounts()).resources.slice(1);
    const names = async (config = {}) =>
      (await audit({ stack: stackOf(resources, {}, config) })).accounts.map((it) => it.name);
    expect(await names()).toEqual(["the provider production"]);
    expect(await names({ "qoder:token": { value: "pt-config" } })).toEqual(["the provider production", "qoder:token"]);
  });
});

describe("a credential", () => {
  it("that sees none of the stack's objects gets one line, and its account is left alone", async () => {
    const theirs = cloud.addAccount("pt-theirs");
    const { id } = theirs.createAgent({ name: "worker", model: "auto", tools: wireTools("Bash", "Read") });
    const stack = stackOf([await deploy("worker"), await deploy("other")], { QODER_ACCESS_TOKEN: "pt-theirs" });
    const line = RegExp(
      `^The stack shop/dev has 2 objects that the account of QODER_ACCESS_TOKEN ${ACCOUNT} .*stack\\.$`,
    );

    await expect(audit({ stack })).rejects.toThrow(line);
    await expect(revokeBash({ stack })).rejects.toThrow(line);
    expect(theirs.toolAccess(id, "Bash")).toBe("runs");
    await revokeBash({ env: stack.workspace.envVars });
    expect(theirs.toolAccess(id, "Bash")).toBe("hidden");
  });

  it("that was rotated is taken, even if the stack's objects are archived", async () => {
    const worker = await deploy("worker");
    cloud.archive(worker.id);
    expect(await audit({ stack: stackOf([worker], { QODER_ACCESS_TOKEN: "pt-new" }) })).toMatchObject({ passed: true });
  });

  it("comes from a stack or from env, not both", async () => {
    await expect(audit({ stack: stackOf([]), env: cloud.env })).rejects.toThrow("Give stack or env, not both");
  });
});

it("counts an adopted agent, which has no marker, as the stack's", async () => {
  const [adoptId, loose] = [addAgent(cloud, "adopted"), addAgent(cloud, "loose")];
  const stack = stackOf([await deploy("adopted", { args: { adoptId } })]);
  expect(cloud.agent(adoptId).metadata).toEqual({});

  const { subjects, findings } = await audit({ stack });
  expect(subjects.map(({ managedBy }) => managedBy)).toEqual(["shop/dev", null]);
  expect(findings).toMatchObject([{ code: "unmanaged", subject: loose }]);
});

it("warns that a revocation of Bash may not bind the grader of a deployment in its scope", async () => {
  const [worker] = [addAgent(cloud, "worker"), addAgent(cloud, "other")];
  const outcome = { type: "user.define_outcome", description: "Go.", rubric: { type: "text", content: "Bash" } };
  cloud.edit(addDeployment(cloud, "graded", worker), { initial_events: [outcome] });
  addDeployment(cloud, "plain", worker);
  const warnings = async (options) => (await revokeBash({ env: cloud.env, ...options })).warnings;

  expect(await warnings({ agents: ["other"] })).toEqual([]);
  expect(await warnings({ agents: ["worker"], capabilities: ["Read"] })).toEqual([]);
  expect(await warnings({ agents: ["worker"] })).toEqual([
    expect.stringMatching(/^The deployment graded has a rubric/),
  ]);
});

describe("Forward", () => {
  const addTemplate = () =>
    cloud.create("templates", { name: "support", model: "auto", environment_id: "env_1", tools: wireTools("Bash") }).id;
  const asked = () => cloud.requests.filter(({ path }) => path === "/templates");

  /** Runs both commands, which must agree, and gives Forward's status, whether they passed, and the first line's end. */
  async function run(options = {}) {
    const id = addAgent(cloud, "worker");
    const audited = await audit({ env: cloud.env, ...options });
    const revoked = await revokeBash({ env: cloud.env, ...options });
    const texts = [formatAudit(audited, "text"), formatRevoke(revoked, "text")];
    const [note, revokeNote] = texts.map((text) => firstLine(text).split("one workspace.")[1].trim());
    expect([revoked.accounts, revoked.outcome === "revoked", revokeNote]).toEqual([
      audited.accounts,
      audited.passed,
      note,
    ]);
    expect(texts[1].trimEnd().split("\n").at(-1)).toContain(audited.passed ? `Bash. ${note}`.trim() : "incomplete");
    expect(cloud.toolAccess(id, "Bash")).toBe("hidden");
    return [audited.accounts[0].forward, audited.passed, note];
  }
  const UNREAD = ["unread", false, "Forward was not read."];
  const NOT_CHECKED = ["not-checked", true, "Forward was not checked."];

  it("needs no word if it has no template", async () => {
    expect(await run()).toEqual(["none", true, ""]);
  });

  it("is unread if it has a template, of which one is asked for, unless it is skipped", async () => {
    addTemplate();
    expect(await run()).toEqual(UNREAD);
    expect(asked().map(({ query }) => query)).toEqual([{ limit: "1" }, { limit: "1" }]);
    expect((await audit({ env: cloud.env })).unread).toEqual([
      { part: "Forward", reason: expect.stringContaining("--skip-forward") },
    ]);
    cloud.clearRequests();
    expect([await run({ skipForward: true }), asked()]).toEqual([["skipped", true, "Forward was skipped."], []]);
  });

  it.for([false, true])("is unread if it has an archived template (listed: %s)", async (listArchivedTemplates) => {
    cloud.configure({ listArchivedTemplates });
    cloud.archive(addTemplate());
    expect(await run()).toEqual(UNREAD);
  });

  it.for([
    [{ status: 401 }, NOT_CHECKED],
    [{ status: 403 }, NOT_CHECKED],
    [{ status: 404, body: "404 page not found" }, NOT_CHECKED],
    [{ status: 400 }, UNREAD],
    [{ body: "<h1>Sign in</h1>" }, UNREAD],
    [{ body: {} }, UNREAD],
  ] as const)("that answers %j is %j", async ([fault, expected]) => {
    cloud.fault({ path: "/templates", times: Infinity, ...fault });
    expect(await run()).toEqual(expected);
  });

  it("is asked with a token of its own scope for a service account", async () => {
    addTemplate();
    cloud.addServiceAccountKey("sa-key");
    const env = { ...cloud.env, QODER_ACCESS_TOKEN: "", QODER_SA_KEY: "sa-key" };
    expect(await run({ env })).toEqual(UNREAD);
    cloud.configure({ refuseForwardScope: true });
    expect(await run({ env })).toEqual(NOT_CHECKED);
  });

  it("is named with its account if there are several", async () => {
    const { stack, production } = await twoAccounts();
    production.create("templates", { name: "support", model: "auto", environment_id: "env_1" });
    const report = await audit({ stack });
    expect(report.unread).toMatchObject([{ part: "Forward, in the account of the provider production" }]);
    expect(firstLine(formatAudit(report, "text"))).toMatch(/Forward was not read for the provider production\.$/);
  });
});
