import { expect, it } from "vitest";
import { UNKNOWN } from "../../provider/core/json";
import { allowing, useCloud } from "../support/cloud";
import { invalidAgents } from "../support/invalid-agents";
import { Subject } from "../support/provider";

let cloud;
useCloud((started) => (cloud = started));
const preview = (args, options?) => new Subject(cloud, options).preview({ model: "auto", ...args });

it.for(invalidAgents.map(([args, path, remedy]) => ({ args, path, remedy })))(
  "refuses $path: $remedy",
  async ({ args, path, remedy }) => {
    const { faults } = await preview(args);
    expect(faults).toHaveLength(1);
    expect(faults[0].slice(0, path.length + 1)).toBe(`${path} `);
    expect(faults[0]).toContain(remedy);
    expect(cloud.requests).toEqual([]);
  },
);

it("gives all faults at once, those across fields beside a wrong type", async () => {
  const { faults } = await preview({ system: 7, colour: "red", tools: allowing() });
  expect(faults.map((fault) => fault.split(" ")[0])).toEqual(["system", "colour", "tools[0].enabledTools"]);
});

it("refuses an agent that no request could hold", async () => {
  const tools = Array.from({ length: 50 }, (_, i) => ({
    type: "custom",
    name: `t${i}`,
    description: "d".repeat(100_000),
    inputSchema: { type: "object" },
  }));
  expect((await preview({ tools })).faults).toEqual([expect.stringContaining("4 MB")]);
});

it("counts characters, not UTF-16 units", async () => {
  expect((await preview({ name: "😀".repeat(256) })).faults).toEqual([]);
});

it("takes a newer built-in once the config names it", async () => {
  const config = { extraBuiltInTools: ["Notebook"] };
  const { inputs } = await preview({ tools: allowing("Notebook") }, { config });
  expect(inputs.capabilities).toEqual({ Notebook: "allow" });
});

it("takes an unknown in place of any value, and counts it as a change", async () => {
  const member = cloud.createAgent({ name: "member", model: "auto" });
  const policy = { permissionPolicy: { type: "always_ask" } };
  const args = {
    name: "a",
    model: { id: "ultimate", effort: "max", contextWindow: 400_000 },
    description: "d",
    system: "s",
    tools: [
      {
        ...allowing("Read", "Bash")[0],
        disallowedTools: ["Edit"],
        configs: [{ name: "Bash", enabled: true, ...policy }],
      },
      { type: "mcp_toolset", mcpServerName: "github", defaultConfig: policy },
      { type: "custom", name: "find", description: "Finds.", inputSchema: { type: "object", required: ["a"] } },
      { type: "browser_toolset_20260714" },
    ],
    mcpServers: [{ name: "github", type: "url", url: "https://mcp.example.com" }],
    skills: [{ type: "qoder", skillId: "skill_1", version: "1" }],
    multiagent: { type: "coordinator", agents: [{ type: "agent", id: member.id, version: 1 }, { type: "self" }] },
    metadata: { team: "a" },
    onConflict: "fail",
  };
  const subject = new Subject(cloud);
  await subject.up(args);

  const pathsIn = (value, above: string[] = []) =>
    typeof value === "object"
      ? Object.entries(value).flatMap(([k, v]) => [[...above, k], ...pathsIn(v, [...above, k])])
      : [];
  const paths = pathsIn(args);
  expect(paths.length).toBeGreaterThan(55);
  for (const path of paths) {
    const blurred = JSON.parse(JSON.stringify(args));
    path.slice(0, -1).reduce((value, key) => value[key], blurred)[path.at(-1)] = UNKNOWN;
    const { faults, changed } = await subject.preview(blurred);
    // A roster has one type only, so not knowing it changes nothing.
    expect({ path, faults, changed }).toEqual({ path, faults: [], changed: String(path) !== "multiagent,type" });
    if (path[0] === "tools" && path[1] !== "2") expect(subject.lines[0]).toContain("may grant anything");
    expect(subject.lines.join()).not.toContain(UNKNOWN);
  }
});
