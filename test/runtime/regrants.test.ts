import { describe, expect, it } from "vitest";
import { allowing, useCloud, wireTools } from "../support/cloud";
import { Subject } from "../support/provider";
import { argumentsFor, collections } from "./support";

let cloud;
useCloud((started) => (cloud = started));

const KEEP = { QODER_ON_DRIFT: "keep" };
const limitedTo = (...allowedHosts) => ({ config: { type: "cloud", networking: { type: "limited", allowedHosts } } });
const wireHosts = (...allowed_hosts) => ({ config: { type: "cloud", networking: { type: "limited", allowed_hosts } } });
const open = { config: { type: "cloud", networking: { type: "unrestricted" } } };
const budget = (credits: string) => ({ budget: { type: "limit", maxCreditCost: credits } });
const cron = (expression: string) => ({ schedule: { type: "cron", expression, timezone: "UTC" } });
const asksForBash = [
  { ...allowing("Read", "Bash")[0], configs: [{ name: "Bash", permissionPolicy: { type: "always_ask" } }] },
];

/** Deploys `first`, makes the edit in the console, and refreshes. */
async function edited(type: string, first: object, edit: object, meta = {}) {
  const subject = new Subject(cloud, { type, name: "it" });
  const least = argumentsFor(type, cloud);
  await subject.up({ ...least, ...first }, meta);
  const live = cloud.edit(subject.id, edit);
  await subject.refresh();
  cloud.clearRequests();
  return { subject, live, declare: (args: object) => ({ ...least, ...args }) };
}

describe.for<[type: string, first: object, edit: object, found: string]>([
  ["Agent", { tools: allowing("Read", "Bash") }, { tools: wireTools("Read") }, "lost Bash"],
  ["Deployment", {}, { status: "paused" }, "was paused"],
  ["Deployment", cron("0 1 * * *"), { schedule: null }, "schedule"],
  ["Deployment", budget("20"), { budget: { type: "limit", max_credit_cost: "5" } }, "budget"],
  ["Environment", limitedTo("a.example", "b.example"), wireHosts("a.example"), "b.example"],
  ["Environment", open, wireHosts("a.example"), "unrestricted"],
])("access that was taken from a %s (case %#)", ([type, first, edit, found]) => {
  it.for(["merge", "overwrite"])("is not given back under onConflict %s", async (onConflict) => {
    const { subject, declare } = await edited(type, first, edit);
    const { message } = await subject.preview(declare({ ...first, onConflict })).catch((error) => error);
    expect(message).toContain(found);
    expect(message).toMatch(/Nothing was written.*QODER_ON_DRIFT=keep.*QODER_ON_DRIFT=revert/);
  });

  it("stays away under keep, which writes the program's other changes and lasts for one run", async () => {
    const { subject, declare, live } = await edited(type, first, edit);
    const next = declare({ ...first, description: "New" });
    await subject.withEnv(KEEP, () => subject.up(next));
    const { updated_at, version, ...now } = cloud.get(subject.id);
    expect({ ...live, description: "New" }).toMatchObject(now);
    await expect(subject.up(next)).rejects.toThrow("give that access back");
  });

  it("comes back under revert", async () => {
    const { subject, declare } = await edited(type, first, edit);
    await subject.revert(declare(first));
    expect(await subject.refresh()).toBe(false);
  });
});

it.for<[string, object, object, object]>([
  ["Agent", { tools: allowing("Read", "Bash") }, { tools: wireTools("Read") }, { tools: asksForBash }],
  ["Environment", limitedTo("a.example", "b.example"), wireHosts("a.example"), open],
  ["Environment", open, wireHosts("a.example"), limitedTo("a.example", "b.example")],
])("refuses a write to a %s that gives back a part of it, or more (case %#)", async ([type, first, edit, next]) => {
  const { subject, declare } = await edited(type, first, edit);
  await expect(subject.up(declare(next))).rejects.toThrow("give that access back");
});

it.for<[string, object, object, object]>([
  ["Agent", { system: "A" }, { system: "B" }, { system: "A" }],
  ["Agent", { tools: allowing("Read") }, { tools: wireTools("Read", "Bash") }, { tools: allowing("Read", "Grep") }],
  ["Agent", { tools: allowing("Read", "Bash") }, { tools: wireTools("Read") }, { tools: allowing("Read", "Grep") }],
  ["Deployment", cron("0 1 * * *"), cron("0 2 * * *"), cron("0 1 * * *")],
  ["Environment", limitedTo("a.example"), wireHosts("a.example", "b.example"), limitedTo("a.example", "c.example")],
])("undoes other drift of a %s, and writes the program's own grants (case %#)", async ([type, first, edit, next]) => {
  const { subject, declare } = await edited(type, first, edit);
  await subject.up(declare(next));
  expect(await subject.refresh()).toBe(false);
});

it("refuses the second up after a merge kept a revocation", async () => {
  const subject = new Subject(cloud);
  const args = { model: "auto", tools: allowing("Read", "Bash") };
  await subject.up(args);
  cloud.edit(subject.id, { tools: wireTools("Read") });
  await subject.up({ ...args, system: "New" });
  await expect(subject.up({ ...args, system: "New" })).rejects.toThrow("(lost Bash)");
  expect(cloud.toolAccess(subject.id, "Bash")).toBe("hidden");
});

it("names no host of a secret configuration", async () => {
  const [first, meta] = [limitedTo("a.example", "canary.example"), { secret: { config: true } }];
  const { subject, declare } = await edited("Environment", first, wireHosts("a.example"), meta);
  const { message } = await subject.preview(declare(first), meta).catch((error) => error);
  expect(message).toContain("give that access back");
  expect(message).not.toContain("canary");
});

it("judges a pin that was moved by what its versions grant", async () => {
  const { id } = cloud.createAgent({ name: "worker", model: "auto", tools: wireTools("Read", "Bash") });
  cloud.edit(id, { tools: wireTools("Read") });
  const pin = (version: number) => ({ agent: { type: "agent", id, version } });

  const narrowed = await edited("Deployment", pin(1), pin(2));
  await expect(narrowed.subject.up(narrowed.declare(pin(1)))).rejects.toThrow("lost Bash (runs unasked) through a pin");
  await narrowed.subject.destroy();

  const widened = await edited("Deployment", pin(2), pin(1));
  await widened.subject.up(widened.declare(pin(2)));
  expect(cloud.get(widened.subject.id).agent.version).toBe(2);
});

describe.for([
  ["Agent", "archive"],
  ["Agent", "delete"],
  ["Deployment", "archive"],
  ["Credential", "archive"],
  ["Credential", "delete"],
] as const)("a %s that met %s outside Pulumi", ([type, end]) => {
  async function gone() {
    const [subject, args] = [new Subject(cloud, { type, name: "it" }), argumentsFor(type, cloud)];
    await subject.up(args);
    const { id } = subject;
    cloud[end](id);
    expect([await subject.refresh(), await subject.refresh(), subject.id]).toEqual([true, true, id]);
    cloud.clearRequests();
    return { subject, args, id };
  }

  it("is not created again until a refresh under revert", async () => {
    const { subject, args, id } = await gone();
    await expect(subject.up(args)).rejects.toThrow(new RegExp(`${id} was ${end}d.*QODER_ON_DRIFT=revert`));
    expect((await subject.withEnv({ QODER_ON_DRIFT: "revert" }, () => subject.preview(args))).replaces).not.toEqual([]);
    await subject.withEnv({ QODER_ON_DRIFT: "revert" }, () => subject.refresh());
    await subject.up(args);
    expect(cloud.list(collections[type]).map((each) => each.id)).toEqual([subject.id]);
  });

  it("stays gone under keep, and is destroyed with no request", async () => {
    const { subject, args } = await gone();
    await subject.withEnv(KEEP, () => subject.up({ ...args, onConflict: "fail" }));
    expect(subject.lines).toEqual([expect.stringContaining("this run keeps it that way")]);
    await expect(subject.up(args)).rejects.toThrow("outside Pulumi");
    await subject.destroy();
    expect(cloud.requests).toEqual([]);
  });

  it("has an error that names adoptId if that is in the way", async () => {
    const { subject, args, id } = await gone();
    await expect(subject.up({ ...args, adoptId: id })).rejects.toThrow("To create it again, remove adoptId");
  });
});

it("does not move a credential to a new vault after its vault was archived", async () => {
  const [subject, args] = [new Subject(cloud, { type: "Credential" }), argumentsFor("Credential", cloud)];
  await subject.up(args);
  cloud.archive(args.vaultId);
  await subject.refresh();
  const inNewVault = argumentsFor("Credential", cloud);
  await expect(subject.preview(inNewVault)).rejects.toThrow("QODER_ON_DRIFT=keep");
  await subject.withEnv(KEEP, () => subject.up(inNewVault));
  expect(cloud.list("credentials").filter(({ vault_id }) => vault_id === inNewVault.vaultId)).toEqual([]);
});

it("drops any other kind that is gone", async () => {
  const subject = new Subject(cloud, { type: "Environment" });
  await subject.up({});
  cloud.archive(subject.id);
  await subject.refresh();
  expect(subject.id).toBe("");
});
