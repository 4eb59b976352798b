import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { Limiter } from "../../provider/api/limiter";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** How long after now each of `count` requests starts, on a fake clock. */
async function starts(limiter, count) {
  const now = performance.now();
  const times = Promise.all(Array.from({ length: count }, () => limiter.turn().then(() => performance.now() - now)));
  await vi.runAllTimersAsync();
  return times;
}

it("slows every request after a 429, once for a whole burst, and obeys Retry-After", async () => {
  const limiter = new Limiter(50);
  expect(await starts(limiter, 3)).toEqual([0, 0, 0]);

  for (const ticket of await Promise.all([limiter.turn(), limiter.turn()])) limiter.throttled(ticket, 1000);

  expect(await starts(limiter, 3)).toEqual([1000, 1050, 1100]);
});

it("slows no further than its floor, and is free again after enough answers", async () => {
  const limiter = new Limiter(50);
  const answer = async (times, report) => {
    for (let count = 0; count < times; count++) {
      void limiter.turn().then(report);
      await vi.runAllTimersAsync();
    }
  };

  await answer(20, (ticket) => limiter.throttled(ticket, 0));
  expect(await starts(limiter, 2)).toEqual([500, 1000]);

  await answer(300, (ticket) => limiter.accepted(ticket));
  expect(await starts(limiter, 2)).toEqual([0, 0]);
});
