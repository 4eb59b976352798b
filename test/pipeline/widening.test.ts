import fc from "fast-check";
import { expect, it } from "vitest";
import { formatReport } from "../../provider/automation";
import { jsonEqual } from "../../provider/core/json";
import type { Emulator } from "../../provider/emulator";
import { failedGates } from "../../provider/pipeline/plan/fail-on";
import { growth, recordsOf } from "../support/access-oracle";
import { useCloud } from "../support/cloud";
import { Lifecycle } from "../support/lifecycle";
import {
  ACCESS,
  addOutsiders,
  anySettings,
  consoleEdits,
  HARMLESS,
  programOf,
  SETTINGS,
} from "../support/random-stack";
import { slice } from "../support/slice";

let cloud: Emulator;
useCloud((started) => (cloud = started));

const choice = fc.noBias(fc.nat(2));
const pick = (names: string[]) => fc.noBias(fc.constantFrom(...names));

async function deploy(settings) {
  cloud.reset();
  const stack = new Lifecycle(cloud);
  // The oracle judges what the plan comes to, so no step may be refused for undoing an edit.
  stack.overrides = { revertDrift: true };
  await stack.up(programOf(settings));
  cloud.runDeployment(addOutsiders(cloud, stack).id);
  return stack;
}

/** Plans, applies whatever the plan said, and asks the oracle what grew. */
async function planAndApply(stack: Lifecycle, settings) {
  const records = () => recordsOf(cloud, cloud.list("sessions"));
  const before = records();
  const plan = await stack.plan(programOf(settings));
  await stack.refresh();
  await stack.up();
  const text = formatReport(plan, "text");
  expect(text + formatReport(plan, "json")).not.toContain("CANARY");
  expect(text).not.toMatch(/\b(agent|env|vault|vcred|memstore|dep)_[0-9a-z]{8}/i);
  return { stopped: failedGates(plan, ["widening"]).length > 0, grown: growth(before, records()), text };
}

it("stops every plan after which any access has grown", { timeout: 300_000 }, async () => {
  const numRuns = slice(8);
  const seen = { grew: 0, passed: 0 };
  const round = fc.record({
    byHand: fc.array(fc.tuple(fc.noBias(fc.nat(7)), choice), { maxLength: 1 }),
    edits: fc.array(fc.tuple(pick(SETTINGS), choice), { minLength: 1, maxLength: 2 }),
  });
  const property = fc.asyncProperty(
    anySettings,
    fc.array(round, { minLength: 8, maxLength: 8 }),
    async (start, rounds) => {
      const settings = { ...start };
      const stack = await deploy(settings);
      for (const { byHand, edits } of rounds) {
        for (const [edit, n] of byHand) consoleEdits(cloud, stack)[edit](n);
        const { stopped, grown, text } = await planAndApply(stack, Object.assign(settings, Object.fromEntries(edits)));
        if (!stopped) expect(grown, text).toEqual([]);
        if (grown.length > 0) seen.grew++;
        if (!stopped) seen.passed++;
      }
    },
  );
  await fc.assert(property, { seed: 12, numRuns, endOnFailure: true });
  expect(Math.min(seen.grew, seen.passed)).toBeGreaterThan(numRuns * 1.25);
});

it("stops each single step up, and passes each single step down", { timeout: 300_000 }, async () => {
  const settings = { ...Object.fromEntries(SETTINGS.map((name) => [name, 2])), ignoresTools: 0 };
  const stack = await deploy(settings);
  for (const name of ACCESS) {
    for (const value of [1, 0, 1, 2]) {
      if (jsonEqual(programOf(settings), programOf({ ...settings, [name]: value }))) continue;
      const rises = value > settings[name];
      const { stopped, grown, text } = await planAndApply(stack, Object.assign(settings, { [name]: value }));
      if (!rises || grown.length > 0) expect(stopped, `${name} to ${value}\n${text}`).toBe(rises);
      if (!rises) expect(grown).toEqual([]);
    }
  }
});

it(
  "passes every plan that only narrows, or edits prompts, descriptions and secrets' values",
  { timeout: 300_000 },
  async () => {
    const round = fc.array(fc.tuple(pick([...ACCESS, ...HARMLESS, ...HARMLESS]), choice), {
      minLength: 2,
      maxLength: 4,
    });
    const property = fc.asyncProperty(
      anySettings,
      fc.array(round, { minLength: 4, maxLength: 4 }),
      async (start, rounds) => {
        // Ignored tools cannot be narrowed along with their server.
        const settings = { ...start, ignoresTools: 0 };
        const stack = await deploy(settings);
        for (const edits of rounds) {
          for (const [name, n] of edits) settings[name] = HARMLESS.includes(name) ? n : Math.max(0, settings[name] - 1);
          const { stopped, grown, text } = await planAndApply(stack, settings);
          expect({ stopped, grown }, text).toEqual({ stopped: false, grown: [] });
        }
      },
    );
    await fc.assert(property, { seed: 12, numRuns: slice(6), endOnFailure: true });
  },
);
