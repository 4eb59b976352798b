// One random account, and revocations in it while things go wrong. Only the emulator judges what a tool may do.

import fc from "fast-check";
import { expect } from "vitest";
import { QoderClient } from "../../provider/api/client";
import { resolveSettings } from "../../provider/api/settings";
import { revokeInAccounts } from "../../provider/commands/revoke";
import type { Emulator } from "../../provider/emulator";
import { toolAccess } from "../../provider/emulator/kinds/tool-access";
import { addDeployment, asks, BUILT_IN, canCall, roster, server } from "../revoke/support";

const NAMES = ["a0", "a1", "a2"];
/** A tool that each capability covers. */
const CALLS = { Bash: "Bash", "mcp:hub/wipe": "mcp:hub/wipe", "mcp:hub/*": "mcp:hub/list", browser: "browser" };
const PROBES = ["Bash", "Read", "Write", "Later", "mcp:hub/wipe", "mcp:hub/list", "browser"];
const RANK = { hidden: 0, denied: 0, asks: 1, runs: 2 };

const some = <T>(...items: T[]) => fc.subarray(items);
const index = fc.nat(NAMES.length - 1);
const tools = fc
  .record({
    enabled_tools: some("Bash", "Read", "Write"),
    configs: some(asks("Bash"), asks("Write")),
    mcp: fc.constantFrom(undefined, {}, { configs: [asks("wipe")] }, { permission_policy: { type: "always_ask" } }),
    browser: fc.boolean(),
  })
  .map(({ mcp, browser, ...builtIn }) => [
    { type: BUILT_IN, ...builtIn },
    ...(mcp ? [{ type: "mcp_toolset", mcp_server_name: "hub", ...mcp }] : []),
    ...(browser ? [{ type: "browser_toolset_20260714" }] : []),
  ]);

const act = <T extends string, F extends object>(is: T, fields: { [K in keyof F]: fc.Arbitrary<F[K]> }) =>
  fc.record({ is: fc.constant(is), agent: index, ...fields } as any) as fc.Arbitrary<{ is: T; agent: number } & F>;
const consoleAct = fc.oneof(
  act("tools", { tools }),
  act("prompt", {}),
  act("roster", { members: fc.uniqueArray(index, { minLength: 1 }), form: fc.constantFrom("pin", "pin", "latest") }),
  act("deployment", {}),
  { arbitrary: act("session", { old: fc.boolean(), turn: fc.constantFrom("none", "held", "free") }), weight: 2 },
  act("message", {}),
);
const fault = fc.constantFrom(
  { status: 429 },
  { status: 503 },
  { status: 409, method: "POST" },
  { drop: true },
  { drop: true, afterHandling: true, method: "POST" },
  { status: 502, afterHandling: true },
);

export const incident = fc.record({
  settings: fc.record({
    dialect: fc.constantFrom("merge", "replace"),
    sessionRoster: fc.constantFrom("pins", "embedded", "absent"),
    dropSessionPatch: fc.constantFrom(false, false, false, true),
    ...Object.fromEntries(
      ["refusePatchDuringTurn", "refuseArchiveDuringTurn", "turnsObeyPatch", "reorderArrays"].map((it) => [
        it,
        fc.boolean(),
      ]),
    ),
  }),
  agents: fc.tuple(tools, tools, tools),
  past: fc.array(consoleAct, { minLength: 6, maxLength: 14 }),
  capability: fc.constantFrom("Bash", ...Object.keys(CALLS)),
  flags: fc.record({ all: fc.boolean(), pause: fc.boolean(), archiveSessions: fc.boolean() }),
  meanwhile: fc.array(fc.tuple(fc.nat(5), consoleAct), { maxLength: 5 }),
  faults: fc.array(fc.tuple(fc.nat(12), fault), { maxLength: 5 }),
  /** How many writes the first run lives to send. */
  killAfter: fc.option(fc.integer({ min: 1, max: 5 }), { freq: 2 }),
});

const unlessRefused = <T>(work: () => T): T | undefined => {
  try {
    return work();
  } catch {
    return undefined;
  }
};

export async function play(cloud: Emulator, drawn, tally): Promise<void> {
  const { capability, flags } = drawn;
  cloud.reset();
  cloud.configure(drawn.settings);
  const ids = drawn.agents.map(
    (tools, i) => cloud.createAgent({ name: NAMES[i], model: "auto", tools, mcp_servers: [server("hub")] }).id,
  );
  const tool = CALLS[capability];
  const message = [tool, ...NAMES.map((name) => `delegate:${name} ${tool}`)].join(" ");

  let serial = 0;
  const perform = ({ is, agent, ...act }) => {
    const id = ids[agent];
    const member = (other): [string, number | string] => [
      other,
      act.form === "pin" ? cloud.get(other).version : "latest",
    ];
    if (is === "tools") cloud.editAgent(id, { tools: act.tools });
    if (is === "prompt") cloud.editAgent(id, { system: `Edit ${++serial}` });
    if (is === "deployment") addDeployment(cloud, `d${++serial}`, id);
    if (is === "roster") {
      const { agents } = roster(...act.members.map((i) => member(ids[i])));
      const entries = agents.map((entry) => (entry.id === id ? { type: "self" } : entry));
      cloud.editAgent(id, { multiagent: { type: "coordinator", agents: entries } });
    }
    if (is === "session") {
      const session = cloud.startSession(id, { version: act.old ? 1 : undefined }).id;
      if (act.turn !== "none") cloud.sendMessage(session, message, { hold: act.turn === "held" });
    }
    if (is === "message")
      unlessRefused(() => cloud.sendMessage(cloud.list("sessions")[agent].id, message, { hold: true }));
  };
  drawn.past.forEach(perform);

  // The account changes only while a write is on its way, so it stands still from a run's last read until it is judged.
  for (const [skip, act] of drawn.meanwhile) {
    const before = () => void (perform(act), act.is === "session" && tally.newSessions++);
    cloud.fault({ method: skip === 0 && drawn.settings.dialect === "replace" ? "PUT" : "POST", skip, before });
  }
  for (const [skip, each] of drawn.faults) cloud.fault({ ...each, skip });

  const isTarget = (nameOrId) => flags.all || [NAMES[0], ids[0]].includes(nameOrId);
  const settings = { ...flags, capabilities: [capability], agents: flags.all ? undefined : [NAMES[0]] };
  const run = async (options, killAfter = Infinity) => {
    const outcome = await watchedRun(cloud, options, killAfter, tally);
    if (outcome !== "revoked") return outcome;
    tally.verified++;
    expectNoCall(cloud, ids, message, isTarget);
    return outcome;
  };

  if ((await run(settings, drawn.killAfter ?? Infinity)) === "killed") tally.kills++;
  cloud.clearFaults();
  expect(await run({ ...settings, archiveSessions: true })).toBe("revoked");
  for (const { method, status } of cloud.requests) {
    if (status === 409) tally.conflicts++;
    if (status === 429) tally.throttled++;
    if (method !== "GET" && [0, 502].includes(status)) tally.lostReplies++;
  }
}

/** Runs a revocation, and checks each of its writes against the last reply that it got for that object. */
async function watchedRun(cloud: Emulator, settings, killAfter: number, tally): Promise<string> {
  const api = new QoderClient(
    resolveSettings(() => undefined, cloud.env),
    { retryDelayMs: 0 },
  );
  const [send, killed] = [api.request.bind(api), new Error("killed")];
  const lastRead = new Map();
  const sent: Promise<unknown>[] = [];
  api.request = async (request) => {
    if (killAfter <= 0) throw killed;
    if (request.method !== "GET") {
      killAfter--;
      tally.writes++;
      if (request.body) expectNoGain(cloud, lastRead.get(request.path), request.body);
    }
    const pending = send(request);
    sent.push(pending);
    const reply = await pending;
    if (request.method === "GET" && !request.query?.version) lastRead.set(request.path, reply);
    return reply;
  };
  try {
    // The injected faults are meant for the revocation's own requests.
    return (await revokeInAccounts({ accounts: [{ api, objects: [] }] }, { ...settings, skipForward: true })).outcome;
  } catch (error) {
    // Faults in a row can keep the first listing from being read.
    if (error !== killed && !("ambiguous" in (error as object))) throw error;
    return error === killed ? "killed" : "failed";
  } finally {
    killAfter = 0;
    await Promise.allSettled(sent);
    await api.close();
  }
}

function expectNoGain(cloud: Emulator, read, body): void {
  const at = ({ id, version }) => cloud.agentVersions(id).find((it) => it.version === version);
  const compare = (before, after) => {
    const gains = PROBES.filter((it) => RANK[toolAccess(after, it, {})] > RANK[toolAccess(before, it, {})]);
    expect(gains).toEqual([]);
    for (const entry of after.multiagent?.agents ?? []) {
      const earlier = before.multiagent?.agents.find(({ type, id }) => type === entry.type && id === entry.id);
      expect(earlier).toBeDefined();
      if (earlier.version === entry.version) continue;
      // A `latest` entry is compared at the version that it is pinned to, which is the newest that was read.
      const [from, to] = [at(earlier.version === "latest" ? entry : earlier), at(entry) ?? cloud.get(entry.id)];
      compare({ ...from, multiagent: null }, { ...to, multiagent: null });
    }
  };
  if (read.type === "deployment") compare(at(read.agent), at(body.agent));
  else if (read.type === "session") compare(read.agent, { ...read.agent, ...body.agent });
  else compare(read, { ...read, ...body });
}

/** Lets every open turn go on, and then asks for the tool in each session, and in a new one of everything that can run. */
function expectNoCall(cloud: Emulator, agents: string[], message: string, isTarget): void {
  const active = cloud.list("deployments").filter(({ status }) => status === "active");
  const started = [
    ...agents.map((id) => cloud.startSession(id)),
    ...active.map(({ agent }) => cloud.startSession(agent.id, { version: agent.version })),
  ];
  for (const { id, agent } of cloud.list("sessions")) {
    const calls = unlessRefused(() => cloud.releaseTurn(id)) ?? [];
    const answerAll = () => {
      for (let more; (more = unlessRefused(() => cloud.answerCall(id, "allow")));) calls.push(...more);
    };
    answerAll();
    calls.push(...cloud.sendMessage(id, message));
    answerAll();
    expect(calls.filter(({ member, outcome }) => canCall(outcome) && [agent.id, member].some(isTarget))).toEqual([]);
  }
  for (const { id } of started) cloud.delete(id);
}
