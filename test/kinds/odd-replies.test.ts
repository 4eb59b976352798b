import { expect, it } from "vitest";
import { UserError } from "../../provider/core/errors";
import { findKind } from "../../provider/kinds";
import { readAgent } from "../../provider/kinds/agent/reply";
import { liveNode } from "../../provider/kinds/node";
import { parseObject } from "../../provider/kinds/observe";
import { liveSessionNode, parseSession } from "../../provider/kinds/session/parse";

const agent = {
  id: "agent_1",
  version: 2,
  name: "a",
  model: { id: "auto" },
  system: "Hi.",
  tools: [
    { type: "agent_toolset_20260401", enabled_tools: ["Read"], configs: [{ name: "Read" }], default_config: {} },
    { type: "mcp_toolset", mcp_server_name: "crm", configs: [{ name: "get", enabled: false }] },
    { type: "custom", name: "lookup", description: "Finds.", input_schema: { type: "object" } },
  ],
  mcp_servers: [{ type: "url", name: "crm", url: "https://crm.example/mcp" }],
  skills: [{ type: "custom", skill_id: "skill_1", version: "1" }],
  multiagent: { type: "coordinator", agents: [{ type: "agent", id: "agent_2", version: 1 }] },
};
const run = {
  environment_id: "env_1",
  vault_ids: ["vault_1"],
  resources: [{ type: "git_repository", url: "https://git.example/a" }],
  environment_variables: "A=b",
  budget: { type: "limit", max_credit_cost: "5" },
};
const networking = { type: "limited", allowed_hosts: ["a.example"] };
const replies = {
  Agent: agent,
  Deployment: {
    id: "dep_1",
    agent: { id: "agent_1", version: 1 },
    schedule: { expression: "0 3 * * *", timezone: "UTC" },
    initial_events: [{ type: "user.define_outcome", rubric: { type: "text", content: "Good." } }],
    ...run,
  },
  Environment: { id: "env_1", config: { type: "cloud", networking, storage: { buckets: [{ name: "b" }] } } },
  Credential: {
    id: "vcred_1",
    vault_id: "vault_1",
    auth: { type: "environment_variable", secret_name: "A", networking },
  },
  Session: { id: "sess_1", title: "t", agent, ...run },
};

/** Gives a copy of the value for each place in it and each type of JSON that could be there. */
function* oddCopies(value): Generator<unknown> {
  yield* [null, 7, true, "text", [], [7], {}];
  for (const key of typeof value === "object" ? Object.keys(value) : []) {
    for (const odd of oddCopies(value[key])) yield Object.assign(structuredClone(value), { [key]: odd });
  }
}

it.for(Object.keys(replies))("reads a %s with a value of any type at any place, or says that it is none", (type) => {
  const kind = findKind(type);
  const failures = [...oddCopies(replies[type])].slice(7).flatMap((reply: any) => {
    try {
      const node = kind ? liveNode(kind, parseObject(kind, reply)) : liveSessionNode(parseSession(reply));
      return node.key === reply.id ? [] : [`${JSON.stringify(reply)} has the key ${node.key}`];
    } catch (error) {
      const isClear = error instanceof UserError && error.message.includes("describes no");
      return isClear ? [] : [`${JSON.stringify(reply)}: ${String(error)}`];
    }
  });
  expect(failures).toEqual([]);
});

it("keeps the keys that it does not know, and all of a newer tool", () => {
  const tools = [{ type: "newer_tool", name: 7, configs: "all" }];
  expect(readAgent({ system: 7, colour: 7, tools })).toEqual({ colour: 7, tools });
});
