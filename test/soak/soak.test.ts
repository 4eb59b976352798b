import fc from "fast-check";
import { expect, it } from "vitest";
import { useCloud } from "../support/cloud";
import { slice } from "../support/slice";
import { history, play } from "./history";

// `npm run soak` sets these.
const numRuns = Number(process.env.SOAK_HISTORIES ?? slice(150));
const seed = Number(process.env.SOAK_SEED ?? 1);

let cloud;
useCloud((started) => (cloud = started));

it(`survives ${numRuns} histories of applies, console edits and faults`, { timeout: 0 }, async () => {
  const tally = { applies: 0, failures: 0, conflicts: 0, lostReplies: 0, recoveries: 0 };
  await fc.assert(
    fc.asyncProperty(history, (drawn) => play(cloud, drawn, tally)),
    { seed, numRuns, endOnFailure: true },
  );
  if (process.env.SOAK_HISTORIES) console.log(`${numRuns} histories from seed ${seed}: ${JSON.stringify(tally)}`);
  // A soak that met no trouble would show nothing.
  for (const count of Object.values(tally)) expect(count).toBeGreaterThan(numRuns / 50);
});
