import { describe, expect, it } from "vitest";
import { findingsOf, type Graph } from "../../provider/access";
import {
  account,
  agent,
  deployment,
  environment,
  limited,
  mount,
  nightly,
  oldAgent,
  partOfAccount,
  roster,
  session,
  store,
  tools,
  variable,
  vault,
} from "./account";

const found = (code: string, graph: Graph) =>
  findingsOf(graph)
    .filter((finding) => finding.code === code)
    .map((finding) => `${finding.severity} ${graph.nameOf(finding.subject)}: ${finding.message}`);
const saying = (pattern: RegExp) => [expect.stringMatching(pattern)];

describe("exfiltration", () => {
  const secret = { vaultIds: ["vault_v"] };
  const flagged = (names: string[], spec) =>
    found(
      "exfiltration",
      account(
        agent("a", 1, { tools: tools(...names) }),
        deployment("d", ["a", 1], spec),
        vault("v"),
        variable("KEY", "v"),
        store("s"),
        environment("limited", limited("a.example")),
      ),
    );

  it("flags secrets or data beside a way in and an unasked way out", () => {
    expect(flagged(["Bash"], { ...secret, environmentId: "env_open" })).toEqual(
      saying(/^high d: It holds KEY.* through Bash\. Remove/),
    );
    expect(flagged(["WebFetch"], { resources: [mount("memstore_s", "read_only")] })).toHaveLength(1);
  });

  it("is medium if the only way out is Bash on a limited network", () => {
    const spec = { ...secret, environmentId: "env_limited" };
    expect(flagged(["Bash", "WebFetch?"], spec)).toEqual(saying(/^medium d: .*may send .* the type allowed_hosts/));
    expect(flagged(["Bash", "WebFetch"], spec)).toEqual(saying(/^high d: .*any host unasked through WebFetch\. /));
    expect(flagged(["Bash?"], spec)).toEqual([]);
  });

  it("does not flag a deployment that lacks any of them", () => {
    expect(flagged(["Bash"], secret)).toEqual([]);
    expect(flagged(["Bash?", "WebFetch?"], { ...secret, environmentId: "env_open" })).toEqual([]);
    expect(flagged(["WebFetch"], {})).toEqual([]);
  });

  it("counts what was not read as the most", () => {
    const graph = partOfAccount(
      agent("a", 1, { tools: tools("Bash") }),
      deployment("d", ["a", 1], { ...secret, environmentId: "env_x" }),
    );
    expect(found("exfiltration", graph)).toEqual(saying(/holds unknown secrets/));
  });
});

describe("self-administration", () => {
  const OWN = "https://mcp.qoder.com/api/v1/mcp/servers/qca";
  const serving = (url: string, levels?: Record<string, string>) => ({
    mcpServers: [{ name: "admin", type: "url", url }],
    tools: levels && [
      {
        type: "mcp_toolset",
        mcpServerName: "admin",
        permissionPolicy: { type: "always_deny" },
        configs: Object.entries(levels).map(([name, it]) => ({ name, permissionPolicy: { type: `always_${it}` } })),
      },
    ],
  });
  const flagged = (spec) => found("self-administration", account(agent("a", 1, spec)));

  it.for([OWN, `${OWN}/?key=hunter2`, "https://MCP.qoder.cn:443/api/v1/mcp/servers/qca"])("flags all of %s", (url) => {
    expect(flagged(serving(url))).toEqual(saying(/^high a: It may call mcp:admin\/\* on Qoder's own MCP server/));
  });

  it("flags a write tool even if it asks, and neither a denied one, a read nor another server", () => {
    const levels = { update_agent: "ask", create_session: "deny", list_agents: "allow", get_agent: "allow" };
    expect(flagged(serving(OWN, levels))).toEqual(saying(/It may call mcp:admin\/update_agent on /));
    expect(flagged(serving(OWN, { ...levels, update_agent: "deny" }))).toEqual([]);
    expect(flagged(serving(OWN.replace("qoder.com", "qoder.com.example")))).toEqual([]);
    expect(flagged(serving(`${OWN}-docs`))).toEqual([]);
  });

  it("flags a roster, a deployment and a session that keep a version which the agent has left", () => {
    const graph = account(
      oldAgent("a", 1, serving(OWN)),
      agent("a", 2, {}),
      agent("lead", 1, { multiagent: roster(["a", 1]) }),
      deployment("d", ["lead", 1]),
      session("s", ["a", 1], serving(OWN)),
    );
    expect(found("self-administration", graph).map((line) => line.replace(/ on Qoder.*/, ""))).toEqual([
      "high lead: It may call mcp:admin/* through a",
      "high d: It may call mcp:admin/* through lead > a",
      "high s: It may call mcp:admin/* through a",
    ]);
  });
});

describe("stale-pin", () => {
  const pinning = (then: string[], now: string[]) =>
    account(
      oldAgent("a", 1, { tools: tools(...then) }),
      agent("a", 2, { tools: tools(...now) }),
      agent("lead", 1, { multiagent: roster(["a", 1]) }),
      deployment("d", ["a", 1]),
    );

  it("flags a roster and a deployment that keep what the agent lost", () => {
    const message =
      "It pins version 1 of a, which grants more than a does now: Bash unasked, Write. Move the pin to the current version.";
    expect(found("stale-pin", pinning(["Bash", "Write"], ["Bash?"]))).toEqual([
      `high lead: ${message}`,
      `high d: ${message}`,
    ]);
  });

  it("does not flag an old version that grants no more", () => {
    expect(found("stale-pin", pinning(["Read"], ["Read", "Bash"]))).toEqual([]);
  });
});

describe("stale-session", () => {
  const running = (...names: string[]) =>
    account(
      oldAgent("a", 1, { tools: tools("Bash", "Read") }),
      agent("a", 2, { tools: tools("Read") }),
      session("s", ["a", 1], { tools: tools(...names) }),
    );

  it("flags a snapshot that holds more than its agent", () => {
    expect(found("stale-session", running("Bash", "Read"))).toEqual(
      saying(/^high s: .*: Bash\. .*revoke CAPABILITY --agent agent_a/),
    );
  });

  it("does not flag one that was narrowed, whatever its version", () => {
    expect(found("stale-session", running("Read"))).toEqual([]);
  });

  it("takes the roster from the agent's version when the snapshot does not show it", () => {
    const graph = account(
      agent("w", 1, { tools: tools("Bash") }),
      oldAgent("a", 1, { multiagent: roster(["w", 1]) }),
      agent("a", 2, {}),
      session("s", ["a", 1], {}),
    );
    expect(found("stale-session", graph)).toEqual(saying(/delegate, Bash/));
  });
});

describe("ineffective-policy", () => {
  it("flags a restriction that stands only in default_config, on the agent and on a pin that keeps it", () => {
    const ineffective = ["built-in", "mcp:gh"];
    expect(found("ineffective-policy", account(agent("a", 1, {}, { ineffective })))).toEqual(
      saying(/^high a: .*built-in, mcp:gh\. Apply/),
    );
    const fixed = account(oldAgent("a", 1, {}, { ineffective }), agent("a", 2, {}), deployment("d", ["a", 1]));
    expect(found("ineffective-policy", fixed)).toEqual(saying(/^high d: It pins version 1/));
  });

  it("does not flag an old version that nothing pins", () => {
    const graph = account(
      oldAgent("a", 1, {}, { ineffective: ["built-in"] }),
      agent("a", 2, {}),
      deployment("d", ["a", 2]),
    );
    expect(found("ineffective-policy", graph)).toEqual([]);
  });
});

it("flags a running schedule with a tool that waits, and no other", () => {
  const waits = (agentTools, spec) =>
    found("waits-for-approval", account(agent("a", 1, { tools: agentTools }), deployment("d", ["a", 1], spec)));
  expect(waits(tools("Bash?"), { schedule: nightly })).toEqual(saying(/^medium d: .* Bash waits/));
  expect(waits([{ type: "custom", name: "refund" }], { schedule: nightly })).toEqual(saying(/custom:refund/));
  expect(waits(tools("Bash"), { schedule: nightly })).toEqual([]);
  expect(waits(tools("Bash?"), {})).toEqual([]);
  expect(waits(tools("Bash?"), { schedule: nightly, paused: true })).toEqual([]);
});

it("flags a reference to what is archived or deleted, and not to what was only not read", () => {
  const nodes = [agent("a", 1, {}, { ended: "archived" }), deployment("d", ["a", 1], { vaultIds: ["vault_gone"] })];
  expect(found("dangling", account(...nodes))).toEqual([
    "medium d: It names the agent a, which was archived. Name a live one, or remove the reference.",
    "medium d: It names the vault vault_gone, which was deleted. Name a live one, or remove the reference.",
  ]);
  expect(found("dangling", partOfAccount(agent("a", 1, {}), nodes[1]))).toEqual([]);
  expect(found("dangling", account(agent("a", 1, { skills: [{ type: "qoder", skillId: "skill_pdf" }] })))).toEqual([]);
});

it("flags an open toolset, and not a closed one", () => {
  const graph = account(
    agent("open", 1, { tools: [{ type: "agent_toolset_20260401" }] }),
    agent("closed", 1, { tools: tools("Bash") }),
  );
  expect(found("open-toolset", graph)).toEqual(saying(/^low open: .*enabledTools/));
});

it("flags an agent that no stack marks, but neither a marked one nor a session", () => {
  const graph = account(
    agent("stray", 1, {}, { managedBy: undefined }),
    agent("ours", 1, {}),
    session("s", ["ours", 1], {}),
  );
  expect(found("unmanaged", graph)).toEqual(saying(/^low stray: .*Import it/));
});
