import { setImmediate } from "node:timers/promises";
import type { Page, QoderClient, Query } from "../api/client";

/** This allows two million objects, and still ends a listing that never would. */
const MAX_PAGES = 20_000;

/** Pages through a listing that may be very long. */
export const listAhead = (api: QoderClient, path: string, query?: Query): AsyncGenerator<Page> =>
  readAhead(api.pages(path, query, MAX_PAGES));

/** Yields the same pages, but requests the next one while the caller works on this one. */
export async function* readAhead<T>(pages: AsyncIterator<T>): AsyncGenerator<T> {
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
