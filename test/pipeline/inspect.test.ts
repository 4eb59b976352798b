// `status`, `diff` and `history`, on states that the real provider returned.
import { afterEach, describe, expect, it, vi } from "vitest";
import { diff, formatReport, history, status } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { allowing, useCloud } from "../support/cloud";
import { deployResource, stackWith } from "../support/stored-stack";

let cloud: Emulator;
useCloud((started) => (cloud = started));
afterEach(() => vi.useRealTimers());

const initialEvents = [{ type: "user.message", content: [{ type: "text", text: "Go." }] }];
const HOSTILE = "a|b `c` <img src=x> @all\n# x \u001b[2J\u202e";
const TOKEN = `ghp_${"a1B2c3D4e".repeat(4)}`;

/** An agent, an environment and a deployment on both. */
async function deployShop(name = "dev", agent: object = {}, deployment: object = {}) {
  const deploy = (kind, stem, args) => deployResource(cloud, kind, stem, args, name);
  const worker = await deploy("Agent", "worker", { model: "auto", tools: allowing("Read"), ...agent });
  const box = await deploy("Environment", "box", {});
  const pin = { id: worker.id, version: 1 };
  const args = { name: `nightly in ${name}`, agent: pin, environmentId: box.id, initialEvents, ...deployment };
  const nightly = await deploy("Deployment", "nightly", args);
  // One account refuses a name twice, so the state gets the name that a second account would have taken.
  Object.assign(nightly.inputs!, { name: "nightly" });
  return { worker, box, nightly, all: [worker, box, nightly] };
}

describe("status", () => {
  it("gives each object's version, pins, sessions and credits, and counts no unknown cost as zero", async () => {
    const { worker, nightly, all } = await deployShop();
    vi.useFakeTimers({ toFake: ["Date"] });
    cloud.sendMessage(cloud.startSession(worker.id).id, "Too old.");
    vi.setSystemTime(Date.now() + 40 * 86_400_000);
    const used = cloud.startSession(worker.id).id;
    cloud.sendMessage(used, "Hello.");
    cloud.archive(used);
    const run = cloud.runDeployment(nightly.id).session_id;
    vi.setSystemTime(Date.now() + 60_000);
    const idle = cloud.startSession(worker.id);
    cloud.editAgent(worker.id, { model: "ultimate" });
    const multiagent = { type: "coordinator", agents: [{ type: "agent", id: worker.id, version: 2 }] };
    const tools = [{ type: "agent_toolset_20260401", enabled_tools: ["Read"] }];
    cloud.sendMessage(
      cloud.startSession(cloud.createAgent({ name: "lead", model: "auto", tools, multiagent }).id).id,
      "Hi.",
    );
    const costOf = (id) => cloud.get(id).usage.total_credits;
    const credits = Number((costOf(used) + costOf(run)).toFixed(2));
    cloud.clearRequests();

    const report = await status(stackWith(cloud, all));
    expect(credits).toBeGreaterThan(0);
    expect(report.total).toEqual({ sessions: 3, credits, unknownCost: 1, lastSession: idle.created_at });
    expect(report.objects).toMatchObject([
      {
        ...{ address: "agents/worker", name: "worker", id: worker.id, version: 2, model: "ultimate" },
        pinnedBy: [
          { address: "deployments/nightly", version: 1 },
          { address: null, name: "lead", version: 2 },
        ],
        activity: report.total,
      },
      { address: "deployments/nightly", activity: { sessions: 1, credits: costOf(run), unknownCost: 0 } },
      { address: "environments/box", status: "live", version: null, activity: null },
    ]);
    expect(cloud.writes).toEqual([]);
    expect(formatReport(report, "text")).toMatch(/\+ 1 unknown .* deployments\/nightly at 1, Agent lead at 2$/m);
    expect((await status(stackWith(cloud, all), { days: 41 })).total.sessions).toBe(4);
  });

  it("says what is paused, archived or deleted, and that a cost is unknown", async () => {
    const { worker, box, all } = await deployShop("dev", {}, { paused: true });
    const gone = await deployResource(cloud, "Vault", "keys", {});
    cloud.startSession(worker.id);
    cloud.archive(box.id);
    cloud.delete(gone.id);
    const report = await status(stackWith(cloud, [...all, gone]));
    expect(report.objects.map((it) => it.status)).toEqual(["live", "paused", "archived", "deleted"]);
    expect(report.total).toMatchObject({ sessions: 1, credits: null });
    expect(formatReport(report, "text")).toContain("1 session started in the last 30 days. The cost of 1 is unknown.");
    expect(formatReport(await status(stackWith(cloud, [])), "text")).toBe("Status of dev: Nothing is deployed.\n");
  });

  it("fails with another account's credential, and if the sessions cannot be read", async () => {
    const { all } = await deployShop();
    cloud.addAccount("pt-other");
    const config = { "qoder:token": { value: "pt-other", secret: true } };
    await expect(status(stackWith(cloud, all, { config }))).rejects.toThrow("sees none of the stack's objects");
    cloud.fault({ path: "/sessions", status: 403 });
    await expect(status(stackWith(cloud, all))).rejects.toThrow("403");
  });

  it("keeps names text, and hides a secret one", async () => {
    const named = await deployResource(cloud, "Agent", "a", { model: "auto" });
    cloud.editAgent(named.id, { name: HOSTILE });
    const args = { name: "abc", model: "lite", __qoder: { secret: { name: true, model: true } } };
    const report = await status(stackWith(cloud, [named, await deployResource(cloud, "Agent", "b", args)]));
    expect(report.objects[1]).toMatchObject({ name: "[secret]", model: "[secret]" });
    expect(JSON.parse(formatReport(report, "json")).objects[0].name).toBe(HOSTILE);
    for (const format of ["text", "markdown", "json"] as const)
      for (const raw of ["\u001b", "\u202e", "\n# x"]) expect(formatReport(report, format)).not.toContain(raw);
    const rows = formatReport(report, "markdown").match(/^\|.*/gm)!;
    expect(new Set(rows.map((row) => row.split(/(?<!\\)\|/).length)).size).toBe(1);
    expect(rows[2]).toContain("``a\\|b `c` <img src=x> @all");
  });
});

describe("diff", () => {
  const between = (first, second, config = {}) =>
    diff(stackWith(cloud, first, { name: "staging", config }), stackWith(cloud, second, { name: "production" }));

  it("takes neither ids nor version numbers for a difference, and sends no request", async () => {
    const [staging, production] = [await deployShop("staging"), await deployShop("production")];
    Object.assign(production.worker.outputs!, { version: 7 });
    Object.assign(production.nightly.inputs!.agent, { version: 7 });
    cloud.clearRequests();
    const report = await between(staging.all, production.all);
    expect(formatReport(report, "text")).toBe("Diff for staging → production: No difference in 3 objects.\n");
    expect([report.differs, cloud.requests]).toEqual([false, []]);

    Object.assign(production.nightly.inputs!.agent, { version: 1 });
    expect(await between(staging.all, production.all)).toMatchObject({
      differences: [{ address: "deployments/nightly", lines: ["agent.version: current → 1"] }],
      warnings: [expect.stringContaining("In production, deployments/nightly pins an older version of agents/worker")],
    });
  });

  it("names capabilities, values, texts, references and what only one stack has", async () => {
    const staging = await deployShop("staging", { system: "Be brief.\nCite." });
    const open = await deployResource(cloud, "Environment", "open", {}, "production");
    const agent = { model: "ultimate", system: "Be kind.\nCite.", tools: allowing("Bash") };
    const production = await deployShop("production", agent, { environmentId: open.id });
    expect(formatReport(await between(staging.all, [...production.all, open]), "text")).toMatchInlineSnapshot(`
      "Diff for staging → production: 2 objects differ, 1 object is in only one stack, 1 is the same.

        differs Agent worker: gains Bash (runs unasked); loses Read
            model: auto → ultimate
            system:
            | @@ -1,2 +1,2 @@
            | -Be brief.
            | +Be kind.
            |  Cite.
        differs Deployment nightly: environmentId: environments/box → environments/open
        extra Environment open: is only in production
      "
    `);
  });

  it("hides a value that either stack keeps secret, and a secret or token in a plain text", async () => {
    const secret = { __qoder: { secret: { description: true } } };
    const staging = await deployShop("staging", { description: "abc", system: "CANARY-config", ...secret });
    const production = await deployShop("production", { description: "xyz", system: `Use ${TOKEN}.`, ...secret });
    const report = await between(staging.all, production.all, { "shop:a": { value: "CANARY-config", secret: true } });
    expect(report.differences[0]!.lines).toEqual(["description: [secret] → [new secret]"]);
    expect(JSON.stringify(report)).not.toMatch(/abc|xyz|CANARY|ghp_/);

    const plain = await deployResource(cloud, "Agent", "worker", { model: "lite", description: "abc" }, "third");
    for (const sides of [
      [staging.worker, plain],
      [plain, staging.worker],
    ])
      expect(JSON.stringify(await between([sides[0]], [sides[1]]))).not.toContain("abc");
  });

  it("keeps names and prompts text", async () => {
    const staging = await deployShop("staging");
    const production = await deployShop("production", { system: `\`\`\`\n${HOSTILE}` });
    const report = await between(staging.all, [
      ...production.all,
      { ...production.box, urn: production.box.urn + HOSTILE },
    ]);
    for (const format of ["text", "markdown", "json"] as const)
      for (const raw of ["\u001b", "\u202e", "\n# x"]) expect(formatReport(report, format)).not.toContain(raw);
    expect(formatReport(report, "markdown")).toContain("````diff\n@@ -1,0 +1,3 @@\n+```\n");
  });
});

describe("history", () => {
  const withHistory = (resources, config = {}) => ({
    ...stackWith(cloud, resources),
    history: async () => [{ config }],
  });

  it("gives texts only if asked, and masks a token and a secret of an earlier config", async () => {
    const own = await deployResource(cloud, "Agent", "a", { name: "Ada", model: "auto", system: "Say CANARY-old." });
    cloud.editAgent(own.id, { system: `Use ${TOKEN}.\n${HOSTILE}` });
    const stack = withHistory([own], { "shop:code": { value: "CANARY-old", secret: true } });
    expect(JSON.stringify(await history({ stack, agent: "a" }))).not.toMatch(/Say|Use/);

    const text = formatReport(await history({ stack, agent: "agents/a", diff: true }), "text");
    expect(text).toContain(
      "changed system\n      system:\n      | @@ -1,1 +1,3 @@\n      | -Say [secret].\n      | +Use [secret].",
    );
    for (const raw of ["CANARY", "ghp_", "\u001b", "\n# x"]) expect(text).not.toContain(raw);
  });

  it("masks a whole prompt that was a secret and is plain now", async () => {
    const former = "CANARY one.\nCANARY two.";
    const own = await deployResource(cloud, "Agent", "a", { model: "auto", system: former });
    cloud.editAgent(own.id, { system: "Plain." });
    const stack = withHistory([own], { "shop:prompt": { value: former, secret: true } });
    const text = formatReport(await history({ stack, diff: true }), "text");
    expect(text).toContain("+Plain.");
    expect(text).not.toContain("CANARY");
  });

  it("gives no version of a field that the stack keeps secret", async () => {
    const args = { model: "auto", system: "First.", __qoder: { secret: { system: true } } };
    const own = await deployResource(cloud, "Agent", "a", args);
    cloud.editAgent(own.id, { system: "Second.", description: "Plain." });
    const report = await history({ stack: withHistory([own]), diff: true });
    expect(report.agents[0]!.versions[0]!.texts).toMatchObject([{ field: "description" }]);
    expect(JSON.stringify(report)).not.toMatch(/First|Second/);
  });
});
