// An object that changes between its import and its first apply.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { importObjects } from "../../provider/files/import";
import { readAdoptFile } from "../../provider/files/load/adoptions";
import { folderWith, startCloud } from "../files/support";
import { folderOf } from "../kinds/support";
import { manifest, say } from "../kinds/table";
import { allowing, wireTools } from "../support/cloud";
import { Lifecycle } from "../support/lifecycle";

const wireHosts = (...allowed_hosts) => ({ config: { type: "cloud", networking: { type: "limited", allowed_hosts } } });
const hosts = (...allowedHosts) => ({ config: { type: "cloud", networking: { type: "limited", allowedHosts } } });

/** Each makes an object in the console, and gives its id, the arguments that declare it, and an edit that narrows it. */
const objects = {
  Agent(cloud) {
    const { id } = cloud.createAgent({ name: "it", model: "auto", tools: wireTools("Read", "Bash") });
    return { id, args: { model: "auto", tools: allowing("Read", "Bash") }, edit: { tools: wireTools("Read") } };
  },
  Environment(cloud) {
    const { id } = cloud.create("environments", { name: "it", ...wireHosts("a.example", "b.example") });
    return { id, args: hosts("a.example", "b.example"), edit: wireHosts("a.example") };
  },
  Deployment(cloud) {
    const agent = { type: "agent", id: cloud.createAgent({ name: "worker", model: "auto" }).id, version: 1 };
    const environmentId = cloud.create("environments", { name: "box" }).id;
    const body = { name: "it", agent, environment_id: environmentId, initial_events: say("Go") };
    const { id } = cloud.create("deployments", { ...body, environment_variables: "KEY=canary" });
    const args = { agent, environmentId, initialEvents: say("Go"), environmentVariables: { KEY: "canary" } };
    return { id, args, edit: { status: "paused" } };
  },
  Skill(cloud) {
    const { id } = cloud.create("skills", { files: { "review/SKILL.md": manifest("review") } });
    return { id, args: { path: folderOf({ "SKILL.md": manifest("review") }) }, edit: {} };
  },
};

async function imported(type: string) {
  const { cloud, client } = await startCloud();
  const { id, args, edit } = objects[type](cloud);
  const directory = join(folderWith(), "qoder");
  const run = (more = {}) =>
    importObjects(client, {
      directory,
      account: true,
      project: "test",
      stack: "dev",
      deployed: [],
      secrets: [],
      ...more,
    } as never);
  await run();
  const file = join(directory, "_adopt.dev.yaml");
  const seen = () => [...readAdoptFile(file).values()].find((entry) => entry.id === id)!.seen;
  const stack = new Lifecycle(cloud);
  const declare = (more = {}) =>
    (stack.program = { it: { type, args: { ...args, adoptId: id, ...more }, seen: seen() } });
  declare();
  return { cloud, stack, id, file, run, seen, declare, narrow: () => cloud.edit(id, edit) };
}

describe.for(["Agent", "Environment", "Deployment"])("an imported %s", (type) => {
  it("is no drift if only its file has changed", async () => {
    const { cloud, stack, id, declare } = await imported(type);
    declare({ description: "New" });
    expect((await stack.apply()).outcome).toBe("applied");
    expect(cloud.get(id).description).toBe("New");
  });

  it("that has lost access stops the first apply and a plain up, until that is reverted", async () => {
    const { cloud, stack, narrow } = await imported(type);
    narrow();
    expect((await stack.apply()).stops).toMatchObject([{ name: "it", gate: "drift" }]);
    await expect(stack.up()).rejects.toThrow("give that access back");
    expect(cloud.writes).toEqual([]);
    await stack.apply({ onDrift: "revert" });
    expect(cloud.writes).not.toEqual([]);
    expect((await stack.plan()).changes).toEqual([]);
  });

  it.for(["apply", "up"])("keeps the edit, as drift, under keep (%s)", async (command) => {
    const { cloud, stack, id, narrow, declare } = await imported(type);
    const { tools, config, status } = narrow();
    declare({ description: "New" });
    stack.overrides = { keepDrift: command === "up" };
    await (command === "up" ? stack.up() : stack.apply({ onDrift: "keep" }));
    const now = cloud.get(id);
    expect([now.description, now.tools, now.config, now.status]).toEqual(["New", tools, config, status]);
    expect((await stack.apply()).stops).toMatchObject([{ gate: "drift" }]);
  });

  it("is adopted as before if its entry does not say what was seen", async () => {
    const { stack, narrow } = await imported(type);
    narrow();
    delete stack.program.it!.seen;
    expect((await stack.apply()).outcome).toBe("applied");
  });

  it("is seen anew once import --update has pulled the edit", async () => {
    const { stack, narrow, run, seen, declare } = await imported(type);
    const first = seen();
    narrow();
    await run({ update: true });
    expect(seen()).not.toBe(first);
    // The grant is now the file's own change, which a plan shows as any other.
    declare();
    expect(await stack.apply()).toMatchObject({ outcome: "applied", plan: { widens: true } });
  });
});

describe.for([
  ["Agent", "agents", "Bash"],
  ["Environment", "environments", "b.example"],
])("import --update before the first apply of an %s", ([type, folder, removed]) => {
  async function edited() {
    const made = await imported(type);
    const path = join(made.file, "..", folder, "it.yaml");
    appendFileSync(path, "description: Mine\n");
    return { ...made, path, text: () => readFileSync(path, "utf8") };
  }

  it("keeps the file's edit, and pulls the object's", async () => {
    const { run, narrow, text } = await edited();
    await run({ update: true });
    expect(text()).toContain("description: Mine");
    expect(text()).toContain(removed);
    narrow();
    await run({ update: true });
    expect(text()).toContain("description: Mine");
    expect(text()).not.toContain(removed);
  });

  it("leaves a value that both changed as drift, until the file's change is undone", async () => {
    const { cloud, id, run, narrow, seen, path, text } = await edited();
    const first = seen();
    narrow();
    cloud.edit(id, { description: "Theirs" });
    const { warnings } = await run({ update: true });
    expect(warnings).toContainEqual(expect.stringContaining("description was not pulled"));
    expect([text(), seen()]).toEqual([expect.stringContaining("description: Mine"), first]);

    writeFileSync(path, text().replace("description: Mine\n", ""));
    await run({ update: true });
    expect(text()).toContain("description: Theirs");
    expect(seen()).not.toBe(first);
  });
});

it("gates a version that was added to an imported skill", async () => {
  const { cloud, stack, id } = await imported("Skill");
  cloud.addSkillVersion(id, { "review/SKILL.md": manifest("review", "Theirs.") });
  expect((await stack.apply()).stops).toMatchObject([{ gate: "drift" }]);
});

it("does not keep an edit at the cost of the file's own change to that value", async () => {
  const { stack, narrow, declare } = await imported("Environment");
  narrow();
  declare(hosts("b.example"));
  await expect(stack.apply({ onDrift: "keep" })).rejects.toThrow(
    /config\.networking was changed both.*import --update/,
  );
});

it("records nothing from which a variable's value could be guessed, and still gates a change to it", async () => {
  const { cloud, stack, id, file, run, seen } = await imported("Deployment");
  const leaves = () => seen()!.split(" ").slice(1);
  const before = leaves();
  await expect
    .poll(() => cloud.edit(id, { environment_variables: "KEY=other" }).updated_at)
    .not.toBe(cloud.get(id).created_at);
  expect((await stack.apply()).stops).toMatchObject([{ gate: "drift" }]);
  await run({ update: true });
  expect(leaves()).toEqual(before);
  expect(readFileSync(file, "utf8")).not.toContain("canary");
});
