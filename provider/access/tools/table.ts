import { sortedBy } from "../../core/json";

export type Level = "off" | "ask" | "allow";

const RANK: Record<Level, number> = { off: 0, ask: 1, allow: 2 };

export const grantsMore = (from: Level, to: Level): boolean => RANK[to] > RANK[from];

/** The meaning of a toolset: a level for each named tool, and one for all others, including future tools. */
export interface PermissionTable {
  others: Level;
  /** Every tool that the toolset names, those at the default level included. */
  named: ReadonlyMap<string, Level>;
  /** The named tools whose level is not the default. */
  exceptions: ReadonlyMap<string, Level>;
}

export function permissionTable(others: Level, levels: Iterable<readonly [string, Level]> = []): PermissionTable {
  const named = new Map(sortedBy(levels, ([name]) => name));
  return { others, named, exceptions: new Map([...named].filter(([, level]) => level !== others)) };
}

export const ALL_OFF = permissionTable("off");
export const ALL_ALLOWED = permissionTable("allow");

export const levelIn = (table: PermissionTable, name: string): Level => table.exceptions.get(name) ?? table.others;
export const isUniform = (table: PermissionTable, level: Level): boolean =>
  table.others === level && table.exceptions.size === 0;

/** Takes the highest level of each tool. The vendor does not say how repeated toolsets combine, so assume the worst. */
export function widest(tables: readonly PermissionTable[]): PermissionTable {
  const names = tables.flatMap((each) => [...each.named.keys()]);
  return permissionTable(
    highest(tables.map((each) => each.others)),
    names.map((name) => [name, highest(tables.map((each) => levelIn(each, name)))]),
  );
}

export const highest = (levels: Level[]): Level => levels.reduce((a, b) => (grantsMore(a, b) ? b : a), "off");
