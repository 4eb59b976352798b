import pMap from "p-map";

const PARALLEL = 16;

/** Like `Promise.all` over `items.map(work)`, but with a few at a time. After a failure no further work starts. */
export const mapInParallel = <T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
  concurrency = PARALLEL,
): Promise<R[]> => pMap(items, (item) => work(item), { concurrency });
