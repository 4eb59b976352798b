import Ajv from "ajv";
import { expect, it } from "vitest";
import { toFileData } from "../../provider/files/write/file-data";
import { editorSchema } from "../../provider/files/load/json-schema";
import { agent } from "../../provider/kinds/agent";
import { parseObject } from "../../provider/kinds/observe";
import { makeFleet, NEWER_TYPE } from "./fleet";
import { startCloud, TOOLSET } from "./support";

const isValid = new Ajv().compile(editorSchema());

it("accepts what an import writes, and replies as pasted", async () => {
  const { cloud } = await startCloud({ extraToolTypes: [NEWER_TYPE] });
  const links = {
    addressOf: (id) => (id.startsWith("agent_") ? "agents/member" : undefined),
    versions: new Map(),
  };
  for (const reply of makeFleet(cloud, 70).map((id) => cloud.agent(id))) {
    expect(isValid(toFileData(agent, parseObject(agent, reply).spec, links, "a"))).toBe(true);
    expect(isValid(reply)).toBe(reply.tools[0]?.enabled_tools?.length !== 0);
  }
});

it.for<[object, boolean]>([
  [{ system: { $var: "a" }, mcp_servers: [{ name: "a", url: { $var: "b" } }], metadata: { a: 1.1 } }, true],
  [{ on_conflict: "fail", ignore_changes: ["system"], protect: true, aliases: ["old"], $schema: "x" }, true],
  [{ tools: "Read, Grep" }, true],
  [{ tools: ["Read", "Grep"] }, true],
  [{ tools: ["Read", { type: TOOLSET }] }, false],
  [{ model: undefined }, false],
  [{ mcpServers: [] }, false],
  [{ adopt_id: "agent_1" }, false],
  [{ description: "x".repeat(2049) }, false],
  [{ tools: [{ type: TOOLSET, enabledTools: ["Read"] }] }, false],
  [{ tools: [{ type: "custom", name: "a", description: "b" }] }, false],
  [{ skills: [{ $agent: "a" }] }, false],
])("judges case %# as the loader does", ([fields, expected]) => {
  expect(isValid({ model: "auto", ...fields })).toBe(expected);
});
