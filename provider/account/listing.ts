// Decides when a listing is cheaper than reads by id. An object that a listing lacks may still exist, since a listing
// misses what moves while it is paged.
import { type Page, PAGE_SIZE, type Query } from "../api/client";
import type { Observed } from "../kinds/kind";
import { readMarker } from "../kinds/observe";
import { asText, type JsonObject } from "../model/json";
import { belongsToStack } from "../state/ownership";
import { readAhead } from "./read-ahead";

/** Up to this many objects are read by id, so that a small stack never lists a big account. */
const SMALL_STACK = 6;
/** A page with none of our objects is a wasted request. One is risked for every so many reads that it could save. */
const READS_PER_WASTED_PAGE = 2;

/** A stretch of a listing, with the ids to find in it. It begins after the object `afterId`, or else at the top. */
export interface Stretch {
  ids: string[];
  afterId?: string;
}

/** A listing is sorted by descending id, so known ids divide it into stretches that can be read side by side. */
export function stretchesOf(ids: string[]): Stretch[] {
  const sorted = [...new Set(ids)].sort().reverse();
  return Array.from({ length: Math.ceil(sorted.length / PAGE_SIZE) }, (_, page) => ({
    ids: sorted.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE),
    afterId: sorted[page * PAGE_SIZE - 1],
  }));
}

/** Pages through a collection while that pays. At worst it adds half as many requests as reading by id would take. */
export class Pager {
  private started = false;
  private ended = false;
  private wastedPages = 0;

  constructor(
    private readonly pages: AsyncIterator<Page>,
    private readonly readByIdUpTo = SMALL_STACK,
  ) {}

  isWorthPaging(expectedReads: number): boolean {
    if (this.ended || (!this.started && expectedReads <= this.readByIdUpTo)) return false;
    return expectedReads >= (this.wastedPages + 1) * READS_PER_WASTED_PAGE;
  }

  async nextPage(isOurs: (item: JsonObject) => boolean): Promise<JsonObject[]> {
    const next = await this.pages.next();
    const { items, hasMore } = next.done ? { items: [], hasMore: false } : next.value;
    this.started = true;
    this.ended = !hasMore;
    if (!items.some(isOurs)) this.wastedPages++;
    return items;
  }

  /** Yields the items that have these ids, a page at a time, for as long as paging pays. */
  async *find(ids: string[]): AsyncGenerator<JsonObject[]> {
    const missing = new Set(ids);
    while (this.isWorthPaging(missing.size)) {
      const items = await this.nextPage((item) => missing.has(asText(item.id)));
      yield items.filter((item) => missing.delete(asText(item.id)));
    }
  }
}

/**
 * Serves reads that arrive a few at a time. The engine asks for a stack's objects in about the order of their creation,
 * so the listing is paged from the first of them towards the newer ones, a page ahead, and only as needed the other way.
 */
export class SharedListing {
  private readonly newer: ListingSide;
  private readonly older: ListingSide;
  private reads = 0;

  constructor(
    pages: (cursor: Query) => AsyncGenerator<Page>,
    private readonly firstId: string,
  ) {
    this.newer = new ListingSide(new Pager(readAhead(pagesBefore(pages, firstId)), 0));
    this.older = new ListingSide(new Pager(pages({ after_id: firstId }), 0));
  }

  async take(id: string, stack: string): Promise<JsonObject | undefined> {
    if (++this.reads <= SMALL_STACK || id === this.firstId) return undefined;
    return (id > this.firstId ? this.newer : this.older).take(id, stack);
  }
}

/** What `has_more` means in this direction is not documented, so the first page that is not full ends it. */
async function* pagesBefore(pages: (cursor: Query) => AsyncGenerator<Page>, id: string): AsyncGenerator<Page> {
  const { items } = (await pages({ before_id: id }).next()).value as Page;
  const newest = items.map((item) => asText(item.id)).reduce((a, b) => (a > b ? a : b), id);
  const hasMore = items.length >= PAGE_SIZE && newest > id;
  yield { items, hasMore };
  if (hasMore) yield* pagesBefore(pages, newest);
}

/** The engine never says how many reads are to come, so this expects one more than it has had. */
class ListingSide {
  private readonly items = new Map<string, JsonObject>();
  private reads = 1;
  private loading?: Promise<void>;

  constructor(private readonly pager: Pager) {}

  async take(id: string, stack: string): Promise<JsonObject | undefined> {
    this.reads++;
    while (!this.items.has(id) && (this.loading || this.pager.isWorthPaging(this.reads))) {
      await (this.loading ??= this.load(stack));
    }
    const item = this.items.get(id);
    this.items.delete(id);
    return item;
  }

  private async load(stack: string): Promise<void> {
    const isOurs = (item: JsonObject): boolean => belongsToStack(readMarker(item), stack);
    // If the listing fails, the reads by id that follow give the error under each resource's name.
    for (const item of await this.pager.nextPage(isOurs).catch(() => [])) {
      // An adopted object may have no marker.
      if (isOurs(item) || !readMarker(item)) this.items.set(asText(item.id), item);
    }
    this.loading = undefined;
  }
}

/** Whether a listed object is older than the one that the caller has already seen. */
export function isOlder({ computed }: Observed, seen: Observed["computed"] = {}): boolean {
  if (computed.version !== undefined && computed.version !== seen.version)
    return computed.version < (seen.version ?? 0);
  return Date.parse(computed.updatedAt ?? "") < Date.parse(seen.updatedAt ?? "");
}
