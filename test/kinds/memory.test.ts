import { describe, expect, it, vi } from "vitest";
import { memory } from "../../provider/kinds/memory";
import { masked } from "../support/provider";
import { startSubject } from "./support";

async function declared() {
  const { cloud, subject } = await startSubject("Memory");
  const memoryStoreId = cloud.create("memory_stores", { name: "notes" }).id;
  return { cloud, subject, args: { memoryStoreId, path: "notes/style.md", content: "Seed." } };
}

async function deployed(meta = {}) {
  const { cloud, subject, args } = await declared();
  await subject.up(args, meta);
  /** An agent edits the memory after the next update has read it, and before that update's request is sent. */
  function editBeforeWrite(content: string) {
    const { update } = memory.remote;
    const spy = vi.spyOn(memory.remote, "update").mockImplementation((...request) => {
      spy.mockRestore();
      cloud.edit(subject.id, { content });
      return update!(...request);
    });
    cloud.clearRequests();
  }
  return { cloud, subject, args, editBeforeWrite, live: () => cloud.get(subject.id)! };
}

describe("an agent's edit between our read and our write", () => {
  it('stops the update under onConflict: "fail"', async () => {
    const { cloud, subject, args, editBeforeWrite, live } = await deployed();
    editBeforeWrite("Theirs.");
    await expect(subject.up({ ...args, content: "Ours.", onConflict: "fail" })).rejects.toThrow(
      /changed outside Pulumi \(changed content\).*Nothing was written/,
    );
    expect(cloud.writes.map(({ status }) => status)).toEqual([409]);
    expect(live().content).toBe("Theirs.");
  });

  it("is overwritten only on request, and stays in the store's history", async () => {
    const { cloud, subject, args, editBeforeWrite, live } = await deployed();
    editBeforeWrite("Theirs.");
    await subject.up({ ...args, content: "Ours.", onConflict: "overwrite" });
    expect(cloud.writes.map(({ status }) => status)).toEqual([409, 200]);
    expect(live().content).toBe("Ours.");
    expect(subject.lines.at(-1)).toBe(
      "warning: it: overwrote a change made outside Pulumi (changed content). Version 2 still holds it.",
    );
    expect(cloud.list("memory_versions").map(({ content }) => content)).toContain("Theirs.");
  });

  it("is kept if the program changed only a label, although the request must carry a text", async () => {
    const { subject, args, editBeforeWrite, live } = await deployed();
    editBeforeWrite("Theirs.");
    await subject.up({ ...args, metadata: { team: "a" } });
    expect(live()).toMatchObject({ content: "Theirs.", metadata: { team: "a" } });
    expect(subject.lines.at(-1)).toContain("kept a change made outside Pulumi (changed content)");
  });
});

it("seeds the content once if it is ignored", async () => {
  const meta = { ignore: ["content"] };
  const { cloud, subject, args, live } = await deployed(meta);
  expect(live().content).toBe("Seed.");
  cloud.edit(subject.id, { content: "Learned." });
  expect(await subject.refresh()).toBe(false);
  expect((await subject.preview({ ...args, content: "Another seed." }, meta)).changed).toBe(false);
  await subject.up({ ...args, content: "Another seed.", metadata: { team: "a" } }, meta);
  expect(live()).toMatchObject({ content: "Learned.", metadata: { team: "a" } });
});

it("names the memory that has the path, which can then be adopted with its content", async () => {
  const { cloud, subject, args } = await declared();
  const { id } = cloud.create("memories", { memory_store_id: args.memoryStoreId, path: args.path, content: "Mine." });
  await expect(subject.up(args)).rejects.toThrow(`Choose another path, or set adoptId: "${id}"`);
  await subject.up({ ...args, adoptId: id }, { ignore: ["content"] });
  expect(cloud.list("memories")).toMatchObject([{ id }]);
  expect(cloud.get(id)!.content).toBe("Mine.");
});

it("sends other people's labels back, and removes its own", async () => {
  const { cloud, subject, args, live } = await deployed();
  await subject.up({ ...args, metadata: { team: "a" } });
  cloud.edit(subject.id, { content: "Seed.", metadata: { theirs: "b" } });
  await subject.up(args);
  expect(cloud.writes.at(-1)!.body).toMatchObject({ metadata: { theirs: "b", team: null } });
  expect(live().metadata).toEqual({ theirs: "b", "pulumi.owner": subject.marker });
});

it("settles if the service trims the text", async () => {
  const { subject, args } = await deployed();
  expect((await subject.preview({ ...args, content: "Seed.\n" })).changed).toBe(false);
});

it("stores neither secret content nor its hash in plain", async () => {
  const { subject, live } = await deployed({ secret: { content: true } });
  expect(masked(subject.rawOutputs)).not.toMatch(new RegExp(`Seed|${live().content_sha256}`));
});

it.for([
  [{ path: "/notes.md" }, "path is not a path inside the store"],
  [{ path: "a/../notes.md" }, "path is not a path inside the store"],
  [{ path: "notes/" }, "path is not a path inside the store"],
  [{ content: " \n" }, "content is blank"],
  [{ content: "记".repeat(35_000) }, "content is larger than the limit of 100 KB"],
  [{ memoryStoreId: "vault_1" }, "memoryStoreId is not the id of a memory store"],
  [{ onDelete: "archive" }, "onDelete"],
] as const)("refuses bad argument %#", async ([bad, message]) => {
  const { subject, args } = await declared();
  expect((await subject.preview({ ...args, ...bad })).faults).toEqual([expect.stringContaining(message)]);
});
