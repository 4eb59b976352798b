// These functions put old and new values into lines, such as `model: auto → ultimate`. Longer values get a diff instead.
import { isMasked } from "../../core/fields";
import { asList, isObject, jsonEqual, ownValue, stableJson, UNKNOWN } from "../../core/json";
import { groupBy } from "../../core/memo";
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

export interface ReportedValue extends ValueChange {
  /** It gets a diff however short it is. */
  isProse?: boolean;
  /** It is one entry of a set, such as a package. */
  isEntry?: boolean;
}

export function describeValues(changes: ReportedValue[]): { lines: string[]; texts: Difference["texts"] } {
  const [lines, texts]: [string[], Difference["texts"]] = [[], []];
  for (const [name, [change, ...more]] of groupBy(changes, ({ path }) => nameOfPath(path))) {
    const { from, to } = change!;
    if (more.length > 0 || change!.isEntry) lines.push(`${name}: ${describeEntries([change!, ...more])}`);
    else if (needsDiff(change!)) {
      const diff = lineDiff(asDocument(from), asDocument(to));
      if (diff.length > 0) texts.push({ field: name, diff });
      else lines.push(`${name}: changes in a part that is secret`);
    } else if (from === undefined) lines.push(`${name}: ${inline(to)}`);
    else lines.push(`${name}: ${inline(from)} → ${to === undefined ? "(none)" : inline(to)}`);
  }
  return { lines, texts };
}

/** The entries that a set gains and loses are changes with one path. */
function describeEntries(changes: ValueChange[]): string {
  const clause = (verb: string, values: unknown[]): string[] => {
    const given = values.filter((value) => value !== undefined);
    return given.length > 0 ? [`${verb} ${inline(given)}`] : [];
  };
  return [
    ...clause(
      "adds",
      changes.map(({ to }) => to),
    ),
    ...clause(
      "removes",
      changes.map(({ from }) => from),
    ),
  ].join("; ");
}

const isHidden = (value: unknown): boolean =>
  typeof value === "string" && (value === UNKNOWN || value === NEW_SECRET || isMasked(value));

function needsDiff(change: ReportedValue): boolean {
  const sides = [change.from, change.to].filter((side) => side !== undefined && !isHidden(side));
  const isLong = (side: unknown): boolean =>
    inline(side).length > MAX_INLINE || (typeof side === "string" && side.includes("\n"));
  return (
    sides.some(isLong) ||
    (sides.length > 0 && (isDocument(change.path) || (change.isProse === true && change.to !== UNKNOWN)))
  );
}

function inline(value: unknown): string {
  if (Array.isArray(value) && value.length > 0) return value.map(inline).join(", ");
  // Quotes keep a user's text from reading like a part of the report.
  const isBare = typeof value === "string" && (isHidden(value) || /^[^\s"→(][^"→]*(?<!\s)$/.test(value));
  return (isBare ? value : JSON.stringify(value)).replaceAll(UNKNOWN, UNKNOWN_TEXT);
}

/** An object's keys are sorted, since Qoder may give them in another order than the program does. */
function asDocument(value: unknown = ""): string {
  const text = typeof value === "string" ? value : JSON.stringify(JSON.parse(stableJson(value)), null, 2);
  return text.replaceAll(UNKNOWN, UNKNOWN_TEXT);
}
