// An approval is a list of leaves, each with the value that it has and the value that it gets. This file lists the
// leaves in which two redacted specs differ.
import { knownCapabilities } from "../access/review";
import { compareCapabilities } from "../access/tools/capabilities";
import { diffSpecs, EVERYTHING } from "../core/changes";
import { MASK, type Spec } from "../core/fields";
import { asList, hasUnknown, isObject, jsonEqual, omit, ownValue, pick, stableJson, UNKNOWN } from "../core/json";
import { formatPath } from "../core/text";
import type { Kind } from "../kinds/kind";
import { hasToken, withoutTokens } from "./redact";
import type { Leaf, StepRecord } from "./types";

/** What a report has in place of a secret that differs from the one before. */
export const NEW_SECRET = "[new secret]";

/** The first key of the leaves that give a tool's level. */
export const CAPABILITIES = "capabilities";

/** Their keys are the user's own, so each is one leaf. */
const WHOLE_KEYS = ["inputSchema"];

export type Paths = readonly (readonly string[])[];

const includesPath = (paths: Paths, path: string[]): boolean => paths.some((each) => jsonEqual(each, path));

/** Lists the leaves that a record changes. `wholePaths` are not split further: see `unknownPaths`. */
export function changedLeaves(
  kind: Kind,
  { before = {}, after, settings = [] }: StepRecord,
  wholePaths?: Paths,
): Leaf[] {
  return [...(after ? leavesBetween(kind, before, after, wholePaths) : []), ...settings];
}

/** Gives the paths of the leaves whose new value is not known. Later leaves must be split alike to be compared with them. */
export const unknownPaths = (leaves: Leaf[]): Paths =>
  leaves.filter(({ to }) => hasUnknown(to)).map(({ path }) => path);

export function leavesBetween(kind: Kind, before: Spec, after: Spec, wholePaths: Paths = []): Leaf[] {
  // Entries whose ids are unknown cannot be matched with earlier ones, so their field is one leaf.
  const whole = Object.entries(kind.fields).flatMap(([name, field]) => {
    const isOpaque = (): boolean =>
      after[name] === UNKNOWN ||
      [...field.split(after[name], after, [after]).keys()].some((it) => it.includes(UNKNOWN));
    return includesPath(wholePaths, [name]) || (hasUnknown(after[name]) && isOpaque()) ? [name] : [];
  });
  // One unknown field must not hide what the known ones grant.
  const known = { ...omit(after, whole), ...pick(before, whole) };
  const [had, has] = [knownCapabilities(kind, before), knownCapabilities(kind, known)];

  const leaves: Leaf[] = [
    ...compareCapabilities(had, has).map(({ name, from, to }) => ({ path: [CAPABILITIES, name], from, to })),
    ...whole.map((name) => ({ path: [name], from: before[name], to: after[name] })),
    ...diffSpecs(kind.fields, before, known, EVERYTHING).flatMap(({ field: name, leaf, from, to }) => {
      const field = kind.fields[name]!;
      const [old, next] = [from, to].map((value) =>
        value !== undefined && field.reported ? field.reported(value) : value,
      );
      return splitLeaf(
        { path: leaf ? [name, leaf] : [name], from: old, to: next },
        wholePaths,
        field.mergeLeaf !== undefined,
      );
    }),
  ];
  return leaves.filter(isChange).map(concealSecrets);
}

const isChange = ({ from, to }: Leaf): boolean => hasUnknown(to) || !jsonEqual(from, to);

/** Splits two objects by key. With `hasSets`, lists of names are split by entry, since a merge treats them so. */
export function splitLeaf(leaf: Leaf, wholePaths: Paths = [], hasSets = false): Leaf[] {
  const { path, from, to } = leaf;
  if (!isChange(leaf)) return [];
  if (includesPath(wholePaths, path) || WHOLE_KEYS.includes(path.at(-1) ?? "")) return [leaf];
  if (isObject(from) && isObject(to)) {
    return [...new Set([...Object.keys(from), ...Object.keys(to)])].sort().flatMap((key) => {
      const part = { path: [...path, key], from: ownValue(from, key), to: ownValue(to, key) };
      return splitLeaf(part, wholePaths, hasSets);
    });
  }
  const isNames = (value: unknown): boolean =>
    value === undefined || (Array.isArray(value) && value.every((it) => typeof it === "string" && it !== UNKNOWN));
  if (!hasSets || !isNames(from) || !isNames(to)) return [leaf];
  const only = (list: unknown, other: unknown): unknown[] => asList(list).filter((it) => !asList(other).includes(it));
  return [...only(from, to).map((it) => ({ path, from: it })), ...only(to, from).map((it) => ({ path, to: it }))];
}

/** A secret binds only as changed or unchanged. The value that a secret replaces may be a secret too. */
function concealSecrets({ path, from, to }: Leaf): Leaf {
  const hidesFrom = typeof to === "string" && hasToken(to) && from !== undefined && !hasToken(from);
  const isKept = (token: string): boolean => stableJson([from]).includes(token);
  return {
    path: withoutTokens(path),
    ...(from !== undefined && { from: hidesFrom ? MASK : withoutTokens(from) }),
    ...(to !== undefined && { to: withoutTokens(to, (token) => (isKept(token) ? MASK : NEW_SECRET)) }),
  };
}

/** Gives a path as a program spells it, as in `initialEvents[0].description` or `config.packages.pip`. */
export function nameOfPath([field = "", leaf, ...rest]: string[]): string {
  const isNested = field !== "metadata" && /^[a-z][\w.]*$/i.test(leaf ?? "");
  const keys = [...(isNested ? leaf!.split(".") : leaf === undefined ? [] : [leaf]), ...rest];
  return formatPath([field, ...keys.map((key) => (/^\d+$/.test(key) && field !== "metadata" ? Number(key) : key))]);
}
