import { expect, it } from "vitest";
import * as qoder from "../../provider";
import { UNKNOWN } from "../../provider/core/json";
import { cronFault, zoneFault } from "../../provider/kinds/deployment/schedule";
import { toCamel } from "../../provider/kinds/wire";
import { startSubject } from "./support";
import { MCP, REPOSITORY, say } from "./table";

const deployment = { agent: { id: "agent_1", version: 1 }, environmentId: "env_1", initialEvents: say("Go") };
const auth = (fields: object) => ({ vaultId: "vault_1", auth: fields });
const repository = { type: "git_repository", url: REPOSITORY };
const tokens = (...entries: object[]) => ({
  ...deployment,
  resources: entries.map(() => repository),
  repositoryTokens: entries.map((entry) => ({ url: REPOSITORY, ...entry })),
});

it.for<[string, object, string]>([
  ["Environment", { config: {} }, "config.type fits no known form"],
  ["Environment", { config: { type: "cloud", setup_script: "" } }, "Write it as setupScript"],
  [
    "Environment",
    { config: { type: "cloud", setupScript: "é".repeat(40_000) } },
    "config.setupScript is over the limit",
  ],
  ["Environment", { config: { type: "self_hosted", packages: {} } }, "config.packages is not a known key"],
  [
    "Environment",
    { config: { type: "cloud", networking: { type: "limited", allowedHosts: [MCP] } } },
    "not a host name",
  ],
  ["Environment", { config: { type: "cloud", packages: { cargo: ["just"] } } }, "config.packages.cargo is not a known"],
  [
    "Environment",
    { config: { type: "cloud", networking: { type: "unrestricted", allowedHosts: ["a"] } } },
    "config.networking.allowedHosts is not a known key",
  ],
  ["MemoryStore", { archivedAt: "2026-01-01T00:00:00Z" }, "archivedAt is not a known key"],
  ["Deployment", { ...deployment, status: "paused" }, "status is not a known key"],
  ["Deployment", { ...deployment, tunnelId: "canary" }, "tunnelId is not the id of an MCP tunnel"],
  ["Vault", { displayName: "x".repeat(256) }, "displayName is longer than the limit"],
  ["MemoryStore", { name: "" }, "name is empty"],
  ["Skill", { path: UNKNOWN, onDelete: "archive" }, 'onDelete is not one of the allowed values. Use "delete"'],
  ["File", { path: UNKNOWN, name: "é".repeat(128) }, "name is over the limit of 255 bytes"],
  ["Credential", auth({ type: "static_bearer", mcpServerUrl: MCP }), "auth.token is missing"],
  ["Credential", auth({ type: "static_bearer", mcpServerUrl: "canary", token: "t" }), "auth.mcpServerUrl is not a URL"],
  [
    "Credential",
    auth({ type: "environment_variable", secretName: "1", secretValue: "t" }),
    "auth.secretName is not the",
  ],
  ["Deployment", { ...deployment, agent: "agent_1" }, "agent must be pinned. Give an Agent, or { id, version }"],
  ["Deployment", { ...deployment, agent: { id: "agent_1" } }, "agent.version is missing"],
  ["Deployment", { ...deployment, initialEvents: [] }, "initialEvents needs at least 1"],
  ["Deployment", { ...deployment, schedule: { expression: "0 0 2 * * *", timezone: "UTC" } }, "not a cron expression"],
  ["Deployment", { ...deployment, schedule: { expression: "0 25 * * *", timezone: "UTC" } }, "not a cron expression"],
  ["Deployment", { ...deployment, schedule: { expression: "0 2 * * *", timezone: "Moon" } }, "not an IANA time zone"],
  ["Deployment", { ...deployment, environmentVariables: { A: "canary;B=2" } }, "environmentVariables.A holds a ;"],
  ["Deployment", { ...deployment, environmentVariables: { QODER_X: "1" } }, "that Qoder keeps for itself"],
  ["Deployment", { ...deployment, budget: { maxCreditCost: "0" } }, "budget.maxCreditCost is not an amount"],
  ["Deployment", { ...deployment, onDelete: "delete" }, 'Use "archive"'],
  ["Deployment", tokens({ authorizationToken: "canary" }), "resources[0].authorizationToken belongs to a github_repo"],
  ["Deployment", tokens({ password: "canary" }, { password: "other" }), "resources[1].password differs"],
  ["Deployment", tokens({ password: "" }), "resources[0].password is not a token"],
])("refuses a faulty %s at preview (%#)", async ([type, args, fault]) => {
  const { cloud, subject } = await startSubject(type);
  const { faults } = await subject.preview(args);
  expect(faults).toEqual([expect.stringContaining(fault)]);
  expect(faults[0]).not.toContain("canary");
  expect(cloud.requests).toEqual([]);
});

it("takes the cron dialect of the service, and names the field that is outside it", () => {
  const valid = [
    "0 8-12,12-18 * * *",
    "*/15,30 * * * *",
    "0 9 * * 0,7",
    "5/10 0-23/2 1 jan-MAR Mon-fri",
    " 00 09 * * * ",
  ];
  expect(valid.filter(cronFault)).toEqual([]);
  const invalid = {
    minute: ["H 2 * * *", "60 * * * *", "*/0 * * * *", "1, * * * *", "MON * * * *"],
    day: ["0 0 L * *", "0 0 15W * *", "0 0 ? * 1", "0 0 0 * *"],
    weekday: ["0 0 * * 1#2", "0 0 * * 5L", "0 0 * * 8", "0 0 * * 1-"],
  };
  for (const [field, expressions] of Object.entries(invalid)) {
    for (const expression of expressions) expect(cronFault(expression), expression).toContain(`For the ${field},`);
  }
  expect(cronFault("@daily")).toContain("Give five fields");
});

it("takes IANA zones, and names some for an abbreviation", () => {
  expect(["UTC", "Etc/GMT-8", "Asia/Shanghai", "US/Pacific", "CET", "PRC", "Japan"].filter(zoneFault)).toEqual([]);
  for (const zone of ["BST", "cst", "IST", "PST", "AET", "CEST", "UTC+8", "+08:00", ""]) {
    expect(zoneFault(zone), zone).toContain("is not an IANA time zone");
  }
  expect(zoneFault("BST")).toContain('"Europe/London" or "Asia/Dhaka"');
});

it.for<[string, any, (cloud) => object]>([
  ["Environment", "environments", () => ({ name: "a" })],
  [
    "Environment",
    "environments",
    () => ({ name: "a", config: { type: "cloud", networking: { type: "unrestricted" } } }),
  ],
  ["Environment", "environments", () => ({ name: "a", config: { type: "self_hosted", startup_script: "serve" } })],
  ["Vault", "vaults", () => ({ display_name: "a" })],
  ["MemoryStore", "memory_stores", () => ({ name: "a" })],
  [
    "Deployment",
    "deployments",
    (cloud) => ({
      name: "a",
      agent: cloud.createAgent({ name: "a", model: "auto" }).id,
      environment_id: cloud.create("environments", { name: "a" }).id,
      initial_events: say("Go"),
      schedule: { type: "cron", expression: "0 2 * * *", timezone: "UTC" },
      resources: [repository],
    }),
  ],
])("takes the reply and the outputs of a %s as its arguments (%#)", async ([type, collection, body]) => {
  const { cloud, subject } = await startSubject(type);
  const { id, ...reply } = cloud.create(collection, body(cloud));
  const { __state, repositoryTokens, ...outputs } = await subject.up({ ...(toCamel(reply) as object), adoptId: id });
  expect(subject.lines).toEqual([`it: adopts ${id} as it is`]);
  const fromDataSource = { archived: false, managedBy: "other/dev" };
  expect(await subject.preview({ ...outputs, ...fromDataSource })).toMatchObject({ faults: [], changed: false });
});

/** Every copy of `value` in which one part, at any depth, is unknown. */
function* blurred(value: any): Generator<any> {
  for (const key of typeof value === "object" ? Object.keys(value) : []) {
    for (const part of [UNKNOWN, ...blurred(value[key])]) yield Object.assign(structuredClone(value), { [key]: part });
  }
}

it.for<[string, object]>([
  [
    "Environment",
    { config: { type: "cloud", packages: { apt: ["jq"] }, networking: { type: "limited", allowedHosts: ["a"] } } },
  ],
  [
    "Credential",
    auth({ type: "environment_variable", secretName: "A", secretValue: "t", networking: { type: "unrestricted" } }),
  ],
  [
    "Deployment",
    {
      ...tokens({ password: "t" }),
      schedule: { expression: "0 2 * * *", timezone: "UTC" },
      vaultIds: ["vault_1"],
      tunnelId: "tnl_1",
      environmentVariables: { A: "1" },
      budget: { maxCreditCost: "1" },
      paused: true,
    },
  ],
])("lets any part of a %s be unknown, and keeps it so", async ([type, args]) => {
  const { subject } = await startSubject(type);
  for (const variant of blurred(args)) {
    const { faults, inputs } = await subject.preview(variant);
    expect(faults, JSON.stringify(variant)).toEqual([]);
    expect(JSON.stringify(inputs), JSON.stringify(variant)).toContain(UNKNOWN);
  }
});

it("refuses in the program what the provider works out, and a credential read without its vault", () => {
  expect(() => new qoder.Skill("it", { path: "a", name: "b" } as any)).toThrow("it: name is not an argument");
  expect(() => (qoder.Credential as any).get("it", "vcred_1")).toThrow("it: Credential.get needs { vaultId }");
});
