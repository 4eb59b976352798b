import { afterEach, expect, it, vi } from "vitest";
import { audit, formatAudit } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { useCloud, wireTools } from "../support/cloud";
import { coordinating, SECRET } from "./shop";

let cloud: Emulator;
useCloud((started) => (cloud = started));
afterEach(() => void vi.useRealTimers());

const make = (name: string, fields) => cloud.createAgent({ name, model: "auto", ...fields }).id;
const run = (usage = 30) => audit({ env: cloud.env, usage });
const unusedIn = (report, id) => report.findings.find(({ code, subject }) => code === "unused" && subject === id);

function use(agent: string, text: string) {
  const { id } = cloud.startSession(agent);
  cloud.sendMessage(id, `${text} ${SECRET}`);
  return id;
}

it.for([false, true])(
  "counts later pages, archived sessions and child threads (listed: %s)",
  async (listChildEvents) => {
    cloud.configure({ listChildEvents });
    const worker = make("worker", { tools: wireTools("Bash", "Edit", "Glob", "Grep", "Read", "Write") });
    const lead = make("lead", { tools: wireTools("Read", "WebFetch"), multiagent: coordinating(worker, 1) });
    const idle = make("idle", { tools: wireTools("Bash") });
    cloud.archive(use(worker, "Edit"));
    use(lead, "WebFetch delegate:worker Bash");
    const long = use(worker, "Read");
    for (let turn = 0; turn < 20; turn++) cloud.sendMessage(long, "Read");
    cloud.sendMessage(long, "Grep");
    expect(cloud.sessionEvents(long).length).toBeGreaterThan(110);
    for (let count = 0; count < 100; count++) cloud.startSession(worker);

    const report = await run();
    expect(unusedIn(report, worker)).toMatchObject({ severity: "low", capabilities: ["Glob", "Write"], sessions: 103 });
    expect(unusedIn(report, worker).message).toBe(
      "It had 103 sessions in the last 30 days, and none called Glob, Write. If it does not need them, replace its " +
        'tools with: [{"type":"agent_toolset_20260401","enabled_tools":["Bash","Edit","Grep","Read"]}]',
    );
    expect(unusedIn(report, lead)).toMatchObject({ capabilities: ["Read"], sessions: 1 });
    expect(unusedIn(report, idle)).toBeUndefined();
    for (const format of ["text", "markdown", "json", "csv"] as const) {
      expect(formatAudit(report, format)).not.toContain(SECRET);
    }
    expect(cloud.writes).toEqual([]);
  },
);

it.for([false, true])(
  "suggests tools under which each call still works (prefixed: %s)",
  async (prefixMcpEventNames) => {
    cloud.configure({ prefixMcpEventNames, mcpDenyBeatsConfigs: true });
    const asking = (name: string) => ({ configs: [{ name, permission_policy: { type: "always_ask" } }] });
    const custom = (name: string) => ({ type: "custom", name, description: SECRET, input_schema: { type: "object" } });
    const id = make("wide", {
      mcp_servers: ["github", "jira"].map((name) => ({ name, type: "url", url: `https://${name}.example/${SECRET}` })),
      tools: [
        { type: "agent_toolset_20260401", ...asking("Bash") },
        {
          type: "mcp_toolset",
          mcp_server_name: "github",
          configs: ["merge", "drop"].flatMap((it) => asking(it).configs),
        },
        custom("lookup"),
        custom("spare"),
      ],
    });
    for (const text of ["Read mcp:github/get_issue", "Bash", "mcp:github/merge", "custom:lookup"]) use(id, text);

    const { capabilities, tools, message } = unusedIn(await run(), id);
    expect(capabilities).toEqual(expect.arrayContaining(["Write", "custom:spare", "mcp:github/drop", "mcp:jira/*"]));
    expect(message).toContain("keep custom:lookup and replace its other tools");
    expect(message).not.toContain(SECRET);
    cloud.editAgent(id, { tools });
    const calls = [
      "Read",
      "Bash",
      "mcp:github/get_issue",
      "mcp:github/merge",
      "Write",
      "mcp:github/drop",
      "mcp:jira/x",
    ];
    expect(calls.map((tool) => cloud.toolAccess(id, tool).replace("hidden", "denied"))).toEqual([
      ...["runs", "asks", "runs", "asks"],
      ...["denied", "denied", "denied"],
    ]);
  },
);

it.for(["pins", "absent"] as const)(
  "counts the calls of a thread with no agent only for its session's agents (roster: %s)",
  async (sessionRoster) => {
    cloud.configure({ sessionRoster });
    const tools = wireTools("Bash", "Read");
    const [member, other] = [make("member", { tools }), make("other", { tools })];
    const graded = make("graded", { tools, multiagent: coordinating(member, 1) });
    for (const id of [member, other]) use(id, "Read");
    const { id } = cloud.create("deployments", {
      name: "graded",
      agent: graded,
      environment_id: cloud.list("environments")[0].id,
      initial_events: [{ type: "user.define_outcome", description: "Read", rubric: { type: "text", content: "Bash" } }],
    });
    cloud.runDeployment(id);

    const report = await run();
    expect([graded, member, other].map((it) => unusedIn(report, it)?.capabilities)).toEqual([
      undefined,
      undefined,
      ["Bash"],
    ]);
  },
);

it("counts an old session that was used lately, and no tool that its sessions lacked", async () => {
  const id = make("a", { tools: wireTools("Bash", "Grep", "Read") });
  use(id, "Bash");
  const resumed = use(id, "");
  cloud.editAgent(id, { tools: wireTools("Bash", "Grep", "Read", "Write") });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 10 * 86_400_000 });
  cloud.sendMessage(resumed, "Read");

  expect(unusedIn(await run(7), id)).toMatchObject({ capabilities: ["Bash", "Grep"], sessions: 1 });
  expect(unusedIn(await run(14), id)).toMatchObject({ capabilities: ["Grep"], sessions: 2 });
});

it("suggests nothing if a session's calls cannot be read, but passes over one that was just deleted", async () => {
  const id = make("a", { tools: wireTools("Bash", "Read") });
  use(id, "Read");
  const doomed = use(id, "Read");
  cloud.fault({ path: `/sessions/${doomed}/events`, before: () => void cloud.delete(doomed) });
  expect(unusedIn(await run(), id)).toMatchObject({ sessions: 1 });

  cloud.configure({ forbiddenCollections: ["threads"] });
  const report = await run();
  expect(report).toMatchObject({ passed: false, unread: [{ part: "the sessions' tool calls" }] });
  expect(unusedIn(report, id)).toBeUndefined();
});
