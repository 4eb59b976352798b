/** Gives the value for `key`, and first makes and stores one if there is none. */
export function memo<K, T>(cache: Map<K, T>, key: K, make: () => T): T {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as T;
}

/** Caches `compute` by the identity of its argument, for as long as that lives. */
export function cached<K extends object, T>(compute: (key: K) => T): (key: K) => T {
  const cache = new WeakMap<K, T>();
  return (key) => memo(cache as Map<K, T>, key, () => compute(key));
}

/** Does what `Map.groupBy` does in Node 21 and later. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) memo(groups, keyOf(item), () => []).push(item);
  return groups;
}
