import type { Change } from "./changes";
import { asObject, asObjects, isEmpty, isObject, type JsonObject, sortedBy, UNKNOWN, type Unknown } from "./json";
import type { LeafSides } from "./merge-parts";

/** An object's configuration in normal form: camelCase, sorted, and with empty values left out. */
export type Spec = JsonObject;

/** A value during a preview, when it or any part of it may be unknown. */
export type Maybe<T> = Unknown | (T extends object ? { [K in keyof T]: Maybe<T[K]> } : T);

/** A spec during a preview. */
export type Planned<S> = { [K in keyof S]: unknown extends S[K] ? unknown : Maybe<S[K]> };

/** Gives the value, or `undefined` while it is unknown. */
export const known = <T>(value: T): Exclude<T, Unknown> | undefined =>
  value === UNKNOWN ? undefined : (value as Exclude<T, Unknown>);

/** Lists the entries of a planned list of objects, without those that are unknown. */
export const knownEntries = <T>(list: readonly T[] | Unknown | undefined): Exclude<T, Unknown>[] =>
  (Array.isArray(list) ? list.filter(isObject) : []) as Exclude<T, Unknown>[];

/** The parts of one field that can change independently, by name. A field that has only one part names it "". */
export type Leaves = Map<string, unknown>;

/** The placeholder for a secret. */
export const MASK = "[secret]";

/** Whether a text is `MASK`, or a numbered form of it such as `[secret #2]`. */
export const isMasked = (text: string): boolean => /^\[secret( #\d+)?\]$/.test(text);

/** `code` is what runs in the sandbox, and `prompt` the instructions that the model gets. */
export type Effect = "code" | "prompt";

/** How one field, whose value is a `T`, is compared and merged. Diff, merge, drift and review all read this. */
export interface Field<T = unknown> {
  /** This is never set. It carries the value's type to `SpecFrom`. */
  readonly valueType?: T;
  /** The output when the object has no value there. */
  empty: unknown;
  /** `peers` are the other sides of the comparison, for a field whose leaves exist as soon as any side names them. */
  split(value: unknown, spec: Spec, peers: readonly Spec[]): Leaves;
  /** `spec` already has the fields that come earlier in the table. */
  join(leaves: Leaves, spec: Spec): unknown;
  /** Whether a leaf is managed only while the program declares it. */
  optional?(leaf: string, live: Leaves, desired: Leaves): boolean;
  /** The service fills in optional leaves itself. Without this they are other people's, and stay out of outputs. */
  filled?: boolean;
  /** Merges a leaf that both the program and someone else changed. Without this, the program's value wins whole. */
  mergeLeaf?(sides: LeafSides): unknown;
  /** Whether the live value is as good as the desired one, although they differ. */
  satisfies?(live: unknown, desired: unknown): boolean;
  /** Whether a leaf only says how other leaves are written. To undo an edit to it alone loses nothing. */
  isSpelling?(value: unknown): boolean;
  /** Whether the change in capabilities already describes this change of a leaf. */
  showsAsCapability?(from: unknown, to: unknown, capabilities: readonly { name: string }[]): boolean;
  /** Gives the words after "changes", where the leaf's path would say too little. `name` is " <leaf>", or "". */
  describe?(to: unknown, name: string): string;
  /** Gives the words after "rotates", if the change gives a secret a new value. */
  rotates?(change: Change): string | undefined;
  /** Which effects a change of the field has: `true` for every change, or a test of one leaf's change. */
  affects?: Partial<Record<Effect, true | ((change: Change) => boolean)>>;
  /** Gives the text in a leaf, for a reviewer to read as a diff. By default only a field that is a string has one. */
  text?(leaf: string, value: unknown): string | undefined;
  /** Whether a gain or a loss, such as "is paused", gives the leaf's values, so that a report need not repeat them. */
  describedByGrant?(leaf: string): boolean;
  /** Gives a leaf's value as a plan lists it, or `undefined` if the capabilities say all that it does. */
  reported?(value: unknown): unknown;
  /** Gives a leaf's value with `MASK` in place of its secrets. What is left of it is never secret. */
  mask?: (leaf: string, value: unknown) => unknown;
  /** Gives a leaf's value for a message, if the leaf is not what a program writes. */
  display?: (leaf: string, value: unknown) => unknown;
  /** The names of its leaves are never secret. */
  publicNames?: boolean;
  /** The API cannot update it. */
  replaces?: boolean;
  /** The keys inside it whose values are secret, however the program passes them. */
  secretKeys?: readonly string[];
  /** The computed outputs that repeat its value, and so are secret when it is. */
  repeatedBy?: readonly string[];
  /** The field is no argument: its value is worked out from this argument. Set it with `derivedField`. */
  derivedFrom?: string;
  /** It is recorded in the state but never compared, so there is no change in it to ignore. */
  recordedOnly?: boolean;
}

/** A kind's field table, which is the one place that lists its fields. */
export type Fields<S = Spec> = { readonly [K in keyof S & string]: Field<S[K]> };

/** The typed spec of a field table. Every key is optional, because a spec leaves out empty values. */
export type SpecFrom<F extends Fields> = { -readonly [K in keyof F]?: F[K]["valueType"] };

/** The arguments that a field table implies. A derived field contributes the argument that it comes from. */
export type ArgumentName<F> = { [K in keyof F]: F[K] extends { derivedFrom: infer From } ? From : K }[keyof F] & string;

export function argumentNames(fields: Fields): string[] {
  return [...new Set(Object.entries(fields).map(([name, field]) => field.derivedFrom ?? name))];
}

export const derivedNames = (fields: Fields): string[] =>
  Object.keys(fields).filter((name) => fields[name]?.derivedFrom);

export const recordedOnlyNames = (fields: Fields): string[] =>
  Object.keys(fields).filter((name) => fields[name]?.recordedOnly);

export type Traits = Partial<Omit<Field, "valueType" | "derivedFrom">>;

/** A value that changes as a whole. */
export function scalarField<T = string>(traits: Traits = {}): Field<T> {
  return {
    empty: "",
    split: (value) => new Map(isEmpty(value) ? [] : [["", value]]),
    join: (leaves) => leaves.get(""),
    ...traits,
  };
}

/** An object with a leaf for each key. */
export function mapField<T = string>(traits: Traits = {}): Field<Record<string, T>> {
  return {
    empty: {},
    split: (value) => new Map(Object.entries(asObject(value)).filter(([, item]) => !isEmpty(item))),
    join: (leaves) => Object.fromEntries(leaves),
    ...traits,
  };
}

/** A list in which order means nothing, with a leaf for each entry. */
export function keyedSetField<T = JsonObject>(entryKey: (entry: T) => string, traits: Traits = {}): Field<T[]> {
  return {
    empty: [],
    split: (value) => new Map(asObjects(value).map((entry) => [entryKey(entry as T), entry])),
    join: (leaves) => sortedBy(leaves, ([key]) => key).map(([, entry]) => entry),
    ...traits,
  };
}

/** Metadata is shared with other tools, so only the keys that a program declares are managed. */
export function metadataField(traits: Traits = {}): Field<Record<string, string>> {
  return mapField({ optional: () => true, publicNames: true, ...traits });
}

/** A field that no program writes, because it is worked out from the argument `from`. */
export function derivedField<From extends string, T>(from: From, field: Field<T>): Field<T> & { derivedFrom: From } {
  return { ...field, derivedFrom: from };
}
