import fc from "fast-check";
import { expect, it } from "vitest";
import { tools } from "../../provider";
import { agentCapabilities, compareCapabilities } from "../../provider/access/tools/capabilities";
import { applyChanges, diffSpecs, EVERYTHING } from "../../provider/core/changes";
import { agent } from "../../provider/kinds/agent";
import { carry } from "../../provider/kinds/agent/carry";
import { agentFromWire, agentToWire } from "../../provider/kinds/agent/wire";
import { asArgs, permissions } from "../support/generators";
import {
  BUNDLED,
  type Call,
  CALLS,
  documented,
  EVERYWHERE,
  MCP_TOOLS,
  NEWER,
  outcome,
  outcomes,
  promises,
} from "../support/oracle";
import { slice } from "../support/slice";

const options = { seed: 20261227, numRuns: slice(500) };
const rank = (level) => ["off", "ask", "allow"].indexOf(level);
const LEVELS = { allow: "allow", ask: "ask", deny: "off" };
const mcpServers = [{ name: "github", url: "https://mcp.example.com/" }];

/** The arguments of a builder, with the list that each name stands in. */
const grants = (pool: string[], defaults: (string | undefined)[]) =>
  fc
    .record({
      others: fc.constantFrom(...defaults),
      lists: fc.dictionary(fc.constantFrom(...pool), fc.constantFrom("allow", "ask", "deny"), { maxKeys: 14 }),
    })
    .map(({ others, lists }) => {
      const inList = (list) => Object.keys(lists).filter((name) => lists[name] === list);
      return { lists, args: { others, allow: inList("allow"), ask: inList("ask"), deny: inList("deny") } as any };
    });

const builtInGrants = grants([...BUNDLED, ...NEWER], [undefined, "allow", "ask"]).filter(
  ({ args }) => args.others || (args.deny.length === 0 && args.allow.length + args.ask.length > 0),
);

/** Under either answer to whether a config beats its toolset's denial, no call exceeds the capabilities. */
function expectWithinCapabilities(spec, wire) {
  const levels = CALLS.map((call) => documented(agentCapabilities(spec), call));
  expect(outcomes(wire)).toEqual(levels);
  expect(outcomes(wire, { denyWins: true }).filter((level, i) => rank(level) > rank(levels[i]))).toEqual([]);
}

it("enforces whatever the builders can express", () => {
  fc.assert(
    fc.property(builtInGrants, grants(MCP_TOOLS, [undefined, "allow", "ask", "deny"]), (own, server) => {
      const spec = agent.inputs.normalize({
        mcpServers,
        tools: [tools.builtIn(own.args), tools.mcp("github", server.args)],
      });
      const wire: any = agentToWire(spec);
      expectWithinCapabilities(spec, wire);

      const level = (call: Call) => outcome(wire, call);
      for (const builtIn of [...BUNDLED, ...NEWER, "Unnamed"]) {
        const { others = "deny" } = own.args;
        const fallback = others === "ask" && !EVERYWHERE.includes(builtIn) ? "deny" : others;
        expect(level({ builtIn })).toBe(LEVELS[own.lists[builtIn] ?? fallback]);
      }
      for (const tool of [...MCP_TOOLS, "Unnamed"]) {
        expect(level({ server: "github", tool })).toBe(LEVELS[server.lists[tool] ?? server.args.others ?? "deny"]);
      }
      const { configs = [], permission_policy, default_config } = wire.tools.at(-1);
      expect(configs.map(({ name }) => name)).toEqual(Object.keys(server.lists).sort());
      expect(default_config?.permission_policy).toEqual(permission_policy);
    }),
    options,
  );
});

it("enforces whatever a file can express, written over any live agent", () => {
  fc.assert(
    fc.property(permissions, permissions, (declared, live) => {
      const [spec, held] = [agent.inputs.normalize(asArgs(declared)), agentFromWire(live)];
      const updated = applyChanges(agent.fields, held, diffSpecs(agent.fields, held, spec, EVERYTHING), [spec]);
      // The last is an update of the same declaration, left with its defaults where they have no effect.
      for (const wire of [agentToWire(spec), carry(agentToWire(updated), live), carry(agentToWire(spec), declared)]) {
        expect(outcomes(wire)).toEqual(promises(declared));
        expectWithinCapabilities(spec, wire);
      }
    }),
    options,
  );
});

it("grants no built-in when a default that asks has every tool denied", () => {
  const spec = agent.inputs.normalize({ tools: [tools.builtIn({ others: "ask", deny: EVERYWHERE })] });
  expect(agentToWire(spec).tools).toEqual([]);
});

const builtIn = (keys) => ({ type: "agent_toolset_20260401", ...keys });
const server = (keys) => ({ type: "mcp_toolset", mcp_server_name: "gh", ...keys });
const deny = { permission_policy: { type: "always_deny" } };

it.for([
  [
    builtIn({ enabled_tools: ["bash", "web_fetch", "VIDEO_GEN"] }),
    { Bash: "allow", VideoGen: "allow", WebFetch: "allow" },
  ],
  [builtIn({ enabled_tools: ["Bash"], configs: [{ name: "bash", permission_policy: "always_ask" }] }), { Bash: "ask" }],
  [builtIn({ enabled_tools: ["Bash"], default_config: deny }), { Bash: "allow" }],
  [builtIn({ enabled_tools: ["Bash"], ...deny }), { Bash: "allow" }],
  [server({ default_config: deny }), { "mcp:gh/*": "allow" }],
  [server(deny), {}],
  [server({ permission_policy: "always_ask", default_config: deny }), { "mcp:gh/*": "ask" }],
  [server({ permission_policy: { type: "newer" } }), { "mcp:gh/*": "allow" }],
] as const)("reads the live %j as it is enforced", ([tool, capabilities]) => {
  expect(agentCapabilities(agentFromWire({ tools: [tool] }))).toEqual(capabilities);
});

it("drops a live toolset's own policy when the declaration has none", () => {
  const { tools: sent } = carry({ tools: [server({})] }, { tools: [server(deny)] });
  expect(sent).toEqual([server({})]);
});

it("sees no gain of VideoGen over capabilities that were stored without it", () => {
  const stored = Object.fromEntries(["*", ...EVERYWHERE].map((name) => [name, "allow"]));
  const now = (keys): any => agentCapabilities(agentFromWire({ tools: [builtIn(keys)] }));
  expect(now({}).VideoGen).toBe("allow");
  expect(compareCapabilities(stored, now({}))).toEqual([]);
  expect(compareCapabilities(stored, now({ disallowed_tools: ["VideoGen"] }))).toEqual([
    { name: "VideoGen", from: "allow", to: "off" },
  ]);
});
