import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { folderOf } from "../kinds/support";
import { manifest, MCP, say } from "../kinds/table";
import { useCloud } from "../support/cloud";
import { masked, startRun, Subject } from "../support/provider";
import { argumentsFor, collections } from "./support";

let cloud;
useCloud((started) => (cloud = started));

const addMemory = (memory_store_id, path = "theirs.md") =>
  cloud.create("memories", { memory_store_id, path, content: "Learned." });
const addCredential = (vault_id) =>
  cloud.create("credentials", { vault_id, auth: { type: "static_bearer", mcp_server_url: MCP, token: "t" } });
const addAgent = (skill_id, metadata = {}) =>
  cloud.createAgent({ name: "outsider", model: "auto", skills: [{ type: "custom", skill_id }], metadata });
const addDeployment = (file_id) =>
  cloud.create("deployments", {
    name: "outsider",
    agent: cloud.createAgent({ name: "other", model: "auto" }).id,
    environment_id: cloud.create("environments", { name: "other" }).id,
    initial_events: say("Go"),
    resources: [{ type: "file", file_id }],
  });
const editText = (id) => cloud.edit(id, { content: "Learned." });

async function deployed(type: string, more = {}, meta = {}) {
  const subject = new Subject(cloud, { type, name: "it" });
  const args = { ...argumentsFor(type, cloud), ...more };
  await subject.up(args, meta);
  const { id } = subject;
  return { subject, args, id, isLive: () => cloud.list(collections[type]).some((each) => each.id === id) };
}

describe.for<[type: string, (id: string) => unknown, loss: string, listing?: RegExp]>([
  ["MemoryStore", (id) => ["a", "b"].map((path) => addMemory(id, path)), "lose 2 memories", /memories$/],
  ["Vault", addCredential, "lose 1 credential", /credentials$/],
  ["Memory", editText, "lose an edit to its text"],
  ["Skill", addAgent, 'break 1 object outside this stack: the agent "outsider"', /agents$/],
  ["File", addDeployment, 'break 1 object outside this stack: the deployment "outsider"', /deployments$/],
])("removing a %s", ([type, addSomething, loss, listing]) => {
  async function refused(more = {}) {
    const started = await deployed(type, more);
    addSomething(started.id);
    await started.subject.refresh();
    cloud.clearRequests();
    const { message } = await started.subject.destroy().catch((error) => error);
    expect(message).toContain(loss);
    expect(message).toMatch(new RegExp(`left as it is.*aliases.*QODER_FORCE_DESTROY=${started.id}.*forceDestroy`));
    expect(cloud.writes).toEqual([]);
    return started;
  }

  it("needs nothing if it loses nothing", async () => {
    const { subject, isLive } = await deployed(type);
    await subject.destroy();
    expect(isLive()).toBe(false);
  });

  it("is refused until forceDestroy is applied, which makes no request", async () => {
    const { subject, args, isLive } = await refused({ forceDestroy: false });
    await subject.up({ ...args, forceDestroy: true }, { ignore: ["content"].filter((field) => field in args) });
    expect(cloud.writes).toEqual([]);
    await subject.destroy();
    expect(isLive()).toBe(false);
  });

  it("is refused until QODER_FORCE_DESTROY names it", async () => {
    const { subject, id, isLive } = await refused();
    subject.options.env = { QODER_FORCE_DESTROY: `true,${id}x` };
    await expect(subject.destroy()).rejects.toThrow(loss);
    subject.options.env = { QODER_FORCE_DESTROY: `vault_other, ${id}` };
    await subject.destroy();
    expect(isLive()).toBe(false);
  });

  if (listing) {
    it.for([403, 404, 500])("is refused if the listing answers %i", async (status) => {
      const { subject, isLive } = await deployed(type);
      cloud.fault({ method: "GET", path: listing, status, times: Infinity });
      await expect(subject.destroy()).rejects.toThrow(/the check failed.*QODER_FORCE_DESTROY/);
      expect(isLive()).toBe(true);
    });
  }
});

it("does not count an archived credential or agent", async () => {
  const [vault, skill] = [await deployed("Vault"), await deployed("Skill")];
  cloud.archive(addCredential(vault.id).id);
  cloud.archive(addAgent(skill.id).id);
  for (const { subject } of [vault, skill]) await subject.destroy();
  expect([vault.isLive(), skill.isLive()]).toEqual([false, false]);
});

it("counts a retained memory, although it has the stack's marker", async () => {
  const store = await deployed("MemoryStore");
  await deployed("Memory", { memoryStoreId: store.id });
  await expect(store.subject.destroy()).rejects.toThrow("lose 1 memory that");
});

it("takes forceDestroy only where a removal can be refused, and false is no change", async () => {
  await expect(deployed("Agent", { forceDestroy: true })).rejects.toThrow("forceDestroy");
  const { subject, args } = await deployed("Vault");
  expect((await subject.preview({ ...args, forceDestroy: false })).changed).toBe(false);
});

describe("a replacement", () => {
  it.for<[string, (id: string) => unknown, object]>([
    ["Memory", editText, { path: "b.md" }],
    ["Skill", addAgent, { displayTitle: "Other" }],
    ["File", addDeployment, { name: "other.md" }],
  ])("of a %s is refused in the preview, unless it is retained or forced", async ([type, addSomething, change]) => {
    const { subject, args, id } = await deployed(type);
    const replaces = async (meta?) => (await subject.preview({ ...args, ...change }, meta)).replaces;
    expect(await replaces()).toEqual(Object.keys(change));
    addSomething(id);
    await expect(replaces()).rejects.toThrow(`QODER_FORCE_DESTROY=${id}`);
    expect(await replaces({ retained: true })).toEqual(Object.keys(change));
    subject.options.env = { QODER_FORCE_DESTROY: id };
    expect(await replaces()).toEqual(Object.keys(change));
  });

  it("is not held up by the stack's own users, marked or adopted", async () => {
    const { subject, args, id } = await deployed("Skill");
    addAgent(id, { "pulumi.owner": "test/dev/user" });
    expect((await subject.preview({ ...args, displayTitle: "Other" })).replaces).toEqual(["displayTitle"]);

    const files = { "review/SKILL.md": manifest("review") };
    const [adoptId, path] = [cloud.create("skills", { files }).id, folderOf({ "SKILL.md": manifest("review") })];
    const adopted = new Subject(cloud, { type: "Skill", name: "adopted" });
    await adopted.up({ path, adoptId });
    addAgent(adoptId);
    expect((await adopted.preview({ path, displayTitle: "Other" })).replaces).toEqual(["displayTitle"]);
    await expect(adopted.destroy()).rejects.toThrow("outside this stack");
  });

  it("of a vault under --replace creates nothing", async () => {
    const { subject, id } = await deployed("Vault");
    addCredential(id);
    const { run, provider } = startRun(cloud);
    const { inputs } = await provider("Vault").check({}, { __qoder: subject.inputs.__qoder });
    await expect(provider("Vault").create(inputs!)).rejects.toThrow(`vault ${id} would lose 1 credential`);
    await run.api.close();
    expect(cloud.list("vaults")).toHaveLength(1);
  });

  it("of a memory is refused if its new path is taken, even with forceDestroy", async () => {
    const { subject, args } = await deployed("Memory", { forceDestroy: true });
    const taken = addMemory(args.memoryStoreId, "b.md");
    await expect(subject.preview({ ...args, path: "b.md" })).rejects.toThrow(`at the new path, ${taken.id}`);
    expect((await subject.preview({ ...args, path: "c.md" })).replaces).toEqual(["path"]);
  });
});

describe("a memory's applied text", () => {
  it("is the program's again once the edit is copied into it", async () => {
    const { subject, args, id, isLive } = await deployed("Memory");
    editText(id);
    await subject.refresh();
    await subject.up({ ...args, content: "Learned." });
    await subject.destroy();
    expect(isLive()).toBe(false);
  });

  it("outlives an update that keeps the edit", async () => {
    const { subject, args, id } = await deployed("Memory");
    editText(id);
    await subject.up({ ...args, metadata: { team: "a" } });
    await expect(subject.destroy()).rejects.toThrow("lose an edit");
  });

  it("has a secret hash if it is secret", async () => {
    const { subject, id } = await deployed("Memory", {}, { secret: { content: true } });
    const hash = createHash("sha256").update("Note.").digest("hex");
    editText(id);
    await subject.refresh();
    expect(subject.outputs.appliedHash).toBe(hash);
    expect(masked(subject.rawOutputs)).not.toContain(hash);
  });

  it.for([{}, { ignore: ["content"] }])("is known from a state that has no hash (%j)", async ({ ignore }) => {
    const [edited, untouched] = [await deployed("Memory", {}, { ignore }), await deployed("Memory", {}, { ignore })];
    for (const { subject, args } of [edited, untouched]) {
      delete subject.outputs.appliedHash;
      expect((await subject.preview(args, { ignore })).changed).toBe(false);
    }
    editText(edited.id);
    for (const { subject } of [edited, edited, untouched]) await subject.refresh();
    await expect(edited.subject.destroy()).rejects.toThrow("lose an edit");
    await untouched.subject.destroy();
    expect([edited.isLive(), untouched.isLive()]).toEqual([true, false]);
  });
});
