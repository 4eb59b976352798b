import { invalid, notFound } from "./errors";
import type { Kind, Stored } from "./kind";
import { countBefore } from "./paging";

const idOf = (item: Stored): string => item.id;

const everything = "*";

function indexKeys(kind: Kind, item: Stored): Set<string> {
  const parentId = kind.parent ? [Reflect.get(item, kind.parent.field) as string] : [];
  return new Set([everything, ...parentId, ...(kind.indexKeys?.(item) ?? [])]);
}

/** The objects of one account. Each kind has an array for each index key, sorted by age. */
export class Account {
  private readonly collections = new Map<Kind, Map<string, Stored[]>>();
  /** The first reply to each keyed create, by `Idempotency-Key`. */
  readonly replays = new Map<string, { request: string; reply: object; expiresAt: number }>();

  /** The kinds of which the account has ever had an object. */
  get kinds(): Kind[] {
    return [...this.collections.keys()];
  }

  /** The objects of a kind, or those under one index key, oldest first. */
  all<T extends Stored>(kind: Kind<T>, key = everything): readonly T[] {
    return (this.collections.get(kind)?.get(key) ?? []) as T[];
  }

  /** Whether any object, including a deleted one, has had this index key. */
  hasEverIndexed(kind: Kind, key: string): boolean {
    return this.collections.get(kind)?.has(key) ?? false;
  }

  find<T extends Stored>(kind: Kind<T>, id: string): T | undefined {
    const items = this.all(kind);
    const item = items[countBefore(items, idOf, id)];
    return item?.id === id ? item : undefined;
  }

  require<T extends Stored>(kind: Kind<T>, id: string): T {
    const item = this.find(kind, id);
    if (!item) throw notFound(kind.label, id);
    return item;
  }

  /** Resolves an id in a request's body. A missing or archived object is then a 400, not a 404. */
  referenced<T extends Stored>(kind: Kind<T>, id: string): T {
    const item = this.find(kind, id);
    if (!item || item.archived_at) throw invalid(`${kind.label} '${id}' ${item ? "is archived" : "does not exist"}.`);
    return item;
  }

  put<T extends Stored>(kind: Kind<T>, item: T): T {
    const index = this.collections.get(kind) ?? new Map<string, Stored[]>();
    this.collections.set(kind, index);
    for (const key of indexKeys(kind, item)) {
      const items = index.get(key) ?? [];
      index.set(key, items);
      const position = countBefore(items, idOf, item.id);
      items.splice(position, items[position]?.id === item.id ? 1 : 0, item);
    }
    return item;
  }

  /** Deletes an object and those nested under it. */
  remove(kind: Kind, item: Stored): void {
    for (const key of indexKeys(kind, item)) {
      const items = this.collections.get(kind)!.get(key)!;
      items.splice(countBefore(items, idOf, item.id), 1);
    }
    for (const child of this.kinds.filter(({ parent }) => parent?.kind === kind)) {
      for (const nested of this.all(child, item.id).toReversed()) this.remove(child, nested);
    }
  }
}
