import { expect, it } from "vitest";
import { useCloud } from "../support/cloud";
import { masked, Subject } from "../support/provider";

let cloud;
useCloud((started) => (cloud = started));
const args = { model: "auto" };

async function deployed(name = "reviewer", more = {}, meta = {}) {
  const subject = new Subject(cloud, { name });
  await subject.up({ ...args, ...more }, meta);
  return subject;
}

it.for(["archive", "delete"])("refresh records, and destroy accepts, an agent that met %s", async (end) => {
  const [a, b] = [await deployed("a"), await deployed("b")];
  for (const { id } of [a, b]) cloud[end](id);
  cloud.clearRequests();
  await a.refresh();
  await b.destroy();
  expect([a.outputs.__state.gone, cloud.writes]).toEqual([`${end}d`, []]);
});

it("believes a 404 under a rotated token only if the account shows this stack", async () => {
  const subject = await deployed();
  cloud.delete(subject.id);
  subject.options.env = { QODER_ACCESS_TOKEN: "pt-rotated" };
  await expect(subject.refresh()).rejects.toThrow("pulumi state delete");
  cloud.archive((await deployed("sibling")).id);
  await subject.refresh();
  expect(subject.outputs.__state.gone).toBe("deleted");
});

it.for([{}, { data: [] }, { id: "agent_other", version: 1 }])(
  "takes no other JSON for the agent (%j)",
  async (body) => {
    const subject = await deployed();
    cloud.fault({ method: "GET", body });
    await expect(subject.refresh()).rejects.toThrow("qoder:baseUrl");
  },
);

it("accepts a new address once a refresh has found the agent there", async () => {
  const subject = await deployed();
  subject.options.env = { QODER_BASE_URL: cloud.baseUrl.replace("127.0.0.1", "localhost") };
  await expect(subject.preview(args)).rejects.toThrow("split across the two");
  await subject.refresh();
  expect((await subject.preview(args)).changed).toBe(false);
});

it("deletes for good on request, and archives if the service refuses", async () => {
  const [a, b] = [await deployed("a", { onDelete: "delete" }), await deployed("b", { onDelete: "delete" })];
  await a.destroy();
  cloud.fault({ method: "DELETE", status: 409 });
  await b.destroy();
  expect(cloud.agents({ includeArchived: true })).toMatchObject([{ name: "b", archived_at: expect.any(String) }]);
  expect(b.lines[0]).toContain("refused to delete");
});

it("refuses state of a newer format", async () => {
  const subject = await deployed();
  subject.outputs.__state.format = 99;
  await expect(subject.refresh()).rejects.toThrow("format 99");
});

it("keeps an argument secret through a time in which the service does not have it", async () => {
  const metadata = { key: "canary-value" };
  const subject = await deployed("reviewer", { metadata }, { secret: { metadata: true } });
  for (const key of [null, metadata.key]) {
    cloud.editAgent(subject.id, { metadata: { key } });
    await subject.refresh();
  }
  expect(subject.outputs.metadata).toEqual(metadata);
  expect(masked(subject.rawOutputs)).not.toContain("canary");
});

it("scrubs a secret that the service echoes to a request that did not send it", async () => {
  const subject = await deployed("reviewer", { system: 'the "canary" prompt' }, { secret: { system: true } });
  const message = `cannot render ${JSON.stringify('the "canary" prompt')}`;
  cloud.fault({ status: 400, body: { type: "error", error: { type: "invalid_request_error", message } } });
  await expect(subject.refresh()).rejects.toThrow('cannot render "[redacted]"');
});
