import * as pulumi from "@pulumi/pulumi";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import * as qoder from "../../provider";
import { resolveSettings } from "../../provider/api/settings";
import { startCloud } from "../api/support";
import { MCP, say } from "../kinds/table";

const resolved = (output) => new Promise<any>((resolve) => output.apply(resolve));
let cloud, other, provider, registered;

beforeEach(async () => {
  cloud = await startCloud();
  for (const [name, value] of Object.entries<string>(cloud.env)) vi.stubEnv(name, value);
  other = cloud.addAccount("pt-other");
  registered = {};
  const newResource = (resource) => ((registered[resource.name] = resource), { id: "id", state: resource.inputs });
  await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "test", "dev", true);
  provider = new qoder.Provider("other", { token: "pt-other", baseUrl: cloud.baseUrl, catalogUrl: cloud.catalogUrl });
});
afterEach(() => void vi.unstubAllEnvs());

const component = (name, opts) => new pulumi.ComponentResource("test:index:Team", name, {}, opts);

it("sends every data source's requests with its provider's token", async () => {
  const { id } = other.createAgent({ name: "theirs", model: "auto" });
  const vaultId = other.create("vaults", { display_name: "theirs" }).id;
  const needed = { getAgent: { id }, getAgentVersions: { id }, getCredentials: { vaultId } };
  const sources = Object.keys(qoder).filter((name) => /^get(?!ToolCatalog|McpTools)/.test(name));
  for (const name of sources) {
    const args = name.startsWith("getModels") ? [] : [needed[name.replace(/Output$/, "")] ?? {}];
    const result = pulumi.output(qoder[name](...args, { provider }));
    await resolved(result);
    expect(await pulumi.isSecret(result), name).toBe(false);
  }
  expect(sources).toHaveLength(24);
  expect(cloud.requests.map(({ headers }) => headers.authorization)).toEqual(sources.map(() => "Bearer pt-other"));

  vi.stubEnv("SNORBE_BASE_URL", "not a URL");
  expect((await resolved(qoder.getToolCatalogOutput({}, { provider }))).tools).not.toEqual([]);
});

it.for([
  ["a list", () => [provider]],
  ["the key qoder", () => ({ qoder: provider })],
] as const)("takes the provider from a component's providers: %s", async ([, providers]) => {
  other.createAgent({ name: "theirs", model: "auto" });
  const parent = component("inner", { parent: component("outer", { providers: providers() }) });
  expect(await qoder.getAgents({}, { parent })).toMatchObject([{ name: "theirs" }]);
  expect(await qoder.getAgents()).toEqual([]);
  await resolved(new qoder.Vault("vault", {}, { parent }).urn);
  expect(registered.vault.provider).toContain("::other::");
});

it("refuses a provider that is ambiguous, or not ours", async () => {
  const second = new qoder.Provider("second", { token: "pt-second", baseUrl: cloud.baseUrl });
  const parent = component("inner", {
    parent: component("outer", { providers: { qoder: provider } }),
    providers: [second],
  });
  expect(() => new qoder.Vault("vault", {}, { parent })).toThrow("vault: Its parents give it two providers");
  const bare = new pulumi.ProviderResource("pulumi-nodejs", "bare");
  await expect(qoder.getAgents({}, { provider: bare })).rejects.toThrow("must be a qoder.Provider");
  expect(() => new qoder.Provider("typo", { tokne: "x" } as any)).toThrow("typo: tokne is not an option");
});

it("reads nothing while the provider's settings are unknown", async () => {
  const pending = new qoder.Provider("pending", {
    token: pulumi.output(pulumi.unknown) as any,
    baseUrl: cloud.baseUrl,
  });
  expect(await (qoder.getAgentsOutput({}, { provider: pending }) as any).isKnown).toBe(false);
  await expect(qoder.getAgents({}, { provider: pending })).rejects.toThrow("not known in this preview");
  expect(cloud.requests).toEqual([]);
});

it("takes no setting of a provider from the environment", () => {
  const env = { ...cloud.env, QODER_SA_KEY: "key", QODER_REGION: "cn", QODER_DIALECT: "replace" };
  const settings = resolveSettings((key) => ({ provider: "other" })[key], env);
  expect(settings).toEqual({ ...resolveSettings(() => undefined, {}), provider: "other" });
});

it("lists vaults, credentials, memory stores and files", async () => {
  const [vault, old] = ["shared", "old"].map((name) => cloud.create("vaults", { display_name: name }));
  cloud.archive(old.id);
  cloud.create("credentials", { vault_id: vault.id, auth: { type: "static_bearer", mcp_server_url: MCP, token: "t" } });
  for (const team of ["a", "b"]) cloud.create("memory_stores", { name: `notes-${team}`, metadata: { team } });
  for (const name of ["a.txt", "b.txt"]) cloud.create("files", { name, content: "One." });

  expect(await qoder.getVaults()).toMatchObject([{ id: vault.id, displayName: "shared", archived: false }]);
  expect(await qoder.getVaults({ displayName: "old", includeArchived: true })).toMatchObject([{ archived: true }]);
  const [credential] = await qoder.getCredentials({ vaultId: vault.id });
  expect([credential!.vaultId, credential!.auth]).toEqual([vault.id, { type: "static_bearer", mcpServerUrl: MCP }]);
  await expect(qoder.getCredentials({} as any)).rejects.toThrow("getCredentials: Give vaultId.");
  expect(await qoder.getMemoryStores({ metadata: { team: "b" } })).toMatchObject([{ name: "notes-b", entryCount: 0 }]);
  expect(await qoder.getFiles({ name: "a.txt" })).toMatchObject([{ name: "a.txt", sizeBytes: 4 }]);
});

it("lists deployments with their variables secret, and the rest plain", async () => {
  cloud.create("deployments", {
    name: "nightly",
    agent: cloud.createAgent({ name: "agent", model: "auto" }).id,
    environment_id: cloud.create("environments", { name: "sandbox" }).id,
    initial_events: say("Go"),
    environment_variables: "KEY=canary",
  });
  const listed = qoder.getDeploymentsOutput({ name: "nightly" });
  for (const [{ environmentVariables, ...rest }] of [await qoder.getDeployments(), await resolved(listed)]) {
    expect(await pulumi.isSecret(environmentVariables)).toBe(true);
    expect(await resolved(environmentVariables)).toEqual({ KEY: "canary" });
    expect(rest).toMatchObject({ name: "nightly", paused: false });
    expect(JSON.stringify(rest)).not.toContain("canary");
  }
  expect(await pulumi.isSecret(listed[0]!.id)).toBe(false);
});

it("tells the provider of a data source that is called below a resource, or that an argument waits for", async () => {
  const sent = (name) => registered[name].inputs.__qoder.lookupAccounts;
  await resolved(new qoder.Vault("before").urn);
  const late = pulumi.output(new Promise((resolve) => setTimeout(resolve, 5))).apply(() => qoder.getModels());
  await resolved(new qoder.Agent("waiting", { model: late.apply(([{ id }]) => id) }).urn);
  expect([sent("before"), sent("waiting")]).toEqual([undefined, [expect.any(String)]]);

  const above = new qoder.Vault("above");
  vi.stubEnv("QODER_ACCESS_TOKEN", "pt-other");
  await Promise.all([qoder.getModels(), resolved(above.urn)]);
  expect(sent("above")).toHaveLength(2);
});
