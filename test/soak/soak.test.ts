import fc from "fast-check";
import { expect, it } from "vitest";
import { useCloud } from "../support/cloud";
import { slice } from "../support/slice";
import { models } from "./kinds";
import { lifecycleHistory, playLifecycle } from "./lifecycle-history";
import { permissionsHistory, playPermissions } from "./permissions-history";

// `npm run soak` sets these. To start at a history that failed, set SOAK_PATH to the path that its report gives.
const numRuns = Number(process.env.SOAK_HISTORIES ?? slice(400, 100));
const seed = Number(process.env.SOAK_SEED ?? 1);

let cloud;
useCloud((started) => (cloud = started));

const histories = fc.oneof({ weight: 4, arbitrary: lifecycleHistory }, permissionsHistory);

it(`survives ${numRuns} histories of applies, console edits and faults`, { timeout: 0 }, async () => {
  const tally = {
    applies: 0,
    failures: 0,
    conflicts: 0,
    lostReplies: 0,
    recoveries: 0,
    regrants: 0,
    keptRemovals: 0,
    keptGone: 0,
  };
  const kinds = models(cloud);
  await fc.assert(
    fc.asyncProperty(histories, (drawn) =>
      "type" in drawn ? playLifecycle(cloud, kinds, drawn, tally) : playPermissions(cloud, drawn, tally),
    ),
    { seed, numRuns, path: process.env.SOAK_PATH, endOnFailure: true },
  );
  if (process.env.SOAK_HISTORIES) console.log(`${numRuns} histories from seed ${seed}: ${JSON.stringify(tally)}`);
  // A soak that met no trouble would show nothing.
  for (const [name, count] of Object.entries(tally)) expect(count, name).toBeGreaterThan(numRuns / 200);
});
