export type JsonObject = Record<string, unknown>;

/** The engine puts this text in place of a value that a preview cannot know yet. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
export type Unknown = typeof UNKNOWN;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether a value, or anything inside it, passes the test. */
export function someNested(value: unknown, test: (value: unknown) => boolean): boolean {
  if (test(value)) return true;
  return typeof value === "object" && value !== null && Object.values(value).some((item) => someNested(item, test));
}

export const hasUnknown = (value: unknown): boolean => someNested(value, (item) => item === UNKNOWN);

/** Lists a value and everything inside it. */
export function nestedValues(value: unknown): unknown[] {
  const found: unknown[] = [];
  someNested(value, (item) => {
    found.push(item);
    return false;
  });
  return found;
}

/** The service treats absent, null and empty values alike. */
export function isEmpty(value: unknown): boolean {
  return value == null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);
}

// The copies below run some hundred times for each resource, and a loop is several times faster than `Object.fromEntries`.

/** Adds a key to a copy. Assigning to `__proto__` would set the prototype. */
function put(copy: JsonObject, key: string, value: unknown): void {
  if (key !== "__proto__") copy[key] = value;
  else Object.defineProperty(copy, key, { value, enumerable: true, writable: true, configurable: true });
}

function filterKeys(object: JsonObject, keeps: (key: string) => boolean): JsonObject {
  const copy: JsonObject = {};
  for (const key of Object.keys(object)) if (keeps(key)) put(copy, key, object[key]);
  return copy;
}

export const withoutEmpty = (object: JsonObject): JsonObject => filterKeys(object, (key) => !isEmpty(object[key]));

export const pick = (object: JsonObject, keys: readonly string[]): JsonObject =>
  filterKeys(object, (key) => keys.includes(key));

export const omit = (object: JsonObject, keys: readonly string[]): JsonObject =>
  filterKeys(object, (key) => !keys.includes(key));

export function mapValues(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  const copy: JsonObject = {};
  for (const key of Object.keys(object)) put(copy, key, change(object[key], key));
  return copy;
}

/** Maps the entries of a list or the values of an object, and returns any other value as it is. Every deep map recurses through this. */
export function mapChildren(value: unknown, change: (child: unknown, key: string | number) => unknown): unknown {
  if (Array.isArray(value)) return value.map((child, index) => change(child, index));
  return isObject(value) ? mapValues(value, change) : value;
}

/** Renames the keys at every depth, except below an `opaque` key. A key that gets no name is dropped. */
export function mapKeys(value: unknown, rename: (key: string) => string | undefined, opaque: string[] = []): unknown {
  const inner = (child: unknown): unknown => mapKeys(child, rename, opaque);
  if (!isObject(value)) return mapChildren(value, inner);
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    const name = rename(key);
    if (name !== undefined) put(copy, name, opaque.includes(key) ? value[key] : inner(value[key]));
  }
  return copy;
}

/** Reads a key that a user chose. `object[key]` would find an inherited `constructor` or `toString`. */
export function ownValue(object: JsonObject, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

// These readers are for values of any shape: a reply, or arguments that have not been validated.
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asObjects = (value: unknown): JsonObject[] => asList(value).filter(isObject);
export const asText = (value: unknown): string => (typeof value === "string" ? value : "");
export const asTexts = (value: unknown): string[] => asList(value).filter((item) => typeof item === "string");

/** Lists the strings in a value, at any depth. */
export const textsIn = (value: unknown): string[] => asTexts(nestedValues(value));

/** Orders by code unit, so that no locale can change a canonical form. */
export const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

export function sortedBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return [...items].sort((a, b) => byText(key(a), key(b)));
}

/** Returns undefined for a text that is not JSON. The parser's own error is dropped, since it quotes the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Serializes to JSON text that does not depend on the order of keys. */
export function stableJson(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    isObject(item) ? Object.fromEntries(sortedBy(Object.entries(item), ([key]) => key)) : item,
  );
}

/** Compares as JSON, ignoring key order and keys set to `undefined`. `alike` can accept further pairs. */
export function jsonEqual(a: unknown, b: unknown, alike: (a: unknown, b: unknown) => boolean = Object.is): boolean {
  if (a === b || alike(a, b)) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, i) => jsonEqual(item ?? null, b[i] ?? null, alike));
  }
  if (!isObject(a) || !isObject(b)) return false;
  return (
    Object.keys(a).every((key) => jsonEqual(a[key], ownValue(b, key), alike)) &&
    Object.keys(b).every((key) => Object.hasOwn(a, key) || jsonEqual(undefined, b[key], alike))
  );
}
