import { describe, expect, it } from "vitest";
import { startSubject } from "../kinds/support";
import { dialects } from "../support/stack";
import { argumentsFor } from "./support";

async function start(type: string, first: object, { dialect = "merge", meta = {} } = {}) {
  const { cloud, subject } = await startSubject(type, { dialect });
  const least = argumentsFor(type, cloud);
  const up = (args: object) => subject.up({ ...least, ...args }, meta);
  await up(first);
  cloud.clearRequests();
  return { cloud, subject, up, edit: (patch) => cloud.edit(subject.id, patch), live: () => cloud.get(subject.id) };
}

const toolset = (level: string, enabled: string, policy: string) => [
  {
    type: "agent_toolset_20260401",
    [enabled]: level === "off" ? ["Read"] : ["Bash", "Read"],
    ...(level === "ask" && { configs: [{ name: "Bash", [policy]: { type: "always_ask" } }] }),
  },
];
const bash = (level: string) => ({ tools: toolset(level, "enabledTools", "permissionPolicy") });
const wireBash = (level: string) => ({ tools: toolset(level, "enabled_tools", "permission_policy") });
const script = (setupScript?: string) => ({ config: { type: "cloud", setupScript } });
const wireScript = (setup_script: string) => ({ config: { type: "cloud", setup_script } });
const budget = (credits: string) => ({ budget: { type: "limit", maxCreditCost: credits } });
const wireBudget = (credits: string) => ({ budget: { type: "limit", max_credit_cost: credits } });
const labelled = (team: string) => ({ metadata: { team } });

type Case = [type: string, base: object, theirs: object, ours: object, quoted: string];

describe.for<Case>([
  ["Agent", { system: "A" }, { system: "B" }, { system: "C" }, 'system is "B" in Qoder and "C" in the program'],
  ["Agent", { system: "A" }, { system: "B" }, {}, 'system is "B" in Qoder and absent in the program'],
  ["Environment", script("a"), wireScript("b"), script("c"), 'config.setupScript is "b" in Qoder and "c"'],
  ["Environment", script("a"), wireScript("b"), script(), 'config.setupScript is "b" in Qoder and absent'],
  ["Memory", { content: "A" }, { content: "B" }, { content: "C" }, 'content is "B" in Qoder and "C"'],
  ["MemoryStore", { name: "a" }, { name: "b" }, { name: "c" }, 'name is "b" in Qoder and "c"'],
  ["Credential", labelled("a"), labelled("b"), labelled("c"), 'metadata.team is "b" in Qoder and "c"'],
  ["Deployment", budget("5"), wireBudget("10"), budget("20"), '"maxCreditCost":"10"'],
  [
    "Deployment",
    { environmentVariables: { A: "1" } },
    { environment_variables: "A=2" },
    { environmentVariables: { A: "3" } },
    "environmentVariables.A has one secret value in Qoder and another",
  ],
])("where both sides change one leaf of a %s (case %#)", ([type, base, theirs, ours, quoted]) => {
  async function refused() {
    const started = await start(type, base);
    const edited = started.edit(theirs);
    for (let attempt = 0; attempt < 2; attempt++) {
      const { message } = await started.up(ours).catch((error) => error);
      expect(message).toContain(quoted);
      expect(message).toMatch(/Nothing was written\. Run `pulumi up --refresh`.*onConflict: "overwrite"/);
    }
    expect(started.live()).toEqual(edited);
    return started;
  }

  it("nothing is written until a refresh has shown their edit", async () => {
    const { subject, up } = await refused();
    await subject.refresh();
    await up(ours);
    expect(await subject.refresh()).toBe(false);
  });

  it('nothing is written until onConflict is "overwrite"', async () => {
    const { subject, up } = await refused();
    await up({ ...ours, onConflict: "overwrite" });
    expect(await subject.refresh()).toBe(false);
  });

  it.for(["merge", "overwrite", "fail"])("keeping drift writes nothing, under onConflict %s", async (onConflict) => {
    const { subject, up, edit, live } = await start(type, base);
    const edited = edit(theirs);
    subject.options.apply = { keepDrift: true };
    await expect(up({ ...ours, onConflict })).rejects.toThrow(/Nothing was written.*`revert`/);
    await subject.refresh();
    await expect(up({ ...ours, onConflict })).rejects.toThrow(/Nothing was written.*`revert`/);
    expect(live()).toEqual(edited);
  });
});

describe.for(dialects)("a tool's level that both sides change (%s)", (dialect) => {
  it.for([
    ["allow", "off", "ask", "hidden", false],
    ["ask", "off", "allow", "hidden", false],
    ["off", "ask", "allow", "asks", false],
    ["allow", "ask", "off", "hidden", true],
    ["ask", "allow", "off", "hidden", true],
    ["off", "allow", "ask", "asks", true],
  ] as const)("ends as the lower one (case %#)", async ([base, theirs, ours, access, isWritten]) => {
    const { cloud, subject, up, edit } = await start("Agent", bash(base), { dialect });
    cloud.beforeNextWrite(() => edit(wireBash(theirs)));
    if (isWritten) await up(bash(ours));
    else
      await expect(up(bash(ours))).rejects.toThrow(`tools.Bash is "${theirs}" in Qoder and "${ours}" in the program`);
    expect(cloud.toolAccess(subject.id, "Bash")).toBe(access);
    expect(subject.lines.join().includes("overwrote a change")).toBe(isWritten);
  });
});

describe("a change that only takes access away", () => {
  const limitedTo = (...allowedHosts) => ({ config: { type: "cloud", networking: { type: "limited", allowedHosts } } });
  const server = (url: string) => [{ name: "crm", type: "url", url }];
  const cron = (expression: string) => ({ schedule: { type: "cron", expression, timezone: "UTC" } });

  describe.for<[type: string, base: object, theirs: object, ours: object]>([
    ["Deployment", budget("10"), wireBudget("20"), budget("5")],
    ["Deployment", cron("0 1 * * *"), cron("0 2 * * *"), {}],
    [
      "Environment",
      limitedTo("a.example", "b.example"),
      { config: { type: "cloud", networking: { type: "unrestricted" } } },
      limitedTo("a.example"),
    ],
    ["Agent", { mcpServers: server("https://a.example") }, { mcp_servers: server("https://b.example") }, {}],
  ])("from a %s (case %#)", ([type, base, theirs, ours]) => {
    it.for([false, true])("is written over their edit (keeping drift: %s)", async (keepDrift) => {
      const { subject, up, edit } = await start(type, base);
      edit(theirs);
      subject.options.apply = { keepDrift };
      if (keepDrift) await subject.refresh();
      await up(ours);
      expect(subject.lines.join()).toContain("overwrote a change made outside Pulumi");
      expect(await subject.refresh()).toBe(false);
    });
  });

  it("does not take their instructions with it, when both add one mount", async () => {
    const { cloud, up, edit } = await start("Deployment", {});
    const { id } = cloud.create("memory_stores", { name: "notes" });
    edit({ resources: [{ type: "memory_store", memory_store_id: id, instructions: "Theirs." }] });
    const mount = { type: "memory_store", memoryStoreId: id, access: "read_only" };
    await expect(up({ resources: [mount] })).rejects.toThrow("Theirs.");
    await up({ resources: [{ ...mount, instructions: "Theirs." }] });
    expect(cloud.list("deployments")[0]!.resources).toMatchObject([{ access: "read_only" }]);
  });
});

it.for([
  [3, true],
  [1, false],
] as const)("moves a following pin on from version %i, where they put it: %s", async ([theirs, isMoved]) => {
  const { cloud, subject } = await startSubject("Deployment");
  const least: any = argumentsFor("Deployment", cloud);
  const { id } = least.agent;
  for (const system of ["Two.", "Three.", "Four."]) cloud.editAgent(id, { system });
  const up = (version) => subject.up({ ...least, agent: { id, version, __follows: true } });
  await up(2);
  cloud.edit(subject.id, { agent: { type: "agent", id, version: theirs } });
  if (isMoved) await up(4);
  else await expect(up(4)).rejects.toThrow("Nothing was written");
  expect(cloud.get(subject.id).agent.version).toBe(isMoved ? 4 : theirs);
});

describe("the values in the error", () => {
  it("are cut down to where they differ", async () => {
    const long = (middle: string) => ({ system: `${"x ".repeat(5000)}${middle}${" y".repeat(5000)}` });
    const { up, edit } = await start("Agent", long("base"));
    edit(long("theirs"));
    const { message } = await up(long("ours")).catch((error) => error);
    expect(message).toMatch(/x theirs y.* in Qoder and .*x ours y/);
    expect(message.length).toBeLessThan(800);
  });

  it("contain no secret of the resource, no credential and no token", async () => {
    const secret = { description: "canary-description" };
    const { cloud, up, edit } = await start("Agent", secret, { meta: { secret: { description: true } } });
    const token = ["ghp", "Zq8LmT4vXc2Rb7Nk1Hs9Dw3Fy6Pj5Ga0UeVo"].join("_");
    edit({ description: "canary-theirs", system: `Use canary-description, ${cloud.token} or ${token}.` });
    const { message } = await up({ description: "canary-description!", system: "Ours." }).catch((error) => error);
    expect(message).toContain('system is "Use [secret], [secret] or [secret]." in Qoder');
    expect(message).not.toContain("canary");
  });
});
