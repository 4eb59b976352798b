import { describe, expect, it } from "vitest";
import { builtIn, minimal, skillFiles, start, verdict } from "./harness";

const many = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, index) => make(index));
const custom = (name: string, more = {}) => ({
  type: "custom",
  name,
  description: "Does it.",
  input_schema: { type: "object" },
  ...more,
});
const server = (name: string) => ({ name, type: "url", url: "https://mcp.example.com" });
const roster = (...agents: unknown[]) => ({ tools: [builtIn()], multiagent: { type: "coordinator", agents } });

describe("the merge dialect", () => {
  it("fills in defaults, sorts keys and stores a schema as it came", async () => {
    const { post } = await start();
    const input_schema = JSON.parse('{"type":"object","a.b":null,"__proto__":{"$ref":"#"},"required":[]}');
    const model = { id: "ultimate", effort: "low" };
    const { status, body } = await post("/agents", { name: "a", model, tools: [custom("find", { input_schema })] });

    expect(status).toBe(200);
    expect(body).toMatchObject({ version: 1, system: "", multiagent: null, model: { context_window: 200000 } });
    expect(body.id).toMatch(/^agent_[a-z\d]{20}$/);
    expect(Object.keys(body)).toHaveLength(15);
    expect(Object.keys(body)).toEqual(Object.keys(body).sort());
    expect(JSON.stringify(body.tools[0].input_schema)).toBe(
      '{"__proto__":{"$ref":"#"},"a.b":null,"required":[],"type":"object"}',
    );
  });

  it("keeps omitted fields, merges metadata by key and checks the version", async () => {
    const { cloud, call, post } = await start();
    const { id } = cloud.createAgent({ ...minimal, system: "Kept", description: "Old", metadata: { a: "1", b: "2" } });

    const { body } = await post(`/agents/${id}`, { version: 1, description: "", metadata: { a: null, c: "3" } });

    expect(body).toMatchObject({ version: 2, system: "Kept", description: "" });
    expect(body.metadata).toEqual({ b: "2", c: "3" });
    expect(body.updated_at).not.toBe(body.created_at);
    expect(verdict(await post(`/agents/${id}`, { version: 1 }))).toBe(
      "409 Version conflict. Expected version 2, got 1.",
    );
    expect(verdict(await post(`/agents/${id}`, {}))).toBe("400 Field 'version' is required.");
    expect((await call("PUT", `/agents/${id}`, { ...minimal, version: 2 })).status).toBe(405);
    expect((await call("PATCH", `/agents/${id}`, {})).status).toBe(405);
  });

  it("judges an update by the agent that would result", async () => {
    const { cloud, post } = await start();
    const metadata = Object.fromEntries(many(16, (i) => [`k${i}`, ""]));
    const tools = [{ type: "mcp_toolset", mcp_server_name: "gh" }];
    const agent = cloud.createAgent({ ...minimal, metadata, tools, mcp_servers: [server("gh")] });

    expect(verdict(await post(`/agents/${agent.id}`, { version: 1, mcp_servers: [] }))).toMatch(/^400 .*'gh'/);
    expect(verdict(await post(`/agents/${agent.id}`, { version: 1, metadata: { x: "" } }))).toMatch(/^400 .*16 keys/);
    expect(cloud.agent(agent.id)).toEqual(agent);
  });
});

describe("the replace dialect", () => {
  it("replaces by PUT, speaks of instructions and has no next_page", async () => {
    const { cloud, call, get, post } = await start({ dialect: "replace" });
    const created = await post("/agents", { ...minimal, instructions: "Hi", tools: [builtIn()], metadata: { a: "1" } });
    const path = `/agents/${created.body.id}`;

    expect(created.status).toBe(201);
    expect(created.body).toMatchObject({ instructions: "Hi", system: "Hi", archived: false, default_environment: "" });
    expect(verdict(await post("/agents", { ...minimal, system: "Hi" }))).toContain('unknown field "system"');
    expect((await post(path, { version: 1 })).status).toBe(405);
    expect(verdict(await call("PUT", path, { version: 1, name: "a" }))).toBe("400 Field 'model' is required.");

    await call("PUT", path, { ...minimal, version: 1 });
    expect(cloud.agent(created.body.id)).toMatchObject({ version: 2, system: "", tools: [] });
    expect(cloud.agent(created.body.id).metadata).toEqual({});
    expect((await get("/agents")).body).not.toHaveProperty("next_page");
  });
});

it("refuses what the API documents as invalid", async () => {
  const { cloud, post } = await start();
  const { id } = cloud.createAgent(minimal);
  const advisor = { type: "advisor", model: "ultimate" };
  const cases: [object, string][] = [
    [{ name: undefined }, "Field 'name' is required."],
    [{ name: "x".repeat(257) }, "at most 256"],
    [{ description: "x".repeat(2049) }, "at most 2048"],
    [{ system: "x".repeat(100_001) }, "at most 100000"],
    [{ instructions: "" }, 'unknown field "instructions"'],
    [{ version: 1 }, 'unknown field "version"'],
    [{ model: "gpt" }, "Field 'model' must reference an available model."],
    [{ model: { id: "auto" } }, "must be a string"],
    [{ model: { id: "ultimate", effort: "huge" } }, "must be one of: none, low, medium, high, xhigh, max."],
    [{ model: { id: "qmodel", effort: "low" } }, "Field 'model.effort' is not supported by model 'qmodel'."],
    [{ model: { id: "ultimate", context_window: 7 } }, "'model.context_window' is not supported"],
    [{ metadata: { a: 1 } }, "must be a string"],
    [{ metadata: { a: null } }, "must be a string"],
    [{ metadata: { ["k".repeat(65)]: "" } }, "1 to 64"],
    [{ tools: many(129, (i) => custom(`t${i}`)) }, "128"],
    [{ tools: [{ type: "bash_20250124" }] }, "not supported"],
    [{ tools: [builtIn({ enabledTools: ["Read"] })] }, 'unknown field "enabledTools"'],
    [{ tools: [builtIn({ enabled_tools: ["read"] })] }, "unknown tool name 'read'"],
    [{ tools: [builtIn({ enabled_tools: ["Bash"], disallowed_tools: ["Bash"] })] }, "in both"],
    [{ tools: [builtIn({ configs: [{ name: "Bash", permission_policy: { type: "ask" } }] })] }, "always_ask"],
    [{ tools: [{ type: "browser_toolset_20260714" }] }, "'x-qoder-beta: browser-use-2026-07-14' header."],
    [{ tools: [{ type: "mcp_toolset", mcp_server_name: "gh" }] }, "not in 'mcp_servers'"],
    [{ tools: [custom("a"), custom("A")] }, "more than once"],
    [{ tools: [custom("Bash")] }, "reserved"],
    [{ tools: [custom("mcp__x")] }, "reserved"],
    [{ tools: [custom("a", { input_schema: { type: "string" } })] }, "'object'"],
    [{ mcp_servers: [server("a"), server("a")] }, "more than once"],
    [{ mcp_servers: many(21, (i) => server(`s${i}`)) }, "20"],
    [{ skills: [{ type: "custom", skill_id: "skill_x", version: "1" }] }, "has no version 1"],
    [{ skills: many(51, (i) => ({ type: "qoder", skill_id: `s${i}` })) }, "50"],
    [roster(), "multiagent.agents"],
    [roster("agent_x"), "not found"],
    [roster(id, { type: "agent", id }), "more than once"],
    [roster({ type: "agent", id, version: 2 }), "no version 2"],
    [roster(id, advisor, advisor), "one advisor"],
    [{ ...roster(id), tools: [] }, "requires an agent_toolset"],
  ];
  for (const [fields, message] of cases) {
    const reply = await post("/agents", { ...minimal, ...fields });
    expect.soft(verdict(reply)).toContain(message);
    expect.soft(reply.body.error?.type).toBe("invalid_request_error");
  }
  const oversized = JSON.stringify(minimal).replace("{", `{${" ".repeat(4 * 1024 * 1024)}`);
  expect(verdict(await post("/agents", oversized))).toBe("400 Request body must be valid JSON.");
  expect(cloud.agents()).toHaveLength(1);
});

it("accepts an agent at every limit, and what the settings add", async () => {
  const { cloud, post } = await start({ extraBuiltInTools: ["Fly"], extraToolTypes: ["robot"], extraModels: ["mine"] });
  const skill = cloud.create("skills", { files: skillFiles() });
  const special = [
    builtIn({ enabled_tools: ["Fly"] }),
    { type: "robot", arms: 2 },
    { type: "browser_toolset_20260714" },
  ];
  const agent = {
    name: "😀".repeat(256),
    model: "mine",
    system: "😀".repeat(100_000),
    tools: [...special, ...many(125, (i) => custom(`t${i}`))],
    skills: [{ type: "custom", skill_id: skill.id, version: skill.latest_version }],
  };
  expect((await post("/agents", agent, { "x-qoder-beta": "other, browser-use-2026-07-14" })).body).toMatchObject(agent);
});

it("pins a roster member that has no version", async () => {
  const { cloud } = await start();
  const [a, b] = [cloud.createAgent(minimal).id, cloud.createAgent(minimal).id];
  cloud.editAgent(a, { system: "Second" });
  const follows = { type: "agent", id: b, version: "latest" };
  const { id } = cloud.createAgent({ ...minimal, ...roster(a, { ...follows, name: "b" }, { type: "self" }) });
  cloud.editAgent(a, { system: "Third" });

  const { multiagent } = cloud.editAgent(id, { description: "Unrelated" });
  expect(multiagent.agents).toEqual([{ type: "agent", id: a, version: 2 }, follows, { type: "self" }]);
});

it("keeps every version, archives without making one, and deletes", async () => {
  const { cloud, call, get, post } = await start();
  const { id } = cloud.createAgent(minimal);
  for (let version = 2; version <= 12; version++) cloud.editAgent(id, { system: `v${version}` });

  expect((await get(`/agents/${id}?version=3`)).body).toMatchObject({ version: 3, system: "v3" });
  expect((await get(`/agents/${id}?version=13`)).status).toBe(404);
  expect((await get(`/agents/${id}/versions?limit=2&page=11`)).body).toMatchObject({ first_id: "10", next_page: "9" });

  const archived = (await post(`/agents/${id}/archive`)).body;
  expect(archived).toMatchObject({ version: 12, archived_at: archived.updated_at });
  expect((await post(`/agents/${id}/archive`)).body).toEqual(archived);
  expect((await post(`/agents/${id}`, { version: 12 })).status).toBe(409);
  expect((await get("/agents")).body).toMatchObject({ data: [], first_id: null, has_more: false });
  expect((await get("/agents?include_archived=true")).body.data).toEqual([archived]);

  expect((await call("DELETE", `/agents/${id}`)).body).toEqual({ id, deleted: true });
  expect((await get(`/agents/${id}`)).body.error.type).toBe("not_found_error");
});

it("lists ids of both forms by age or by id, and can ignore before_id", async () => {
  const { cloud, get } = await start({ legacyIds: true });
  const [a, b] = many(2, () => cloud.createAgent(minimal).id);
  cloud.configure({ legacyIds: false });
  const [c, d] = many(2, () => cloud.createAgent(minimal).id);
  const listed = async (query = "") => (await get(`/agents?${query}`)).body.data.map(({ id }) => id);

  expect([d, c, b, a].sort()).toEqual([c, d, a, b]);
  expect([await listed(), await listed(`page=${c}`), await listed(`before_id=${b}`)]).toEqual([
    [d, c, b, a],
    [b, a],
    [d, c],
  ]);
  cloud.configure({ listById: true, ignoreBeforeId: true });
  expect([await listed(`page=${a}`), await listed(`before_id=${a}`)]).toEqual([
    [d, c],
    [b, a, d, c],
  ]);
  expect((await get(`/agents/${a}`)).body.id).toBe(a);
});

it("pages newest first, even past a deleted cursor", async () => {
  const { cloud, get, post } = await start();
  const ids = many(150, (i) => cloud.createAgent({ ...minimal, metadata: { n: `${i}` } }).id).reverse();
  const idsOf = ({ body }) => body.data.map(({ id }) => id);

  const first = await get("/agents?limit=500");
  cloud.delete(first.body.next_page);
  const second = await get(`/agents?limit=100&page=${first.body.next_page}`);

  expect([...idsOf(first), ...idsOf(second)]).toEqual(ids);
  expect(second.body).toMatchObject({ has_more: false, next_page: null });
  expect(idsOf(await get(`/agents?after_id=${ids[0]}`))).toEqual(ids.slice(1, 21));
  expect(idsOf(await get(`/agents?before_id=${ids[5]}&limit=2`))).toEqual(ids.slice(3, 5));
  expect(idsOf(await get("/agents?created_at[lte]=2020-01-01T00:00:00Z"))).toEqual([]);
  expect((await get(`/agents?page=${ids[0]}&after_id=${ids[0]}`)).status).toBe(400);
  expect((await get("/environments?limit=101")).status).toBe(400);

  const beta = { "x-qoder-beta": "search-2026-08-31" };
  expect(idsOf(await post("/agents/search", { metadata: { n: "149" } }, beta))).toEqual([ids[0]]);
  expect((await post("/agents/search", {})).status).toBe(400);
});

it("replays a keyed create of an agent, and of nothing else", async () => {
  const { cloud, post } = await start();
  const key = { "idempotency-key": "k" };
  const first = await post("/agents", minimal, key);
  cloud.editAgent(first.body.id, { system: "Later" });

  expect((await post("/agents", minimal, key)).body).toEqual(first.body);
  expect((await post("/agents", { ...minimal, name: "other" }, key)).status).toBe(409);
  await Promise.all(many(2, () => post("/environments", { name: "e" }, key)));
  expect(cloud.list("environments")).toHaveLength(2);

  cloud.configure({ idempotency: false });
  await post("/agents", minimal, key);
  expect(cloud.agents()).toHaveLength(2);
});

it("reorders replies on request, but never a schema's arrays", async () => {
  const { cloud, post } = await start({ reorderArrays: true });
  const tool = custom("a", { input_schema: { type: "object", required: ["x", "y"] } });
  const tools = [builtIn({ enabled_tools: ["Read", "Grep"] }), tool];
  const { body } = await post("/agents", { ...minimal, tools });

  expect(body.tools).toEqual([tool, builtIn({ enabled_tools: ["Grep", "Read"] })]);
  expect(cloud.agent(body.id).tools).toEqual(tools);
});
