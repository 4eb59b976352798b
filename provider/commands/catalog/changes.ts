// Says how two tool lists differ, and whom that reaches. Nothing here reads anything.
import type { ToolDefinition } from "../../access/tools/lock";
import { highest, type Level, levelIn, permissionTable, type PermissionTable } from "../../access/tools/table";
import { POLICIES } from "../../access/tools/toolset";
import { jsonEqual, type JsonObject, ownValue, sortedBy } from "../../core/json";
import { groupBy } from "../../core/memo";
import type { CatalogAgent, ReachedAgent, ToolChange, ToolList } from "./types";

/** An agent that uses a list, with the level that it gives each tool of it. */
export interface User {
  agent: CatalogAgent;
  table: PermissionTable;
}

/** `everyone` has the coordinators too, which reach a tool through their members. */
export function toolChanges(
  before: ToolDefinition[],
  after: ToolDefinition[],
  users: User[],
  everyone: CatalogAgent[],
): ToolChange[] {
  const [old, now] = [byName(before), byName(after)];
  return sortedBy(new Set([...old.keys(), ...now.keys()]), String).flatMap((tool): ToolChange[] => {
    const [from, to] = [old.get(tool), now.get(tool)];
    if (jsonEqual(from, to)) return [];
    const agents = reachedAgents(tool, users, everyone);
    return [
      from && to
        ? { tool, change: "reworded", fields: changedFields(from, to), agents }
        : { tool, change: to ? "new" : "removed", agents },
    ];
  });
}

const byName = (tools: ToolDefinition[]): Map<string, ToolDefinition> =>
  new Map(tools.map((tool) => [tool.name, tool]));

const changedFields = (before: JsonObject, after: JsonObject): ToolChange["fields"] =>
  sortedBy(new Set([before, after].flatMap(Object.keys)), String)
    .map((field) => ({ field, from: ownValue(before, field), to: ownValue(after, field) }))
    .filter(({ from, to }) => !jsonEqual(from, to));

/** An agent may be there twice, from its file and from the state. The higher level counts. */
function reachedAgents(tool: string, users: User[], everyone: CatalogAgent[]): ReachedAgent[] {
  const direct = new Map<string, ReachedAgent>();
  for (const [agent, same] of groupBy(users, (user) => user.agent.address)) {
    const level = highest(same.map(({ table }) => levelIn(table, tool)));
    if (level !== "off") direct.set(agent, { agent, level });
  }
  const coordinators = everyone.flatMap(({ address, members }) =>
    members.flatMap((via) => {
      const member = direct.get(via);
      return member ? [[`${address}\n${via}`, { agent: address, level: member.level, via }] as const] : [];
    }),
  );
  return [direct, new Map(coordinators)].flatMap((found) => sortedBy(found, ([key]) => key).map(([, it]) => it));
}

/** Gives each agent whose open toolset takes in a new tool a closed one, with the tools that were locked and still exist. */
export function closedToolsets(
  server: string,
  before: ToolDefinition[],
  changes: ToolChange[],
  users: User[],
): ToolList["closedToolsets"] {
  const toolsThatAre = (change: string): string[] =>
    changes.filter((it) => it.change === change).map(({ tool }) => tool);
  const [added, removed] = [toolsThatAre("new"), toolsThatAre("removed")];
  // A server could name a tool `*`, which in a file grants all of them.
  const kept = before.map(({ name }) => name).filter((name) => !removed.includes(name) && !/\*|mcp__/.test(name));
  // An agent's file comes before its state, and is the one to edit.
  const toolsets = [...groupBy(users, ({ agent }) => agent.address).values()]
    .map(([first]) => first!)
    .filter(({ table }) => table.others !== "off" && added.some((tool) => !table.named.has(tool)))
    .map(({ agent, table }) => {
      const names = [...kept, ...added.filter((tool) => table.named.has(tool))];
      const closed = permissionTable(
        "off",
        names.map((name) => [name, levelIn(table, name)]),
      );
      return { address: agent.address, lines: spell(agent.form, server, closed) };
    });
  return [...groupBy(toolsets, ({ lines }) => lines.join("\n")).values()].map((same) => ({
    agents: same.map(({ address }) => address).sort(),
    lines: same[0]!.lines,
  }));
}

function spell(form: CatalogAgent["form"], server: string, { exceptions }: PermissionTable): string[] {
  const quoted = (text: string): string => JSON.stringify(text);
  const lists = (prefix: string): string[] =>
    (["allow", "ask"] as Level[]).flatMap((level) => {
      const names = [...exceptions].filter(([, it]) => it === level).map(([name]) => quoted(prefix + name));
      return names.length > 0 || level === "allow" ? `${level}: [${names.join(", ")}]` : [];
    });
  if (form === "program") return [`qoder.tools.mcp(${quoted(server)}, { ${lists("").join(", ")} })`];
  if (form === "names") return lists(`mcp__${server}__`);
  if (form === "openMap") return [...lists(`mcp__${server}__`), `deny: [${quoted(`mcp__${server}`)}]`];
  const policy = (level: Level): string => `permission_policy: { type: ${POLICIES[level]} }`;
  const configs = [...exceptions].map(([name, level]) => `    - { name: ${quoted(name)}, ${policy(level)} }`);
  return [
    "- type: mcp_toolset",
    `  mcp_server_name: ${quoted(server)}`,
    `  ${policy("off")}`,
    ...(configs.length > 0 ? ["  configs:", ...configs] : []),
  ];
}
