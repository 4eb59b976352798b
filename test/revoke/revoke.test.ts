import { describe, expect, it } from "vitest";
import { revoke as revokeFromAutomation } from "../../provider/automation/accounts";
import { formatRevoke } from "../../provider/commands/revoke/format";
import type { Emulator, EmulatorOptions } from "../../provider/emulator";
import { updates, useCloud, wireTools } from "../support/cloud";
import { addAgent, addDeployment, asks, BUILT_IN, canCall, makeIncident, revoke, roster, server } from "./support";

let cloud: Emulator;
useCloud((started) => (cloud = started));

const summary = (actions) => actions.map(({ action, name }) => `${action} ${name}`);
const attempt = (work: () => unknown) => {
  try {
    work();
  } catch {
    // The service refuses what has ended.
  }
};

describe("an incident", () => {
  it.each<EmulatorOptions>([
    {},
    { dialect: "replace" },
    { refusePatchDuringTurn: true, refuseArchiveDuringTurn: true, sessionRoster: "embedded" },
    { turnsObeyPatch: true, childThreadsObeyPatch: true, listSessionsByMember: true, sessionRoster: "absent" },
    { dropSessionPatch: true, refuseArchiveDuringTurn: true },
    { ignoreClearing: true, acceptStaleVersion: true, honorDefaultConfig: true, ignorePinnedVersion: true },
    { forbiddenCollections: ["events", "vaults", "environments"], listFilterSpelling: "none" },
  ])("ends with Bash running nowhere, and nothing else changed, under %j", async (settings) => {
    const { researcher, lead, nightly, weekly, idle, running, waiting, led, bystanders } = makeIncident(cloud);
    cloud.configure(settings);
    const get = (id) => cloud.get(id);
    const [before, untouched] = [[researcher, lead, nightly].map(get), bystanders.map(get)];

    const report = await revoke(cloud, { archiveSessions: true });
    expect(report).toMatchObject({ outcome: "revoked", failures: [], remaining: [], warnings: [] });

    const changing = { version: expect.anything(), updated_at: expect.anything() };
    // The version that it moves to has another prompt.
    const paused = { status: "paused", paused_reason: { type: "manual" } };
    expect([researcher, lead, nightly].map(get)).toEqual([
      { ...before[0], ...changing, tools: [{ ...wireTools("Read", "Write")[0], configs: [asks("Write")] }] },
      { ...before[1], ...changing, multiagent: roster([researcher, 3]) },
      { ...before[2], ...paused, updated_at: expect.anything(), agent: { type: "agent", id: researcher, version: 3 } },
    ]);
    expect(bystanders.map(get)).toEqual(untouched);
    expect(get(led).archived_at).toBeTruthy();
    expect([idle, running, waiting].filter((id) => get(id).archived_at)).toHaveLength(
      settings.dropSessionPatch ? 3 : 0,
    );

    attempt(() => cloud.releaseTurn(running));
    attempt(() => cloud.answerCall(waiting, "allow"));
    for (const id of [nightly, weekly]) cloud.edit(id, { status: "active" });
    const started = [cloud.startSession(lead).id, ...[nightly, weekly].map((id) => cloud.runDeployment(id).session_id)];
    for (const id of [idle, running, waiting, led, ...started]) {
      if (!get(id).archived_at) cloud.sendMessage(id, "Use Bash, then delegate:researcher Bash");
      expect(cloud.toolCalls(id).filter(({ tool, outcome }) => tool === "Bash" && canCall(outcome))).toEqual([]);
    }

    cloud.clearRequests();
    expect(await revoke(cloud, { archiveSessions: true })).toMatchObject({ outcome: "revoked", done: [] });
    if (!settings.forbiddenCollections) expect(cloud.writes).toEqual([]);
  });

  it("shows its plan first, pauses before anything else, and names the session that it cannot narrow", async () => {
    const { led } = makeIncident(cloud);
    const declined = await revoke(cloud, { pause: true, confirm: () => false });
    expect([declined.outcome, cloud.writes]).toEqual(["declined", []]);
    expect(summary(declined.planned)).toEqual([
      ...["pause weekly", "pause nightly", "narrow researcher", "move-pin lead", "move-pin weekly", "move-pin nightly"],
      ...["cancel-turn led", "narrow waiting", "narrow running", "narrow idle"],
    ]);

    const report = await revoke(cloud, { pause: true });
    expect(cloud.writes.slice(0, 2).map(({ path }) => path.split("/").at(-1))).toEqual(["pause", "pause"]);
    expect(report).toMatchObject({ outcome: "incomplete", remaining: [{ id: led, cause: "fixed-roster" }] });
    expect(summary(report.done)).toEqual(expect.arrayContaining(["cancel-turn running", "cancel-turn waiting"]));
    expect(formatRevoke(report, "text")).toContain(`session led (${led}) has Bash through lead > researcher`);
    expect(cloud.get(led).archived_at).toBeFalsy();
  });

  it("names a session whose patch was accepted and dropped", async () => {
    const { id } = cloud.startSession(addAgent(cloud, "researcher"));
    cloud.configure({ dropSessionPatch: true });
    expect(await revoke(cloud)).toMatchObject({
      outcome: "incomplete",
      failures: [{ id, message: expect.stringContaining("was not kept") }],
      remaining: [{ id, cause: "granted" }],
    });
  });

  it("is not done while a canceled turn goes on, and a later run cancels only turns from before the patch", async () => {
    const { id } = cloud.startSession(addAgent(cloud, "researcher"));
    cloud.sendMessage(id, "Use Bash", { hold: true });
    cloud.configure({ cancelDelayMs: Infinity });
    for (let run = 0; run < 2; run++) {
      expect(await revoke(cloud)).toMatchObject({ outcome: "incomplete", remaining: [{ id, cause: "open-turn" }] });
    }
    cloud.releaseTurn(id);
    cloud.sendMessage(id, "Use Read", { hold: true });
    expect(await revoke(cloud)).toMatchObject({ outcome: "revoked", planned: [] });
  });

  it("goes on after a failure, archives nothing because of an outage, and finishes when run again", async () => {
    const { researcher, lead, nightly, idle, running } = makeIncident(cloud);
    cloud.fault({ method: "POST", path: `/agents/${researcher}`, status: 403, times: Infinity });
    cloud.fault({ method: "POST", path: `/sessions/${idle}`, status: 503, times: Infinity });
    const report = await revoke(cloud, { archiveSessions: true });
    expect(report.failures.map(({ id }) => id)).toEqual([researcher, lead, idle]);
    expect([cloud.get(nightly).status, cloud.toolAccess(running, "Bash")]).toEqual(["paused", "hidden"]);
    expect(cloud.get(idle).archived_at).toBeFalsy();

    cloud.clearFaults();
    expect((await revoke(cloud)).outcome).toBe("revoked");
    expect(cloud.get(lead).multiagent).toEqual(roster([researcher, 3]));
  });

  it("keeps a concurrent edit, and takes up a session that starts meanwhile", async () => {
    const id = addAgent(cloud, "researcher");
    let late;
    cloud.beforeNextWrite(() => {
      cloud.editAgent(id, { tools: wireTools("Bash", "Grep") });
      late = cloud.startSession(id).id;
    });
    cloud.fault({ ...updates(cloud), skip: 1, afterHandling: true, drop: true });
    expect(summary((await revoke(cloud)).done)).toEqual(["narrow researcher", `narrow ${late}`]);
    expect(cloud.get(id)).toMatchObject({ version: 3, tools: wireTools("Grep") });
  });

  it("narrows what it can read, and is incomplete if the sessions cannot be listed", async () => {
    const id = addAgent(cloud, "researcher");
    cloud.configure({ forbiddenCollections: ["sessions"] });
    expect(await revoke(cloud)).toMatchObject({ outcome: "incomplete", unread: [{ part: "the sessions" }] });
    expect(cloud.toolAccess(id, "Bash")).toBe("hidden");
  });

  it.each<[EmulatorOptions, string]>([
    [{ wipeOmittedFields: true }, "did not store description, system of the agent researcher"],
    [{ dropToolConfigs: true }, "dropped a restriction of the agent researcher, which now has more of Write"],
    [{ acceptStaleVersion: true }, "took a stale write to the agent researcher"],
  ])("says so if the service does more than it was asked, under %j", async (settings, warning) => {
    const { researcher } = makeIncident(cloud);
    cloud.configure(settings);
    if (settings.acceptStaleVersion) cloud.beforeNextWrite(() => cloud.editAgent(researcher, { system: "New." }));
    expect((await revoke(cloud)).warnings.join("\n")).toContain(warning);
  });
});

describe("pins", () => {
  it("never moves one onto a gain: the deployment is paused, and the member leaves", async () => {
    const [id, helper] = [addAgent(cloud, "researcher"), addAgent(cloud, "helper")];
    const lead = addAgent(cloud, "lead", { tools: wireTools("Bash"), multiagent: roster([id, 1], [helper, 1]) });
    const nightly = addDeployment(cloud, "nightly", id);
    cloud.editAgent(id, { tools: wireTools("Bash", "Read", "Write") });

    const report = await revoke(cloud);
    expect(report.outcome).toBe("revoked");
    expect(cloud.get(lead)).toMatchObject({ tools: wireTools("Bash"), multiagent: roster([helper, 1]) });
    expect(cloud.get(nightly)).toMatchObject({ status: "paused", agent: { version: 1 } });
    const text = formatRevoke(report, "text");
    expect(text).toContain("take researcher off the roster, since the newest version of researcher would add Write");
    expect(text).toContain("The deployment nightly is paused with a pin that grants Bash");
  });

  it.each([
    [(helper) => [...roster([helper, 1]).agents, { type: "self" }], "the member self"],
    [(helper) => roster([helper, "latest"]).agents, "every later version of helper"],
    [(helper) => roster([helper, 2]).agents, "Read"],
  ])("counts a wider roster as a gain, even of a tool that the root has: %#", async (widen, gain) => {
    const helper = addAgent(cloud, "helper", { tools: wireTools("Grep") });
    const id = addAgent(cloud, "researcher", { multiagent: roster([helper, 1]) });
    addDeployment(cloud, "nightly", id);
    cloud.editAgent(helper, { tools: wireTools("Grep", "Read") });
    cloud.editAgent(id, { multiagent: { type: "coordinator", agents: widen(helper) } });
    const pause = (await revoke(cloud)).done.find(({ kind }) => kind === "deployment");
    expect(pause).toMatchObject({ action: "pause", obstacle: "grants-more", gains: expect.arrayContaining([gain]) });
  });

  it("leaves a coordinator's own tools unless it is named, and then takes its members' too", async () => {
    const [id, helper] = [addAgent(cloud, "researcher"), addAgent(cloud, "helper")];
    const lead = addAgent(cloud, "lead", { multiagent: roster([id, "latest"], [helper, 1]) });
    expect((await revoke(cloud)).warnings).toEqual([expect.stringContaining("The coordinator lead keeps Bash")]);
    expect(cloud.get(lead).version).toBe(1);

    expect((await revoke(cloud, { agents: [lead] })).outcome).toBe("revoked");
    expect(cloud.get(lead)).toMatchObject({ tools: wireTools("Read"), multiagent: roster([id, "latest"]) });
    expect(cloud.get(helper).version).toBe(1);
  });

  it("handles an archived agent, a deleted member, and a pin on an agent's own earlier version", async () => {
    const [id, gone, own] = ["researcher", "gone", "own"].map((name) => addAgent(cloud, name));
    cloud.editAgent(own, { multiagent: roster([own, 1], [gone, 1], [id, 1]) });
    const [nightly, session] = [addDeployment(cloud, "nightly", id), cloud.startSession(id).id];
    cloud.archive(id);
    cloud.delete(gone);
    expect((await revoke(cloud, { all: true })).outcome).toBe("revoked");
    expect(cloud.get(own).multiagent).toEqual(roster([own, 3]));
    expect([cloud.get(nightly).status, cloud.toolAccess(session, "Bash")]).toEqual(["paused", "hidden"]);
  });

  it("archives a session that delegates to itself, since its child threads may keep the tool", async () => {
    const id = addAgent(cloud, "researcher", { multiagent: { type: "coordinator", agents: [{ type: "self" }] } });
    const session = cloud.startSession(id).id;
    expect((await revoke(cloud)).remaining).toMatchObject([{ id: session, cause: "fixed-roster" }]);
    expect(summary((await revoke(cloud, { archiveSessions: true })).done)).toEqual([`archive ${session}`]);
  });

  it.for(["pins", "embedded", "absent"] as const)(
    "names a session whose roster, shown as %s, pins an earlier version of its own agent",
    async (sessionRoster) => {
      cloud.configure({ sessionRoster });
      const id = addAgent(cloud, "researcher");
      cloud.editAgent(id, { tools: wireTools("Read"), multiagent: roster([id, 1]) });
      const session = cloud.startSession(id).id;
      expect((await revoke(cloud)).remaining).toMatchObject([{ id: session, cause: "fixed-roster" }]);
    },
  );

  it.for(["archive", "delete"] as const)("warns of what still runs a namesake after its %s", async (end) => {
    const [replaced, harmless] = [
      addAgent(cloud, "researcher"),
      addAgent(cloud, "researcher", { tools: wireTools("Read") }),
    ];
    const session = cloud.startSession(replaced).id;
    cloud.startSession(harmless);
    cloud.archive(harmless);
    cloud[end](replaced);
    const id = addAgent(cloud, "researcher");
    const warnings = (await revoke(cloud)).warnings.filter((it) => it.startsWith("Another agent named researcher"));
    expect(warnings).toEqual([expect.stringContaining(`--agent ${replaced} covers it`)]);
    const report = await revoke(cloud, { agents: [id, replaced], archiveSessions: true });
    expect(report).toMatchObject({ outcome: "revoked", warnings: [] });
    expect(summary(report.done)).toContain(`narrow ${session}`);
  });

  it("takes the roster for `delegate`", async () => {
    const { lead, weekly, led } = makeIncident(cloud);
    const report = await revoke(cloud, { capabilities: ["delegate"], agents: ["lead"], archiveSessions: true });
    expect(report.outcome).toBe("revoked");
    expect([cloud.get(lead).multiagent, cloud.get(weekly).agent.version]).toEqual([null, 2]);
    expect(cloud.get(led).archived_at).toBeTruthy();
  });
});

describe("capabilities", () => {
  const PROBES = [
    ...["Bash", "Read", "WebFetch", "Later", "browser", "custom:lookup", "custom:other"],
    ...["mcp:github/delete_repo", "mcp:github/get_issue", "mcp:github/later", "mcp:bare/a", "mcp:bare/b"],
  ];
  const custom = (name) => ({ type: "custom", name, description: "Looks.", input_schema: { type: "object" } });
  const everything = {
    mcp_servers: [server("github"), server("bare")],
    tools: [
      { type: BUILT_IN, configs: [{ name: "web_fetch", permission_policy: "always_ask" }] },
      { type: "mcp_toolset", mcp_server_name: "github", configs: [asks("delete_repo"), asks("get_issue")] },
      ...[{ type: "browser_toolset_20260714" }, custom("lookup"), custom("other")],
    ],
  };
  const github = PROBES.filter((it) => it.startsWith("mcp:github/"));

  it.each<[string, string[], EmulatorOptions?]>([
    ["bash", ["Bash"]],
    ["WebFetch", ["WebFetch"], { dialect: "replace" }],
    ["*", ["Later"]],
    ["browser", ["browser"]],
    ["custom:lookup", ["custom:lookup"]],
    ["mcp:github/delete_repo", ["mcp:github/delete_repo"]],
    ["mcp__github__later", ["mcp:github/later"], { mcpDenyBeatsConfigs: true }],
    ["mcp:bare/a", ["mcp:bare/a"]],
    ["mcp:github/*", github],
    ["mcp:github/*", github, { dropMcpPolicy: true }],
  ])("takes %s and nothing else, twice over", async (capability, taken, settings = {}) => {
    const id = addAgent(cloud, "researcher", everything);
    const ids = [id, cloud.startSession(id).id];
    cloud.configure(settings);
    const probe = () => ids.map((each) => PROBES.map((tool) => cloud.toolAccess(each, tool)));
    const off = expect.stringMatching(/hidden|denied/);
    const expected = probe().map((row) => row.map((access, i) => (taken.includes(PROBES[i]) ? off : access)));

    expect((await revoke(cloud, { capabilities: [capability] })).outcome).toBe("revoked");
    expect(probe()).toEqual(expected);
    expect(await revoke(cloud, { capabilities: [capability] })).toMatchObject({ outcome: "revoked", planned: [] });
  });

  it.each<EmulatorOptions>([{}, { ignoreClearing: true, noToolsetGrantsAll: true }, { dropToolConfigs: true }])(
    "takes the last built-in tool without granting the others, under %j",
    async (settings) => {
      const id = addAgent(cloud, "researcher", { tools: wireTools("Bash") });
      const session = cloud.startSession(id).id;
      cloud.configure(settings);
      expect((await revoke(cloud, { archiveSessions: true })).outcome).toBe("revoked");
      for (const each of cloud.get(session).archived_at ? [id] : [id, session]) {
        expect(["Bash", "Read"].filter((tool) => canCall(cloud.toolAccess(each, tool)))).toEqual([]);
      }
    },
  );

  it("warns of a server's tool that nothing names", async () => {
    addAgent(cloud, "researcher", everything);
    const { warnings } = await revoke(cloud, { capabilities: ["mcp:github/delte_repo"], confirm: () => false });
    expect(warnings).toEqual([expect.stringContaining("Check its spelling")]);
  });

  it.each([
    [{ capabilities: ["Bash", "Bsh"] }, '"Bsh" is not a capability'],
    [{ capabilities: ["mcp:gitlab/delete_repo"] }, "mcp:github/*"],
    [{ capabilities: ["mcp:github/delete_*"] }, "is a pattern or a list"],
    [{ capabilities: ["mcp:github/delete_repo,get_issue"] }, "is a pattern or a list"],
    [{ capabilities: ["mcp:github/Delete-Repo"] }, "Did you mean mcp:github/delete_repo?"],
    [{ capabilities: ["custom:lokup"] }, "custom:lookup"],
    [{ capabilities: [] }, "at least one capability"],
    [{ agents: ["researcher", "twin"] }, "2 agents have that name (number 2 of those given)"],
    [{ agents: ["pt-secret"] }, /^No agent has that name or id\. Check[^-]*$/],
    [{ agents: [] }, "Name the agents"],
    [{ all: true, agents: ["researcher"] }, "not both"],
  ])("refuses %j before any write", async (settings, message) => {
    for (const name of ["researcher", "twin", "twin"]) addAgent(cloud, name, everything);
    await expect(revoke(cloud, settings)).rejects.toThrow(message);
    expect(cloud.writes).toEqual([]);
  });
});

it("keeps a name from acting on the terminal", async () => {
  addAgent(cloud, "a\u001b[2J\nVerified");
  const report = await revoke(cloud, { all: true });
  expect(formatRevoke(report, "text")).toContain("agent a\\u001b[2J\\u000aVerified");
  expect(JSON.parse(formatRevoke(report, "json"))).toEqual(report);
});

it("is offered to the Automation API, which checks its options", async () => {
  addAgent(cloud, "researcher");
  const options = { capabilities: ["Bash"], all: true, env: cloud.env };
  await expect(revokeFromAutomation({ ...options, yes: true } as never)).rejects.toThrow("yes is not an option");
  const lines: string[] = [];
  expect((await revokeFromAutomation({ ...options, onProgress: (line) => lines.push(line) })).outcome).toBe("revoked");
  expect(lines).toContain("Narrowing agents: 1 of 1");
});

it("reads each pinned version once, and works on many sessions at a time", async () => {
  const id = addAgent(cloud, "researcher");
  for (let i = 0; i < 40; i++) cloud.startSession(id);
  cloud.editAgent(id, { system: "Newer." });
  // No patch is answered until all have arrived.
  const arrived: (() => void)[] = [];
  const before = () =>
    new Promise<void>((resolve) => arrived.push(resolve) === 40 && arrived.forEach((release) => release()));
  cloud.fault({ method: "POST", path: /^\/sessions\//, times: 40, before });
  expect((await revoke(cloud)).outcome).toBe("revoked");
  expect(cloud.requests.filter(({ query }) => query.version)).toHaveLength(1);
  expect(cloud.requests).toHaveLength(2 + 2 * 3 + 1 + 3 + 40 * 4);
});
