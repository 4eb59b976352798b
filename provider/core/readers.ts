// Readers give a type to JSON from outside, such as a reply. They refuse nothing, since a service may be newer or older
// than this package: a value of the wrong type, or null, is left out, and a key with no reader is kept as it is.
// zod could do this, but loading it would add a quarter to the time of `drift`.
import { isObject, type JsonObject, omit } from "./json";

/** Gives the value if it is a `T`, and otherwise `undefined`. It copies only what it has to change. */
export type Reader<T> = (value: unknown) => T | undefined;

/** The type that a reader gives. */
export type Result<R> = R extends (value: unknown) => infer T ? NonNullable<T> : never;

export const text: Reader<string> = (value) => (typeof value === "string" ? value : undefined);
export const number: Reader<number> = (value) => (typeof value === "number" ? value : undefined);

/** An entry that cannot be read is left out. If `fallback` is given it takes that entry's place, which keeps positions. */
export function list<T>(entry: Reader<T>, fallback?: NoInfer<T>): Reader<T[]> {
  return (value) => {
    if (!Array.isArray(value)) return undefined;
    const entries = value.map((it) => entry(it) ?? fallback).filter((it) => it !== undefined);
    return entries.length === value.length && entries.every((it, i) => it === value[i]) ? (value as T[]) : entries;
  };
}

export const texts = list(text);

type Shaped<R> = { [Key in keyof R]?: Result<R[Key]> } & JsonObject;

export interface ObjectReader<T> {
  (value: JsonObject): T;
  (value: unknown): T | undefined;
}

/** With `{ name: text }`, it reads `{ name: 5, size: 5 }` as `{ size: 5 }`. */
export function object<R extends Record<string, Reader<unknown>>>(readers: R): ObjectReader<Shaped<R>> {
  const entries = Object.entries(readers);
  return ((value: unknown) => {
    if (!isObject(value)) return undefined;
    let result = value;
    for (const [key, reader] of entries) {
      const typed = reader(value[key]);
      if (typed !== value[key]) result = typed === undefined ? omit(result, [key]) : { ...result, [key]: typed };
    }
    return result;
  }) as ObjectReader<Shaped<R>>;
}

/** Reads an object with any keys. */
export const record = object({});
