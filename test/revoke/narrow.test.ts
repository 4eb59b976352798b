import { expect, it } from "vitest";
import { narrowTools } from "../../provider/commands/revoke/narrow";
import { asks, BUILT_IN, server } from "./support";

const narrow = (tools, revoked, keepToolset = false) =>
  narrowTools({ tools, mcp_servers: [server("a/b")] }, revoked, { keepToolset, removeServers: false }).tools;
const denies = (name) => ({ name, permission_policy: { type: "always_deny" } });

it("keeps the keys and the types of tools that it does not know", () => {
  const mcp = { type: "mcp_toolset", mcp_server_name: "a/b", later: 1, configs: [{ name: "x*", later: 2 }] };
  const builtIn = { type: "agent_toolset_20270101", later: 3, configs: [{ name: "Read", later: 4 }] };
  expect(narrow([builtIn, { type: "later", a: 1 }, mcp], ["Bash", "mcp:a%2Fb/x%2A"])).toEqual([
    { ...builtIn, disallowed_tools: ["Bash"] },
    { type: "later", a: 1 },
    { ...mcp, configs: [{ name: "x*", later: 2, enabled: false }] },
  ]);
  expect(narrow([{ type: "later" }], ["unknown:later"])).toEqual([]);
});

it.each([
  [{ enabled_tools: ["bash", "Bash"] }, false, undefined],
  [{ enabled_tools: ["Bash"], configs: [asks("Bash")] }, true, { enabled_tools: ["Bash"], configs: [denies("Bash")] }],
  [{ enabled_tools: ["Read"], configs: [{ name: "Bash", enabled: true }] }, false, { enabled_tools: ["Read"] }],
  [
    { enabled_tools: ["read"], disallowed_tools: ["Read"] },
    false,
    { enabled_tools: ["Read"], configs: [denies("Read")] },
  ],
  [{ enabled_tools: [] }, false, { enabled_tools: [], disallowed_tools: ["Bash"] }],
])("takes Bash from %j without emptying an allow-list", (toolset, keepToolset, expected) => {
  const tools = narrow([{ type: BUILT_IN, ...toolset }], ["Bash"], keepToolset);
  expect(tools).toEqual(expected ? [{ type: BUILT_IN, ...expected }] : []);
});

it("closes a toolset without listing the tools that its default may have turned off", () => {
  const toolset = { type: BUILT_IN, default_config: { enabled: false }, configs: [{ name: "Read", enabled: true }] };
  expect(narrow([toolset], ["*"])).toEqual([{ ...toolset, enabled_tools: ["Read"] }]);
});
