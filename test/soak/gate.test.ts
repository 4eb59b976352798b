import fc from "fast-check";
import { expect, it } from "vitest";
import { useCloud } from "../support/cloud";
import { Lifecycle } from "../support/lifecycle";
import { slice } from "../support/slice";
import { type Driver, history, newTally, play } from "./gate-history";

// `npm run soak` sets these.
const numRuns = process.env.SOAK_HISTORIES ? Math.ceil(Number(process.env.SOAK_HISTORIES) / 5) : slice(200);
const seed = Number(process.env.SOAK_SEED ?? 1);

let cloud;
useCloud((started) => (cloud = started));

function inProcess(): Driver {
  cloud.reset();
  const stack = new Lifecycle(cloud);
  return {
    cloud,
    declare: (program) => void (stack.program = program),
    deploy: () => stack.up(),
    plan: (options) => stack.plan(undefined, options),
    async apply(options, { onPlan, onStep }) {
      stack.beforeStep = onStep;
      const report = await stack.apply({ ...options, onPlan });
      expect(JSON.stringify(stack.entries)).not.toContain("CANARY");
      return report;
    },
  };
}

it(`writes only what the plan showed, and reports just that, in ${numRuns} histories`, { timeout: 0 }, async () => {
  const tally = newTally();
  await fc.assert(
    fc.asyncProperty(history, (drawn) => play(inProcess(), drawn, tally)),
    { seed, numRuns, endOnFailure: true },
  );
  if (process.env.SOAK_HISTORIES) console.log(`${numRuns} plans from seed ${seed}: ${JSON.stringify(tally)}`);
  const { applied, stopped, refusedMidway, byProvider } = tally;
  expect(Math.min(applied, stopped, refusedMidway, byProvider)).toBeGreaterThan(numRuns / 50);
});
