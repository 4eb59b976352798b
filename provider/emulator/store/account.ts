import { notFound } from "./errors";
import type { Kind, Stored } from "./kind";
import { rank } from "./paging";

const idOf = (item: Stored): string => item.id;

/** The objects of one account. Each kind is an array sorted by id, which is also the order of creation. */
export class Account {
  private readonly collections = new Map<string, Stored[]>();
  /** First replies to keyed creates, by `Idempotency-Key`. */
  readonly replays = new Map<string, { request: string; reply: object; expiresAt: number }>();

  /** Oldest first. */
  all<T extends Stored>(kind: Kind<T>): readonly T[] {
    return this.itemsOf(kind) as T[];
  }

  find<T extends Stored>(kind: Kind<T>, id: string): T | undefined {
    const items = this.all(kind);
    const item = items[rank(items, idOf, id)];
    return item?.id === id ? item : undefined;
  }

  require<T extends Stored>(kind: Kind<T>, id: string): T {
    const item = this.find(kind, id);
    if (!item) throw notFound(kind.label, id);
    return item;
  }

  put<T extends Stored>(kind: Kind<T>, item: T): T {
    const items = this.itemsOf(kind);
    const index = rank(items, idOf, item.id);
    items.splice(index, items[index]?.id === item.id ? 1 : 0, item);
    return item;
  }

  remove(kind: Kind, item: Stored): void {
    const items = this.itemsOf(kind);
    items.splice(rank(items, idOf, item.id), 1);
  }

  private itemsOf({ collection }: Kind): Stored[] {
    const items = this.collections.get(collection) ?? [];
    this.collections.set(collection, items);
    return items;
  }
}
