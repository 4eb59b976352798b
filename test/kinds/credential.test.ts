import { describe, expect, it } from "vitest";
import { UNKNOWN } from "../../provider/core/json";
import { masked, startRun } from "../support/provider";
import { startSubject } from "./support";
import { MCP } from "./table";

const secret = { secret: { auth: true } };
const bearer = { type: "static_bearer", mcpServerUrl: MCP, token: "first-canary" };
const variable = { type: "environment_variable", secretName: "KEY", secretValue: "first-canary" };
const refresh = {
  clientId: "app",
  refreshToken: "refresh-canary",
  tokenEndpoint: "https://auth.example.com/token",
  tokenEndpointAuth: { type: "client_secret_basic", clientSecret: "client-canary" },
  scope: "repo",
};
const oauth = {
  type: "mcp_oauth",
  mcpServerUrl: MCP,
  accessToken: "first-canary",
  expiresAt: "2030-01-01T00:00:00Z",
  refresh,
};
const refreshing = (change: object) => ({ ...oauth, refresh: { ...refresh, ...change } });

async function start(auth: object) {
  const { cloud, subject } = await startSubject("Credential");
  const vaultId = cloud.create("vaults", { display_name: "vault" }).id;
  const up = (next: object) => subject.up({ vaultId, auth: next }, secret);
  await up(auth);
  return { cloud, subject, vaultId, up };
}

describe("a credential", () => {
  it.for([
    [bearer, { ...bearer, token: "next-canary" }, { token: "next-canary" }],
    [variable, { ...variable, secretValue: "next-canary" }, { secret_value: "next-canary" }],
    [
      variable,
      { ...variable, networking: { type: "limited", allowedHosts: ["a.example"] } },
      { networking: { type: "limited", allowed_hosts: ["a.example"] } },
    ],
    [
      oauth,
      { ...oauth, accessToken: "next-canary", expiresAt: null },
      { access_token: "next-canary", expires_at: null },
    ],
    [oauth, refreshing({ scope: undefined }), { refresh: { scope: null } }],
    [
      oauth,
      refreshing({ tokenEndpointAuth: { type: "client_secret_post", clientSecret: "client-canary" } }),
      { refresh: { token_endpoint_auth: { type: "client_secret_post", client_secret: "client-canary" } } },
    ],
  ])("rotates in place, sending its type and what changed (%#)", async ([before, after, sent]: any) => {
    const { cloud, subject, vaultId, up } = await start(before);
    await up(after);

    expect(cloud.writes.at(-1)!.body).toEqual({ auth: { type: after.type, ...sent } });
    expect(masked(subject.rawOutputs) + subject.lines.join()).not.toContain("canary");
    expect(await subject.refresh()).toBe(false);
    expect(await subject.preview({ vaultId, auth: after }, secret)).toMatchObject({ changed: false });
  });

  it.for([
    [bearer, variable],
    [bearer, { ...bearer, mcpServerUrl: `${MCP}/v2` }],
    [bearer, UNKNOWN],
    [variable, { ...variable, secretName: "OTHER" }],
    [oauth, { ...oauth, refresh: undefined }],
    [oauth, refreshing({ clientId: "other" })],
    [oauth, refreshing({ tokenEndpointAuth: { type: "none" } })],
  ])("is replaced when what it is for changes (%#)", async ([before, auth]: any) => {
    const { subject, vaultId } = await start(before);
    expect((await subject.preview({ vaultId, auth }, secret)).replaces).toEqual(["auth"]);
  });

  it("is not replaced for a secret that is not known yet", async () => {
    const { subject, vaultId } = await start(bearer);
    const previewed = await subject.preview({ vaultId, auth: { ...bearer, token: UNKNOWN } }, secret);
    expect(previewed).toMatchObject({ changed: true, replaces: [] });
  });

  it("keeps the tokens that the service has refreshed", async () => {
    const { cloud, subject, up } = await start(oauth);
    cloud.edit(subject.id, { auth: { type: "mcp_oauth", access_token: "newer", expires_at: "2031-01-01T00:00:00Z" } });

    expect(await subject.refresh()).toBe(false);
    await up(refreshing({ scope: "repo gist" }));
    expect(cloud.reveal(subject.id).auth).toMatchObject({ access_token: "newer", refresh: { scope: "repo gist" } });
  });

  it("is rotated when it is recovered, since its secret cannot be compared", async () => {
    const { cloud, subject, up } = await start(bearer);
    const { id } = subject;
    subject.forget();
    subject.options.env = { QODER_RECOVER: "1" };
    await up({ ...bearer, token: "next-canary" });
    expect(subject.id).toBe(id);
    expect(cloud.reveal(id).auth.token).toBe("next-canary");
  });

  it("is rotated though the first request is lost", async () => {
    const { cloud, subject, up } = await start(bearer);
    cloud.fault({ method: "POST", drop: true });
    await up({ ...bearer, token: "next-canary" });
    expect(cloud.reveal(subject.id).auth.token).toBe("next-canary");
  });

  it("stays out of an error that echoes it, old or new", async () => {
    const { cloud, up } = await start(bearer);
    cloud.fault({
      method: "POST",
      status: 400,
      body: { code: "BAD", message: "cannot swap first-canary for other-canary" },
    });
    await expect(up({ ...bearer, token: "other-canary" })).rejects.toThrow("swap [redacted] for [redacted]");
  });
});

describe("a host limit that the reply does not show", () => {
  const limitedTo = (...allowedHosts) => ({ ...variable, networking: { type: "limited", allowedHosts } });
  const created = `it: gains secret ${variable.secretName}; may send ${variable.secretName} to a.example`;
  const warning = [expect.stringContaining("warning: it: Qoder's reply does not show the limit in auth.networking")];

  it("is recorded as unrestricted, with a warning, and is sent only when it changes", async () => {
    const { cloud, subject } = await startSubject("Credential", { dropCredentialNetworking: true });
    const vaultId = cloud.create("vaults", { display_name: "vault" }).id;
    const up = (auth) => subject.up({ vaultId, auth }, secret);

    expect((await up(limitedTo("a.example"))).auth.networking).toEqual({
      type: "unrestricted",
      requestedHosts: ["a.example"],
    });
    expect(subject.lines).toEqual([created, ...warning]);
    expect(await subject.refresh()).toBe(false);
    expect(await subject.refresh()).toBe(false);
    await up(limitedTo("a.example"));
    expect(subject.lines).toEqual(warning);
    await up({ ...limitedTo("a.example"), secretValue: "next" });
    await up({ ...limitedTo("b.example"), secretValue: "next" });
    expect((await up({ ...variable, secretValue: "next" })).auth.networking).toEqual({ type: "unrestricted" });
    expect(subject.lines).toEqual(["it: changes auth.networking"]);
    expect(cloud.writes.slice(1).map(({ body }: any) => body.auth)).toEqual([
      { type: variable.type, secret_value: "next" },
      { type: variable.type, networking: { type: "limited", allowed_hosts: ["b.example"] } },
      { type: variable.type, networking: { type: "unrestricted" } },
    ]);
  });

  it("is drift if an earlier reply showed it", async () => {
    const { cloud, subject } = await start(limitedTo("a.example"));
    expect(subject.lines).toEqual([created]);
    cloud.configure({ dropCredentialNetworking: true });
    expect(await subject.refresh()).toBe(true);
    expect(subject.outputs.auth.networking).toEqual({ type: "unrestricted" });
  });

  it("is corrected by a refresh, with no write, in state that recorded it unconfirmed", async () => {
    const { cloud, subject, up } = await start(limitedTo("a.example"));
    delete subject.outputs.hostLimitShown;
    cloud.configure({ dropCredentialNetworking: true });
    expect(await subject.refresh()).toBe(false);
    expect(subject.lines).toEqual(warning);
    expect((await up(limitedTo("a.example"))).auth.networking.type).toBe("unrestricted");
    expect(cloud.writes).toHaveLength(1);
  });
});

describe("two credentials", () => {
  const inVault = (vaultId, auth, parentToken?) => ({ vaultId, auth, parentToken });
  it.for([
    ["one URL", inVault("vault_a", bearer), inVault("vault_a", oauth), "auth.mcpServerUrl"],
    ["one variable", inVault("vault_a", variable), inVault("vault_a", variable), "auth.secretName"],
    ["one unknown vault", inVault(UNKNOWN, bearer, 1), inVault(UNKNOWN, bearer, 1), "auth.mcpServerUrl"],
    ["two vaults", inVault("vault_a", bearer), inVault("vault_b", bearer)],
    ["two unknown vaults", inVault(UNKNOWN, bearer, 1), inVault(UNKNOWN, bearer, 2)],
    ["two URLs", inVault("vault_a", bearer), inVault("vault_a", { ...bearer, mcpServerUrl: `${MCP}/v2` })],
    ["unknown URLs", ...Array(2).fill(inVault("vault_a", { ...bearer, mcpServerUrl: UNKNOWN }))],
  ])("with %s get a warning only if they are sure to collide", async ([, first, second, path]: any) => {
    const { cloud } = await startSubject("Credential");
    const { run, lines, provider } = startRun(cloud);
    // The engine checks a resource twice when it replaces it.
    for (const [name, { parentToken, ...args }] of [
      ["a", first],
      ["a", first],
      ["b", second],
    ]) {
      await provider("Credential").check({}, { ...args, __qoder: { name, owner: `test/dev/${name}`, parentToken } });
    }
    await run.api.close();
    expect(lines.filter((line) => line.startsWith("warning: "))).toEqual(
      path ? [expect.stringContaining(`warning: b: has the same ${path} as a, in the same vault.`)] : [],
    );
  });
});
