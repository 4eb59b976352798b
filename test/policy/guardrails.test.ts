import { expect, it } from "vitest";
import { UNKNOWN } from "../../provider/core/json";
import { agent } from "../../provider/kinds/agent";
import {
  allowedMcpHosts,
  allowedModels,
  noOpenToolset,
  noUnattendedBash,
  requiredMetadata,
} from "../../provider/sdk/policy";
import { encodeInputs } from "../../provider/state/record";

const AGENT = "pulumi-nodejs:dynamic/qoder:Agent";

/** Runs a policy on the inputs that `check` gives for these arguments. */
function violations(policy: any, args: object, { config = {}, ...resource }: any = {}): string[] {
  const spec = agent.inputs.normalize({ name: "a", model: "auto", ...args });
  const props = encodeInputs(agent, {
    spec,
    controls: { onConflict: "merge", onDelete: "archive" },
    header: { name: "a", owner: "p/s/1" },
  });
  const found: string[] = [];
  policy.validateResource(
    { type: AGENT, name: "a", props, getConfig: () => config, ...resource },
    found.push.bind(found),
  );
  expect(found.join()).not.toMatch(/canary/i);
  return found;
}

const toolset = (more = {}) => ({ tools: [{ type: "agent_toolset_20260401", ...more }] });
const ask = { permissionPolicy: { type: "always_ask" } };
const server = (url: string) => ({ mcpServers: [{ name: "git", url }] });
const raw = { tools: [{ type: "raw", wire: { type: "shell_2027" } }] };
const advisor = (model: string) => ({ multiagent: { agents: [{ type: "advisor", model }] } });
const hosts = allowedMcpHosts({ hosts: ["MCP.example.com", "*.corp.test"] });
const models = allowedModels({ models: ["auto"] });

it.for<[string, unknown, object]>([
  ["no tools", noUnattendedBash(), {}],
  ["Bash that asks", noUnattendedBash(), toolset({ configs: [{ name: "Bash", ...ask }] })],
  ["Bash denied in an open toolset", noUnattendedBash(), toolset({ disallowedTools: ["Bash"] })],
  ["a trusted newer type", noUnattendedBash({ trustedToolTypes: ["shell_2027"] }), raw],
  ["an excepted agent", noUnattendedBash({ except: ["a"] }), toolset()],
  [
    "a closed toolset and a server",
    noOpenToolset(),
    { ...toolset({ enabledTools: ["Read"] }), ...server("https://a.test") },
  ],
  ["a listed host", hosts, server("https://mcp.EXAMPLE.com.:8443/x")],
  ["a host under a wildcard", hosts, server("https://a.b.corp.test")],
  ["a model with options, and an advisor", models, { model: { id: "auto", effort: "max" }, ...advisor("auto") }],
  ["an owner", requiredMetadata(), { metadata: { owner: "qa" } }],
])("passes %s", ([_name, policy, args]) => {
  expect(violations(policy, args)).toEqual([]);
});

it.for<[string, unknown, object, string]>([
  ["Bash by name", noUnattendedBash(), toolset({ enabledTools: ["Bash"] }), "a may run Bash unasked"],
  ["Bash through an open toolset", noUnattendedBash(), toolset(), "may run Bash"],
  [
    "an MCP tool under its server's default",
    noUnattendedBash({ tools: ["mcp:git/push"] }),
    server("https://a.test"),
    "mcp:git/push",
  ],
  ["a newer tool type", noUnattendedBash(), raw, "unknown type shell_2027"],
  ["tools that are unknown", noUnattendedBash(), { tools: UNKNOWN }, "may grant anything"],
  [
    "an open toolset in which Bash asks",
    noOpenToolset(),
    toolset({ configs: [{ name: "Bash", ...ask }] }),
    "does not name",
  ],
  ["an open server", noOpenToolset({ mcp: true }), server("https://a.test"), "mcp:git/*"],
  ["a toolset that is unknown", noOpenToolset(), toolset({ enabledTools: [UNKNOWN] }), "may grant anything"],
  ["a host that only begins like one", hosts, server("https://mcp.example.com.canary.test"), "MCP server git"],
  ["a host that only ends like one", hosts, server("https://canarycorp.test"), "MCP server git"],
  ["a listed host as the user name", hosts, server("https://mcp.example.com@canary.test"), "MCP server git"],
  ["a host that parsers disagree on", hosts, server("https://mcp.example.com\\@canary.test"), "MCP server git"],
  ["a URL that is unknown", hosts, server(UNKNOWN), "MCP server git"],
  ["servers that are unknown", hosts, { mcpServers: UNKNOWN }, "not known"],
  ["any server when no host is given", allowedMcpHosts(), server("https://canary.test"), "none is configured"],
  ["another model", models, { model: "canary" }, "model that is not allowed (auto)"],
  ["a model that is unknown", models, { model: UNKNOWN }, "not allowed"],
  ["an advisor's model", models, advisor("canary"), "advisor"],
  ["a roster that is unknown", models, { multiagent: UNKNOWN }, "advisor"],
  ["a missing key", requiredMetadata({ keys: ["a", "constructor"] }), { metadata: { a: "canary" } }, "key constructor"],
  ["a blank value", requiredMetadata(), { metadata: { owner: " " } }, "key owner"],
  ["a value that is unknown", requiredMetadata(), { metadata: { owner: UNKNOWN } }, "key owner"],
])("refuses %s", ([_name, policy, args, expected]) => {
  expect(violations(policy, args)).toEqual([expect.stringContaining(expected)]);
});

it.for<[(options: any) => unknown, unknown, string]>([
  [noUnattendedBash, { tools: ["bash"] }, 'no-unattended-bash: tools[0] "bash" is not a capability. Write it as Bash.'],
  [
    noUnattendedBash,
    { tools: ["Bash", "mcp:github"] },
    'tools[1] "mcp:github" is not a capability. Write mcp:github/<tool>',
  ],
  [noUnattendedBash, { tools: ["mcp:github/delete_*"] }, "or mcp:github/* for all"],
  [noUnattendedBash, { tools: ["Shell"] }, "add a newer tool to extraBuiltInTools"],
  [noUnattendedBash, { tools: [] }, "tools is empty"],
  [noUnattendedBash, { tool: ["Write"] }, "tool is not an option. Use one of tools,"],
  [noUnattendedBash, { except: "release-bot" }, "except must be a list"],
  [noOpenToolset, { mcp: "yes" }, "mcp must be true or false"],
  [noOpenToolset, { enforcementLevel: "strict" }, "enforcementLevel must be one of: advisory,"],
  [allowedMcpHosts, { hosts: ["https://a.test"] }, "hosts[0] is not a host name"],
  [allowedModels, { models: "auto" }, "models must be a list"],
  [allowedModels, ["auto"], "The options must be an object"],
  [requiredMetadata, { keys: [] }, "keys is empty"],
])("refuses options that would not guard what they seem to (case %#)", ([guardrail, options, expected]) => {
  expect(() => guardrail(options)).toThrow(expected);
});

it("checks a config file's options too", () => {
  expect(() => violations(noUnattendedBash(), {}, { config: { tools: ["bash"] } })).toThrow(/policy config.*as Bash/);
});

it("guards a newer built-in, and each tool below a *", () => {
  const newer = noUnattendedBash({ tools: ["Shell"], extraBuiltInTools: ["Shell"] });
  expect(violations(newer, toolset())).toEqual([expect.stringContaining("may run Shell")]);
  const configs = [{ name: "push", permissionPolicy: { type: "always_allow" } }];
  const tools = [
    ...toolset({ enabledTools: ["Read"] }).tools,
    { type: "mcp_toolset", mcpServerName: "git", defaultConfig: ask, configs },
  ];
  expect(violations(noUnattendedBash({ tools: ["mcp:git/*", "*"] }), { ...server("https://a.test"), tools })).toEqual([
    expect.stringContaining("may run mcp:git/push"),
    expect.stringContaining("may run Read"),
  ]);
});

it("lets a config file override the options", () => {
  expect(violations(models, { model: "lite" }, { config: { models: ["lite"] } })).toEqual([]);
  expect(violations(models, {}, { config: { models: ["lite"] } })).toHaveLength(1);
});

it("judges only agents that the stack manages", () => {
  expect(violations(requiredMetadata(), {}, { type: "aws:s3/bucket:Bucket" })).toEqual([]);
  expect(violations(requiredMetadata(), {}, { props: { __qoder: { lookup: true } } })).toEqual([]);
});

it("blocks unless told otherwise", () => {
  expect(noOpenToolset().enforcementLevel).toBe("mandatory");
  expect(noOpenToolset({ enforcementLevel: "advisory" }).enforcementLevel).toBe("advisory");
});
