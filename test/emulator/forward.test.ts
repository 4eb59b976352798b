import { expect, it } from "vitest";
import { minimal, start } from "./harness";

async function startForward(options = {}) {
  const harness = await start(options);
  const { cloud, get } = harness;
  const url = cloud.baseUrl.replace(/cloud$/, "forward/templates");
  const add = (name: string) => cloud.create("templates", { name, model: "auto", environment_id: "env_1" }).id;
  const names = async (query = "") => (await get(`${url}?${query}`)).body.data.map(({ name }) => name);
  return { ...harness, url, add, names };
}

it("lists Forward's templates by status, and in no Managed collection", async () => {
  const { cloud, get, url, add, names } = await startForward();
  cloud.archive(add("old"));
  const [, second] = [add("first"), add("second")];

  expect((await get(`${url}?limit=1`)).body).toEqual({
    data: [expect.objectContaining({ id: second, type: "template", status: "active" })],
    ...{ has_more: true, first_id: second, last_id: second },
  });
  expect(await names(`after_id=${second}`)).toEqual(["first"]);
  expect(await names("status=archived")).toEqual(["old"]);
  cloud.configure({ listArchivedTemplates: true });
  expect(await names()).toEqual(["second", "first", "old"]);
  expect([(await get("/agents")).body.data, (await get("/templates")).status]).toEqual([[], 404]);
});

it("can lack Forward, or forbid it", async () => {
  const { cloud, get, url } = await startForward({ noForward: true });
  expect((await get(url)).status).toBe(404);
  cloud.configure({ noForward: false, forbiddenCollections: ["templates"] });
  expect((await get(url)).status).toBe(403);
});

it("gives a service account's token only the API of its scope", async () => {
  const { cloud, get, post, url } = await startForward();
  cloud.addServiceAccountKey("sa-key");
  const exchange = (scope: string) =>
    post(
      `${cloud.authUrl}/api/v1/serviceToken/exchange`,
      { grant_type: "client_credentials", audience: "qoder", scope },
      { authorization: "Bearer sa-key" },
    );
  const statuses = async (scope: string) => {
    const headers = { authorization: `Bearer ${(await exchange(scope)).body.access_token}` };
    return [(await get("/agents", headers)).status, (await get(url, headers)).status];
  };
  expect(await statuses("qca.access")).toEqual([200, 403]);
  expect(await statuses("forward.access")).toEqual([403, 200]);
  cloud.configure({ refuseForwardScope: true });
  expect((await exchange("forward.access")).status).toBe(400);
});

it("ignores the workspace header unless it is set to honour it", async () => {
  const { cloud, get } = await start();
  cloud.addAccount("ws_team").createAgent(minimal);
  const list = (workspace: string) => get("/agents", { "qoder-workspace-id": workspace });
  expect((await list("ws_team")).body.data).toEqual([]);
  cloud.configure({ honorWorkspaceHeader: true });
  expect([(await list("ws_team")).body.data.length, (await list("ws_none")).status]).toEqual([1, 404]);
});
