import { invalid } from "./errors";
import { ageKey } from "./ids";

export type Query = Record<string, string | undefined>;

export interface Page<T> {
  data: T[];
  first_id: string | null;
  has_more: boolean;
  last_id: string | null;
  next_page: string | null;
}

/** Counts the `items`, sorted by `rank`, whose key is before `sought`. Shorter keys sort first, so version numbers work too. */
export function countBefore<T>(items: readonly T[], keyOf: (item: T) => string, sought: string, rank = ageKey): number {
  const key = rank(sought);
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >>> 1;
    const other = rank(keyOf(items[middle]!));
    if (other.length === key.length ? other < key : other.length < key.length) low = middle + 1;
    else high = middle;
  }
  return low;
}

interface Listing<T> {
  keyOf: (item: T) => string;
  /** Turns a key into the text by which the items are sorted. The default sorts ids by age. */
  rank?: (key: string) => string;
  matches?: (item: T) => boolean;
  capsLimit?: boolean;
  /** `desc`, the default, lists the newest first. */
  order?: string;
}

/** Returns one page of the sorted `items`. A cursor still works after its item is deleted. */
export function paginate<T>(
  items: readonly T[],
  query: Query,
  { keyOf, rank, matches = () => true, capsLimit, order = "desc" }: Listing<T>,
): Page<T> {
  const asked = Number(query.limit ?? 20);
  const limit = capsLimit ? Math.min(asked, 100) : asked;
  if (!Number.isInteger(limit) || limit < 1 || limit > 100) throw invalid("Parameter 'limit' must be from 1 to 100.");
  const [cursor, another] = [query.page, query.after_id, query.before_id].filter(Boolean);
  if (another) throw invalid("Only one of 'page', 'after_id' and 'before_id' may be given.");
  if (order !== "asc" && order !== "desc") throw invalid("Parameter 'order' must be one of: asc, desc.");

  const isBackwards = Boolean(query.before_id);
  const step = (order === "asc") === isBackwards ? -1 : 1;
  const found: T[] = [];
  const start = cursor ? countBefore(items, keyOf, cursor, rank) : step > 0 ? 0 : items.length;
  for (let index = step > 0 ? start : start - 1; found.length <= limit; index += step) {
    const item = items[index];
    if (item === undefined) break;
    if (keyOf(item) !== cursor && matches(item)) found.push(item);
  }

  const has_more = found.length > limit;
  const data = isBackwards ? found.slice(0, limit).reverse() : found.slice(0, limit);
  const keys = data.map(keyOf);
  const last_id = keys.at(-1) ?? null;
  return { data, first_id: keys[0] ?? null, has_more, last_id, next_page: has_more ? last_id : null };
}
