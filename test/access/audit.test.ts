import { readFile } from "node:fs/promises";
import { describe, expect, it } from "vitest";
import type { Graph } from "../../provider/access";
import { formatAudit } from "../../provider/commands/audit/format";
import { auditExitCode, auditReport as reportOn } from "../../provider/commands/audit/report";
import { credentialNode } from "../../provider/kinds/credential/node";
import {
  account,
  agent,
  deployment,
  environment,
  limited,
  nightly,
  oldAgent,
  onlyHosts,
  partOfAccount,
  roster,
  session,
  tools,
  variable,
  vault,
} from "./account";
import { withoutIds } from "./shop";

const FORMATS = ["text", "markdown", "json", "csv"] as const;
const ACCOUNT = {
  name: "QODER_ACCESS_TOKEN",
  address: "https://api.qoder.com",
  fingerprint: "5e1f09ab",
  forward: "none",
} as const;
const auditReport = (graph: Graph, query = {}, unread: { part: string; reason: string }[] = []) =>
  reportOn([{ graph }], query, { stack: "shop/prod", accounts: [ACCOUNT], unread });
const names = (graph: Graph, query) => auditReport(graph, query).subjects.map(({ name }) => name);

const shop = account(
  oldAgent("researcher", 1, { tools: tools("Bash", "Read") }),
  agent("researcher", 2, { tools: tools("Read") }),
  agent("lead", 1, { tools: tools("Read"), multiagent: roster(["researcher", 1]) }),
  agent("careful", 1, { tools: tools("Bash?", "WebFetch?") }),
  deployment("nightly", ["lead", 1], { environmentId: "env_open", vaultIds: ["vault_prod"], schedule: nightly }),
  session("triage", ["researcher", 1], { tools: tools("Bash", "Read") }),
  vault("prod"),
  variable("DB_PASSWORD", "prod"),
);

describe("--can", () => {
  it("names each subject with its path, and with --unasked none that only asks", () => {
    const { subjects } = auditReport(shop, { can: "Bash", unasked: true });
    expect(subjects.map(({ kind, name, capabilities }) => [kind, name, capabilities.Bash])).toEqual([
      ["agent", "lead", { level: "allow", via: ["researcher"] }],
      ["deployment", "nightly", { level: "allow", via: ["lead", "researcher"] }],
      ["session", "triage", { level: "allow", via: ["researcher"] }],
    ]);
    expect(names(shop, { can: "bash" })).toContain("careful");
    expect(names(shop, { unasked: true })).not.toContain("careful");
  });

  it("reads a server's default and its exceptions", () => {
    const github = (name: string, capabilities) => agent(name, 1, {}, { capabilities });
    const graph = account(
      github("all", { "mcp:github/*": "allow" }),
      github("but", { "mcp:github/*": "allow", "mcp:github/delete_repo": "deny" }),
      github("one", { "mcp:github/get_issue": "ask" }),
      github("other", { "mcp:github2/*": "allow" }),
    );
    expect(names(graph, { can: "mcp:github/delete_repo" })).toEqual(["all"]);
    expect(names(graph, { can: "mcp:github/*" })).toEqual(["all", "but", "one"]);
    expect(names(graph, { can: "mcp:github/*", unasked: true })).toEqual(["all", "but"]);
    expect(() => names(graph, { can: "mcp:githib/x" })).toThrow(/Give one of mcp:github\/\*, mcp:github2\/\*/);
  });

  it("keeps a subject whose tools are not known, and says so", () => {
    const { subjects } = auditReport(partOfAccount(deployment("d", ["a", 1])), { can: "Bash", unasked: true });
    expect(subjects).toMatchObject([
      { name: "d", matches: [{ certain: false }], unknown: ["capabilities", "network"] },
    ]);
  });

  it("refuses a misspelt name with the choices", () => {
    expect(() => names(shop, { can: "Bsah" })).toThrow(/"Bsah" is not a capability.*Give one of .*Bash, /);
  });
});

describe("--reaches", () => {
  const using = (facts = {}) =>
    account(
      environment("e", onlyHosts("*.example.com"), facts),
      agent("a", 1, {}),
      session("s", ["a", 1], {}, { environmentId: "env_e" }),
    );

  it("counts web tools and open networks, and with --unasked no tool that asks", () => {
    expect(names(shop, { reaches: "evil.example" })).toEqual(["careful", "nightly"]);
    expect(names(shop, { reaches: "evil.example", unasked: true })).toEqual(["nightly"]);
  });

  it.for([
    ["API.example.com", 1],
    ["https://a.b.example.com/path", 1],
    ["*.com", 1],
    ["example.com", 0],
    ["notexample.com", 0],
  ] as const)("matches %s against a wildcard %i times", ([reaches, times]) => {
    expect(names(using(), { reaches })).toHaveLength(times);
  });

  it("says that a limited network may reach a host that it does not list, and reaches one that it does", () => {
    const graph = using().with([environment("e", limited("listed.example"))]);
    const text = (reaches: string) => formatAudit(auditReport(graph, { reaches }), "text");
    expect(text("github.com")).toContain("matches:  may reach github.com through e\n");
    expect(text("listed.example")).toContain("matches:  reaches listed.example through e\n");
  });

  it("counts a session that is older than its environment's last update as reaching any host", () => {
    expect(names(using({ updatedAt: "2026-07-01T00:00:00Z" }), { reaches: "evil.example" })).toEqual(["s"]);
  });
});

it("finds a secret by its name, server, vault or credential", () => {
  const auth = { type: "static_bearer", mcpServerUrl: "https://mcp.example/x" };
  const graph = shop.with([credentialNode({ key: "vcred_mcp", name: "mcp" }, { vaultId: "vault_prod", auth })]);
  for (const holds of ["DB_PASSWORD", "mcp.example", "vault_prod", "vcred_mcp"])
    expect(names(graph, { holds })).toEqual(["nightly"]);
  const unread = graph.with([vault("prod", { unknown: { credentials: "unread" } })]);
  const { subjects } = auditReport(unread, { holds: "OTHER" }, [{ part: "the credentials", reason: "403" }]);
  expect(subjects).toMatchObject([{ name: "nightly", matches: [{ certain: false }] }]);
});

it("finds a vault by the name that the report gives it", () => {
  expect(names(shop, { holds: "prod" })).toEqual(["nightly"]);
});

it.for([{ holds: "" }, { holds: "DB_*" }, { holds: "A,DB_PASSWORD" }, { reaches: "a.example,b.example" }])(
  "refuses %j, which would match nothing and pass for good news",
  (query) => expect(() => names(shop, query)).toThrow(/Give one /),
);

it("exits 3 at a finding that is severe enough, and 1 if a part was not read, which every format says", () => {
  const low = auditReport(account(agent("a", 1, {}, { managedBy: undefined })));
  expect([auditExitCode(low), auditExitCode(low, "medium"), auditExitCode(low, "low")]).toEqual([0, 0, 3]);
  expect(auditExitCode(auditReport(shop), "medium")).toBe(3);
  const partial = auditReport(account(), {}, [{ part: "the sessions", reason: "403" }]);
  expect(auditExitCode(partial)).toBe(1);
  for (const format of FORMATS) expect(formatAudit(partial, format)).toContain("the sessions");
});

describe("the formats", () => {
  it("print the report that the manual shows", async () => {
    const manual = await readFile("docs/guides/audit-an-account.md", "utf8");
    const onOpen = session(
      "triage",
      ["researcher", 1],
      { tools: tools("Bash", "Read") },
      { environmentId: "env_open" },
    );
    const report = auditReport(shop.with([onOpen]), { can: "Bash", unasked: true });
    expect(withoutIds(manual)).toContain(withoutIds(formatAudit(report, "text")));
  });

  it("give the same JSON in pieces as in one", () => {
    const unread = [{ part: "the sessions", reason: "403" }];
    for (const report of [auditReport(shop, { can: "Bash" }, unread), auditReport(account())]) {
      expect(formatAudit(report, "json")).toBe(`${JSON.stringify(report, null, 2)}\n`);
    }
  });

  it("name an agent once if it has the same finding twice", () => {
    const twice = agent("twice", 1, { multiagent: roster(["researcher", 1], ["researcher", 1]) });
    expect(formatAudit(auditReport(shop.with([twice])), "text")).toContain("stale-pin: Agent twice (agent_twice)\n");
  });

  it("draw who reaches what", () => {
    const markdown = formatAudit(auditReport(shop, { holds: "DB_PASSWORD" }), "markdown");
    expect(markdown).toContain('  n0["deployment nightly"]\n  n1["agent lead"]\n  n0 -->|"version 1"| n1\n');
    expect(markdown).toContain('n1 -->|"version 1"| n2');
  });

  it.for(['a"]-->x["b', "`|<b>[x](y)</b> @all", "\u001b[31m\u009b\u202e\n```", "=1+1", "+1", "-1", "@SUM(A1)"])(
    "keep the name %j as text",
    (name) => {
      const report = auditReport(account(agent("a", 1, {}, { name, managedBy: undefined })));
      const [text, markdown, json, csv] = FORMATS.map((format) => formatAudit(report, format));
      for (const output of [text, markdown, json, csv])
        expect(output.replace(/\r?\n/g, "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
      expect(JSON.parse(json).subjects[0].name).toBe(name);
      expect(csv.split("\r\n")).toHaveLength(4);
      expect(csv).not.toMatch(/(^|,)"[=+\-@]/m);
      const [prose, , middle, graph, rest] = markdown.split(/^```.*$/m);
      expect(graph).toMatch(/^\nflowchart LR\n {2}n0\["agent [\w #;]+"\]\n$/);
      expect((prose + middle + rest).replace(/(`+)(?!`).*?(?<!`)\1(?!`)/g, "")).not.toMatch(/[<@[`=+]/);
    },
  );

  it("hold no secret, and of a URL only the host", () => {
    const url = "https://hunter2:hunter2@git.example/hunter2?key=hunter2";
    const graph = shop.with([
      agent("a", 1, { mcpServers: [{ name: "gh", url }], tools: tools("WebFetch") }),
      credentialNode(
        { key: "vcred_1", name: "vcred_1" },
        { vaultId: "vault_prod", auth: { mcpServerUrl: url, token: "hunter2" } },
      ),
      deployment("d", ["a", 1], {
        vaultIds: ["vault_prod"],
        resources: [{ type: "git_repository", url }],
        environmentVariables: { A: "hunter2" },
      }),
    ]);
    for (const format of FORMATS) {
      const output = formatAudit(auditReport(graph, { reaches: url, holds: url }), format);
      expect(output).toContain("git.example");
      expect(output).not.toContain("hunter2");
    }
  });

  it("stay readable for a large account, whose equal sessions are worked out once", () => {
    const shared = new Map();
    const agents = Array.from({ length: 200 }, (_, index) => agent(`a${index}`, 1, { tools: tools("Read") }));
    const sessions = Array.from({ length: 2000 }, (_, index) =>
      session(`s${index}`, [`a${index % 200}`, 1], { tools: tools("Bash") }, {}, shared),
    );
    const report = auditReport(account(...agents, ...sessions));
    expect(new Set(report.subjects.map(({ capabilities }) => capabilities)).size).toBe(400);
    expect(report.findings).toHaveLength(2000);
    expect(formatAudit(report, "text").match(/^10 sessions: /gm)).toHaveLength(200);
    const markdown = formatAudit(report, "markdown");
    expect(markdown.match(/^ {2}n\d+\[/gm)!.length).toBeLessThanOrEqual(40);
    expect(markdown).toMatch(/The graph leaves out \d+ subjects/);
  });
});
