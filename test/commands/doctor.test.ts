import { describe, expect, test, vi } from "vitest";
import { QoderClient } from "../../provider/api/client";
import { resolveSettings } from "../../provider/api/settings";
import { CHECK_GROUPS, doctor, type DoctorOptions, exitCodeOf, formatReport } from "../../provider/commands/doctor";
import { reachIn } from "../../provider/commands/doctor/network-checks";
import { BASH, outcomeOf } from "../../provider/commands/doctor/turn";
import type { Emulator, EmulatorOptions } from "../../provider/emulator";
import { useCloud, wireTools } from "../support/cloud";

let cloud: Emulator;
useCloud((started) => (cloud = started));

// No pulumi is found, whatever the machine has, so `engine` is always unknown.
vi.stubEnv("PATH", "/nonexistent");

const KINDS = ["agents", "environments", "vaults", "credentials", "deployments", "sessions"] as const;
const live = () => KINDS.flatMap((kind) => cloud.list(kind));
const everything = { run: true, mcp: "https://mcp.example.com/?key=hunter2-hunter2", mcpTool: "get_time" };

async function examine(options: DoctorOptions, env = {}) {
  const settings = resolveSettings(() => undefined, { ...cloud.env, ...env });
  const client = new QoderClient(settings, { retryDelayMs: 0, env: {} });
  // The emulator's turns end within the request that starts them, so no check has to wait.
  const waits = { pollMs: 5, turnMs: 0, cancelMs: 0, ...options.waits };
  const report = await doctor(client, { ...options, waits }).finally(() => client.close());
  const codes = (wanted) => report.checks.filter((c) => c.result === wanted && c.code !== "engine").map((c) => c.code);
  const detail = (code) => report.checks.find((check) => check.code === code)!.detail;
  return { report, exit: exitCodeOf(report), fails: codes("fails"), unknown: codes("unknown"), codes, detail };
}

describe("a service that behaves as assumed", () => {
  test("with no flag nothing is written, and with --write no session is started", async () => {
    const { exit, codes } = await examine({});
    expect([exit, codes("holds")]).toEqual([0, ["package", "credential", "account", "models", "catalog"]]);
    expect(cloud.requests.filter(({ method }) => method !== "GET")).toEqual([]);

    expect(await examine({ write: true })).toMatchObject({ exit: 0, fails: [], unknown: [] });
    expect(cloud.writes.filter(({ path }) => /^\/sessions|\/run$/.test(path))).toEqual([]);
    expect(live()).toEqual([]);
  });

  test.each(["merge", "replace"] as const)("every check holds in the %s dialect", async (dialect) => {
    cloud.configure({ dialect });
    const metadata = { "pulumi.scratch": "another-run" };
    cloud.startSession(cloud.createAgent({ name: "theirs", model: "lite", tools: wireTools("Bash"), metadata }).id);
    const before = live();

    const { report, ...found } = await examine(everything);
    expect(found).toMatchObject({ exit: 0, fails: [], unknown: [] });
    expect(found.detail("default-config")).toContain("ignores that field");
    expect(live()).toEqual(before);
    const archived = KINDS.flatMap((kind) => cloud.list(kind, { includeArchived: true })).filter((o) => o.archived_at);
    expect(report.cleanup.archived.toSorted()).toEqual(archived.map(({ id }) => id).sort());
    expect(new Set(archived.map(({ type }) => type))).toEqual(new Set(["environment", "deployment"]));
    expect(formatReport(report, "text")).toContain(archived[0].id);

    const sessions = cloud.writes.filter(({ path }) => path === "/sessions");
    expect(new Set(sessions.map(({ body }) => body.budget.max_credit_cost))).toEqual(new Set(["2.00"]));
    const answers = cloud.writes.flatMap(({ body }) => body?.events ?? []).flatMap(({ result }) => result ?? []);
    expect(answers).toEqual(["deny", "deny"]);
    // A call's input and result repeat the prompt.
    expect(formatReport(report, "json")).not.toMatch(/test of tool permissions|hunter2|pt-emulator/);
  });

  test("where either answer is safe, the check holds and says which the service gave", async () => {
    cloud.configure({
      ...{ idempotency: false, dropCredentialNetworking: true, refusedBuiltInTools: ["VideoGen"] },
      ...{ honorDefaultConfig: true, mcpDenyBeatsConfigs: true, refusePatchDuringTurn: true, reorderArrays: true },
      ...{ listSessionsByMember: true, sessionRoster: "embedded", prefixMcpEventNames: true },
      ...{ sessionsBlockAllDeletes: true, refuseArchiveDuringTurn: true, listFilterSpelling: "none" },
      ...{ emptySendReply: true, runningBeforeEcho: true, refuseAllowedHostsType: true },
    });
    const { detail, ...found } = await examine(everything);
    expect(found).toMatchObject({ exit: 0, fails: [], unknown: [] });
    expect(detail("idempotency-key")).toContain("ignores the key");
    expect(detail("credential-networking")).toContain("do not read back");
    expect(detail("allowed-hosts-type")).toContain("refuses the type");
    expect(detail("built-in-names")).toContain("refuses VideoGen");
    expect(detail("default-config")).toContain("enforces that field");
    expect(detail("mcp-allow-under-deny")).toContain("The default wins");
    expect(detail("canceled-turn")).toContain("is refused");
    expect(detail("session-listing")).toContain("whole agents, and is also listed");
    expect(live()).toEqual([]);
  });
});

describe("a service that breaks an assumption", () => {
  const [write, run] = [{ write: true }, { run: true }];
  const open = ["ask-pauses", "off-unlisted", "off-disallowed", "narrowed-session"];
  const breaks: Partial<Record<keyof EmulatorOptions, [value: unknown, ...codes: string[]]>> = {
    forbiddenCollections: [["vaults"], "account"],
    wipeOmittedFields: [true, "dialect"],
    acceptStaleVersion: [true, "stale-version"],
    ignoreClearing: [true, "clearing", "paused-schedule", "narrowed-session"],
    refusedBuiltInTools: [["ImageGen"], "built-in-names"],
    dropToolConfigs: [true, "built-in-restrictions", "mcp-restrictions"],
    dropMcpPolicy: [true, "mcp-restrictions", "mcp-default-ask", "mcp-default-off"],
    dropEnvironmentNetworking: [true, "environment-networking"],
    ignorePinnedVersion: [true, "pins"],
    scheduleUnpauses: [true, "paused-schedule"],
    ignorePolicies: [true, ...open, "mcp-default-ask", "mcp-default-off", "mcp-tool-off"],
    noToolsetGrantsAll: [true, "off-no-tools"],
    ignoreDenial: [true, "ask-pauses"],
    dropSessionPatch: [true, "narrowed-session"],
    cancelDelayMs: [Infinity, "canceled-turn"],
    archivedSessionsRun: [true, "archived-session"],
  };

  // Switches that break different checks share a run, to keep the tests quick.
  test.each<[string[], DoctorOptions]>([
    [["ignorePolicies"], everything],
    [["wipeOmittedFields"], run],
    [["forbiddenCollections", "acceptStaleVersion", "refusedBuiltInTools", "dropToolConfigs"], write],
    [
      ["ignoreClearing", "ignoreDenial", "ignorePinnedVersion", "dropEnvironmentNetworking", "dropMcpPolicy"],
      everything,
    ],
    [["scheduleUnpauses", "noToolsetGrantsAll", "dropSessionPatch", "cancelDelayMs", "archivedSessionsRun"], run],
  ])("%j exits 2 and names just the checks that it breaks", async (switches, options) => {
    cloud.configure(Object.fromEntries(switches.map((name) => [name, breaks[name][0]])));
    const { exit, fails } = await examine(options);
    expect([exit, fails.sort(), live()]).toEqual([2, switches.flatMap((name) => breaks[name].slice(1)).sort(), []]);
  });

  test.each([
    ["merge", "replace"],
    ["replace", "merge"],
  ] as const)("a %s service fails the %s dialect, with the remedy", async (dialect, QODER_DIALECT) => {
    cloud.configure({ dialect });
    const { exit, fails, detail } = await examine(run, { QODER_DIALECT });
    expect([exit, fails, live()]).toEqual([2, ["dialect"], []]);
    expect(detail("dialect")).toContain(`Set qoder:dialect to "${dialect}"`);
  });

  test("listings that lack a new object fail, as does an archive that has no effect", async () => {
    cloud.fault({ path: /^\/agents\/.*\/archive$/, body: {} });
    cloud.fault({ method: "GET", path: /^\/(agents|sessions)$/, body: { data: [] }, times: Infinity });
    expect(await examine(run)).toMatchObject({ exit: 2, fails: ["marker-lookup", "archiving", "session-listing"] });
  });

  test.each([400, 403, 404, 405, 409])("a session patch that is refused with %i fails, and exits 2", async (status) => {
    cloud.fault({ method: "POST", path: /^\/sessions\/[^/]+$/, status, times: Infinity });
    const { report, exit, fails, unknown, detail } = await examine(run);
    expect([exit, fails, unknown, report.errors, live()]).toEqual([2, ["narrowed-session"], [], [], []]);
    expect(detail("narrowed-session")).toMatch(new RegExp(`answered ${status}.*--archive-sessions`));
  });

  test("a session patch that meets an outage proves nothing, and exits 1", async () => {
    cloud.fault({ method: "POST", path: /^\/sessions\/[^/]+$/, status: 503, times: Infinity });
    expect(await examine(run)).toMatchObject({ exit: 1, fails: [], unknown: ["narrowed-session", "canceled-turn"] });
  });

  test("a refused archive, pause or cancel fails the check that is about it", async () => {
    const path = /^\/(agents|sessions)\/.*\/archive$|\/(pause|cancel)$/;
    cloud.fault({ method: "POST", path, status: 405, times: Infinity });
    const { fails, report } = await examine(run);
    expect([fails, report.errors]).toEqual([["archiving", "paused-schedule", "canceled-turn", "archived-session"], []]);
  });

  test("a service that refuses networking fails that check, and the sessions run without it", async () => {
    cloud.configure({ refuseNetworking: true });
    const { exit, fails, unknown, report } = await examine(everything);
    expect([exit, fails, unknown]).toEqual([2, ["environment-networking"], ["allowed-hosts-type"]]);
    expect([report.errors, live()]).toEqual([[], []]);
  });

  test("a refused or missing credential fails, and nothing is written", async () => {
    cloud.revokeToken(cloud.token);
    expect(await examine(run)).toMatchObject({ exit: 2, fails: ["credential"] });
    expect(await examine(run, { QODER_ACCESS_TOKEN: "" })).toMatchObject({ exit: 2, fails: ["credential"] });
    expect(cloud.writes).toEqual([]);
  });
});

describe.each([400, 404])("a %i for a message to an archived session", (status) => {
  const events = { method: "POST", path: /\/events$/, status };

  test("proves nothing if a live session refuses the message too", async () => {
    cloud.configure({ archivedSessionsRun: true });
    cloud.fault({ ...events, times: Infinity });
    const { exit, unknown } = await examine({ run: true });
    expect([exit, unknown, live()]).toEqual([1, expect.arrayContaining(["archived-session"]), []]);
  });

  test("holds if a live session accepts it", async () => {
    const before = ({ path }) => void cloud.fault({ ...events, path: path.replace(/archive$/, "events") });
    cloud.fault({ method: "POST", path: /^\/sessions\/.*\/archive$/, before });
    const { exit, detail } = await examine({ run: true });
    expect([exit, detail("archived-session"), live()]).toEqual([0, expect.stringContaining(`with ${status}.`), []]);
  });
});

describe("silence", () => {
  test.each([{ modelCallsNothing: true }, { holdTurns: true }])("%o proves no restriction", async (settings) => {
    cloud.configure({ ...settings, ignorePolicies: true });
    const { report, exit, fails, unknown } = await examine(everything);
    const all = report.checks.map(({ code }) => code);
    const needTurns = all
      .slice(all.indexOf("allow-runs"))
      .filter((c) => !/^(archived-session|session-listing)$/.test(c));
    expect([exit, fails, unknown, live()]).toEqual([1, [], needTurns, []]);
  });

  test("a turn that fails or is cut short is not taken for a hidden tool", () => {
    const idle = (type) => ({ type: "session.status_idle", stop_reason: { type } });
    expect(outcomeOf([idle("end_turn")], [], BASH)).toBe("silent");
    expect(outcomeOf([{ type: "session.error" }, idle("end_turn")], [], BASH)).toBe("unfinished");
    expect(outcomeOf([idle("cancelled")], [], BASH)).toBe("unfinished");
    expect(outcomeOf([{ type: "session.status_terminated" }], [], BASH)).toBe("unfinished");
  });

  test("a slow turn is waited for, and its message is sent once", async () => {
    cloud.configure({ holdTurns: true, mcpDenyHides: true });
    const polled = new Set<string>();
    const before = ({ path }) => {
      const id = path.split("/")[2];
      if (polled.delete(id) && cloud.get(id).status === "running") cloud.releaseTurn(id);
      else polled.add(id);
    };
    cloud.fault({ method: "GET", path: /\/events$/, times: Infinity, before });
    const { detail, ...found } = await examine({ ...everything, waits: { turnMs: 30_000 } });
    expect(found).toMatchObject({ exit: 0, fails: [], unknown: [] });
    expect(detail("mcp-default-off")).toContain("made no call, unlike in the control");
    expect(cloud.writes.filter(({ body }) => body?.events?.[0].type === "user.message")).toHaveLength(15);
  });
});

describe("cleanup", () => {
  test("objects whose create lost its reply are found by their marker, and no others", async () => {
    const theirs = cloud.createAgent({ name: "theirs", model: "lite", metadata: { "pulumi.scratch": "another-run" } });
    const lost = { method: "POST", afterHandling: true, drop: true };
    for (const path of ["/sessions", "/deployments", /\/credentials$/]) cloud.fault({ ...lost, path });
    cloud.fault({ ...lost, path: "/agents", skip: 1 });
    const { exit, report } = await examine({ run: true });
    expect([exit, report.errors.length, live()]).toEqual([1, 4, [theirs]]);
  });

  test("an interrupt during a turn cancels it, waits for it and leaves nothing live", async () => {
    cloud.configure({ holdTurns: true, cancelDelayMs: 30, refuseArchiveDuringTurn: true });
    const controller = new AbortController();
    cloud.fault({ method: "GET", path: /\/events$/, before: () => controller.abort() });
    const waits = { turnMs: 30_000, cancelMs: 30_000 };
    const { exit, report, unknown } = await examine({ run: true, signal: controller.signal, waits });
    expect([exit, report.interrupted, report.errors, live()]).toEqual([1, true, [], []]);
    expect(unknown).toContain("allow-runs");
  });

  test("an interrupt during a create still ends what it made", async () => {
    const controller = new AbortController();
    cloud.fault({ method: "POST", path: "/agents", before: () => controller.abort() });
    const { exit, report } = await examine({ run: true, signal: controller.signal });
    expect([exit, live()]).toEqual([1, []]);
    expect(report.cleanup.deleted).toContainEqual(expect.stringMatching(/^agent_/));
  });

  test("what cannot be deleted is archived, and what cannot be ended is named", async () => {
    cloud.fault({ method: "DELETE", status: 404, times: Infinity });
    cloud.fault({ path: /^\/environments\/.*\/archive$/, status: 403 });
    const { exit, report } = await examine({ write: true });
    expect([exit, report.cleanup.deleted, live().map(({ type }) => type)]).toEqual([1, [], ["environment"]]);
    expect(formatReport(report, "text")).toContain(`remove it in Qoder's console: ${live()[0].id}: Qoder answered 403`);
  });
});

describe("--mcp", () => {
  test("an error does not repeat the server's URL", async () => {
    const body = { type: "error", error: { type: "invalid_request_error", message: `Cannot reach ${everything.mcp}` } };
    cloud.fault({ method: "POST", path: "/sessions", status: 400, body, times: Infinity });
    const { exit, detail, report } = await examine(everything);
    expect([exit, live()]).toEqual([1, []]);
    expect(detail("mcp-allow-runs")).toContain("Cannot reach");
    expect(formatReport(report, "json")).not.toContain("hunter2");
  });

  test.each([
    [{ mcpTool: undefined }, "go together"],
    [{ mcp: undefined }, "go together"],
    [{ run: false }, "Add --run"],
    [{ mcp: "mcp.example.com" }, "whole URL"],
    [{ mcpTool: "get and then delete" }, "own name for the tool"],
  ])("%o is refused before any request", async (change, message) => {
    await expect(examine({ ...everything, ...change })).rejects.toThrow(message);
    expect(cloud.requests).toEqual([]);
  });
});

// The emulator makes no connection. It answers curl from its own table of what each network reaches.
describe("--unlisted-host", () => {
  const options = { run: true, unlistedHost: "unlisted.test" };

  test.each<[EmulatorOptions, string[]]>([
    [{}, []],
    [{ refuseAllowedHostsType: true }, []],
    [{ limitedNetworkHosts: ["unlisted.test"] }, ["limited-network"]],
    [{ ignoreNetworking: true }, ["limited-network", "allowed-hosts-network"]],
  ])("under %j fails %j", async (settings, failing) => {
    cloud.configure(settings);
    const { exit, fails, unknown, detail } = await examine(options);
    expect([exit, fails, unknown, live()]).toEqual([failing.length > 0 ? 2 : 0, failing, [], []]);
    expect(detail("limited-network")).toMatch(failing.length > 0 ? / limited reached unlisted/ : /did not reach/);
  });

  test("proves nothing if even an unrestricted network gets no page", async () => {
    const withoutPage = ({ path }) => {
      const data = JSON.stringify(cloud.sessionEvents(path.split("/")[2])).replace("status=200", "status=000");
      return { data: JSON.parse(data) };
    };
    const before = ({ path, body }) => {
      if (JSON.stringify(body).includes("curl")) cloud.fault({ method: "GET", path, body: withoutPage });
    };
    cloud.fault({ method: "POST", path: /\/events$/, times: Infinity, before });
    const { exit, unknown, detail } = await examine(options);
    expect([exit, unknown]).toEqual([1, ["unrestricted-network", "limited-network", "allowed-hosts-network"]]);
    expect(detail("unrestricted-network")).toContain("Name a host that serves one");
  });

  test.each([
    ["agent.tool_result", "doctor-status=301", "reached"],
    ["agent.tool_result", "doctor-status=403", "blocked"],
    ["agent.tool_result", "curl: command not found", "unclear"],
    ["agent.message", "doctor-status=000", "unclear"],
  ])("reads an %s with %j as %s", (type, text, reach) => {
    expect(reachIn([{ type, content: [{ type: "text", text }] }])).toBe(reach);
  });

  test.each([
    [{ run: false }, "Add --run"],
    [{ unlistedHost: "" }, "a host's name"],
    [{ unlistedHost: "https://unlisted.test" }, "a host's name"],
    [{ unlistedHost: "one.test two.test" }, "a host's name"],
    [{ unlistedHost: "www.Example.com" }, "another domain"],
  ])("%o is refused before any request", async (change, message) => {
    await expect(examine({ ...options, ...change })).rejects.toThrow(message);
    expect(cloud.requests).toEqual([]);
  });
});

test("each check has one sentence for the reference, and needs only checks that come before it", () => {
  const checks = CHECK_GROUPS.flatMap((group) => group.checks);
  for (const [index, { description, needs = [] }] of checks.entries()) {
    expect(description).toMatch(/^[A-Z](?!.*\. ).*\.$/);
    expect(checks.slice(0, index).map(({ code }) => code)).toEqual(expect.arrayContaining(needs));
  }
});
