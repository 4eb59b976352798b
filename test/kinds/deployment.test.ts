import { describe, expect, it } from "vitest";
import { UNKNOWN } from "../../provider/core/json";
import { fields } from "../../provider/kinds/deployment/definition";
import { startSubject } from "./support";
import { REPOSITORY, say } from "./table";

const schedule = { expression: "0 2 * * *", timezone: "UTC" };
const repository = { type: "github_repository", url: REPOSITORY };
const repositoryTokens = [{ url: REPOSITORY, authorizationToken: "clone-canary" }];

async function start() {
  const { cloud, subject } = await startSubject("Deployment");
  const agent = { id: cloud.createAgent({ name: "agent", model: "auto" }).id, version: 1 };
  const base = { agent, environmentId: cloud.create("environments", { name: "ci" }).id, initialEvents: say("Go") };
  const store = { type: "memory_store", memoryStoreId: cloud.create("memory_stores", { name: "notes" }).id };
  const steps = () =>
    cloud.writes.map(({ path, body }) => /(un)?pause$/.exec(path)?.[0] ?? (body.schedule ? "schedule" : "other"));
  return { cloud, subject, base, store, steps };
}

describe("a deployment", () => {
  it("never has a live schedule before it is paused, and resumes only after its update", async () => {
    const { subject, base, steps } = await start();
    await subject.up({ ...base, schedule, paused: true });
    await subject.up({ ...base, schedule: { ...schedule, timezone: "Asia/Shanghai" }, paused: false });
    expect(steps()).toEqual(["other", "pause", "schedule", "schedule", "unpause"]);
    expect(await subject.refresh()).toBe(false);
  });

  it.for([1, 2])("is finished after a run that ended with step %i of starting paused", async (skip) => {
    const { cloud, subject, base } = await start();
    cloud.fault({ method: "POST", skip, status: 403 });
    await expect(subject.up({ ...base, schedule, paused: true })).rejects.toThrow("403");
    subject.forget();

    await subject.recover({ ...base, schedule, paused: true });
    expect(cloud.list("deployments")).toMatchObject([{ status: "paused", schedule }]);
  });

  it("records the vault that it gained though it then failed to resume", async () => {
    const { cloud, subject, base } = await start();
    const vaultIds = [cloud.create("vaults", { display_name: "keys" }).id];
    await subject.up({ ...base, paused: true });
    cloud.fault({ path: /unpause$/, status: 403 });
    await expect(subject.up({ ...base, vaultIds })).rejects.toThrow("403");
    expect(subject.outputs).toMatchObject({ vaultIds, paused: true });
  });

  it("clears every optional field", async () => {
    const { cloud, subject, base, store } = await start();
    const vaultIds = [cloud.create("vaults", { display_name: "vault" }).id];
    const environmentVariables = { B: "x=y z", A: "", snake_Case: "1" };
    const full = { ...base, description: "All", schedule, resources: [store], vaultIds, environmentVariables };
    expect(await subject.up({ ...full, budget: { maxCreditCost: "5" } })).toMatchObject({ environmentVariables });
    expect(await subject.preview({ ...full, budget: { maxCreditCost: "5.00" } })).toMatchObject({ changed: false });

    await subject.up(base);
    const empty = { description: "", schedule: null, resources: [], vault_ids: [], environment_variables: "" };
    expect(cloud.get(subject.id)).toMatchObject({ ...empty, budget: null });
  });

  it("keeps a console edit, sending only what the program changed", async () => {
    const { cloud, subject, base } = await start();
    await subject.up({ ...base, environmentVariables: { A: "1" } });
    cloud.edit(subject.id, { description: "Theirs", environment_variables: "A=1;B=2" });

    await subject.up({ ...base, environmentVariables: { A: "3" } });
    expect(cloud.writes.at(-1)!.body).toEqual({ environment_variables: "A=3\nB=2" });
    expect(subject.lines.join()).toContain("kept a change made outside Pulumi");
  });

  it("sends its own repository's token again with the list, and never drops another's", async () => {
    const { cloud, subject, base, store } = await start();
    await subject.up({ ...base, resources: [repository], repositoryTokens });
    await subject.refresh();
    await subject.up({ ...base, resources: [repository, store], repositoryTokens });
    const { resources } = cloud.reveal(subject.id);
    expect(resources[0].authorization_token).toBe("clone-canary");

    cloud.edit(subject.id, {
      resources: [...resources, { ...repository, url: `${REPOSITORY}2`, authorization_token: "t" }],
    });
    const shortened = subject.up({ ...base, resources: [repository], repositoryTokens });
    await expect(shortened).rejects.toThrow("would drop its token");

    await subject.refresh();
    const shorten = () => subject.up({ ...base, resources: [repository], repositoryTokens });
    await expect(subject.withEnv({ QODER_ON_DRIFT: "keep" }, shorten)).rejects.toThrow("would drop its token");
    expect(cloud.get(subject.id).resources).toHaveLength(3);
    await shorten();
    expect(cloud.get(subject.id).resources).toHaveLength(1);
  });

  it("takes no default that the service fills in for drift, nor an order for a change", async () => {
    const { cloud, subject, base, store } = await start();
    const [main, next] = ["main", "next"].map((name) => ({ ...repository, checkout: { type: "branch", name } }));
    await subject.up({ ...base, resources: [main, next, store] });
    const resources = cloud.get(subject.id).resources.map((each) => (each.url ? { ...each, mount_path: "/a" } : each));
    cloud.edit(subject.id, { resources });

    expect(resources).toHaveLength(3);
    expect(await subject.refresh()).toBe(false);
    const reordered = [{ ...store, access: "read_write" }, next, main];
    expect(await subject.preview({ ...base, resources: reordered })).toMatchObject({ changed: false });
  });

  it("says what widens", async () => {
    const { subject, base, store } = await start();
    const args = { ...base, agent: { ...base.agent, __follows: true }, resources: [{ ...store, access: "read_only" }] };
    await subject.up(args);
    const told = async (change: object, meta?: object) => {
      await subject.preview({ ...args, ...change }, meta);
      return subject.lines.join().replace("it: ", "");
    };

    expect(await told({ vaultIds: ["vault_1", UNKNOWN] })).toBe(
      "gains vault vault_1; gains vault (known after the apply)",
    );
    expect(await told({ resources: [store] })).toBe(`gains write access to memory store ${store.memoryStoreId}`);
    expect(await told({ resources: [repository] }, { secret: { resources: true } })).toBe(
      "gains a repository on [secret]; loses memory store [secret]",
    );
    expect(await told({ resources: UNKNOWN })).toContain("may grant anything");
    expect(await told({ resources: [] })).toBe(`loses memory store ${store.memoryStoreId}`);
    expect(await told({ environmentId: "env_1" })).toBe(`changes its environment from ${base.environmentId} to env_1`);
    expect(await told({ agent: { id: "agent_1", version: 1, __follows: true } })).toBe(
      `changes its agent from ${base.agent.id} to agent_1`,
    );
    expect(await told({ agent: { ...base.agent, version: 2 } })).toBe(
      `moves its pin on ${base.agent.id} from version 1 to version 2`,
    );
    expect(await told({ agent: { ...base.agent, version: UNKNOWN, __follows: true } })).toBe(
      "changes its pin on its agent",
    );
  });

  it("manages its tunnel only while the program declares it", async () => {
    const { cloud, subject, base } = await start();
    await subject.up(base);
    cloud.edit(subject.id, { tunnel_id: "tnl_theirs" });
    expect(await subject.refresh()).toBe(false);
    expect(await subject.up({ ...base, description: "New" })).toMatchObject({ tunnelId: "tnl_theirs" });

    await subject.up({ ...base, tunnelId: "tnl_ours" });
    expect(subject.lines.join()).toContain("changes its tunnel from tnl_theirs to tnl_ours");
    expect(cloud.get(subject.id).tunnel_id).toBe("tnl_ours");
    await subject.up(base);
    expect(cloud.get(subject.id).tunnel_id).toBeNull();
    await subject.preview({ ...base, tunnelId: "tnl_ours" });
    expect(subject.lines).toEqual(["it: gains tunnel tnl_ours"]);
  });

  it("keeps a mount path and a number of attempts that it never declared, and clears those that it did", async () => {
    const { cloud, subject, base, store } = await start();
    const outcome = { type: "user.define_outcome", description: "Fix", rubric: { type: "text", content: "Green" } };
    const other = { ...repository, url: `${REPOSITORY}2` };
    await subject.up({ ...base, resources: [repository, { ...other, mountPath: "/ours" }], initialEvents: [outcome] });
    cloud.edit(subject.id, {
      resources: [
        { ...repository, mount_path: "/theirs" },
        { ...other, mount_path: "/ours" },
      ],
      initial_events: [{ ...outcome, max_iterations: 2 }],
    });

    await subject.up({
      ...base,
      resources: [other, store, repository],
      initialEvents: [{ ...outcome, description: "Test" }],
    });

    const { resources, initial_events } = cloud.writes.at(-1)!.body;
    expect(resources).toEqual(expect.arrayContaining([{ ...repository, mount_path: "/theirs" }, other]));
    expect(initial_events).toEqual([{ ...outcome, description: "Test", max_iterations: 2 }]);
  });

  it("sends back keys that are newer than this package, but for those that the service refuses", async () => {
    const { cloud, subject, base, store } = await start();
    await subject.up({ ...base, schedule, budget: { maxCreditCost: "5" }, resources: [store] });
    const live = cloud.get(subject.id);
    const newer = {
      schedule: { ...live.schedule, jitter: 5 },
      budget: { ...live.budget, period: "day" },
      resources: [{ ...live.resources[0], quota: 1 }],
      initial_events: [{ ...live.initial_events[0], hidden: false }],
    };
    cloud.fault({ method: "GET", body: { ...live, ...newer } });

    await subject.up({
      ...base,
      schedule: { ...schedule, expression: "0 3 * * *" },
      budget: { maxCreditCost: "6" },
      resources: [{ ...store, access: "read_only" }],
      initialEvents: say("Stop"),
    });

    expect(cloud.writes[1]!.body).toEqual({
      schedule: { type: "cron", expression: "0 3 * * *", timezone: "UTC", jitter: 5 },
      budget: { type: "limit", max_credit_cost: "6", period: "day" },
      resources: [{ ...newer.resources[0], access: "read_only" }],
      initial_events: [{ ...say("Stop")[0], hidden: false }],
    });
    expect(cloud.get(subject.id)).toMatchObject({ budget: { max_credit_cost: "6" }, initial_events: say("Stop") });
  });

  it("fails, and records no limit, if the reply lacks a budget or a mount's read_only", async () => {
    const { cloud, subject, base, store } = await start();
    await subject.up({ ...base, resources: [store] });
    const resources = [{ type: "memory_store", memory_store_id: store.memoryStoreId }];
    cloud.fault({ method: "POST", body: { ...cloud.get(subject.id), resources } });

    const limits = { budget: { maxCreditCost: "5" }, resources: [{ ...store, access: "read_only" }] };
    await expect(subject.up({ ...base, ...limits })).rejects.toThrow(`resources.${store.memoryStoreId}, budget`);
    expect(subject.outputs).toMatchObject({ budget: null, resources: [{ access: "read_write" }] });
  });

  it("warns of what cannot work in a session", async () => {
    const { subject, base, store } = await start();
    const warnings = async (change: object) => {
      await subject.preview({ ...base, ...change });
      return subject.lines.filter((line) => !line.startsWith("it: gains")).join("\n");
    };
    const file = (fileId: string, mountPath?: string) => ({ type: "file", fileId, mountPath });
    const mounting = (...resources: object[]) => warnings({ resources });

    expect(await mounting(file("file_1", "/a/b"), { ...repository, mountPath: "/a//b/" })).toContain(
      "resources[0] and resources[1] have the same mountPath",
    );
    expect(await mounting(store, { ...store, access: "read_only" })).toContain("the same memory store");
    expect(await mounting(repository, { ...repository, url: `${REPOSITORY}.git` })).toContain("the same source");
    expect(await mounting(file("file_1", "/a"), file("file_1", "/b"), file(UNKNOWN), file(UNKNOWN))).toBe("");
    expect(await mounting(file("file_1", UNKNOWN), file("file_2", UNKNOWN))).toBe("");
    expect(await warnings({ initialEvents: say("../prompts/nightly.md") })).toContain(
      "initialEvents[0].content[0].text is only the path of a file",
    );
    for (const text of ["Read notes.md", "/review", "https://example.com/a.md"]) {
      expect(await warnings({ initialEvents: say(text) })).toBe("");
    }
  });
});

describe("a rubric", () => {
  const outcome = (rubric: unknown, description = "Fix it.") => [{ type: "user.define_outcome", description, rubric }];
  const [text, file] = [(content) => ({ type: "text", content }), (fileId) => ({ type: "file", fileId })];

  it.for([
    [say("Go"), outcome(text("Run make test.")), true],
    [undefined, outcome(text("Run make test.")), true],
    [outcome(text("Run make test.")), outcome(text("Run make deploy.")), true],
    [outcome(file("file_1")), outcome(file("file_2")), true],
    [outcome(file(UNKNOWN)), outcome(file(UNKNOWN), "Other."), true],
    [say("Go"), UNKNOWN, true],
    [say("Go"), [UNKNOWN], true],
    [outcome(text("Run make test.")), outcome(text("Run make test."), "Other."), false],
    [say("Go"), say(UNKNOWN), false],
  ])("counts as code when it may change, since its grader may run commands (%#)", ([from, to, isCode]) => {
    const affectsCode = fields.initialEvents.affects!.code as (change) => boolean;
    expect(affectsCode({ field: "initialEvents", leaf: "", from, to })).toBe(isCode);
  });
});
