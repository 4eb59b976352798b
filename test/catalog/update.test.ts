// What an update keeps and drops, when several stacks share one lock.
import { expect, it } from "vitest";
import { EMPTY_LOCK, lockedToolNames } from "../../provider/access/tools/lock";
import { ALL_ALLOWED } from "../../provider/access/tools/table";
import { catalogExitCode, compareCatalogs } from "../../provider/commands/catalog";
import { startMcp, tool } from "../support/mcp";

const server = (url: string, more = {}) => ({
  name: "crm",
  url,
  table: ALL_ALLOWED,
  isSecret: false,
  isInFile: false,
  ...more,
});

const update = (lock, stack: string, servers, more = {}) =>
  compareCatalogs({
    ...{ mode: "update", lock, stack, hasFiles: true, only: [], trust: [], credentials: [], env: {} },
    ...{ ofOtherStacks: [], catalogUrl: "", timeoutSeconds: 40 },
    agents: servers.map((each, i) => ({
      address: `agents/a${i}`,
      form: "program",
      servers: [each],
      snorbe: [],
      members: [],
    })),
    ...more,
  });

it("keeps another stack's origin until that stack stops using it", async () => {
  const [staging, production] = [await startMcp(), await startMcp()];
  let { lock } = await update(EMPTY_LOCK, "staging", [server(staging.url)]);
  ({ lock } = await update(lock, "production", [server(production.url)], { trust: ["crm"] }));
  expect(lock.servers.flatMap(({ stacks }) => stacks).sort()).toEqual(["production", "staging"]);
  expect((await update(lock, "staging", [server(staging.url)])).lock).toEqual(lock);
  expect((await update(lock, "staging", [])).lock.servers).toMatchObject([{ origin: production.origin }]);
});

it("asks neither origin when a first lock would have two for one token", async () => {
  const [deployed, edited] = [await startMcp(), await startMcp()];
  const servers = [server(edited.url, { isInFile: true }), server(deployed.url, { isMoved: true })];
  expect(catalogExitCode((await update(EMPTY_LOCK, "dev", servers)).report)).toBe(1);
  expect(edited.requests).toEqual([]);
  const { lock } = await update(EMPTY_LOCK, "dev", servers, { trust: ["crm"] });
  expect([lock.servers.map(({ origin }) => origin), deployed.requests]).toEqual([[edited.origin], []]);
});

it("locks a secret URL by a hash, and the tools of every URL of one origin", async () => {
  const mcp = await startMcp();
  mcp.list = ({ req }) => ({ tools: [tool(req.url!.slice(1), `At ${mcp.origin}.`)] });
  const servers = ["issues", "repos"].map((path) => server(`${mcp.origin}/${path}`, { isSecret: true }));
  const first = await update(EMPTY_LOCK, "dev", servers);
  expect(first.lock.servers).toMatchObject([
    { origin: expect.stringMatching(/^sha256:/), tools: [{ name: "issues" }, { name: "repos" }] },
  ]);
  expect(JSON.stringify(first)).not.toContain("127.0.0.1");
  expect((await update(first.lock, "dev", servers, { mode: "check" })).report.lists).toMatchObject([
    { status: "same" },
  ]);
});

it("checks no server that is not locked, and refuses a name that nothing has", async () => {
  const mcp = await startMcp();
  const { report } = await update(EMPTY_LOCK, "dev", [server(mcp.url)], { mode: "check" });
  expect([catalogExitCode(report), mcp.requests]).toEqual([2, []]);
  await expect(update(EMPTY_LOCK, "dev", [server(mcp.url)], { trust: ["cmr"] })).rejects.toThrow(
    /No MCP server has that name.*crm/,
  );
});

it.for([
  [false, false],
  [true, true],
  [false, true],
])("keeps a list for each stack that has its own path of one origin (in files: %j)", async (inFile) => {
  const mcp = await startMcp();
  const stacks = ["staging", "prod"];
  const ask = (lock, own: number, mode = "update") => {
    const url = (index: number) => `${mcp.origin}/${stacks[index]}`;
    mcp.tools = [tool(`only_${stacks[own]}`)];
    const ofOtherStacks = [{ servers: [server(inFile[1 - own] ? url(1 - own) : undefined!)], snorbe: [] }];
    return update(lock, stacks[own]!, [server(url(own), { isInFile: inFile[own] })], { mode, ofOtherStacks });
  };
  const { lock } = await ask((await ask(EMPTY_LOCK, 0)).lock, 1);
  for (const own of [0, 1]) {
    expect(catalogExitCode((await ask(lock, own, "check")).report)).toBe(0);
    expect((await ask(lock, own)).lock).toEqual(lock);
  }
  expect(lockedToolNames(lock, { name: "crm", url: mcp.url })?.sort()).toEqual(["only_prod", "only_staging"]);
});
