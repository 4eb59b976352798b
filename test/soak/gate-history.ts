// One history: a stack is deployed, a change to it is planned, and then the program, its files and the console change
// again at some moments before or during the apply. It runs in process and on the real engine.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { formatReport } from "../../provider/automation";
import type { Emulator, LoggedRequest } from "../../provider/emulator";
import type { Program } from "../support/lifecycle";
import { type Evidence, rowsNotTrue, snapshot, type Write, writesBetween, writesNotShown } from "./gate-oracle";
import { CONSOLE, programOf, SETTINGS, type Settings, writeFiles } from "./gate-world";

const upTo = (max: number) => fc.noBias(fc.nat(max));
const oneOf = <T>(...values: T[]) => fc.noBias(fc.constantFrom(...values));
const some = <T>(item: fc.Arbitrary<T>, minLength: number, maxLength: number) =>
  fc.noBias(fc.array(item, { minLength, maxLength }));

const disturbance = fc.record({
  by: oneOf("program", "console"),
  /** Most concern a part that the plan changes, since those are the hardest to tell from the plan. */
  planned: oneOf(true, true, false),
  pick: upTo(999),
  value: upTo(2),
  /** -1 is before the apply, and 0 between its preview and its update. The rest count the update's steps and requests. */
  moment: fc.oneof(oneOf(-1, -1, 0), upTo(16)),
});

export const history = fc.record({
  start: fc.record(Object.fromEntries(SETTINGS.map((name) => [name, upTo(2)]))),
  isFirstDeployment: oneOf(true, ...Array(9).fill(false)),
  /** Edits in the console that the plan sees. */
  drift: some(fc.tuple(oneOf(...Object.keys(CONSOLE)), upTo(2)), 0, 1),
  /** Each adds 1 or 2 to a setting, modulo 3. */
  changes: some(fc.tuple(oneOf(...SETTINGS), oneOf(1, 2)), 1, 6),
  replaces: oneOf("worker", "sandbox", "nightly", ...Array(12).fill(undefined)),
  approval: oneOf("saved", "saved", "exact", "own"),
  onDrift: oneOf(undefined, "revert", "revert", "keep"),
  disturbances: some(disturbance, 0, 3),
});
export type History = typeof history extends fc.Arbitrary<infer T> ? T : never;

/** How a history reaches the provider. `replace` has resources' names. */
export interface Driver {
  cloud: Emulator;
  declare(program: Program): void;
  deploy(): Promise<unknown>;
  plan(options: { replace: string[] }): Promise<any>;
  /** It calls `onPlan` with the apply's own plan, and `onStep` before the update, and then before each step if it can. */
  apply(options: any, listeners: { onPlan: (plan) => void; onStep: () => void }): Promise<any>;
}

/** `refusedMidway` counts the applies that failed after a write. One that wrote nothing is `stopped`. */
export const newTally = () => ({ applied: 0, stopped: 0, refusedMidway: 0, notPlanned: 0, byProvider: 0, writes: 0 });

/** The errors with which a run may rightly end. Any other is a fault. */
const REFUSALS = new RegExp(
  [
    ...["is not the one in the plan", "changed outside Pulumi", "archived or deleted outside Pulumi", "is archived"],
    ...["pass --replace", "forceDestroy", "changed (while|after|since)", "still (names|uses|used)"],
  ].join("|"),
);

export async function play(driver: Driver, drawn: History, tally: ReturnType<typeof newTally>): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "pulumi-qoder-"));
  try {
    tally[await playIn(folder, driver, drawn, tally)]++;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function playIn(folder: string, driver: Driver, drawn: History, tally) {
  const { cloud } = driver;
  const settings: Settings = { ...drawn.start };
  const declare = () => (writeFiles(folder, settings), driver.declare(programOf(folder, settings)));
  declare();
  if (!drawn.isFirstDeployment) await driver.deploy();
  const deployed = snapshot(cloud);
  const idOf = (resource: string) => [...deployed].find(([, it]) => it.resource === resource)?.[0];
  const editInConsole = (setting: string, value: number, isBusy = (_id: string) => false) => {
    const [resource, edit] = CONSOLE[setting];
    const id = idOf(resource);
    if (id && snapshot(cloud).has(id) && !isBusy(id)) edit(cloud, id, value);
  };

  for (const [setting, value] of drawn.drift) editInConsole(setting, value);
  for (const [setting, step] of drawn.changes) settings[setting] = (settings[setting] + step) % 3;
  declare();
  const renamesVault = (settings.vaultName === 2) !== (drawn.start.vaultName === 2);
  const replace = [drawn.replaces, renamesVault && "vault"].filter((name) => name && idOf(name)) as string[];
  let approved = drawn.approval === "own" ? undefined : await driver.plan({ replace }).then(asSaved, refusal);
  if (approved instanceof Error) return "notPlanned";

  let atPlan = snapshot(cloud);
  let latest = atPlan;
  const [writes, edits]: Write[][] = [[], []];
  const note = (list: Write[]) => list.push(...writesBetween(latest, (latest = snapshot(cloud))));
  const disturb = (moment: number, isBusy?: (id: string) => boolean) => {
    for (const { by, planned, pick, value } of drawn.disturbances.filter((it) => it.moment === moment)) {
      const all = by === "console" ? Object.keys(CONSOLE) : SETTINGS;
      const changed = all.filter((name) => drawn.changes.some(([setting]) => setting === name));
      const choices = planned && changed.length > 0 ? changed : all;
      const setting = choices[pick % choices.length];
      note(writes);
      if (by === "console") editInConsole(setting, value, isBusy);
      else {
        settings[setting] = value;
        declare();
      }
      note(edits);
    }
  };
  disturb(-1);
  if (!approved) atPlan = latest;

  let [moment, isWriting] = [0, false];
  const onRequest = (request: LoggedRequest) => {
    if (moment === 0) return;
    if (isWriting) note(writes);
    isWriting = request.method !== "GET";
    // Only an agent's update carries a version. No client can notice an edit to another kind between its read and its write.
    const recent = cloud.requests.slice(-2);
    const isVersioned = (id: string) => id.startsWith("agent_") && request.path === `/agents/${id}`;
    disturb(moment++, (id) => !isVersioned(id) && recent.some(({ path }) => path.includes(id)));
  };
  cloud.clearRequests();
  cloud.fault({ times: Infinity, before: onRequest });
  const options = { plan: approved, exact: drawn.approval === "exact", onDrift: drawn.onDrift, replace };
  const report = await driver
    .apply(options, { onPlan: (plan) => (approved ??= plan), onStep: () => disturb(moment++) })
    .catch(refusal);
  cloud.clearFaults();
  note(writes);

  const evidence: Evidence = { cloud, atPlan, atEnd: latest, writes, edits, requests: cloud.writes };
  const outcome = report instanceof Error ? report.message : JSON.stringify(report.stops);
  const context = `${approved ? formatReport(approved, "text") : ""}\n${outcome}`;
  expect(writesNotShown(approved?.changes ?? [], evidence), context).toEqual([]);
  expect(JSON.stringify([approved, report, outcome])).not.toContain("CANARY");
  tally.writes += cloud.writes.filter(({ status }) => status < 300).length;
  if (moment > 0 && report.outcome !== "applied") tally.byProvider++;

  if (report.outcome === "applied") {
    const rows = report.result.changes;
    expect(
      [...writesNotShown(rows, evidence, approved.changes), ...rowsNotTrue(rows, evidence, approved.changes)],
      context,
    ).toEqual([]);
    return "applied";
  }
  if (!(report instanceof Error))
    expect(
      cloud.writes.filter(({ status }) => status < 300),
      context,
    ).toEqual([]);
  // A gate that stopped everything would pass all the checks above.
  const hasUnknown = approved?.changes.some(({ unknown }) => unknown.length > 0);
  const isCalm = drawn.disturbances.length === 0 && approved && !(options.exact && hasUnknown);
  const mayStopAtDrift = drawn.drift.length > 0 && (drawn.onDrift === "keep" || (!drawn.onDrift && !options.plan));
  expect(
    isCalm && !mayStopAtDrift && !/forceDestroy/.test(outcome),
    `Nothing changed after this plan:\n${context}`,
  ).toBeFalsy();
  return writes.length > 0 ? "refusedMidway" : approved ? "stopped" : "notPlanned";
}

const asSaved = (plan) => JSON.parse(formatReport(plan, "json"));

function refusal(error: Error): Error {
  if (!REFUSALS.test(error.message)) throw error;
  return error;
}
