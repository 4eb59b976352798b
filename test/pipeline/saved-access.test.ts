import fc from "fast-check";
import { isDeepStrictEqual } from "node:util";
import { expect, it } from "vitest";
import { formatReport } from "../../provider/automation";
import type { Emulator } from "../../provider/emulator";
import { accessIn, type Records, recordsOf } from "../support/access-oracle";
import { useCloud } from "../support/cloud";
import { Lifecycle } from "../support/lifecycle";
import { ACCESS, addOutsiders, anySettings, consoleEdits, programOf, SETTINGS } from "../support/random-stack";
import { slice } from "../support/slice";

let cloud: Emulator;
useCloud((started) => (cloud = started));

const choice = fc.noBias(fc.nat(2));
const edits = (names: string[], minLength: number, maxLength: number) =>
  fc.array(fc.tuple(fc.noBias(fc.constantFrom(...names)), choice), { minLength, maxLength }).map(Object.fromEntries);
const byHand = (maxLength: number) => fc.array(fc.tuple(fc.noBias(fc.nat(7)), choice), { maxLength });

const seldom = (some: fc.Arbitrary<any>, none) => choice.chain((n) => (n === 0 ? some : fc.constant(none)));

const history = fc.record({
  start: anySettings,
  earlier: byHand(1),
  planned: edits(ACCESS, 2, 6),
  /** How many of the planned edits the program then drops, and what else changes. */
  dropped: fc.noBias(fc.constantFrom(0, 0, 1)),
  // Nearly any further change stops the apply, so most histories have none.
  later: seldom(edits(SETTINGS, 1, 1), {}),
  meanwhile: seldom(byHand(1), []),
});

/** The emulator's records with names in place of ids, so that two accounts can be compared. */
function records(): Records {
  const names = new Map<string, string>();
  for (const collection of [
    "agents",
    "environments",
    "vaults",
    "credentials",
    "memory_stores",
    "deployments",
  ] as const) {
    for (const it of cloud.list(collection, { includeArchived: true })) {
      names.set(it.id, `${collection}/${it.auth?.secret_name ?? it.name ?? it.display_name}`);
    }
  }
  return JSON.parse(JSON.stringify(recordsOf(cloud)), (_key, value) => names.get(value) ?? value);
}

/** Deploys a stack, and saves a plan of it. */
async function saveOnNewAccount({ start, earlier, planned }) {
  cloud.reset();
  const stack = new Lifecycle(cloud);
  await stack.up(programOf(start));
  addOutsiders(cloud, stack);
  for (const [edit, n] of earlier) consoleEdits(cloud, stack)[edit](n);
  const plan = JSON.parse(formatReport(await stack.plan(programOf({ ...start, ...planned })), "json"));
  return { stack, plan };
}

/** Applies the plan on one account at once, which tells what it shows, and on another after more has changed. */
async function applyTwice(steps, options) {
  const calm = await saveOnNewAccount(steps);
  const planBefore = records();
  const undisturbed = await calm.stack.apply({ plan: calm.plan, exact: options.exact });
  expect(undisturbed, formatReport(undisturbed, "text")).toMatchObject({ outcome: "applied" });
  const shown = [planBefore, records()] as const;

  const { stack, plan } = await saveOnNewAccount(steps);
  const kept = Object.fromEntries(Object.entries(steps.planned).slice(steps.dropped));
  stack.program = programOf({ ...steps.start, ...kept, ...steps.later });
  for (const [edit, n] of steps.meanwhile) consoleEdits(cloud, stack)[edit](n);
  const before = records();
  cloud.clearRequests();
  const report = await stack.apply({ plan, ...options });
  if (report.outcome !== "applied") expect(cloud.writes).toEqual([]);
  const text = formatReport(plan, "text") + formatReport(report, "text");
  return { outcome: report.outcome, shown, done: [before, records()] as const, text };
}

function gains([before, after]: readonly Records[], others: readonly Records[]) {
  const [had, has] = [accessIn(before, after, ...others), accessIn(after, before, ...others)];
  return [...has].flatMap(([id, facts]) => [...facts].filter((it) => !had.get(id)?.has(it)).map((it) => `${id} ${it}`));
}

it(
  "leaves no subject with access that the saved plan did not show and it did not have",
  { timeout: 300_000 },
  async () => {
    const numRuns = slice(16, 8);
    const seen = { stopped: 0, gained: 0 };
    const onDrift = fc.noBias(fc.constantFrom(undefined, "revert", "keep"));
    const property = fc.asyncProperty(history, onDrift, async (steps, onDrift) => {
      const { outcome, shown, done, text } = await applyTwice(steps, { onDrift });
      const [allowed, gained] = [new Set(gains(shown, done)), gains(done, shown)];
      expect(
        gained.filter((gain) => !allowed.has(gain)),
        text,
      ).toEqual([]);
      if (outcome === "stopped") seen.stopped++;
      if (gained.length > 0) seen.gained++;
    });
    await fc.assert(property, { seed: 12, numRuns, endOnFailure: true });
    expect(Math.min(seen.stopped, seen.gained)).toBeGreaterThan(numRuns / 16);
  },
);

/** Each field that was written, with its new value. A secret counts only as changed, and a pin only as moved. */
function writes(moments: readonly Records[]) {
  const [before, after] = moments.map(({ agents, environments, credentials, deployments }) => {
    const objects = [...agents.map(([newest]) => newest), ...environments, ...credentials, ...deployments];
    return new Map(objects.map((object) => [object.id, object]));
  });
  const fields = [...after].flatMap(([id, object]) =>
    Object.entries(object)
      .filter(([key, value]) => !/_at$|^version$/.test(key) && !isDeepStrictEqual(before.get(id)?.[key], value))
      .concat(object.archived_at && !before.get(id)?.archived_at ? [["archived", true]] : [])
      .map(
        ([key, value]) => `${id} ${key} ${JSON.stringify(value, (name, it) => (/_at$|^version$/.test(name) ? 0 : it))}`,
      ),
  );
  return fields.map((line) => line.replace(/CANARY-\d/g, "a secret")).sort();
}

it("with exact, writes the saved changes or nothing", { timeout: 300_000 }, async () => {
  const numRuns = slice(12, 5);
  const seen = { applied: 0, stopped: 0, declined: 0 };
  const withPrompts = fc.tuple(history, edits(SETTINGS, 1, 2));
  const property = fc.asyncProperty(withPrompts, async ([steps, more]) => {
    const planned = { ...steps.planned, ...more };
    const { outcome, shown, done, text } = await applyTwice({ ...steps, planned }, { exact: true, onDrift: "revert" });
    if (outcome === "applied") expect(writes(done), text).toEqual(writes(shown));
    seen[outcome]++;
  });
  await fc.assert(property, { seed: 12, numRuns, endOnFailure: true });
  expect(Math.min(seen.applied, seen.stopped)).toBeGreaterThan(numRuns / 12);
});
