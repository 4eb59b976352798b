import type { EmulatorConsole } from "../../provider/emulator";
import { TOOLSET } from "./support";

export const NEWER_TYPE = "sandbox_toolset_20270301";

const NAMES = [
  "reviewer",
  "Reviewer",
  "a/b\\c",
  "代码审查",
  "../up",
  "CON",
  "README",
  "_x",
  ".y",
  "🙂",
  "1.10",
  "x".repeat(256),
];
const PROMPTS = [
  "",
  "One line",
  "Two\nlines\n",
  "CR\r\nLF\r",
  "Trailing  \nspaces ",
  "\n\n  indented\n\n",
  "---\n# no\n...",
  "{ $var: x }",
];
const ask = { permission_policy: { type: "always_ask" } };
const schema = {
  type: "object",
  properties: { camelCase: { $var: "x", default: null }, "<<": {}, a_b: { enum: [1, "1", []] } },
};

const TOOLS = [
  [],
  [{ type: TOOLSET, enabled_tools: [] }],
  [{ type: TOOLSET, enabled_tools: ["Read", "Bash"], configs: [{ name: "Bash", ...ask }] }],
  [{ type: TOOLSET, disallowed_tools: ["Bash"], default_config: ask }, { type: "browser_toolset_20260714" }],
  [{ type: "mcp_toolset", mcp_server_name: "git/hub", configs: [{ name: "delete_repo", enabled: false }] }],
  [{ type: "custom", name: "look_up", description: "Finds: #1", input_schema: schema }],
  [{ type: NEWER_TYPE, someKey: { $var: "x" }, other_key: [1.5, true, null, "2"] }],
];
const METADATA = [
  {},
  { $var: "x" },
  { $$var: "y", camelKey: "1.10", snake_key: "true", "a.b": "2026-01-02", "007": "~" },
];

/** Agents as people make them in a console. Every tenth delegates to those before it. */
export function makeFleet(cloud: EmulatorConsole, count: number): string[] {
  const ids: string[] = [];
  const nth = <T>(list: T[], n: number) => list[n % list.length];
  for (let n = 0; n < count; n++) {
    const agents = [
      ids[n - 1],
      { type: "agent", id: ids[n - 2], version: "latest" },
      { type: "self" },
      { type: "advisor", model: "auto" },
    ];
    const { id } = cloud.createAgent({
      name: nth(NAMES, n),
      model: nth(["auto", { id: "ultimate", effort: "max" }, "lite"], n),
      description: n % 2 ? `Number ${n}` : "",
      system: nth(PROMPTS, n),
      tools: nth(TOOLS, n),
      mcp_servers: n % TOOLS.length === 4 ? [{ name: "git/hub", type: "http", url: "https://mcp.example.com/a" }] : [],
      skills: n % 5 ? [] : [{ type: "qoder", skill_id: "skill_pdf", version: "9759178010641129" }],
      metadata: nth(METADATA, n >> 1),
      ...(n % 10 === 9 && { tools: TOOLS[2], multiagent: { type: "coordinator", agents } }),
    });
    ids.push(id);
  }
  return ids;
}
