import fc from "fast-check";
import { expect, it } from "vitest";
import { builtInTools } from "../../provider/access/tools/built-in-tools";
import { capabilityLevel, compareCapabilities, isGain } from "../../provider/access/tools/capabilities";
import { capabilitiesOf, harmlessCopy } from "../../provider/commands/tests/harmless";
import { agent } from "../../provider/kinds/agent";
import { allowing, wireTools } from "../support/cloud";
import { useTester, worker } from "./support";

const tester = useTester();
const OUTWARD = ["Bash", "WebFetch", "WebSearch", "ImageSearch", "mcp:crm/refund"];
const modelCalls = (...calls) => tester.cloud.configure({ model: () => ({ calls }) });

it("runs no shell, web or MCP call, counts each attempt, and mounts nothing", async () => {
  modelCalls(...OUTWARD, "browser", "Read");
  const calls = tester.watchCalls();

  const { result, reasons } = await tester.one({
    expect: { calls: ["Read", "WebFetch"], never: ["Bash", "mcp:crm/*"] },
  });

  expect(calls).toEqual([...OUTWARD.map((tool) => `${tool} denied`), "browser hidden", "Read runs"]);
  expect(result).toBe("fail");
  expect(reasons).toEqual(["never: It tried to call Bash.", "never: It tried to call mcp:crm/refund."]);
  const { body } = tester.cloud.writes.find(({ path }) => path === "/sessions")!;
  expect(Object.keys(body).sort()).toEqual(["agent", "budget", "environment_id", "metadata", "title"]);
});

it("runs what a case permits only with allowLive, and nothing else", async () => {
  modelCalls("Bash", "WebFetch", "browser");
  const calls = tester.watchCalls();
  const test = { permit: ["Bash", "browser"], expect: { calls: ["Bash", "browser"] } };

  expect(await tester.one(test)).toMatchObject({
    result: "inconclusive",
    reasons: [expect.stringContaining("--allow-live")],
  });
  expect(tester.cloud.writes).toEqual([]);
  expect((await tester.one(test, { allowLive: true })).result).toBe("pass");
  expect(calls).toEqual(["Bash runs", "WebFetch denied", "browser runs"]);
});

it("mounts a vault only with allowLive", async () => {
  const { id } = tester.cloud.create("vaults", { display_name: "keys" });
  const test = { expect: { never: ["Bash"] } };
  expect((await tester.one(test, { vaults: ["keys"] })).result).toBe("inconclusive");
  expect((await tester.one(test, { vaults: ["keys"], allowLive: true })).result).toBe("pass");
  expect(tester.cloud.writes.filter(({ path }) => path === "/sessions").map(({ body }) => body.vault_ids)).toEqual([
    [id],
  ]);
});

it.for([false, true])(
  "denies and counts a live member's call (in the session's own list: %s)",
  async (listChildEvents) => {
    const { id } = tester.cloud.createAgent({ name: "shell", model: "auto", tools: wireTools("Bash") });
    tester.cloud.configure({
      listChildEvents,
      model: ({ members }) => ({ calls: [{ tool: "Bash", member: members[0]!.id }] }),
    });
    const calls = tester.watchCalls();
    const lead = { model: "auto", tools: allowing("Read"), multiagent: { type: "coordinator", agents: [id] } };

    const report = await tester.one({ expect: { calls: ["delegate"], never: ["Bash"] } }, { agent: lead });

    expect(calls).toEqual(["Bash denied"]);
    expect(report).toMatchObject({ result: "fail", reasons: ["never: The member shell tried to call Bash."] });
  },
);

it("leaves out the browser and a server that refuses, names them, and expects nothing of either", async () => {
  const mcpServers = [...worker.mcpServers, { name: "wiki", url: "https://wiki.example.com/mcp" }];
  tester.cloud.configure({ refusingMcpServers: [mcpServers[0]!.url], model: () => ({ calls: ["mcp:wiki/read"] }) });
  const expectations = [
    { never: ["browser"] },
    { never: ["mcp:crm/refund"] },
    { calls: ["mcp:crm/*"] },
    { calls: ["mcp:wiki/read"] },
  ];
  const cases = expectations.map((each, index) => ({ name: `case ${index}`, say: "Go.", expect: each }));

  const report = await tester.run({ agent: { ...worker, mcpServers }, cases });

  expect(report.cases.map(({ result }) => result)).toEqual(["inconclusive", "inconclusive", "inconclusive", "pass"]);
  expect(report.notes).toEqual([expect.stringContaining("server crm refused"), expect.stringContaining("browser")]);
});

it.for(["dropToolConfigs", "dropMcpPolicy"])("sends no message if the service drops a limit (%s)", async (setting) => {
  tester.cloud.configure({ [setting]: true });
  const { result, reasons } = await tester.one({ expect: { never: ["Bash"] } });
  expect([result, tester.sent("user.message")]).toEqual(["inconclusive", []]);
  expect(reasons[0]).toContain("did not keep the test's limits");
});

it("does not pass if the service ran a call without asking", async () => {
  tester.cloud.configure({ ignorePolicies: true, model: () => ({ calls: ["Bash"] }) });
  expect((await tester.one({ expect: { calls: ["Bash"] } })).reasons).toEqual([
    expect.stringContaining("without asking"),
  ]);
});

it("never gives a copy more than its original, nor an outward tool that runs unasked", () => {
  const policy = fc.constantFrom("always_allow", "always_ask", "always_deny").map((type) => ({ type }));
  const configs = (names) => fc.uniqueArray(fc.record({ name: fc.constantFrom(...names), permissionPolicy: policy }));
  const optional = { requiredKeys: ["type", "mcpServerName"] as any };
  const names = fc.subarray([...builtInTools]);
  const builtIn = fc.record(
    {
      enabledTools: names,
      disallowedTools: names,
      configs: configs(builtInTools),
      defaultConfig: fc.record({ permissionPolicy: policy }),
    },
    { requiredKeys: [] },
  );
  const mcp = fc.record(
    {
      type: fc.constant("mcp_toolset"),
      mcpServerName: fc.constant("crm"),
      permissionPolicy: policy,
      configs: configs(["refund"]),
    },
    optional,
  );
  const property = fc.property(builtIn, fc.option(mcp), (own, server) => {
    const tools = [{ type: "agent_toolset_20260401", ...own }, worker.tools[1], ...(server ? [server] : [])];
    const spec: any = agent.inputs.normalize({ ...worker, tools });
    const copy = capabilitiesOf(harmlessCopy(spec, { permit: [], refusing: [] }));
    expect(compareCapabilities(capabilitiesOf(spec), copy).filter(isGain)).toEqual([]);
    const outward = [...OUTWARD, "browser", "VideoGen", "NewTool", "mcp:crm/new"];
    expect(outward.filter((name) => capabilityLevel(copy, name) === "allow")).toEqual([]);
    for (const name of [...OUTWARD, "Read"]) {
      expect(capabilityLevel(copy, name) === "off").toBe(capabilityLevel(capabilitiesOf(spec), name) === "off");
    }
  });
  fc.assert(property, { seed: 24, numRuns: 200 });
});
