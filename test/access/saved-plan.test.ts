import { expect, it } from "vitest";
import { accessBeyond, describeChanges, type Graph, type Node, saveAccess } from "../../provider/access";
import { UNKNOWN } from "../../provider/core/json";
import { account, agent, deployment, limited, mount, roster, session, store, tools, variable, vault } from "./account";

const save = (before: Graph, changed: Node[]) => JSON.parse(JSON.stringify(saveAccess(before, before.with(changed))));

const beyond = (saved, before: Graph, changed: Node[], standIns?) =>
  accessBeyond(saved, before, before.with(changed), standIns).map(
    ({ name, change }) => `${name}: ${describeChanges([change]).join()}`,
  );

const planned = (name: string, ...names: string[]) => agent(name, undefined, { tools: tools(...names) });

it("lets the plan itself pass, and less than the plan, but not more", () => {
  const before = account(agent("a", 1, { tools: tools("Read") }));
  const saved = save(before, [planned("a", "Read", "Bash?", "Grep")]);
  expect(beyond(saved, before, [planned("a", "Read", "Bash?", "Grep")])).toEqual([]);
  expect(beyond(saved, before, [planned("a", "Grep?")])).toEqual([]);
  expect(beyond(saved, before, [planned("a", "Read", "Bash")])).toEqual(["a: gains Bash (runs unasked)"]);
});

it("stops a grant of what someone has revoked since the plan", () => {
  const saved = save(account(agent("a", 1, { tools: tools("Bash") })), [planned("a", "Bash", "Read")]);
  const revoked = account(agent("a", 2, {}));
  expect(beyond(saved, revoked, [planned("a", "Bash", "Read")])).toEqual(["a: gains Bash (runs unasked)"]);
});

it("stops an apply that keeps a new roster entry and drops the member's revocation", () => {
  const before = account(agent("member", 1, { tools: tools("Read", "Bash") }), agent("lead", 1, {}));
  const lead = agent("lead", undefined, { multiagent: roster(["member", UNKNOWN]) }, { follows: ["agent_member"] });
  const saved = save(before, [planned("member", "Read"), lead]);
  expect(beyond(saved, before, [planned("member", "Read"), lead])).toEqual([]);
  expect(beyond(saved, before, [lead])).toEqual(["lead: gains Bash (runs unasked), through member"]);
});

it("stops a pin from following onto a grant that arrived after the plan", () => {
  const before = account(agent("a", 1, { tools: tools("Read") }), deployment("d", ["a", 1]));
  const moved = (version) => deployment("d", ["a", version], {}, { follows: ["agent_a"] });
  const saved = save(before, [planned("a", "Read"), moved(UNKNOWN)]);
  const written = (...names: string[]) => before.with([agent("a", 3, { tools: tools(...names) })]);
  expect(beyond(saved, written("Read"), [moved(3)])).toEqual([]);
  expect(beyond(saved, written("Read", "Bash"), [moved(3)])).toEqual(["d: gains Bash (runs unasked), through a"]);
});

it.for([
  ["urn:one", "urn:two"],
  [UNKNOWN, UNKNOWN],
])("tells apart two new stores whose ids are %s and %s", ([first, second]) => {
  const before = account(agent("a", 1, {}), deployment("d", ["a", 1]));
  const mounts = (access: string) => [
    deployment("d", ["a", 1], { resources: [mount(first, access), mount(second, "read_write")] }),
  ];
  const saved = save(before, mounts("read_only"));
  expect(beyond(saved, before, mounts("read_only"))).toEqual([]);
  expect(beyond(saved, before, mounts("read_write"))).toEqual([expect.stringMatching(/^d: gains write access/)]);
});

it("lets a stand-in become the id of its own object, and no other", () => {
  const before = account(agent("a", 1, {}), deployment("d", ["a", 1]), store("payroll"));
  const mounting = (key: string) => deployment("d", ["a", 1], { resources: [mount(key, "read_only")] });
  const saved = save(before, [store("new", { key: "urn:new" }), mounting("urn:new")]);
  const standIns = new Map([["memstore_new", "urn:new"]]);
  expect(beyond(saved, before, [store("new"), mounting("memstore_new")], standIns)).toEqual([]);
  expect(beyond(saved, before, [store("new"), mounting("memstore_payroll")], standIns)).toEqual([
    "d: gains memory store payroll",
  ]);
});

it("stops a mount of a vault that has gained a credential since the plan", () => {
  const before = account(agent("a", 1, {}), deployment("d", ["a", 1]), vault("v"));
  const mounting = [deployment("d", ["a", 1], { vaultIds: ["vault_v"] })];
  const later = before.with([variable("KEY", "v", limited())]);
  expect(beyond(save(before, mounting), later, mounting)).toEqual(["d: gains secret KEY, through v"]);
});

it("holds a credential to the plan when no subject has it, and lets sessions come and go", () => {
  const before = account(agent("a", 1, {}), vault("v"));
  const saved = save(before, [variable("KEY", "v", limited("a.com"))]);
  const later = before.with([session("s", ["a", 1], {}, { vaultIds: ["vault_v"] })]);
  expect(beyond(saved, later, [variable("KEY", "v", limited("a.com"))])).toEqual([]);
  expect(beyond(saved, later, [variable("KEY", "v")])).toEqual(["KEY: may send KEY to any host"]);
});

it("does not take an unknown in the plan for a grant of anything", () => {
  const before = account(agent("a", 1, {}));
  const saved = save(before, [agent("a", undefined, { tools: UNKNOWN })]);
  expect(accessBeyond(saved, before, before.with([planned("a", "Bash")]))).toMatchObject([
    { change: { grant: { target: "Bash" } } },
  ]);
});

it("saves no secret, and of a URL only the host", () => {
  const url = "https://user:hunter2@git.example/hunter2?key=hunter2";
  const saved = save(account(vault("v")), [
    agent("a", undefined, { mcpServers: [{ name: "gh", url }] }),
    variable("KEY", "v"),
    deployment("d", ["a", "latest"], {
      resources: [{ type: "git_repository", url }],
      environmentVariables: { A: "hunter2" },
    }),
  ]);
  expect(JSON.stringify(saved)).toContain("git.example");
  expect(JSON.stringify(saved)).not.toContain("hunter2");
});

it("lets a second attempt use the objects that the first created, as the plan showed them", () => {
  const before = account(agent("a", 1, {}), agent("lead", 1, {}), deployment("d", ["a", 1]));
  const program = (member: string, one: string, two: string, access = "read_only") => [
    agent("lead", undefined, {
      multiagent: { type: "coordinator", agents: [{ type: "agent", id: member, version: 1 }] },
    }),
    deployment("d", ["a", 1], { resources: [mount(one, access), mount(two, "read_write")] }),
  ];
  const member = (version, key, ...names: string[]) => agent("new", version, { tools: tools(...names) }, { key });
  const saved = save(before, [member(undefined, "urn:new", "Read"), ...program(UNKNOWN, UNKNOWN, UNKNOWN)]);
  const standIns = new Map(["new", "one", "two"].map((name) => [name, `urn:${name}`]));
  const retry = (names: string[], access?) =>
    beyond(saved, before.with([member(1, "new", ...names)]), program("new", "one", "two", access), standIns);

  expect(retry(["Read"])).toEqual([]);
  expect(retry(["Read", "Bash"])).toEqual(["lead: gains Bash (runs unasked), through new"]);
  expect(retry(["Read"], "read_write")).toEqual([expect.stringMatching(/^d: gains write access/)]);
});

it("saves no hash of a secret URL that it read from a pinned version", () => {
  const old = agent("a", 1, { mcpServers: [{ name: "gh", url: "https://hunter2.example" }] });
  const before = account(old).with([agent("a", 2, { mcpServers: [{ name: "gh", url: "[secret #1]" }] })]);
  const saved = save(before, [deployment("d", ["a", 1])]);
  expect(saved.sources.flatMap(({ gains }) => gains).filter(({ code }) => code === "server")).toEqual([
    { code: "server", field: "mcpServers", target: "gh", name: "gh", value: "" },
  ]);
  expect(beyond(saved, before, [deployment("d", ["a", 1])])).toEqual([]);
});
