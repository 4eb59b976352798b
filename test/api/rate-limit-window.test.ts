import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { beforeAll, expect, it, vi } from "vitest";
import { clientFor, createAgent, failureOf, serve } from "./support";

// The client's waits advance this clock and take no time. A retry delay of 1 stands for the default, 250 ms.
const clock = { seconds: 0 };
beforeAll(() => {
  const sleep = vi
    .spyOn(timers, "setTimeout")
    .mockImplementation(async (delays) => void (clock.seconds += delays! * 0.25));
  // A named import of a built-in module sees a replaced function only after this call.
  syncBuiltinESMExports();
  return () => {
    sleep.mockRestore();
    syncBuiltinESMExports();
  };
});

async function throttledFor(seconds: number) {
  clock.seconds = 0;
  const { env } = await serve((_, response) => response.writeHead(clock.seconds < seconds ? 429 : 200).end("{}"));
  return clientFor(env, {}, { retryDelayMs: 1 });
}

it("outlasts a one-minute window that sends no Retry-After", async () => {
  expect(await (await throttledFor(65)).request(createAgent())).toEqual({});
});

it("gives up soon after that", async () => {
  expect(await failureOf((await throttledFor(Infinity)).request(createAgent()))).toMatchObject({ status: 429 });
  expect(clock.seconds).toBeGreaterThanOrEqual(75);
  expect(clock.seconds).toBeLessThanOrEqual(81);
});
