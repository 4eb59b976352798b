import * as pulumi from "@pulumi/pulumi";
import { withLocalStorage } from "@pulumi/pulumi/runtime/state";
import { afterEach, describe, expect, it, vi } from "vitest";
import { getToolCatalog, getToolCatalogOutput } from "../../provider/sdk/data/catalog";
import { currentClient } from "../../provider/sdk/resources/connection";
import { startCloud } from "../api/support";

afterEach(() => void vi.unstubAllEnvs());

/** Runs a program as the Automation API runs an inline one: in this process, with a store of its own. */
function run(config, program) {
  return withLocalStorage(async () => {
    await pulumi.runtime.setMocks({ newResource: ({ inputs }) => ({ id: "id", state: inputs }), call: () => ({}) });
    const entries = Object.entries<string>(config).map(([key, value]) => [`qoder:${key}`, value]);
    pulumi.runtime.setAllConfig(Object.fromEntries(entries), ["qoder:token"]);
    let result;
    await pulumi.runtime.runInPulumiStack(async () => void (result = Promise.allSettled([program()])));
    const [outcome] = await result;
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}

const catalogOf = (cloud, args?) => run({ catalogUrl: cloud.catalogUrl }, () => getToolCatalog(args));
const tool = (id, fields = {}) => ({ id, displayName: id, category: "research", description: "Finds.", ...fields });
const idsOf = ({ tools }) => tools.map(({ id }) => id);

describe("getToolCatalog", () => {
  it("fetches once per run, after a 429, with no token, whatever the Qoder settings", async () => {
    const cloud = await startCloud();
    cloud.fault({ status: 429, body: { code: "TOO_MANY_REQUESTS" } });
    vi.stubEnv("SNORBE_BASE_URL", cloud.catalogUrl);
    vi.stubEnv("QODER_ACCESS_TOKEN", "pt-canary");

    const [all, research, picked] = await run({ token: "pt-canary", region: "moon" }, async () => {
      const both = await Promise.all([getToolCatalog(), getToolCatalog({ category: "research" })]);
      both[1].tools.forEach((each) => (each.description = "edited"));
      const output = getToolCatalogOutput({ ids: [pulumi.output("search"), "plan", "plan"] });
      return [...both, await new Promise((resolve) => output.apply(resolve))];
    });

    expect([all.tools.length, research.tools.length, idsOf(picked)]).toEqual([32, 7, ["plan", "search"]]);
    expect(picked.tools[1].description).not.toBe("edited");
    expect(cloud.requests.map(({ status }) => status)).toEqual([429, 200]);
    expect(JSON.stringify(cloud.requests)).not.toMatch(/canary|authorization/);
  });

  it("sorts by id, keeps what it does not know, and holds to its types", async () => {
    const cloud = await startCloud();
    const novel = tool("b", { category: "novel", cost: { credits: 2 }, notes: "日本語" });
    cloud.setCatalog([novel, { id: "a", modes: null, trigger: 5 }, novel]);
    expect((await catalogOf(cloud)).tools).toEqual([
      { id: "a", displayName: "a", category: "", description: "" },
      novel,
    ]);
  });

  it("pins a selection against any change but one of order", async () => {
    const cloud = await startCloud();
    cloud.setCatalog([tool("a", { modes: ["x", "y"], cost: { in: 1, out: 2 } }), tool("b"), tool("c")]);
    const { digest } = await catalogOf(cloud, { ids: ["a", "b"] });
    const pinned = { ids: ["b", "a"], expectDigest: digest };

    cloud.setCatalog([tool("b"), tool("a", { cost: { out: 2, in: 1 }, modes: ["y", "x"] })]);
    expect(idsOf(await catalogOf(cloud, pinned))).toEqual(["a", "b"]);

    cloud.setCatalog([tool("b"), tool("a", { cost: { out: 3, in: 1 }, modes: ["y", "x"] })]);
    const changed = await catalogOf(cloud, { ids: pinned.ids });
    await expect(catalogOf(cloud, pinned)).rejects.toThrow(`digest ${changed.digest}, not the one in expectDigest`);
  });

  it("keeps the digest that users have pinned", async () => {
    const cloud = await startCloud();
    cloud.setCatalog([tool("a")]);
    // The SHA-256 of {"category":"research","description":"Finds.","displayName":"a","id":"a"}
    expect((await catalogOf(cloud)).digest).toBe(
      "sha256:e55535867edde07eac963d85929cb756942c48e12b69b6848f8d10cec39c8c98",
    );
  });

  it.for([
    [{ ids: ["search", "serch"] }, /ids names "serch", which the catalog does not have.*"search"/],
    [{ ids: ["plan"], category: "research" }, /"plan", which the category "research" does not have/],
    [{ category: "reserch" }, /no tool has the category "reserch".*"research"/],
    [{ expectedDigest: "x" }, /expectedDigest is not an option/],
    [{ expectDigest: "" }, /not the one in expectDigest/],
    [{ ids: "search" }, /a list of strings/],
    ["research", /must be an object/],
  ] as const)("refuses %j", async ([args, message]) => {
    await expect(catalogOf(await startCloud(), args)).rejects.toThrow(message);
  });

  it.for([
    { body: "<html>" },
    { body: {} },
    { body: { tools: [{ displayName: "No id" }] } },
    { body: { tools: [tool("a"), tool("a", { notes: "differs" })] } },
    { status: 401 },
    { status: 404 },
    { status: 404, body: "<html>" },
  ])("names qoder:catalogUrl on %j", async (fault) => {
    const cloud = await startCloud();
    cloud.fault(fault);
    await expect(catalogOf(cloud)).rejects.toThrow("qoder:catalogUrl");
  });
});

describe("the connection of data sources", () => {
  it("is shared within a run, and never between two runs in one process", async () => {
    const cloud = await startCloud();
    cloud.addAccount("pt-other").createAgent({ name: "theirs", model: "ultimate" });
    const program = async () => {
      const client = currentClient();
      const agents = await client.list("/agents");
      expect(currentClient()).toBe(client);
      return { client, names: agents.map(({ name }) => name) };
    };

    const [first, second, other] = await Promise.all(
      ["pt-ours", "pt-ours", "pt-other"].map((token) => run({ baseUrl: cloud.baseUrl, token }, program)),
    );

    expect([first.names, other.names]).toEqual([[], ["theirs"]]);
    expect(second.client).not.toBe(first.client);
  });
});
