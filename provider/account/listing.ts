// Decides when a listing is cheaper than reads by id. Ids do not sort by age, and the service may ignore `before_id`, so
// a listing is only ever paged forwards from its start. An object that a listing lacks may still exist, since a listing
// misses what moves while it is paged.
import { setImmediate } from "node:timers/promises";
import type { ApiObject, Page, QoderClient, Query } from "../api/client";
import type { JsonObject } from "../core/json";
import type { Observed } from "../kinds/kind";

/** Up to this many objects are read by id, so that a small stack never lists a big account. */
export const SMALL_STACK = 6;
/** A page with none of our objects is a wasted request. One is risked for every so many reads that it could save. */
const READS_PER_WASTED_PAGE = 2;

/** Whether a listed object will be asked for. An object with no marker `may` be: it could have been adopted. */
export type Interest = (item: ApiObject) => "will" | "may" | "no";

/** Pages through a collection while that pays. At worst it adds half as many requests as reading by id would take. */
export class Listing {
  private readonly items = new Map<string, JsonObject>();
  private loading?: Promise<void>;
  private ended = false;
  private wastedPages = 0;
  /** How many objects have been asked for. */
  asked = 0;

  constructor(
    private readonly pages: AsyncIterator<Page>,
    private readonly interest: Interest,
  ) {}

  /** How many listed objects have not been taken yet. */
  get waiting(): number {
    return this.items.size;
  }

  /** Gives a listed object once. `reads` is how many reads by id further pages could save. */
  async take(id: string, reads: number): Promise<JsonObject | undefined> {
    const pays = (): boolean => !this.ended && reads >= (this.wastedPages + 1) * READS_PER_WASTED_PAGE;
    while (!this.items.has(id) && (this.loading || pays())) {
      await (this.loading ??= this.loadPage().finally(() => (this.loading = undefined)));
    }
    const item = this.items.get(id);
    this.items.delete(id);
    return item;
  }

  private async loadPage(): Promise<void> {
    // A listing that fails stays ended.
    this.ended = true;
    const { items, hasMore } = (await this.pages.next()).value as Page;
    this.ended = !hasMore;
    if (!items.some((item) => this.interest(item) === "will")) this.wastedPages++;
    for (const item of items) if (this.interest(item) !== "no") this.items.set(item.id ?? "", item);
  }
}

/** The service may list by id, which puts objects with the ids of before July 2026 ahead of newer ones. */
export const newestFirst = <T>(objects: T[], createdAt: (object: T) => string | undefined): T[] =>
  objects
    .map((object) => ({ object, time: Date.parse(createdAt(object) ?? "") || 0 }))
    .sort((a, b) => b.time - a.time)
    .map(({ object }) => object);

/** Whether a listed object is older than the one that the caller has already seen. */
export function isOlder({ computed }: Observed, seen: Observed["computed"] = {}): boolean {
  if (computed.version !== undefined && computed.version !== seen.version)
    return computed.version < (seen.version ?? 0);
  return Date.parse(computed.updatedAt ?? "") < Date.parse(seen.updatedAt ?? "");
}

/** This allows two million objects, and still ends a listing that never would. */
const MAX_PAGES = 20_000;

/** Pages through a listing that may be very long. */
export const listAhead = (api: QoderClient, path: string, query?: Query): AsyncGenerator<Page> =>
  readAhead(api.pages(path, query, MAX_PAGES));

/** Yields the same pages, but requests the next one while the caller works on this one. */
async function* readAhead<T>(pages: AsyncIterator<T>): AsyncGenerator<T> {
  for (let page = await pages.next(); !page.done;) {
    const next = pages.next();
    // A failure is thrown below. Until then, or if the caller stops early, it must not count as unhandled.
    next.catch(() => undefined);
    // Parsing blocks the event loop, so let the request leave first.
    await setImmediate();
    yield page.value;
    page = await next;
  }
}
