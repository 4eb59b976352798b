import fc from "fast-check";
import { expect, it } from "vitest";
import { useCloud } from "../support/cloud";
import { slice } from "../support/slice";
import { incident, play } from "./revoke-incident";

// `npm run soak` sets these. An incident costs about as much as five histories of applies.
const numRuns = Math.ceil(Number(process.env.SOAK_HISTORIES ?? slice(250)) / 5);
const seed = Number(process.env.SOAK_SEED ?? 1);

let cloud;
useCloud((started) => (cloud = started));

it(`revokes in ${numRuns} incidents with faults, console edits, new sessions and kills`, { timeout: 0 }, async () => {
  const tally = { writes: 0, lostReplies: 0, conflicts: 0, throttled: 0, kills: 0, newSessions: 0, verified: 0 };
  await fc.assert(
    fc.asyncProperty(incident, (drawn) => play(cloud, drawn, tally)),
    { seed, numRuns, endOnFailure: true },
  );
  if (process.env.SOAK_HISTORIES) console.log(`${numRuns} incidents from seed ${seed}: ${JSON.stringify(tally)}`);
  // A soak that met no trouble would show nothing.
  for (const count of Object.values(tally)) expect(count).toBeGreaterThan(numRuns / 20);
});
