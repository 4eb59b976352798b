import { describe, expect, it } from "vitest";
import { compareGraphs, describeChanges, type Graph, type Node } from "../../provider/access";
import { describeReach, describeSetting } from "../../provider/access/sentences";
import { UNKNOWN } from "../../provider/core/json";
import { credentialNode } from "../../provider/kinds/credential/node";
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
  unrestricted,
  variable,
  vault,
} from "./account";

/** A plan's lines. */
function review(before: Graph, ...changed: Node[]) {
  const after = before.with(changed);
  return [...compareGraphs(before, after).values()].flatMap((row) => [
    `${row.name}${row.widens ? " [widens]" : ""}: ${describeChanges(row.changes).join("; ")}`,
    ...row.reaches.map((reach) => [describeReach(reach), ...describeSetting(after, reach.key)].join("; ")),
  ]);
}

const run = { environmentId: "env_open", vaultIds: ["vault_prod"], schedule: nightly };
const team = () =>
  account(
    agent("researcher", 1, { tools: tools("Read", "Grep") }),
    agent("lead", 1, { tools: tools("Read"), multiagent: roster(["researcher", 1]) }),
    deployment("nightly", ["lead", 1], run),
    vault("prod"),
    variable("DB_PASSWORD", "prod", limited("db.example.com")),
    store("notes"),
  );
const following = (leadTools = tools("Read")) => [
  agent(
    "lead",
    undefined,
    { tools: leadTools, multiagent: roster(["researcher", UNKNOWN]) },
    { follows: ["agent_researcher"] },
  ),
  deployment("nightly", ["lead", UNKNOWN], run, { follows: ["agent_lead"] }),
];

describe("a change to an agent", () => {
  it("is reported once, and then on each subject that it reaches", () => {
    expect(
      review(team(), agent("researcher", undefined, { tools: tools("Read", "Grep", "Bash") }), ...following()),
    ).toEqual([
      "researcher [widens]: gains Bash (runs unasked)",
      "reaches Agent lead, through its roster",
      "reaches Deployment nightly, through lead; runs at 0 3 * * *, holds DB_PASSWORD; network unrestricted",
    ]);
  });

  it("does not reach what pins the earlier version", () => {
    expect(review(team(), agent("researcher", undefined, { tools: tools("Read", "Grep", "Bash?") }))).toEqual([
      "researcher [widens]: gains Bash (asks first)",
    ]);
  });

  it("reaches a roster that says latest, but not that roster's own coordinator", () => {
    const before = account(
      agent("worker", 1, {}),
      agent("lead", 1, { multiagent: roster(["worker", "latest"]) }),
      agent("chief", 1, { multiagent: roster(["lead", "latest"]) }),
    );
    expect(review(before, agent("worker", undefined, { tools: tools("Bash") }))).toEqual([
      "worker [widens]: gains Bash (runs unasked)",
      "reaches Agent lead, through its roster",
    ]);
  });

  it("is no change of access if it only changes a prompt, nor are the pins that follow it", () => {
    const edited = agent("researcher", undefined, { tools: tools("Read", "Grep"), system: "Be brief." });
    expect(review(team(), edited, ...following())).toEqual([]);
  });

  it("does not widen if it only narrows", () => {
    const lines = review(team(), agent("researcher", undefined, { tools: tools("Read?") }), ...following());
    expect(lines[0]).toBe("researcher: Read now asks; loses Grep");
    expect(lines.join()).not.toContain("[widens]");
  });

  const server = (url: string) => ({ mcpServers: [{ name: "gh", type: "url", url }] });
  const raw = (mode: string) => ({ tools: [{ type: "raw", wire: { type: "robot", mode } }] });
  const entries = (...agents) => ({ multiagent: { type: "coordinator", agents } });
  it.for([
    [{}, { skills: [{ type: "custom", skillId: "skill_pdf" }] }, "gains skill skill_pdf"],
    [{}, { skills: [{ type: "custom", skillId: UNKNOWN }] }, "gains skill (known after the apply)"],
    [{}, server("https://a.example/x"), "gains mcp:gh/* (runs unasked); gains MCP server gh"],
    [server("https://a.example/x"), server("https://a.example/y"), "changes the URL of MCP server gh"],
    [{}, raw("a"), "gains unknown:robot (runs unasked)"],
    [raw("a"), raw("b"), "changes the settings of unknown:robot"],
    [{}, entries({ type: "self" }), "gains delegate (runs unasked); gains roster member self"],
    [
      entries({ type: "advisor", model: "a" }),
      entries({ type: "advisor", model: "b" }),
      "changes roster member advisor",
    ],
    [{ tools: tools("Read") }, { tools: UNKNOWN }, "tools is not known until the apply, and may grant anything"],
  ] as const)("widens: %j to %j", ([from, to, line]) => {
    expect(review(account(agent("a", 1, from)), agent("a", undefined, to))).toEqual([`a [widens]: ${line}`]);
  });

  it("takes its own id in its roster for self", () => {
    const before = account(agent("a", 1, { multiagent: roster(["a", 1]) }));
    expect(review(before, agent("a", undefined, entries({ type: "self" })))).toEqual([]);
  });

  it("widens for a secret field only if the field differs", () => {
    const hidden = (reason: string) => agent("a", 1, { skills: UNKNOWN }, { unknown: { skills: reason } });
    expect(review(account(hidden("secret")), hidden("secret"))).toEqual([]);
    expect(review(account(hidden("secret")), hidden("secret-changed"))).toEqual([
      "a [widens]: changes skills, which is secret and may grant anything",
    ]);
  });
});

describe("a pin", () => {
  const granted = { tools: tools("Read", "Grep", "Bash") };

  it("widens when it follows its agent onto a grant that was made in the console", () => {
    expect(review(team().with([agent("researcher", 2, granted)]), ...following()).slice(0, 2)).toEqual([
      "lead [widens]: gains Bash (runs unasked), through researcher",
      "reaches Deployment nightly; runs at 0 3 * * *, holds DB_PASSWORD; network unrestricted",
    ]);
  });

  it("widens so even if the coordinator has that capability itself", () => {
    const lead = agent("lead", 1, { tools: tools("Bash"), multiagent: roster(["researcher", 1]) });
    const lines = review(team().with([agent("researcher", 2, granted), lead]), ...following(tools("Bash")));
    expect(lines[0]).toBe("lead [widens]: gains Bash (runs unasked), through researcher");
  });

  it("does not widen when it is moved by hand to a version that grants no more", () => {
    const before = account(oldAgent("a", 1, {}), agent("a", 2, {}), deployment("d", ["a", 1]));
    expect(review(before, deployment("d", ["a", 2]))).toEqual(["d: moves its pin on a from version 1 to version 2"]);
  });

  it("widens when it is set to latest, though that version grants no more today", () => {
    const before = account(agent("a", 1, {}), deployment("d", ["a", 1]));
    expect(review(before, deployment("d", ["a", "latest"]))).toEqual([
      "d [widens]: moves its pin on a from version 1 to the latest version",
    ]);
  });

  it("widens when it moves between two versions that were not read", () => {
    const pinned = (version: number) => deployment("d", ["a", version], {}, { follows: ["agent_a"] });
    expect(review(partOfAccount(pinned(1)), pinned(2))).toEqual([
      "d [widens]: version was not read, and may grant anything, through agent_a",
    ]);
  });

  it("tells what a new member brings", () => {
    const before = account(agent("w", 1, { tools: tools("Bash", "Read") }), agent("lead", 1, { tools: tools("Read") }));
    expect(review(before, agent("lead", undefined, { tools: tools("Read"), multiagent: roster(["w", 1]) }))).toEqual([
      "lead [widens]: gains delegate (runs unasked); gains roster member w; gains Bash (runs unasked), through w",
    ]);
  });
});

describe("a change to a deployment", () => {
  const budget = (maxCreditCost: string) => ({ budget: { type: "limit", maxCreditCost } });
  const notes = (access: string) => ({ resources: [mount("memstore_notes", access)] });
  const changed = (from, to) =>
    review(team().with([agent("a", 1, {}), deployment("d", ["a", 1], from)]), deployment("d", ["a", 1], to));

  it.for([
    [{ paused: true }, {}, "is unpaused", "is paused"],
    [{}, { schedule: nightly }, "is scheduled to run at 0 3 * * * (UTC)", "loses its schedule 0 3 * * * (UTC)"],
    [budget("5"), {}, "has its budget removed", "is limited to 5 credits"],
    [
      budget("5"),
      budget("9.50"),
      "has its budget raised from 5 to 9.5 credits",
      "has its budget lowered from 9.5 to 5 credits",
    ],
    [
      notes("read_only"),
      notes("read_write"),
      "gains write access to memory store notes",
      "loses write access to memory store notes",
    ],
    [{}, notes("read_only"), "gains memory store notes", "loses memory store notes"],
    [{}, { environmentVariables: { KEY: "x" } }, "gains variable KEY", "loses variable KEY"],
    [{}, { tunnelId: "tnl_1" }, "gains tunnel tnl_1", "loses tunnel tnl_1"],
    [
      {},
      { vaultIds: ["vault_prod"] },
      "gains vault prod; gains secret DB_PASSWORD, through prod; may send DB_PASSWORD to db.example.com, through prod",
      "loses vault prod; loses secret DB_PASSWORD, through prod",
    ],
  ] as const)("from %j to %j widens, and the way back does not", ([narrow, wide, gain, loss]) => {
    expect(changed(narrow, wide)).toEqual([`d [widens]: ${gain}`]);
    expect(changed(wide, narrow)).toEqual([`d: ${loss}`]);
  });

  it("widens with any other environment", () => {
    expect(changed({ environmentId: "env_open" }, {})).toEqual([
      "d [widens]: changes its environment from open to closed; loses unrestricted network access, through open",
    ]);
  });

  it("is none when a variable gets another value, or a budget another spelling", () => {
    const spec = (value: string, cost: string) => ({ environmentVariables: { KEY: value }, ...budget(cost) });
    expect(changed(spec("a", "5"), spec("b", "5.00"))).toEqual([]);
  });

  it("does not widen when the deployment ends", () => {
    const [line, ...rest] = review(team(), deployment("nightly", ["lead", 1], run, { ended: "archived" }));
    expect(line).toMatch(/^nightly: loses agent lead/);
    expect(rest).toEqual([]);
  });
});

describe("a credential", () => {
  it("widens when it joins a mounted vault, and reaches live sessions too", () => {
    const sessions = ["a", "b"].map((name) => session(name, ["lead", 1], {}, { vaultIds: ["vault_prod"] }));
    expect(review(team().with(sessions), variable("API_KEY", "prod"))).toEqual([
      "API_KEY [widens]: gains secret API_KEY; may send API_KEY to any host",
      "reaches Deployment nightly, through prod; runs at 0 3 * * *, holds DB_PASSWORD, API_KEY; network unrestricted",
      "reaches Session a, through prod",
      "reaches Session b, through prod",
    ]);
  });

  it("widens in an existing vault that nothing is known to mount, and not in a new one", () => {
    expect(review(account(vault("spare")), variable("KEY", "spare"))[0]).toMatch(/^KEY \[widens\]/);
    expect(review(account(), vault("spare"), variable("KEY", "spare"))[0]).toMatch(/^KEY: /);
  });

  it("widens in a vault that is not known", () => {
    const auth = { type: "static_bearer", mcpServerUrl: "https://mcp.example/x", token: UNKNOWN };
    expect(review(account(), credentialNode({ key: "urn:c", name: "c" }, { vaultId: UNKNOWN, auth }))).toEqual([
      "c [widens]: gains a token for mcp.example",
    ]);
  });

  it("widens when it opens to more hosts, and not when it closes or rotates", () => {
    const [open, same] = [unrestricted, limited("db.example.com")].map((it) => variable("DB_PASSWORD", "prod", it));
    expect(review(team(), open)[0]).toBe("DB_PASSWORD [widens]: may send DB_PASSWORD to any host");
    expect(review(team().with([open]), same)[0]).toBe("DB_PASSWORD: may no longer send DB_PASSWORD to any host");
    expect(review(team(), same)).toEqual([]);
  });

  it("widens when it names a host that only a pattern allowed", () => {
    const before = team().with([variable("DB_PASSWORD", "prod", limited("*.example.com"))]);
    const after = variable("DB_PASSWORD", "prod", limited("*.example.com", "db.example.com"));
    expect(review(before, after)[0]).toBe("DB_PASSWORD [widens]: may send DB_PASSWORD to db.example.com");
  });
});

describe("an environment", () => {
  const changed = (from, to) => review(account(environment("e", from)), environment("e", to));

  it.for([
    [limited("a.com"), limited("a.com", "b.com"), "gains network access to b.com"],
    [limited("a.com"), unrestricted, "gains unrestricted network access"],
    [limited(), { ...limited(), allowMcpServers: true }, "gains network access to MCP servers"],
    [limited(), undefined, "gains network access to whatever Qoder's default allows"],
  ] as const)("from %j to %j widens with no known subject, and the way back does not", ([narrow, wide, line]) => {
    expect(changed(narrow, wide)).toEqual([`e [widens]: ${line}`]);
    expect(changed(wide, narrow)).toEqual([expect.stringMatching(/^e: loses/)]);
  });

  // Qoder may honour a pattern in `allowedHosts`, or take it for a name that no host has.
  it.for([
    [limited("x.a.com"), limited("*.a.com"), ["e [widens]: gains network access to *.a.com"]],
    [limited("*.a.com"), limited("*.a.com", "x.a.com"), ["e [widens]: gains network access to x.a.com"]],
    [limited("*.a.com"), limited("*.a.com", "*.x.a.com"), ["e [widens]: gains network access to *.x.a.com"]],
    [
      limited("*.a.com"),
      limited("x.a.com"),
      ["e [widens]: gains network access to x.a.com; loses network access to *.a.com"],
    ],
    [limited("*.a.com", "x.a.com"), limited("*.a.com"), []],
    [limited("*"), limited("*", "a.com"), ["e [widens]: gains network access to a.com"]],
    [limited("*"), unrestricted, ["e [widens]: gains unrestricted network access"]],
    [limited("*"), { ...limited("*"), allowMcpServers: true }, ["e [widens]: gains network access to MCP servers"]],
    [unrestricted, limited("*"), []],
    [unrestricted, limited("*.a.com"), ["e: loses unrestricted network access"]],
  ] as const)("from %j to %j is judged rightly whether or not patterns work", ([from, to, lines]) => {
    expect(changed(from, to)).toEqual(lines);
  });

  it("widens while a host is not known", () => {
    expect(changed(limited(), limited(UNKNOWN))).toEqual([
      "e [widens]: config is not known until the apply, and may grant anything",
    ]);
  });

  it("does not reach sessions that have begun", () => {
    const before = account(agent("a", 1, {}), session("s", ["a", 1], {}));
    expect(review(before, environment("closed", unrestricted, { updatedAt: undefined }))).toHaveLength(1);
  });

  it("does not widen by being made with Qoder's default", () => {
    expect(review(account(), environment("e", undefined)).join()).not.toContain("[widens]");
  });
});

it("names each version that is still to be read once, and no member's own members", () => {
  const graph = partOfAccount(deployment("d", ["lead", 1]), deployment("e", ["lead", 1]), agent("lead", 2, {}));
  expect(graph.missingVersions()).toEqual([{ agent: "agent_lead", version: 1 }]);
  const more = graph.with([oldAgent("lead", 1, { multiagent: roster(["w", 4]) })]);
  expect(more.missingVersions()).toEqual([{ agent: "agent_w", version: 4 }]);
  expect(more.with([oldAgent("w", 4, { multiagent: roster(["x", 1]) })]).missingVersions()).toEqual([]);
});
