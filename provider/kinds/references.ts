import type { Spec } from "../core/fields";
import { asList, asObject, asObjects, asText, asTexts, type JsonObject } from "../core/json";
import { kinds } from ".";
import type { Kind, Observed, ReferenceField } from "./kind";

/** A kind whose objects can name other objects. Qoder removes an object even while others name it. */
export interface Referrer {
  kind: Kind;
  idsIn(spec: Spec): string[];
}

function valuesAt(spec: Spec, path: string): unknown[] {
  const step = (values: unknown[], key: string): unknown[] =>
    key === "[]" ? values.flatMap(asList) : values.map((value) => asObject(value)[key]);
  return path.split(/\.|(?=\[\])/).reduce(step, [spec]);
}

/** Gives the ids that a spec contains at a reference's path. */
export const referencedIds = (spec: Spec, { path }: ReferenceField): string[] => asTexts(valuesAt(spec, path));

/** Gives the entries that name an agent and perhaps its version, each with the field that it is in. */
export function findPins(kind: Kind, spec: Spec): { field: string; id: string; entry: JsonObject }[] {
  return pinsIn(kind, spec)
    .filter(({ target, pin }) => target === "Agent" && typeof pin.id === "string")
    .map(({ path, id, pin }) => ({ field: path.slice(0, path.indexOf(".")), id, entry: pin }));
}

type PinEntry = Required<Omit<ReferenceField, "describeNameClash">> & { pin: JsonObject; id: string };

/** Gives the objects inside a spec that name another object and may pin its version. They are not copies. */
export function pinsIn({ references = [] }: Kind, spec: Spec): PinEntry[] {
  return references.flatMap(({ path, target, versionKey }) => {
    if (!versionKey) return [];
    const dot = path.lastIndexOf(".");
    const pins = asObjects(valuesAt(spec, path.slice(0, dot)));
    return pins.map((pin) => ({ path, target, versionKey, pin, id: asText(pin[path.slice(dot + 1)]) }));
  });
}

/** Gives the version that a new pin on the object names, if its kind has versions. */
export function currentVersion(kind: Kind, live: Observed): number | string | undefined {
  return kind.remote.currentVersion?.(live) || live.computed.version;
}

export function findReferrers({ type }: Kind): Referrer[] {
  return kinds.flatMap((kind) => {
    // An object is removed along with its parent, so that reference can never dangle.
    const references = (kind.references ?? []).filter(({ path }) => path !== kind.remote.parent?.field);
    if (!references.some(({ target }) => target === type)) return [];
    return [{ kind, idsIn: (spec: Spec) => references.flatMap((reference) => referencedIds(spec, reference)) }];
  });
}
