import { afterAll, beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { detectDrift, formatReport } from "../../provider/automation";
import { parseSession } from "../../provider/kinds/session/parse";
import { startEmulator } from "../../provider/emulator";
import { FOLLOWS } from "../../provider/state/hidden-input";
import { folderOf } from "../kinds/support";
import { revoke, roster as wireRoster } from "../revoke/support";
import { byName, toolset } from "../support/pipeline";
import { startRun } from "../support/provider";

const cloud = await startEmulator();
beforeEach(() => cloud.reset());
afterAll(() => cloud.close());

const foreign = (name) => cloud.createAgent({ name, model: "ultimate" });

/** Makes objects through the provider, and gives their records as an exported state holds them. */
async function deploy(declarations: Record<string, object>, kind = "Agent") {
  const type = `pulumi-nodejs:dynamic/qoder:${kind}`;
  const { run, provider } = startRun(cloud);
  const resources: any[] = [];
  for (const [name, args] of Object.entries(declarations)) {
    const __qoder = { name, owner: `test/dev/${name}` };
    const { inputs } = await provider(kind).check(
      {},
      { ...(kind === "Agent" && { model: "ultimate" }), ...args, __qoder },
    );
    const { id, outs } = await provider(kind).create(inputs!);
    resources.push({ urn: `urn:pulumi:dev::test::${type}::${name}`, type, custom: true, id, inputs, outputs: outs });
  }
  await run.api.close();
  return resources;
}

/** Copies of one deployed agent, which is far quicker than deploying each. */
async function fleet(size) {
  const [first] = await deploy({ a0: {} });
  const copy = (name) => {
    const { id } = cloud.createAgent({ name: "a0", model: "ultimate", metadata: { "pulumi.owner": "test/dev/a0" } });
    return { ...first, id, urn: first.urn.replace(/a0$/, name) };
  };
  return [first, ...Array.from({ length: size - 1 }, (_, i) => copy(`a${i + 1}`))];
}

function drift(resources, { env = {}, pending = [] as object[], ...options } = {}) {
  cloud.clearRequests();
  const stack: any = {
    name: "organization/test/dev",
    exportStack: async () => ({ deployment: { resources, pending_operations: pending } }),
    getAllConfig: async () => ({}),
    workspace: { envVars: { ...cloud.env, ...env }, projectSettings: async () => ({ name: "test" }) },
  };
  return detectDrift(stack, options);
}

it("reads 1,000 agents from one listing, and confirms each absence by id", async () => {
  const resources = await fleet(1000);
  expect(await drift(resources)).toMatchObject({ drifted: false, checked: 1000 });
  expect(cloud.requests).toHaveLength(10);

  cloud.archive(resources[1].id);
  cloud.delete(resources[2].id);
  cloud.editAgent(resources[3].id, { tools: toolset("Bash") });
  expect(byName((await drift(resources)).changes, "summary")).toEqual({
    a1: "was archived",
    a2: "was deleted",
    a3: "gained Bash (runs unasked)",
  });
  expect(cloud.requests).toHaveLength(12);
  expect(cloud.writes).toEqual([]);
});

it("asks for each page once, and reads by id if the service refuses a cursor", async () => {
  const resources = await fleet(250);
  expect(await drift(resources)).toMatchObject({ drifted: false, checked: 250 });
  expect(cloud.requests).toHaveLength(3);

  cloud.editAgent(resources[0].id, { tools: toolset("Bash") });
  cloud.fault({ path: "/agents", skip: 1, times: 2, status: 400 });
  expect(byName((await drift(resources, { parallel: 1 } as any)).changes, "summary")).toEqual({
    a0: "gained Bash (runs unasked)",
  });
});

it("names the object whose reply is nested 20,000 levels deep, and reads others past it", async () => {
  const resources = await fleet(8);
  const [first, ...rest] = cloud.agents();
  const schema = '{"a":'.repeat(20_000) + "1" + "}".repeat(20_000);
  const tools = [{ type: "custom", name: "t", description: "T.", input_schema: "SCHEMA" }];
  const listing = (...data) => JSON.stringify({ data, has_more: false }).replace('"SCHEMA"', schema);

  cloud.fault({ path: "/agents", body: listing({ ...first, tools }, ...rest) });
  await expect(drift(resources)).rejects.toThrow(`The agent ${first.id} cannot be read: its field tools is nested`);
  cloud.fault({ path: "/agents", body: listing({ ...first, id: "agent_other", tools }, first, ...rest) });
  expect(await drift(resources)).toMatchObject({ drifted: false, checked: 8 });
  const session = JSON.parse(`{ "id": "sess_1", "agent": { "id": "${first.id}", "tools": [${schema}] } }`);
  expect(() => parseSession(session)).toThrow("The session sess_1 cannot be read: its field agent is nested");
});

it("finds no drift in a reserved key, which the state holds escaped", async () => {
  const inputSchema = JSON.parse('{ "type": "object", "properties": { "__proto__": { "type": "string" } } }');
  const resources = await deploy({
    a: { tools: [{ type: "custom", name: "look", description: "Look.", inputSchema }] },
  });
  expect(JSON.stringify(resources[0].inputs)).toContain("__proto__ (escaped)");
  expect(await drift(resources)).toMatchObject({ drifted: false, changes: [] });
});

it("does not page through a big account for a small stack", async () => {
  const resources = await fleet(8);
  for (let i = 0; i < 2000; i++) foreign(`other${i}`);
  expect((await drift(resources.slice(0, 3))).drifted).toBe(false);
  expect(cloud.requests).toHaveLength(3);
  expect((await drift(resources)).drifted).toBe(false);
  expect(cloud.requests).toHaveLength(12);
});

it("trusts neither a listing that lacks an agent nor one that is behind the state", async () => {
  const resources = await fleet(8);
  const [, second, ...rest] = cloud.agents();
  const data = [{ ...second, version: 0, description: "Stale." }, ...rest];
  cloud.fault({ path: "/agents", body: { data, has_more: false } });
  expect((await drift(resources)).drifted).toBe(false);
  expect(cloud.requests).toHaveLength(3);
});

it("fails where it cannot tell", async () => {
  const resources = await fleet(1);
  cloud.addAccount("pt-other");
  await expect(drift(resources, { env: { QODER_ACCESS_TOKEN: "pt-other" } })).rejects.toThrow(
    /^The credential in QODER_ACCESS_TOKEN sees none of the stack's objects at \S+ \(1 expected\)\. [^\n`]*$/,
  );
  const moved = { QODER_BASE_URL: `${cloud.baseUrl}/v2` };
  await expect(drift(resources, { env: moved })).rejects.toThrow("It was deployed at");
  cloud.fault({ status: 404, body: "<html>Not found</html>" });
  await expect(drift(resources)).rejects.toThrow("404");
  expect((await drift(resources, { env: { QODER_ACCESS_TOKEN: "pt-rotated" } })).drifted).toBe(false);
});

it("reports a pin that is behind, but does not count one that the program asks for", async () => {
  const { id } = foreign("member");
  const roster = (entry) => ({
    tools: [{ type: "agent_toolset_20260401" }],
    multiagent: { type: "coordinator", agents: [{ type: "agent", id, ...entry }] },
  });
  const resources = await deploy({
    chosen: roster({ version: 1 }),
    latest: roster({ version: "latest" }),
    bare: roster({}),
  });
  cloud.editAgent(id, { description: "New." });
  const report = await drift(resources);
  expect(report).toMatchObject({ drifted: true, changes: [] });
  expect(report.pins).toMatchObject([
    { name: "chosen", deliberate: true },
    { name: "bare", agent: id, pinned: 1, latest: 2, deliberate: false },
  ]);
  expect((await drift(resources.slice(0, 2))).drifted).toBe(false);
});

const initialEvents = [{ type: "user.message", content: [{ type: "text", text: "Go." }] }];

describe("a pin that was moved outside Pulumi", () => {
  /** A deployment follows a coordinator, which follows a member that has Bash. */
  async function team() {
    const tools = (...enabledTools) => [{ type: "agent_toolset_20260401", enabledTools }];
    const following = ({ id }) => ({ id, version: 1, [FOLLOWS]: true });
    const [worker] = await deploy({ worker: { tools: tools("Bash", "Read") } });
    const multiagent = { type: "coordinator", agents: [{ type: "agent", ...following(worker) }] };
    const [lead] = await deploy({ lead: { tools: tools("Read"), multiagent } });
    const environmentId = cloud.create("environments", { name: "sandbox" }).id;
    const [nightly] = await deploy({ nightly: { agent: following(lead), environmentId, initialEvents } }, "Deployment");
    return { worker, lead, nightly, resources: [worker, lead, nightly] };
  }

  it("narrows after revoke", async () => {
    const { resources } = await team();
    await revoke(cloud, { agents: ["worker"] });
    const report = await drift(resources);
    expect(byName(report.changes, "summary")).toEqual({
      worker: "lost Bash",
      lead: "moved its pin on worker from version 1 to version 2; lost Bash, through worker",
      nightly: "moved its pin on lead from version 1 to version 2; lost Bash, through lead > worker",
    });
    expect(report.changes).toMatchObject(Array(3).fill({ widens: false, grants: [] }));
    expect(formatReport(report, "text")).not.toMatch(/widen/);
  });

  it("widens by what the new version grants, though the agent has lost that again", async () => {
    const { worker, lead, resources } = await team();
    for (const more of [["Write"], []]) cloud.editAgent(worker.id, { tools: toolset("Bash", "Read", ...more) });
    cloud.editAgent(lead.id, { multiagent: wireRoster([worker.id, 2]) });
    expect((await drift(resources)).changes).toMatchObject([
      { name: "lead", widens: true, grants: [{ summary: "gains Write (runs unasked), through worker" }] },
    ]);
  });

  it("widens when it is set to latest", async () => {
    const { worker, lead, resources } = await team();
    cloud.editAgent(lead.id, { multiagent: wireRoster([worker.id, "latest"]) });
    expect((await drift(resources)).changes).toMatchObject([{ name: "lead", widens: true }]);
  });

  it("widens if a version cannot be read", async () => {
    const { worker, lead, resources } = await team();
    for (const description of ["Two.", "Three."]) cloud.editAgent(worker.id, { description });
    cloud.editAgent(lead.id, { multiagent: wireRoster([worker.id, 2]) });
    cloud.fault({ path: `/agents/${worker.id}`, skip: 1, status: 403, times: Infinity });
    expect((await drift(resources)).changes[0]).toMatchObject({
      name: "lead",
      widens: true,
      summary: expect.stringContaining("version was not read"),
    });
  });
});

it("with `account`, takes what the program names for the stack's, and not what the console has mounted", async () => {
  const [external, mounted, lookedUp] = ["external", "mounted", "looked-up"].map(
    (name) => cloud.create("files", { name, content: "Text." }).id,
  );
  const args = {
    agent: { id: foreign("shared").id, version: 1 },
    environmentId: cloud.create("environments", { name: "sandbox" }).id,
    resources: [{ type: "file", fileId: external }],
    initialEvents,
  };
  const [nightly] = await deploy({ nightly: args }, "Deployment");
  cloud.edit(nightly.id, { resources: [external, mounted].map((file_id) => ({ type: "file", file_id })) });
  const type = "pulumi-nodejs:dynamic/qoder:File";
  const lookup = { urn: `urn:pulumi:dev::test::${type}::looked-up`, type, custom: true, external: true, id: lookedUp };
  expect((await drift([nightly, lookup], { account: true } as object)).unmanaged).toMatchObject([{ id: mounted }]);
});

it("finds agents that no stack holds, and one that another stack took", async () => {
  const [taken] = await deploy({ taken: {}, unrecorded: {} });
  cloud.editAgent(taken.id, { metadata: { "pulumi.owner": "other/prod/1" } });
  cloud.createAgent({ name: "theirs", model: "ultimate", metadata: { "pulumi.owner": "other/prod/2" } });
  foreign("loose");
  const report = await drift([taken], { unmanaged: true, pending: [{}] } as any);
  expect(byName(report.unmanaged, "orphan")).toEqual({ loose: false, unrecorded: true });
  expect(byName(report.changes, "summary")).toEqual({ taken: "now belongs to the stack other/prod" });
  expect(report.warnings).toEqual([expect.stringContaining("interrupted")]);
  expect(cloud.requests).toHaveLength(1);
});

it("with `account`, names a console edit to an environment, and a stranger's credential in our vault", async () => {
  const networking = { type: "limited", allowedHosts: ["a.example"] };
  const [environment] = await deploy({ sandbox: { config: { type: "cloud", networking } } }, "Environment");
  const [vault] = await deploy({ prod: {} }, "Vault");
  const auth = { type: "environment_variable", secretName: "OURS", secretValue: "our-value" };
  const resources = [environment, vault, ...(await deploy({ ours: { vaultId: vault.id, auth } }, "Credential"))];
  expect(await drift(resources, { account: true } as object)).toMatchObject({ drifted: false, checked: 3 });

  const theirs = { type: "environment_variable", secret_name: "THEIRS", secret_value: "their-value" };
  const { id } = cloud.create("credentials", { vault_id: vault.id, auth: theirs });
  expect((await drift(resources, { unmanaged: true } as object)).drifted).toBe(false);
  const stranger = await drift(resources, { account: true } as object);
  const parent = { type: "Vault", id: vault.id, name: "prod" };
  expect(stranger).toMatchObject({ drifted: true, changes: [] });
  expect(stranger.unmanaged).toEqual([{ type: "Credential", id, name: "THEIRS", orphan: false, parent }]);
  expect(formatReport(stranger, "text")).toContain("1 object is unmanaged.");
  expect(formatReport(stranger, "text")).toContain(`Credential THEIRS: ${id}, in Vault prod, belongs to no stack`);
  expect(formatReport(stranger, "json")).not.toContain("their-value");

  cloud.archive(id);
  cloud.edit(environment.id, { config: { type: "cloud", networking: { type: "unrestricted" } } });
  expect(await drift(resources, { account: true } as object)).toMatchObject({
    drifted: true,
    changes: [{ type: "Environment", name: "sandbox", status: "changed" }],
    unmanaged: [],
  });
  expect(cloud.writes).toEqual([]);
});

it("with `account`, lists every kind, but no data, nothing of the service's and nothing of another stack's", async () => {
  const agent = foreign("agent").id;
  const environment_id = cloud.create("environments", { name: "environment" }).id;
  const initial_events = [{ type: "user.message", content: [{ type: "text", text: "Go." }] }];
  cloud.create("deployments", { name: "deployment", agent, environment_id, initial_events });
  const vault_id = cloud.create("vaults", { display_name: "theirs", metadata: { "pulumi.owner": "other/prod/1" } }).id;
  const auth = { type: "static_bearer", mcp_server_url: "https://mcp.example.com/secret-path", token: "token" };
  cloud.create("credentials", { vault_id, auth });
  cloud.create("vaults", { display_name: "vault" });
  const memory_store_id = cloud.create("memory_stores", { name: "store" }).id;
  cloud.create("memories", { memory_store_id, path: "notes.md", content: "Learnt." });
  const file = cloud.create("files", { name: "file.txt", content: "Text." });
  const skill = cloud.create("skills", { files: { "skill/SKILL.md": "---\nname: skill\ndescription: Does.\n---\n" } });
  const output = { ...file, id: "file_output", filename: "output.txt", scope: { type: "session", id: "sess_1" } };
  cloud.fault({ path: "/files", body: { data: [file, output], has_more: false } });
  const vendors = { ...skill, id: "skill_vendor", display_title: "pdf", source: "qoder" };
  cloud.fault({ path: "/skills", body: { data: [skill, vendors], has_more: false } });

  const { unmanaged } = await drift([], { account: true } as object);
  expect(unmanaged.map(({ type, name }) => `${type} ${name}`)).toEqual([
    "Agent agent",
    "Environment environment",
    "Skill skill",
    "Vault vault",
    "Credential mcp.example.com",
    "MemoryStore store",
    "File file.txt",
    "Deployment deployment",
  ]);

  cloud.configure({ forbiddenCollections: ["credentials"] });
  await expect(drift([], { account: true } as object)).rejects.toThrow(/403 to GET .*credentials/);
});

it("judges a skill's new version by its content", async () => {
  const files = (text) => ({ "review/SKILL.md": `---\nname: review\ndescription: Reviews.\n---\n${text}\n` });
  const resources = await deploy({ review: { path: `${folderOf(files("Ours."))}/review` } }, "Skill");
  cloud.addSkillVersion(resources[0].id, files("Ours."));
  expect((await drift(resources)).changes).toEqual([]);
  cloud.addSkillVersion(resources[0].id, files("Theirs."));
  expect((await drift(resources)).changes).toMatchObject([{ status: "changed", texts: [] }]);
});

it.for([
  ["pendingReplacement", "was deleted for a replacement that has not been made"],
  ["delete", "its old copy is still to be deleted"],
])("reports a resource that the state marks with %s", async ([flag, summary]) => {
  const [settled, marked] = await deploy({ settled: {}, marked: {} });
  const report = await drift([settled, { ...marked, [flag!]: true }], { unmanaged: true } as object);
  expect(report).toMatchObject({
    drifted: true,
    changes: [{ name: "marked", id: marked.id, status: "replacing", summary: expect.stringContaining(summary!) }],
    unmanaged: [],
  });
  expect(formatReport(report, "text")).toContain(
    "0 of 1 resource changed outside Pulumi. 1 replacement is unfinished.",
  );
});

it("warns of a credential's host limit that Qoder does not show, and does not call it drift", async () => {
  cloud.configure({ dropCredentialNetworking: true });
  onTestFinished(() => cloud.configure({ dropCredentialNetworking: false }));
  const vaultId = cloud.create("vaults", { display_name: "vault" }).id;
  const networking = { type: "limited", allowedHosts: ["a.example"] };
  const auth = { type: "environment_variable", secretName: "KEY", secretValue: "value", networking };
  expect(await drift(await deploy({ key: { vaultId, auth } }, "Credential"))).toMatchObject({
    drifted: false,
    warnings: [expect.stringContaining("key: Qoder's reply does not show the limit")],
  });
});
