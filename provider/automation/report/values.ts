// These functions put old and new values into lines, such as `model: auto → ultimate`. Longer values get a diff instead.
import { isMasked } from "../../model/fields";
import { asList, isObject, jsonEqual, ownValue, UNKNOWN } from "../../model/json";
import { groupBy } from "../../model/memo";
import { nameOfPath, NEW_SECRET } from "../../records/leaves";
import type { Difference, ValueChange } from "../types";
import { lineDiff } from "./difference";

const MAX_INLINE = 80;
const UNKNOWN_TEXT = "(known after the apply)";

/** A value that is always read whole. */
const isDocument = (path: string[]): boolean => path.at(-1) === "inputSchema";

/** Splits a change to an object, or to a list of objects, into a change for each value inside it. */
export function flatten(change: ValueChange): ValueChange[] {
  const { path, from, to } = change;
  if (to !== UNKNOWN && jsonEqual(from, to)) return [];
  const sides = [from, to].filter((side) => side !== undefined);
  const isNested = (side: unknown): boolean => isObject(side) || asList(side).some(isObject);
  if (isDocument(path) || !sides.every(isNested)) return [change];
  const at = (side: unknown, key: string): unknown => side && ownValue(side as Record<string, unknown>, key);
  const keys = new Set(sides.flatMap((side) => Object.keys(side as object)));
  if (keys.size === 0) return [change];
  return [...keys].flatMap((key) => flatten({ path: [...path, key], from: at(from, key), to: at(to, key) }));
}

/** `isProse` marks the texts that get a diff however short they are. */
export function describeValues(
  changes: ValueChange[],
  isProse: (change: ValueChange) => boolean = () => false,
): { lines: string[]; texts: Difference["texts"] } {
  const [lines, texts]: [string[], Difference["texts"]] = [[], []];
  // The entries that a set gains and loses are changes with one path.
  for (const [name, group] of groupBy(changes, ({ path }) => nameOfPath(path))) {
    const change = group.length === 1 ? group[0]! : undefined;
    const [from, to] = (["from", "to"] as const).map((side) =>
      group.map((it) => it[side]).filter((it) => it !== undefined),
    );
    if (!change) {
      const clauses = Object.entries({ adds: to!, removes: from! }).filter(([, values]) => values.length > 0);
      lines.push(`${name}: ${clauses.map(([verb, values]) => `${verb} ${values.map(inline).join(", ")}`).join("; ")}`);
    } else if (needsDiff(change, isProse)) {
      const diff = lineDiff(asDocument(change.from), asDocument(change.to));
      if (diff.length > 0) texts.push({ field: name, diff });
      else lines.push(`${name}: changes in a part that is secret`);
    } else if (change.from === undefined) lines.push(`${name}: ${inline(change.to)}`);
    else lines.push(`${name}: ${inline(change.from)} → ${change.to === undefined ? "(none)" : inline(change.to)}`);
  }
  return { lines, texts };
}

const isHidden = (value: unknown): boolean =>
  typeof value === "string" && (value === UNKNOWN || value === NEW_SECRET || isMasked(value));

function needsDiff(change: ValueChange, isProse: (change: ValueChange) => boolean): boolean {
  const sides = [change.from, change.to].filter((side) => side !== undefined && !isHidden(side));
  const isLong = (side: unknown): boolean =>
    inline(side).length > MAX_INLINE || (typeof side === "string" && side.includes("\n"));
  return (
    sides.some(isLong) || (sides.length > 0 && (isDocument(change.path) || (isProse(change) && change.to !== UNKNOWN)))
  );
}

function inline(value: unknown): string {
  if (Array.isArray(value) && value.length > 0) return value.map(inline).join(", ");
  // Quotes keep a user's text from reading like a part of the report.
  const isBare = typeof value === "string" && (isHidden(value) || /^[^\s"→(][^"→]*(?<!\s)$/.test(value));
  return (isBare ? value : JSON.stringify(value)).replaceAll(UNKNOWN, UNKNOWN_TEXT);
}

const asDocument = (value: unknown = ""): string =>
  (typeof value === "string" ? value : JSON.stringify(value, null, 2)).replaceAll(UNKNOWN, UNKNOWN_TEXT);
