import { describe, expect, it } from "vitest";
import { UNKNOWN } from "../../provider/model/json";
import { masked } from "../support/provider";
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
    expect(masked(subject.sealed) + subject.lines.join()).not.toContain("canary");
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
    cloud.fault({ method: "POST", status: 400, body: "cannot swap first-canary for other-canary" });
    await expect(up({ ...bearer, token: "other-canary" })).rejects.toThrow("swap [redacted] for [redacted]");
  });
});
