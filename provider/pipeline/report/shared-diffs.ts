// An edit to a prompt part that fifteen agents share is one diff to read, and not fifteen.
import { groupBy } from "../../core/memo";
import { count } from "../../core/render";
import type { Row } from "./view";

interface Hunk {
  row: Row;
  field: string;
  /** Its header, and then its lines. */
  lines: string[];
}

/** Comparing longer diffs across a large fleet would be slow, and nobody reads one line by line. */
const MAX_LINES = 10_000;

const mayShare = ({ status, texts }: Row): boolean =>
  status === "update" && texts.every(({ diff }) => diff.length <= MAX_LINES);

const isChanged = (line: string): boolean => /^[+-]/.test(line);

function hunksOf(row: Row): Hunk[] {
  return row.texts.flatMap(({ field, diff }) => {
    const starts = diff.flatMap((line, index) => (index === 0 || line.startsWith("@@") ? [index] : []));
    return starts.map((start, index) => ({ row, field, lines: diff.slice(start, starts[index + 1]) }));
  });
}

/** Splits a hunk into the context before its changes, the changes, and the context after them. */
function partsOf({ lines }: Hunk): [string[], string[], string[]] {
  const [first, end] = [lines.findIndex(isChanged), lines.findLastIndex(isChanged) + 1];
  return [lines.slice(0, first).filter((line) => line.startsWith(" ")), lines.slice(first, end), lines.slice(end)];
}

const commonStart = (lists: string[][]): string[] =>
  lists.reduce((common, list) => common.filter((_line, i) => common.slice(0, i + 1).every((it, j) => it === list[j])));

/** Each text has its own line numbers and neighbours, so only the context that all have is kept. */
function mergeHunks(same: Hunk[]): string[] {
  const parts = same.map(partsOf);
  const before = commonStart(parts.map(([lines]) => lines.toReversed())).reverse();
  return ["@@", ...before, ...(parts[0]?.[1] ?? []), ...commonStart(parts.map(([, , lines]) => lines))];
}

/** Moves each change that the same text of several resources has into one more row, which names those resources. */
export function withSharedDiffs(rows: Row[]): Row[] {
  const hunks = rows.filter(mayShare).flatMap(hunksOf);
  const alike = groupBy(hunks, (hunk) => JSON.stringify([hunk.row.type, hunk.field, partsOf(hunk)[1]]));
  const rowsOf = (same: Hunk[]): Row[] => [...new Set(same.map(({ row }) => row))];
  // A change that one text has twice would be shown once.
  const shared = [...alike.values()].filter((same) => same.length > 1 && rowsOf(same).length === same.length);
  const byUsers = groupBy(shared, (same) => JSON.stringify(same.map(({ row, field }) => [row.type, row.name, field])));

  const pointers = new Map<Hunk, string>();
  const added = [...byUsers.values()].map((changes, index): Row => {
    const [same = []] = changes;
    const [name, field] = [byUsers.size > 1 ? `diff ${index + 1}` : "diff", same[0]?.field ?? ""];
    for (const hunk of changes.flat()) pointers.set(hunk, `${field} changes as in the shared ${name}`);
    const type = same[0]?.row.type ?? "";
    const users = `${count(same.length, type.toLowerCase())}: ${same.map(({ row }) => row.name).join(", ")}`;
    const texts = [{ field, diff: changes.flatMap(mergeHunks) }];
    return { flags: [], status: "shared", type: "Text", name, lines: [`reaches ${users}`], texts };
  });
  const byRow = groupBy(hunks, ({ row }) => row);
  const remaining = rows.map((row): Row => {
    const own = byRow.get(row) ?? [];
    const lines = new Set(own.flatMap((hunk) => pointers.get(hunk) ?? []));
    if (lines.size === 0) return row;
    const kept = groupBy(
      own.filter((hunk) => !pointers.has(hunk)),
      ({ field }) => field,
    );
    const texts = [...kept].map(([field, left]) => ({ field, diff: left.flatMap((hunk) => hunk.lines) }));
    return { ...row, lines: [...row.lines, ...lines], texts };
  });
  return [...remaining, ...added];
}
