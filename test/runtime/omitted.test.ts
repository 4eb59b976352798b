import { describe, expect, it } from "vitest";
import { LIVE_VALUE, unsupplied } from "../../provider/core/unsupplied";
import { folderOf, startSubject } from "../kinds/support";
import { manifest, MCP, say } from "../kinds/table";
import { argumentsFor } from "./support";

describe("a credential without its secret", () => {
  async function start(auth) {
    const { cloud, subject } = await startSubject("Credential");
    const vaultId = cloud.create("vaults", { display_name: "shared" }).id;
    return { cloud, subject, vaultId, adoptId: cloud.create("credentials", { vault_id: vaultId, auth }).id };
  }

  it.each([undefined, unsupplied("ci.token")])("is adopted and labelled, and keeps it (%s)", async (token) => {
    const { cloud, subject, ...ids } = await start({ type: "static_bearer", mcp_server_url: MCP, token: "live" });
    const args = { ...ids, auth: { type: "static_bearer", mcpServerUrl: MCP, token } };
    await subject.up(args);
    expect(subject.lines).toEqual([`it: adopts ${ids.adoptId} as it is`]);
    expect(await subject.refresh()).toBe(false);
    expect(cloud.writes).toEqual([]);
    await subject.up({ ...args, metadata: { team: "a" } });
    expect(cloud.reveal(ids.adoptId)).toMatchObject({ auth: { token: "live" }, metadata: { team: "a" } });
    await subject.up({ ...args, auth: { ...args.auth, token: "rotated" } });
    expect(cloud.reveal(ids.adoptId)).toMatchObject({ auth: { token: "rotated" } });
  });

  it("cannot be created, or have auth changed", async () => {
    const { cloud, subject, vaultId, adoptId } = await start({
      type: "environment_variable",
      secret_name: "DB",
      secret_value: "live",
    });
    const auth = { type: "environment_variable", secretName: "DB", secretValue: unsupplied("db") };
    expect((await subject.preview({ vaultId, auth })).faults).toEqual([
      'auth.secretValue is missing. Add "db" to vars. Only an adopted credential can keep the value that it has.',
    ]);
    const limited = { vaultId, adoptId, auth: { ...auth, networking: { type: "limited", allowedHosts: ["a.test"] } } };
    const refusal = "auth.secretValue is missing, and the change to auth must send it.";
    await expect(subject.preview(limited)).rejects.toThrow(refusal);
    await subject.up({ vaultId, adoptId, auth });
    await expect(subject.preview(limited)).rejects.toThrow(refusal);
    expect(cloud.writes).toEqual([]);
  });
});

describe("an adopted deployment", () => {
  const url = "https://github.com/acme/shop";
  async function start() {
    const { cloud, subject } = await startSubject("Deployment");
    const base: any = argumentsFor("Deployment", cloud);
    const { id } = cloud.create("deployments", {
      name: "it",
      agent: { type: "agent", ...base.agent },
      environment_id: base.environmentId,
      initial_events: say("Go"),
      resources: [{ type: "github_repository", url, authorization_token: "CANARY-token" }],
      environment_variables: "DB=CANARY-db;MODE=fast",
    });
    const resources = [{ type: "github_repository", url }];
    const args = { ...base, adoptId: id, resources, environmentVariables: { DB: unsupplied("db"), MODE: "fast" } };
    return { cloud, subject, id, args };
  }

  it("keeps an unsupplied variable through other changes, and never records it", async () => {
    const { cloud, subject, id, args } = await start();
    await subject.up(args);
    expect(subject.lines).toEqual([`it: adopts ${id} as it is`]);
    expect(cloud.writes).toEqual([]);

    cloud.edit(id, { environment_variables: "DB=CANARY-new;MODE=fast" });
    expect(await subject.refresh()).toBe(false);
    await subject.up({ ...args, environmentVariables: { ...args.environmentVariables, MODE: "slow" } });
    expect(cloud.reveal(id)).toMatchObject({
      environment_variables: "DB=CANARY-new\nMODE=slow",
      resources: [{ authorization_token: "CANARY-token" }],
    });
    expect(subject.outputs.environmentVariables).toEqual({ DB: LIVE_VALUE, MODE: "slow" });

    cloud.edit(id, { environment_variables: "DB=CANARY-new;MODE=slow;ADDED=CANARY-added" });
    expect(await subject.refresh()).toBe(true);
    expect(JSON.stringify([subject.inputs, subject.outputs, subject.lines])).not.toContain("CANARY");
    await subject.up({ ...args, environmentVariables: { DB: "given" } });
    expect(cloud.get(id).environment_variables).toBe("DB=given");
  });

  it("cannot restore an unsupplied variable that is gone", async () => {
    const { cloud, subject, id, args } = await start();
    await subject.up(args);
    cloud.edit(id, { environment_variables: "MODE=fast" });
    await subject.refresh();
    await expect(subject.preview(args)).rejects.toThrow("environmentVariables.DB is missing, and the change to");

    cloud.edit(id, { environment_variables: "DB=CANARY-back;MODE=fast" });
    await subject.refresh();
    expect(subject.outputs.environmentVariables).toEqual({ DB: LIVE_VALUE, MODE: "fast" });
  });

  it.each([null, { url, authorizationToken: unsupplied("token") }])(
    "does not write resources without a repository's token (%j)",
    async (token) => {
      const { cloud, subject, id, args: declared } = await start();
      const args = { ...declared, repositoryTokens: [token] };
      await subject.up(args);
      const moved = { ...args, resources: [{ ...args.resources[0], mountPath: "/data/shop" }] };
      const refusal = "resources[0].authorizationToken is missing, and the change to resources must send it.";
      await expect(subject.preview(moved)).rejects.toThrow(refusal);

      cloud.edit(id, { resources: [] });
      const overwriting = subject.up({ ...args, description: "New", onConflict: "overwrite" });
      if (token) await expect(overwriting).rejects.toThrow(refusal);
      else await overwriting;
      await subject.up({ ...moved, repositoryTokens: [{ url, authorizationToken: "given" }], onConflict: "overwrite" });
      expect(cloud.reveal(id).resources).toMatchObject([{ mount_path: "/data/shop", authorization_token: "given" }]);
    },
  );

  it("is not created without its values", async () => {
    const { subject, args } = await start();
    const repositoryTokens = [{ url, authorizationToken: unsupplied("token") }];
    const { faults } = await subject.preview({ ...args, repositoryTokens, adoptId: undefined });
    expect(faults).toEqual([
      expect.stringContaining('resources[0].authorizationToken is missing. Add "token" to vars.'),
      expect.stringContaining('environmentVariables.DB is missing. Add "db" to vars.'),
    ]);
  });
});

it("adopts a skill that holds files which are never uploaded, with no new version", async () => {
  const { cloud, subject } = await startSubject("Skill");
  const files = { "review/SKILL.md": manifest("review"), "review/.DS_Store": "x", "review/.env": "A=1" };
  const { id } = cloud.create("skills", { files });
  await subject.up({ path: folderOf({ "SKILL.md": manifest("review") }), adoptId: id });
  expect(await subject.refresh()).toBe(false);
  expect(cloud.writes).toEqual([]);
});
