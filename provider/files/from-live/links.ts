// A file names another object by address where it can, so that the folder deploys to any account.
import type { Spec } from "../../core/fields";
import { asList, asText, isObject, type JsonObject, sortedBy } from "../../core/json";
import { snakeCase } from "../../core/text";
import type { Kind } from "../../kinds/kind";
import { pinsIn, referencedIds } from "../../kinds/references";
import type { Folder, LiveObject } from "./folder";

export type Version = number | string;

/** How one file names other objects. */
export interface Links {
  /** Gives the address by which the file names an object, or undefined if it must give the id. */
  addressOf: (id: string) => string | undefined;
  /** The ids for which the file has a `$ref` in place of the id alone, with the version beside it. */
  ownVersions?: ReadonlySet<string>;
  /** The current version of each object that has a file, by id. A pin on any other object cannot follow it. */
  versions: ReadonlyMap<string, Version | undefined>;
}

export const idsNamedBy = ({ references = [] }: Kind, spec: Spec): string[] =>
  references.flatMap((reference) => referencedIds(spec, reference));

const isFixed = (version: unknown): version is Version => version !== undefined && version !== "latest";

/** Gives the links of each object, by its id. An object with an address is linked, unless that would close a cycle. */
export function linkObjects(
  objects: LiveObject[],
  { files }: Folder,
  addresses: ReadonlyMap<string, string>,
  versions: Links["versions"],
): (id: string) => Links {
  const edges = new Map(
    [...files].map(([address, file]) => [address, file.references.flatMap((it) => it.address || [])]),
  );
  const reaches = (from: string, to: string): boolean => {
    const seen = new Set([from]);
    for (const address of seen) for (const next of edges.get(address) ?? []) seen.add(next);
    return seen.has(to);
  };
  const named = objects.flatMap(({ kind, id, spec }) => {
    const outdated = pinsIn(kind, spec)
      .filter(({ pin, id: target, versionKey }) => isFixed(pin[versionKey]) && pin[versionKey] !== versions.get(target))
      .map((pin) => pin.id);
    return idsNamedBy(kind, spec).map((target) => ({ id, target, isOutdated: outdated.includes(target) }));
  });
  const linked = new Set<string>();
  // A cycle is best cut at an outdated pin, because a reference would move that pin.
  for (const { id, target } of sortedBy(named, (each) => `${Number(each.isOutdated)} ${each.id}`)) {
    const [from, to] = [addresses.get(id), addresses.get(target)];
    if (from === undefined || to === undefined || reaches(to, from)) continue;
    edges.set(from, [...(edges.get(from) ?? []), to]);
    linked.add(`${id} ${target}`);
  }
  return (id) => ({
    versions,
    addressOf: (target) => (linked.has(`${id} ${target}`) ? addresses.get(target) : undefined),
  });
}

/** Lists the pins whose version a file leaves to its `$ref`. */
export function followedPins(
  kind: Kind,
  spec: Spec,
  links: Links,
): { id: string; address: string; version: Version }[] {
  return pinsIn(kind, spec).flatMap(({ id, pin, versionKey }) => {
    const [address, version] = [links.addressOf(id), pin[versionKey]];
    return address && isFixed(version) && !links.ownVersions?.has(id) ? [{ id, address, version }] : [];
  });
}

/** Replaces the ids in a file's data with references. */
export function withReferences({ references = [] }: Kind, data: JsonObject, links: Links): JsonObject {
  const toReference = (id: unknown): JsonObject | undefined => {
    const address = typeof id === "string" ? links.addressOf(id) : undefined;
    return address === undefined ? undefined : { $ref: address };
  };
  const visit = (value: unknown, [key, ...rest]: string[], versionKey?: string): unknown => {
    if (key === undefined) return toReference(value) ?? value;
    if (key === "[]") return asList(value).map((entry) => visit(entry, rest, versionKey));
    if (!isObject(value) || value[key] === undefined) return value;
    const isPin = versionKey !== undefined && rest.length === 0;
    const version = isPin ? value[versionKey] : undefined;
    // A skill without a version is unpinned, but the service pins an agent without one.
    const isPinned = isPin && (version !== undefined || value.type === "agent");
    const whole = isPinned && !links.ownVersions?.has(asText(value[key])) && toReference(value[key]);
    if (whole) return { ...whole, ...(version === "latest" && { version }) };
    return { ...value, [key]: visit(value[key], rest, versionKey) };
  };
  return references.reduce(
    (result, { path, versionKey }) => visit(result, snakeCase(path).split(/\.|(?=\[\])/), versionKey) as JsonObject,
    data,
  );
}
