import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { reviewChange } from "../../provider/access/review";
import { agentCapabilities, isGain } from "../../provider/access/tools/capabilities";
import { DECLARED } from "../../provider/access/tools/toolset";
import { diffSpecs, EVERYTHING } from "../../provider/core/changes";
import { agent } from "../../provider/kinds/agent";
import * as rules from "../../provider/kinds/agent/schema";
import { agentFromWire, agentToWire } from "../../provider/kinds/agent/wire";
import { validate } from "../../provider/kinds/validate";
import { asArgs, edit, permissions } from "../support/generators";
import { BUNDLED, CALLS, documented, NEWER, outcomes, promises } from "../support/oracle";
import { slice } from "../support/slice";

const options = { seed: 20260401, numRuns: slice(1500) };
const specOf = (wire) => agent.inputs.normalize(asArgs(wire));
const equal = (a, b) => diffSpecs(agent.fields, specOf(a), specOf(b), EVERYTHING).length === 0;
const builtIn = (keys) => ({ tools: [{ type: "agent_toolset_20260401", ...keys }] });

/** A spec without the MCP configs that only repeat their toolset's default. */
function withoutRepeats(spec) {
  const trimmed = ({ configs = [] as any[], ...tool }) => {
    const fallback = tool.permissionPolicy?.type ?? "always_allow";
    return { ...tool, configs: configs.filter((each) => (each.permissionPolicy?.type ?? "always_deny") !== fallback) };
  };
  return { ...spec, tools: spec.tools?.map(trimmed) };
}

describe("against an independent reading of the vendor's rules", () => {
  it("capabilities give every call its level", () => {
    fc.assert(
      fc.property(permissions, (wire) => {
        const args = { name: "a", model: "auto", ...asArgs(wire) };
        expect(validate(agent, rules, args, { extraBuiltInTools: NEWER, adopted: false })).toEqual([]);
        const capabilities = agentCapabilities(specOf(wire));
        expect(CALLS.map((call) => documented(capabilities, call))).toEqual(promises(wire));
        const live = agentCapabilities(agentFromWire(wire));
        expect(CALLS.map((call) => documented(live, call))).toEqual(outcomes(wire));
      }),
      options,
    );
  });

  it("what is sent means what was declared, is valid, and reads back as itself", () => {
    fc.assert(
      fc.property(permissions, (wire) => {
        const spec = specOf(wire);
        expect(outcomes(agentToWire(spec))).toEqual(promises(wire));
        expect(agentFromWire(agentToWire(spec))).toEqual(spec);
        expect(agentFromWire(wire, DECLARED)).toEqual(spec);
        expect(agent.inputs.normalize(spec)).toEqual(spec);
        const args = { name: "a", model: "auto", ...spec };
        expect(validate(agent, rules, args, { extraBuiltInTools: NEWER, adopted: false })).toEqual([]);
      }),
      options,
    );
  });

  it("two agents are equal exactly when they behave alike, and widen exactly when a level rises", () => {
    // Whether a server is listed, and has a toolset, may matter to the service even where no level differs.
    const listed = ({ tools, mcp_servers }) =>
      [...tools.map((tool) => `toolset ${tool.mcp_server_name}`), ...mcp_servers.map(({ name }) => name)]
        .filter((name) => name !== "toolset undefined")
        .sort();
    const rank = (level) => ["off", "ask", "allow"].indexOf(level);
    let spelledApart = 0;
    fc.assert(
      fc.property(permissions, edit, (a, change) => {
        const b = change(a);
        const alike = String([promises(a), listed(a)]) === String([promises(b), listed(b)]);
        expect(equal(a, b)).toBe(alike);
        if (alike) expect(withoutRepeats(specOf(b))).toEqual(withoutRepeats(specOf(a)));
        if (alike && JSON.stringify(a) !== JSON.stringify(b)) spelledApart++;

        const { capabilities } = reviewChange(agent, specOf(a), specOf(b), { ...EVERYTHING, secret: [], follows: [] });
        expect(capabilities.some(isGain)).toBe(promises(b).some((level, i) => rank(level) > rank(promises(a)[i])));
      }),
      options,
    );
    expect(spelledApart).toBeGreaterThan(options.numRuns / 60);
  });
});

it.for([
  ["a model's two forms", { model: "auto" }, { model: { id: "auto", effort: null } }],
  ["empty and absent", {}, { description: "", system: null, tools: [], skills: [], multiagent: null, metadata: {} }],
  ["a skill's latest", { skills: [{ skill_id: "s" }] }, { skills: [{ skill_id: "s", version: "latest" }] }],
  [
    "skill order",
    { skills: [{ skill_id: "a" }, { skill_id: "b" }] },
    { skills: [{ skill_id: "b" }, { skill_id: "a" }] },
  ],
  ["a server's type", { mcp_servers: [{ name: "a" }] }, { mcp_servers: [{ name: "a", type: "url" }] }],
  ["a toolset that is all off", {}, builtIn({ default_config: { permission_policy: { type: "always_deny" } } })],
] as const)("equal: %s", ([, a, b]) => {
  expect(equal(a, b)).toBe(true);
});

it("tells all twelve built-ins from an open list", () => {
  expect(equal(builtIn({ enabled_tools: BUNDLED }), builtIn({}))).toBe(false);
});

it("ignores only key order inside a schema", () => {
  const withSchema = (inputSchema) => agent.inputs.normalize({ tools: [{ type: "custom", name: "t", inputSchema }] });
  const differs = (a, b) => diffSpecs(agent.fields, withSchema(a), withSchema(b), EVERYTHING).length > 0;
  expect(differs({ a: 1, b: 2 }, { b: 2, a: 1 })).toBe(false);
  expect(differs({ enum: [1, 2] }, { enum: [2, 1] })).toBe(true);
  expect(differs({ default: null }, {})).toBe(true);
  expect(differs({ required: [] }, {})).toBe(true);
});

it.for([
  ["an empty allow-list", { enabled_tools: [] }, "*"],
  ["a default that is switched off", { default_config: { enabled: false } }, "Bash"],
  ["a config past the allow-list", { enabled_tools: ["Read"], configs: [{ name: "Bash", enabled: true }] }, "Bash"],
  [
    "a policy that is newer than the package",
    { configs: [{ name: "Bash", permission_policy: { type: "x" } }] },
    "Bash",
  ],
] as const)("reads %s in a live agent as granted", ([, keys, name]) => {
  expect(agentCapabilities(agentFromWire(builtIn(keys)))[name]).toBe("allow");
});

it("names delegation and unknown tools, and no description or URL", () => {
  const live = {
    tools: [{ type: "computer_20270101", note: "hush" }],
    mcp_servers: [{ name: "crm", url: "https://hush.example.com" }],
    multiagent: { agents: [{ type: "self" }] },
  };
  expect(agentCapabilities(agentFromWire(live))).toEqual({
    delegate: "allow",
    "mcp:crm/*": "allow",
    "unknown:computer_20270101": "allow",
  });
});
