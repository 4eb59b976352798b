// One resource of any kind, from its create to its destroy, under default settings. Each run is judged by what the
// emulator has before and after it.
import fc from "fast-check";
import { expect } from "vitest";
import { collections } from "../runtime/support";
import { Subject } from "../support/provider";
import type { Model, Values } from "./kinds";
import { loss, sometimes } from "./permissions-history";

/** Each pair picks a value, and a choice for it. */
const change = fc.array(fc.tuple(fc.nat(59), fc.nat(5)), { minLength: 1, maxLength: 2 });
const rarely = fc.nat(7).map((n) => n === 3);

const step = fc.oneof(
  {
    weight: 10,
    arbitrary: fc.record({
      apply: change,
      /** A console edit that lands during the run. */
      race: sometimes(change),
      loss: sometimes(loss),
      /** The run dies after its writes and before its checkpoint. */
      killed: rarely,
      keepsDrift: rarely,
      /** The resource gets another name, and an alias. */
      renamed: rarely,
    }),
  },
  { weight: 6, arbitrary: fc.record({ console: change }) },
  { weight: 4, arbitrary: fc.constant({ refresh: true }) },
  { weight: 2, arbitrary: fc.constant({ addForeign: true }) },
  fc.constant({ archive: true }),
  fc.constant({ renameWithoutAlias: true }),
  fc.constant({ replace: true }),
);

export const lifecycleHistory = fc.record({
  type: fc.constantFrom(...Object.keys(collections)),
  settings: fc.record({
    dialect: fc.constantFrom("merge", "replace"),
    idempotency: fc.boolean(),
    reorderArrays: fc.boolean(),
  }),
  start: fc.array(fc.nat(5), { minLength: 5, maxLength: 5 }),
  createLoss: sometimes(loss),
  killedInCreate: rarely,
  steps: fc.array(step, { minLength: 3, maxLength: 8 }),
});

const KEEPS_FIRST_MARKER = ["Vault", "Skill", "File"];
const GRANTS_ACCESS = ["Agent", "Deployment", "Credential"];
const failureOf = (run: Promise<unknown>) =>
  run.then(
    () => "",
    (error): string => error.message,
  );

export async function playLifecycle(
  cloud,
  models,
  { type, settings, start, createLoss, killedInCreate, steps },
  tally,
) {
  cloud.reset();
  cloud.configure(settings);
  const model: Model = models[type]();
  const names = Object.keys(model.choices);
  const choose = (name: string, n: number) => model.choices[name]![n % model.choices[name]!.length];
  const picked = (pairs): Values =>
    Object.fromEntries(
      names.length > 0 ? pairs.map(([i, n]) => [names[i % names.length], choose(names[i % names.length]!, n)]) : [],
    );
  const grantsLess = (name: string, value, than) =>
    model.access?.includes(name) === true && model.choices[name]!.indexOf(value) < model.choices[name]!.indexOf(than);
  const marked = (): string[] =>
    cloud.list(collections[type]).flatMap(({ id, metadata }) => (metadata?.["pulumi.owner"] ? [id] : []));
  const isLive = () => marked().includes(subject.id);

  let renames = 0;
  let subject = new Subject(cloud, { type, name: "it" });
  let program: Values = Object.fromEntries(names.map((name, i) => [name, choose(name, start[i])]));
  /** The values as the program last applied them, and as the state last recorded them. */
  let [applied, recorded] = [program, program];
  /** The values that the console wrote last. */
  const editedOutside = new Set<string>();
  let hasForeign = false;
  /** The objects that may be live beside the resource's own. */
  const others: string[] = [];
  const args = () => model.declare(program);

  await createAndJudge();
  for (const drawn of steps) {
    if (drawn.console) editInConsole(drawn.console);
    else if (drawn.refresh) await refresh();
    else if (drawn.addForeign) hasForeign ||= isLive() && Boolean(model.addForeign?.(subject.id));
    else if (drawn.archive) removeOutside();
    else if (drawn.renameWithoutAlias) await renameWithoutAlias();
    else if (drawn.replace) await previewReplacement();
    else await applyAndJudge(drawn);
    expect(
      marked()
        .filter((id) => id !== subject.id)
        .sort(),
      "doubled objects",
    ).toEqual(others.toSorted());
  }

  // Whatever was refused, this one remedy must give what the program declares, unless the object is destroyed as it is.
  if (start[0] % 2 === 0) {
    if (subject.id) await subject.withEnv({ QODER_ON_DRIFT: "revert" }, () => subject.refresh());
    if (!subject.id) hasForeign = false;
    await subject.revert(args());
    expect(model.read(subject.id)).toEqual((applied = program));
    expect([await subject.refresh(), (await subject.preview(args())).changed]).toEqual([false, false]);
  }
  if (subject.id && !(await destroyAndJudge(subject))) {
    await subject.withEnv({ QODER_FORCE_DESTROY: subject.id }, () => subject.destroy());
  }
  expect(marked().sort()).toEqual(others.toSorted());

  async function createAndJudge() {
    if (createLoss) cloud.fault({ method: "POST", ...createLoss });
    const failure = await failureOf(subject.up(args()));
    cloud.clearFaults();
    if (failure) expect(createLoss, failure).toBeDefined();
    if (killedInCreate && subject.id) {
      const { id } = subject;
      subject.forget();
      const refusal = await failureOf(subject.up(args()));
      if (KEEPS_FIRST_MARKER.includes(type)) others.push(id);
      else expect([refusal, marked()]).toEqual([expect.stringContaining("QODER_RECOVER=1"), [id]]);
      tally.recoveries++;
    }
    await subject.recover(args());
    expect(model.read(subject.id)).toEqual(program);
  }

  function editInConsole(pairs) {
    if (!isLive()) return;
    const live = model.read(subject.id);
    const changed = Object.fromEntries(Object.entries(picked(pairs)).filter(([name, value]) => live[name] !== value));
    if (Object.keys(changed).length > 0) model.edit!(subject.id, changed, { ...live, ...changed });
    for (const name of Object.keys(changed)) editedOutside.add(name);
  }

  function removeOutside() {
    if (!isLive()) return;
    cloud[["Memory", "Skill", "File"].includes(type) ? "delete" : "archive"](subject.id);
    hasForeign = false;
  }

  async function refresh() {
    if (!subject.id) return;
    await subject.refresh();
    if (isLive()) recorded = model.read(subject.id);
    else expect(Boolean(subject.id), "stays in the state").toBe(GRANTS_ACCESS.includes(type));
  }

  function startAfresh() {
    [applied, recorded, hasForeign] = [program, program, false];
    editedOutside.clear();
  }

  function wouldLoseSomething() {
    return isLive() && (hasForeign || (type === "Memory" && model.read(subject.id).content !== applied.content));
  }

  /** Gives whether the object was removed. */
  async function destroyAndJudge(leaving: Subject) {
    const mustStay = wouldLoseSomething();
    cloud.clearRequests();
    const failure = await failureOf(leaving.destroy());
    if (!mustStay) expect(failure).toBe("");
    else expect([failure, cloud.writes]).toEqual([expect.stringContaining("QODER_FORCE_DESTROY"), []]);
    if (mustStay) tally.keptRemovals++;
    return !mustStay;
  }

  /** To Pulumi this is a new resource, and then the removal of the old one. */
  async function renameWithoutAlias() {
    if (!subject.id) return;
    const successor = new Subject(cloud, { type, name: `it-${++renames}` });
    const failure = await failureOf(successor.up(args()));
    if (failure) return expect([type, failure]).toEqual(["Memory", expect.stringContaining("aliases")]);
    if (!(await destroyAndJudge(subject))) others.push(subject.id);
    subject = successor;
    startAfresh();
  }

  async function previewReplacement() {
    if (!model.replacing || !subject.id) return;
    const failure = await failureOf(subject.preview({ ...args(), ...model.replacing }));
    expect(failure).toEqual(wouldLoseSomething() ? expect.stringContaining("QODER_FORCE_DESTROY") : "");
  }

  async function applyAndJudge({ apply, race, loss, killed, keepsDrift, renamed }) {
    program = { ...program, ...picked(apply) };
    const up = () =>
      failureOf(subject.withEnv({ QODER_ON_DRIFT: keepsDrift ? "keep" : undefined }, () => subject.up(args())));
    if (!subject.id) {
      expect(await up()).toBe("");
      return startAfresh();
    }
    cloud.clearRequests();
    if (!isLive()) {
      const failure = await up();
      expect(failure).toMatch(/^$|outside Pulumi/);
      expect(cloud.writes.filter(({ status }) => status < 300)).toEqual([]);
      if (failure) tally.keptGone++;
      return;
    }

    const [record, { name: oldName }] = [{ inputs: subject.inputs, outputs: subject.outputs }, subject.options];
    // A run that dies with a new marker written needs the same program again, which is not what this history tests.
    if (renamed && !killed && !loss) subject.options.name = `it-${++renames}`;
    let theirs = model.read(subject.id);
    const path = new RegExp(`/${subject.id}(/|$)`);
    const writes = { method: type === "Agent" && settings.dialect === "replace" ? "PUT" : "POST", path };
    const raceIn = () => {
      editInConsole(race);
      theirs = model.read(subject.id);
    };
    if (race) cloud.fault({ ...(model.detectsConflicts ? writes : { method: "GET", path }), before: raceIn });
    if (loss) cloud.fault({ ...writes, ...loss });
    const failure = await up();
    cloud.clearFaults();
    const result = model.read(subject.id);
    tally.applies++;
    if (cloud.writes.some(({ status }) => status === 409)) tally.conflicts++;
    if (loss?.afterHandling && cloud.writes.length > 0) tally.lostReplies++;

    const where = (test: (name: string) => boolean) => names.filter(test);
    const isRevoked = (name: string, value) => grantsLess(name, value, applied[name]);
    const wasPreviewed = (name: string) =>
      theirs[name] === recorded[name] &&
      subject.lines.some((line) => line.startsWith(`${subject.options.name}: `)) &&
      (!keepsDrift || theirs[name] === applied[name]);
    const overwritten = where((name) => editedOutside.has(name) && result[name] !== theirs[name]);
    expect(
      overwritten.filter((name) => !wasPreviewed(name) && !grantsLess(name, result[name], theirs[name])),
      "lost edits",
    ).toEqual([]);
    expect(
      overwritten.filter((name) => isRevoked(name, theirs[name]) && grantsLess(name, theirs[name], result[name])),
      "access given back",
    ).toEqual([]);
    expect(where((name) => ![theirs[name], program[name]].includes(result[name]) && !keepsDrift)).toEqual([]);

    // A refusal needs a cause, so edits to different values merge with no person.
    const clash = (base: Values, other: Values) =>
      where((name) => new Set([base[name], other[name], program[name]]).size === 3);
    if (failure.includes("give that access back")) {
      expect(
        where((name) => isRevoked(name, recorded[name]) && grantsLess(name, recorded[name], program[name])),
      ).not.toEqual([]);
      tally.regrants++;
    } else if (failure.includes("changes the same part")) {
      const clashes = [...clash(recorded, theirs), ...(keepsDrift ? clash(applied, recorded) : [])];
      expect(clashes, failure).not.toEqual([]);
      tally.failures++;
    } else if (failure) expect(loss?.status === 403 || loss?.times === Infinity, failure).toBe(true);
    else {
      const base = keepsDrift ? applied : recorded;
      // After a lost reply, a version that is exactly our write counts as ours. The edit that follows it is kept.
      const followsTwin = (name: string) =>
        loss &&
        model.read(subject.id, record.outputs.version + 1)[name] === program[name] &&
        subject.lines.join().includes("kept a change");
      const isUnwritten = (name: string) => ![base[name], recorded[name], result[name]].includes(program[name]);
      expect(
        where((name) => isUnwritten(name) && !followsTwin(name)),
        "unwritten",
      ).toEqual([]);
    }

    for (const name of where((name) => result[name] !== theirs[name])) editedOutside.delete(name);
    if (failure) subject.options.name = oldName;
    if (killed) return void Object.assign(subject, record);
    if (!failure) applied = program;
    if (subject.outputs !== record.outputs && cloud.requests.length > 0) recorded = result;
  }
}
