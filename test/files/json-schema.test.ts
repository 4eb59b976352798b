import Ajv from "ajv";
import { expect, it } from "vitest";
import { toFileData } from "../../provider/files/from-live/file-data";
import { editorSchema } from "../../provider/files/load/json-schema";
import { kinds } from "../../provider/kinds";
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
  [{ tools: { allow: ["Read"], ask: ["Bash"], others: "deny", browser: true } }, true],
  [{ tools: { custom: [{ name: "a", description: ["b", { $file: "c" }], input_schema: { type: "object" } }] } }, true],
  [{ tools: { alow: ["Read"] } }, false],
  [{ system: [{ $file: "a.md" }, "b", { $var: "c" }] }, true],
  [{ name: ["a", "b"] }, false],
  [{ only_in: ["dev"], stacks: { dev: { model: { effort: "low" }, system: null, tools: { ask: null } } } }, true],
  [{ model: undefined, stacks: { dev: { model: "auto" } } }, true],
  [{ stacks: { dev: { modle: "lite" } } }, false],
  [{ stacks: { dev: { mcp_servers: [{ name: "a" }] } } }, false],
  [{ only_in: [] }, false],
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

it("describes every key of every kind, since the reference is made from that", () => {
  const undescribed = (schema, path: string): string[] => [
    ...[...(schema.anyOf ?? []), schema.items, schema.additionalProperties].flatMap((it) =>
      it ? undescribed(it, path) : [],
    ),
    ...Object.entries<any>(schema.properties ?? {}).flatMap(([key, inner]) => [
      ...(inner.description ? [] : [`${path}.${key}`]),
      ...undescribed(inner, `${path}.${key}`),
    ]),
  ];
  expect(kinds.flatMap((kind) => undescribed(editorSchema(kind), kind.type))).toEqual([]);
});
