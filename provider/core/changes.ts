import type { Field, Fields, Leaves, Spec } from "./fields";
import { hasUnknown, jsonEqual, UNKNOWN, withoutEmpty } from "./json";

/** One leaf that differs. A side that lacks it is `undefined`. */
export interface Change {
  field: string;
  leaf: string;
  from: unknown;
  to: unknown;
}

/** The part of an object that the program manages, as paths. */
export interface Scope {
  /** The optional leaves that are declared now, or were when last applied. "all" for an object that nobody declares. */
  declared: readonly string[] | "all";
  /** The fields and leaves in `ignoreChanges`. */
  ignored: readonly string[];
}

export const EVERYTHING: Scope = { declared: "all", ignored: [] };

export const changePath = ({ field, leaf }: Pick<Change, "field" | "leaf">): string =>
  leaf ? `${field}.${leaf}` : field;

/** Takes the ignored fields from the current spec, since one field's leaves may depend on another field. */
export function keepIgnoredFields(desired: Spec, current: Spec, { ignored }: Scope): Spec {
  return { ...desired, ...Object.fromEntries(ignored.map((path) => [path, current[path]])) };
}

/** Lists the managed leaves in which `current` differs from `desired`. An unknown value counts as changed. */
export function diffSpecs(fields: Fields, current: Spec, desired: Spec, scope: Scope, peers: Spec[] = []): Change[] {
  const target = keepIgnoredFields(desired, current, scope);
  // Nearly every object in a large stack is unchanged, so this shortcut avoids splitting its fields.
  if (jsonEqual(current, target) && !hasUnknown(target)) return [];
  const sides = [current, target, ...peers];
  const changes: Change[] = [];
  for (const [name, field] of Object.entries(fields)) {
    if (scope.ignored.includes(name)) continue;
    if (current[name] === UNKNOWN || target[name] === UNKNOWN) {
      changes.push({ field: name, leaf: "", from: current[name], to: target[name] });
      continue;
    }
    const before = field.split(current[name], current, sides);
    const after = field.split(target[name], target, sides);
    for (const leaf of new Set([...before.keys(), ...after.keys()])) {
      const change = { field: name, leaf, from: before.get(leaf), to: after.get(leaf) };
      if (isUpToDate(field, change) || scope.ignored.includes(changePath(change))) continue;
      if (!field.optional?.(leaf, before, after) || isDeclared(scope, change)) changes.push(change);
    }
  }
  return changes;
}

function isUpToDate(field: Field, { from, to }: Change): boolean {
  if (jsonEqual(from, to)) return !hasUnknown(to);
  return from !== undefined && to !== undefined && field.satisfies?.(from, to) === true;
}

function isDeclared({ declared }: Scope, at: Pick<Change, "field" | "leaf">): boolean {
  return declared === "all" || declared.includes(changePath(at));
}

/** Applies the changes to a copy of `spec`. `peers` are the specs from which the changes were computed. */
export function applyChanges(fields: Fields, spec: Spec, changes: readonly Change[], peers: Spec[]): Spec {
  const result = { ...spec };
  for (const [name, field] of Object.entries(fields)) {
    const own = changes.filter((change) => change.field === name);
    if (own.length === 0) continue;
    const leaves = field.split(spec[name], spec, [spec, ...peers]);
    for (const { leaf, to } of own) {
      if (to === undefined) leaves.delete(leaf);
      else leaves.set(leaf, to);
    }
    result[name] = field.join(leaves, result);
  }
  return withoutEmpty(result);
}

/** Lists the paths of the optional leaves that a declaration names. */
export function declaredPaths(fields: Fields, spec: Spec): string[] {
  return optionalFields(fields, spec)
    .flatMap(({ name, optional }) => optional.map((leaf) => changePath({ field: name, leaf })))
    .sort();
}

/** Removes the optional leaves that the program does not manage, in the fields that `where` selects. */
export function dropUndeclared(fields: Fields, spec: Spec, scope: Scope, where: (field: Field) => boolean): Spec {
  const result = { ...spec };
  for (const { name, field, leaves, optional } of optionalFields(fields, spec)) {
    if (!where(field)) continue;
    for (const leaf of optional) if (!isDeclared(scope, { field: name, leaf })) leaves.delete(leaf);
    result[name] = field.join(leaves, result);
  }
  return withoutEmpty(result);
}

function optionalFields(
  fields: Fields,
  spec: Spec,
): { name: string; field: Field; leaves: Leaves; optional: string[] }[] {
  return Object.entries(fields)
    .filter(([name, field]) => field.optional && spec[name] !== UNKNOWN)
    .map(([name, field]) => {
      const leaves = field.split(spec[name], spec, [spec]);
      return { name, field, leaves, optional: [...leaves.keys()].filter((l) => field.optional?.(l, leaves, leaves)) };
    });
}
