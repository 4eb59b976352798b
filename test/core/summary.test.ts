import { expect, it } from "vitest";
import { reviewChange, summarize, widens } from "../../provider/access/review";
import { EVERYTHING } from "../../provider/core/changes";
import { UNKNOWN } from "../../provider/core/json";
import { printable } from "../../provider/core/text";
import { agent } from "../../provider/kinds/agent";
import { builtIn, mcp, raw } from "../../provider/sdk/resources/tools";

const judge = (before, after, context = {}) => {
  const all = { ...EVERYTHING, secret: [], follows: [], ...context };
  const result = reviewChange(agent, agent.inputs.normalize(before), agent.inputs.normalize(after), all);
  return [summarize(result), widens(result)];
};
const github = (url = "https://a.example.com") => [{ name: "github", url }];
const roster = (...agents) => ({ multiagent: { agents } });
const pin = (version) => roster({ type: "agent", id: "agent_1", version });
const skill = (version?) => ({ skills: [{ type: "custom", skillId: "skill_1", version }] });
const custom = (description) => ({ tools: [{ type: "custom", name: "find", description, inputSchema: {} }] });

it.for<[string, boolean, object, object, object?]>([
  [
    "gains Bash (runs unasked); Write now asks; loses WebFetch; changes system",
    true,
    { system: "a", tools: [builtIn({ allow: ["Write", "WebFetch"] })] },
    { system: "b", tools: [builtIn({ allow: ["Bash"], ask: ["Write"] })] },
  ],
  ["Bash now runs unasked", true, { tools: [builtIn({ ask: ["Bash"] })] }, { tools: [builtIn({ allow: ["Bash"] })] }],
  [
    "gains Newer (runs unasked)",
    true,
    { tools: [builtIn({ others: "allow", deny: ["Newer"] })] },
    { tools: [builtIn({ others: "allow" })] },
  ],
  [
    "gains mcp:github/push (runs unasked)",
    true,
    { mcpServers: github(), tools: [mcp("github", { deny: ["push"] })] },
    { mcpServers: github() },
  ],
  ["gains mcp:github/* (runs unasked); gains MCP server github", true, {}, { mcpServers: github() }],
  ["loses mcp:github/*", false, { mcpServers: github(), tools: [mcp("github")] }, {}],
  [
    "changes the URL of MCP server github",
    true,
    { mcpServers: github() },
    { mcpServers: github("https://b.example.com") },
  ],
  [
    "mcpServers is not known until the apply, and may grant anything",
    true,
    { mcpServers: github() },
    { mcpServers: github(UNKNOWN) },
  ],
  ["gains skill skill_1", true, {}, skill()],
  ["gains skill [secret]", true, {}, skill(), { secret: ["skills"] }],
  ["changes skills.skill_1", false, skill("1"), skill("2")],
  ["moves its pin on agent_1 from version 1 to version 2", true, pin(1), pin(2)],
  ["moves its pin on agent_1 from version 1 to the latest version", true, pin(1), pin("latest")],
  ["changes its pin on agent_1", false, pin(1), pin(UNKNOWN), { follows: ["agent_1"] }],
  ["loses delegate; loses roster member agent_1", false, pin(1), {}],
  ["", false, pin(4), roster("agent_1")],
  ["changes tools.custom:find", false, custom("a"), custom(UNKNOWN)],
  [
    "changes the settings of unknown:x",
    true,
    { tools: [raw({ type: "x", a: 1 })] },
    { tools: [raw({ type: "x", a: 2 })] },
  ],
  ["tools is not known until the apply, and may grant anything", true, {}, { tools: [{ type: UNKNOWN }] }],
  [
    "changes tools.builtIn:type",
    false,
    { tools: [{ type: "agent_toolset_20260401" }] },
    { tools: [{ type: "agent_toolset_20270101" }] },
  ],
  ["", false, {}, { tools: [builtIn({ others: "allow" })] }, { ignored: ["tools"] }],
])("%s (widens: %s)", ([line, widening, before, after, context]) => {
  expect(judge(before, after, context)).toEqual([line, widening]);
});

it("keeps a name from steering the terminal or faking a line", () => {
  expect(printable("a\u001b[2J\nb\u202e<{%fg 1%}>")).toBe("a\\u001b[2J\\u000ab\\u202e<\\u007b%fg 1%}>");
});
