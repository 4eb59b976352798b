import { createHash } from "node:crypto";
import { json } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import * as z from "zod";
import { metadataField, scalarField } from "../../provider/core/fields";
import { plainNodes } from "../../provider/kinds/node";
import { rules } from "../../provider/kinds/rules";
import { serve } from "../api/support";
import { useCloud } from "../support/cloud";
import { Subject } from "../support/provider";

let cloud;
useCloud((started) => (cloud = started));

it("reports a 409 at once if the agent's version has not moved", async () => {
  const subject = new Subject(cloud);
  await subject.up({ model: "auto" });
  cloud.clearRequests();
  const error = { type: "conflict_error", message: "The name is taken." };
  cloud.fault({ method: "POST", status: 409, times: Infinity, body: { type: "error", error } });
  await expect(subject.up({ model: "auto", name: "taken" })).rejects.toThrow(/^reviewer: (?!Something).*is taken/);
  expect(cloud.writes).toHaveLength(1);
});

describe("a kind whose updates are guarded by a hash", () => {
  const sha256 = (text) => createHash("sha256").update(text).digest("hex");

  /** It has a parent, a field called `path`, and a version with no history. */
  const note: any = {
    type: "Note",
    noun: "note",
    idPrefix: "note_",
    fields: {
      storeId: scalarField({ replaces: true }),
      path: scalarField({ replaces: true }),
      content: scalarField(),
      metadata: metadataField(),
    },
    inputs: {
      normalize: ({ storeId, path, content, metadata }) => ({ storeId, path, content, ...(metadata && { metadata }) }),
    },
    remote: {
      parent: { type: "MemoryStore", field: "storeId" },
      collection: ({ storeId }) => `/${storeId}/notes`,
      parse: ({ path, content, version }) => ({ spec: { storeId: "store", path, content }, computed: { version } }),
      create: (api, body) => api.request({ method: "POST", path: "/store/notes", body }),
      update: (api, live, { next }) =>
        api.request({
          method: "POST",
          path: "/store/notes/note_1",
          body: { ...next, hash: sha256(live.spec.content) },
        }),
    },
    node: plainNodes("memory"),
    concurrency: { by: "hash", hash: ({ spec }) => sha256(spec.content) },
    removal: { routes: ["delete"] },
  };
  rules.Note = { schema: z.looseObject({}) };
  const args = { storeId: "store", path: "notes.md", content: "Seed." };

  /** The service has room for one note. `beforeUpdate` runs once, just before the next update is handled. */
  async function deployed(meta = {}) {
    const service: any = { updates: 0 };
    async function handle({ method, url }, body) {
      const isCollection = !url.includes("note_1");
      if (url.includes("version")) return [404];
      if (method === "GET") return [200, isCollection ? { data: [] } : service.note];
      if (isCollection && service.note) return [409];
      const { hash, ...fields } = await body();
      if (isCollection) return [200, (service.note = { ...fields, id: "note_1", version: 1 })];
      service.updates++;
      const status = service.beforeUpdate?.();
      service.beforeUpdate = undefined;
      if (status === 409 || hash !== sha256(service.note.content)) return [409];
      service.note = { ...service.note, ...fields, version: service.note.version + 1 };
      service.afterUpdate?.();
      return [status ?? 200, service.note];
    }
    const { env } = await serve(async (request, response) => {
      const [status, reply] = await handle(request, () => json(request));
      const error = { type: "error", error: { type: "api_error", message: "Refused." } };
      response.writeHead(status, { "content-type": "application/json" });
      response.end(JSON.stringify(status === 200 ? reply : error));
    });
    const subject = new Subject({ env } as any, { kind: note });
    await subject.up(args, meta);
    const edit = (content) => void Object.assign(service.note, { content, version: service.note.version + 1 });
    return { service, subject, edit };
  }

  it("treats an edit between the read and the write as a conflict", async () => {
    const { service, subject, edit } = await deployed();
    service.beforeUpdate = () => edit("Theirs.");
    await expect(subject.up({ ...args, content: "Ours.", onConflict: "fail" })).rejects.toThrow("changed content");
    expect(service.note.content).toBe("Theirs.");

    service.beforeUpdate = () => edit("Theirs again.");
    await subject.up({ ...args, content: "Ours.", onConflict: "overwrite" });
    expect(service.note.content).toBe("Ours.");
    expect(subject.lines.at(-1)).toContain("overwrote a change made outside Pulumi (changed content)");
  });

  it("keeps ignored content that is edited while the metadata is written", async () => {
    const meta = { ignore: ["content"] };
    const { service, subject, edit } = await deployed(meta);
    service.beforeUpdate = () => edit("Theirs.");
    await subject.up({ ...args, metadata: { team: "a" } }, meta);
    expect(service).toMatchObject({ updates: 2, note: { content: "Theirs.", metadata: { team: "a" } } });
  });

  it("settles a lost reply without a history", async () => {
    const { service, subject, edit } = await deployed();
    service.beforeUpdate = () => 504;
    service.afterUpdate = () => edit("Ours.");
    expect(await subject.up({ ...args, content: "Ours." })).toMatchObject({ content: "Ours.", version: 3 });
    expect(service.updates).toBe(1);
  });

  it("reports a 409 that is no conflict, to an update or a create", async () => {
    const { service, subject } = await deployed();
    service.beforeUpdate = () => 409;
    await expect(subject.up({ ...args, content: "Ours." })).rejects.toThrow("409");
    expect(service.updates).toBe(1);
    subject.forget();
    await expect(subject.recover(args)).rejects.toThrow("409");
  });
});
