import { describe, expect, it } from "vitest";
import { accessOf, Graph, profileOf } from "../../provider/access";
import { GraphReader } from "../../provider/account/graph";
import { getSession, sessionPages } from "../../provider/account/sessions";
import { audit, formatAudit } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { deployment } from "../../provider/kinds/deployment";
import { desiredNode } from "../../provider/kinds/node";
import { clientFor } from "../api/support";
import { useCloud, wireTools } from "../support/cloud";
import { coordinating, makeShop, SECRET } from "./shop";

let cloud: Emulator;
useCloud((started) => (cloud = started));

const run = (options = {}) => audit({ env: cloud.env, ...options });
const paths = ({ subjects }, name = "Bash") => subjects.map((it) => [it.kind, it.name, it.capabilities[name]?.via]);
const codes = ({ findings }, id) => findings.filter(({ subject }) => subject === id).map(({ code }) => code);
const FORMATS = ["text", "markdown", "json", "csv"] as const;

describe("an audit of an account made in the console", () => {
  it.for(["pins", "embedded", "absent"] as const)("follows a session's roster shown as %s", async (sessionRoster) => {
    cloud.configure({ sessionRoster });
    const { lead } = makeShop(cloud);
    cloud.startSession(lead, { title: "planning" });
    cloud.archive(cloud.startSession(lead, { title: "archived" }).id);
    cloud.edit(cloud.startSession(lead, { title: "ended" }).id, { status: "terminated" });

    expect(paths(await run({ can: "Bash", unasked: true }))).toEqual([
      ["agent", "lead", ["researcher"]],
      ["deployment", "nightly", ["lead", "researcher"]],
      ["session", "planning", ["lead", "researcher"]],
      ["session", "triage", ["researcher"]],
    ]);
    expect(cloud.writes).toEqual([]);
  });

  it.for(["pins", "embedded", "absent"] as const)(
    "follows a pin on an agent's own earlier version, shown as %s",
    async (sessionRoster) => {
      cloud.configure({ sessionRoster });
      const { id } = cloud.createAgent({ name: "solo", model: "auto", tools: wireTools("Bash") });
      const multiagent = { type: "coordinator", agents: [{ type: "agent", id, version: 1 }] };
      cloud.editAgent(id, { tools: wireTools("Read"), multiagent });
      const session = cloud.startSession(id, { title: "open" }).id;

      expect(cloud.sendMessage(session, "delegate:solo Bash")).toMatchObject([{ outcome: "runs" }]);
      const report = await run({ can: "Bash" });
      expect(paths(report)).toEqual([
        ["agent", "solo", ["solo"]],
        ["session", "open", ["solo", "solo"]],
      ]);
      expect(codes(report, id)).toContain("stale-pin");
    },
  );

  it.for(["pins", "embedded", "absent"] as const)(
    "counts what a narrowed session can still do through self, shown as %s",
    async (sessionRoster) => {
      cloud.configure({ sessionRoster });
      const multiagent = { type: "coordinator", agents: [{ type: "self" }] };
      const { id } = cloud.createAgent({ name: "solo", model: "auto", tools: wireTools("Bash"), multiagent });
      const session = cloud.startSession(id, { title: "narrowed" }).id;
      cloud.editAgent(id, { tools: wireTools("Read") });
      cloud.edit(session, { agent: { tools: wireTools("Read") } });

      expect(cloud.sendMessage(session, "delegate:solo Bash")).toMatchObject([{ outcome: "runs" }]);
      expect(paths(await run({ can: "Bash" }))).toEqual([["session", "narrowed", ["solo", "solo"]]]);
    },
  );

  it.for(["pins", "embedded", "absent"] as const)(
    "keeps a session whose agents were deleted, shown as %s",
    async (sessionRoster) => {
      cloud.configure({ sessionRoster });
      const { lead, researcher } = makeShop(cloud);
      const { id } = cloud.startSession(lead);
      cloud.delete(researcher);
      cloud.delete(lead);

      expect(cloud.sendMessage(id, "delegate:researcher Bash")).toMatchObject([{ outcome: "runs" }]);
      const { subjects, unread } = await run({ can: "Bash" });
      expect(subjects.find((it) => it.id === id)?.matches).toMatchObject([{ certain: sessionRoster === "embedded" }]);
      expect(unread).toEqual([]);
    },
  );

  it("judges a session by its own snapshot", async () => {
    const { triage } = makeShop(cloud);
    expect(codes(await run(), triage)).toEqual(["stale-session"]);
    cloud.edit(triage, { agent: { tools: wireTools("Read") } });
    expect(codes(await run(), triage)).toEqual([]);
  });

  it("finds an ineffective default, an open toolset, and what is archived or deleted", async () => {
    const { nightly, vault, researcher, lead } = makeShop(cloud);
    const tools = [{ type: "agent_toolset_20260401", default_config: { permission_policy: { type: "always_ask" } } }];
    const { id } = cloud.createAgent({ name: "open", model: "auto", tools });
    expect(codes(await run(), nightly)).toEqual(["exfiltration"]);
    cloud.archive(researcher);
    cloud.delete(vault);

    const report = await run();
    expect(codes(report, id)).toEqual(["ineffective-policy", "open-toolset", "unmanaged"]);
    expect(codes(report, lead)).toEqual(["stale-pin", "dangling"]);
    expect(codes(report, nightly)).toEqual(["dangling"]);
    expect(report).toMatchObject({ passed: true, unread: [] });
    expect(await run({ failOn: "high" })).toMatchObject({ passed: false });
  });

  it("does not take an object that its listing missed for deleted", async () => {
    const { nightly } = makeShop(cloud);
    cloud.fault({ path: "/vaults", status: 200, body: { data: [], has_more: false } });
    expect(codes(await run({ holds: "DB_PASSWORD" }), nightly)).toEqual(["exfiltration"]);
  });

  it("keeps names as text and secrets out, in every format", async () => {
    const { researcher } = makeShop(cloud);
    const name = '=1+1 \u001b[31m"]-->x <b>';
    cloud.startSession(researcher, { title: name, environment_variables: { API_KEY: SECRET } });
    const report = await run();
    for (const output of FORMATS.map((format) => formatAudit(report, format))) {
      expect(output).toContain("API_KEY");
      expect(output).not.toContain(SECRET);
      expect(output).not.toContain("\u001b");
    }
    expect(formatAudit(report, "csv")).toContain(`"'=1+1`);
    expect(JSON.parse(formatAudit(report, "json")).subjects.map((it) => it.name)).toContain(name);
  });

  it.for([
    ["sessions", "the sessions"],
    ["credentials", "the credentials of vault prod"],
    ["environments", "the environments"],
    ["agents", "the agents"],
  ])("names the %s if it may not read them, and does not pass", async ([collection, part]) => {
    makeShop(cloud);
    cloud.configure({ forbiddenCollections: [collection] });
    const report = await run({ can: "Bash", holds: "DB_PASSWORD" });
    expect(report.unread).toContainEqual({ part, reason: expect.stringContaining("403") });
    expect(report.passed).toBe(false);
    expect(report.subjects.map(({ name }) => name)).toContain("nightly");
  });

  it("refuses a secret that the account lacks with the choices, but not one that nothing mounts", async () => {
    makeShop(cloud);
    const vault_id = cloud.create("vaults", { display_name: "spare" }).id;
    const auth = { type: "environment_variable", secret_name: "SPARE_KEY", secret_value: SECRET };
    const { id } = cloud.create("credentials", { vault_id, auth });

    await expect(run({ holds: "DB_PASWORD" })).rejects.toThrow(
      /^No secret, vault or credential has that name or id\. Give one of DB_PASSWORD, SPARE_KEY, prod, spare\.$/,
    );
    for (const holds of ["SPARE_KEY", "spare", vault_id, id]) {
      expect(await run({ holds })).toMatchObject({ passed: true, subjects: [] });
    }
  });

  it("says that an environment which reads back as limited may reach an unlisted host, as it does", async () => {
    const { environment, nightly } = makeShop(cloud);
    cloud.edit(environment, { config: { type: "cloud" } });
    const reaching = async () => (await run({ reaches: "github.com" })).subjects.find(({ id }) => id === nightly);

    expect(cloud.reachesHost(environment, "github.com")).toBe(true);
    expect((await reaching())?.matches).toMatchObject([{ certain: false }]);
    expect((await run()).findings).toContainEqual(expect.objectContaining({ subject: nightly, severity: "medium" }));
    cloud.edit(environment, { config: { type: "cloud", networking: { type: "allowed_hosts", allowed_hosts: ["a"] } } });
    expect([await reaching(), codes(await run(), nightly)]).toEqual([undefined, []]);
  });

  it("fails if it can read nothing, and refuses faulty options with no request", async () => {
    await expect(run({ fail_on: "high" })).rejects.toThrow("fail_on is not an option");
    await expect(run({ failOn: "grave" })).rejects.toThrow("failOn must be");
    await expect(run({ reaches: "a b" })).rejects.toThrow("The host is not valid");
    expect(cloud.requests).toEqual([]);
    cloud.revokeToken(cloud.env.QODER_ACCESS_TOKEN);
    await expect(run()).rejects.toThrow("401");
  });

  it("reads 1,000 agents with 10,000 sessions in at most 130 requests, and a pinned version once", async () => {
    const { researcher } = makeShop(cloud);
    const fields = { tools: wireTools("Read"), multiagent: coordinating(researcher, 1) };
    for (let index = 0; index < 1000; index++) {
      const { id } = cloud.createAgent({ name: `a${index}`, model: "auto", ...fields });
      for (let count = 0; count < 10; count++) cloud.startSession(id);
    }
    const progress: string[] = [];
    const report = await run({ onProgress: (line) => progress.push(line) });
    expect(report.checked).toBe(11_005);
    expect(cloud.requests.length).toBeLessThanOrEqual(130);
    expect(cloud.requests.filter(({ query }) => query.version)).toHaveLength(1);
    expect(progress.at(-1)).toMatch(/^Reading the account: 11\d{3} objects$/);
  });
});

it("completes a partial graph, and asks for nothing twice", async () => {
  const { lead, vault, environment } = makeShop(cloud);
  const spec = { agent: { id: lead, version: 1 }, environmentId: environment, vaultIds: [vault] };
  const partial = new Graph([desiredNode(deployment, { key: "urn", name: "new" }, spec)]);
  const reader = new GraphReader(clientFor(cloud.env));
  await reader.complete(partial);
  const graph = await reader.complete(partial);

  expect(graph.subjects()).toHaveLength(1);
  expect(profileOf(accessOf(graph, graph.subjects()[0]))).toMatchObject({
    secrets: [{ name: "DB_PASSWORD" }],
    unknown: [],
  });
  expect(cloud.requests).toHaveLength(5);
});

describe("the session reader", () => {
  const titles = async (filter) => {
    const found: string[] = [];
    for await (const page of sessionPages(clientFor(cloud.env), filter)) found.push(...page.map(({ title }) => title));
    return found;
  };

  it.for(["comma", "brackets", "none"] as const)("filters where the service reads lists as %s", async (spelling) => {
    cloud.configure({ listFilterSpelling: spelling, listSessionsByMember: true });
    const { lead, researcher, triage } = makeShop(cloud);
    cloud.edit(cloud.startSession(lead, { title: "ended" }).id, { status: "terminated" });
    cloud.archive(cloud.startSession(researcher, { title: "archived" }).id);

    expect(await titles({ statuses: ["terminated"] })).toEqual(["ended"]);
    expect(await titles({ statuses: ["idle", "running"] })).toEqual(["triage"]);
    expect(await titles({ agentId: researcher, includeArchived: true })).toEqual(["archived", "triage"]);
    expect(await getSession(clientFor(cloud.env), triage)).toMatchObject({ agentId: researcher, agentVersion: 1 });
    expect(await getSession(clientFor(cloud.env), "sess_1")).toBeUndefined();
  });

  it("follows more pages than the client allows by default", async () => {
    let page = 0;
    const body = () => ({ data: [{ id: `sess_${++page}`, agent: { id: "a" } }], next_page: page < 1005 && `${page}` });
    cloud.fault({ path: "/sessions", status: 200, body, times: Infinity });
    expect(await titles({})).toHaveLength(1005);
  });
});
