// One agent whose toolsets take every form, under each `onConflict`. The oracle judges what it may call.
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect } from "vitest";
import { updates } from "../support/cloud";
import { asArgs, edit, permissions } from "../support/generators";
import { CALLS, NEWER, outcomes, promises } from "../support/oracle";
import { Subject } from "../support/provider";

const word = fc.constantFrom("", "one", "two");
const change = fc.record({ edit, system: word, description: word, team: word }, { requiredKeys: [] });
export const loss = fc.constantFrom(
  { drop: true, afterHandling: true },
  { status: 504, afterHandling: true },
  { drop: true },
  { status: 500 },
  { status: 429, times: 2 },
  { status: 403 },
  { status: 503, times: Infinity },
);
export const sometimes = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { freq: 2, nil: undefined });

const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      apply: change,
      onConflict: fc.constantFrom("merge", "merge", "merge", "overwrite", "fail"),
      /** A console edit that lands just before our write. */
      race: sometimes(change),
      loss: sometimes(loss),
      /** The run dies after its writes and before its checkpoint. */
      killed: fc.nat(7).map((n) => n === 3),
    }),
  },
  { weight: 3, arbitrary: fc.record({ console: change }) },
  fc.constant({ refresh: true }),
);

export const permissionsHistory = fc.record({
  settings: fc.record({
    dialect: fc.constantFrom("merge", "replace"),
    idempotency: fc.boolean(),
    reorderArrays: fc.boolean(),
  }),
  start: permissions,
  createLoss: sometimes(loss),
  killedInCreate: fc.boolean(),
  steps: fc.array(step, { minLength: 2, maxLength: 6 }),
});

function changed(agent, { edit, team, ...texts }) {
  const { tools, mcp_servers, system, description } = agent;
  const metadata = { team: team ?? agent.metadata?.team ?? "" };
  return { tools, mcp_servers, system, description, metadata, ...texts, ...edit?.(agent) };
}

const texts = (agent) => [agent.system ?? "", agent.description ?? "", agent.metadata?.team ?? ""];
/** Every leaf of a live agent, by the independent reading, and of a program, by what the manual promises. */
const leaves = (agent) => [...outcomes(agent), ...texts(agent)];
const declaredLeaves = (program) => [...promises(program), ...texts(program)];
const serversOf = (agent): string[] => (agent.mcp_servers ?? []).map(({ name }) => name);
const NAMES = [...CALLS.map((call) => JSON.stringify(call)), "system", "description", "metadata.team"];
const LEVELS = ["off", "ask", "allow"];
const named = (values) => Object.fromEntries(values.map((value, i) => [NAMES[i], value]));

/** Plays one history against the emulator, and judges each write by the emulator's own versions. */
export async function playPermissions(cloud, { settings, start, createLoss, killedInCreate, steps }, tally) {
  cloud.reset();
  cloud.configure({ ...settings, extraBuiltInTools: NEWER });
  const subject = new Subject(cloud, { config: { extraBuiltInTools: NEWER } });
  const namesake = cloud.createAgent({ name: "reviewer", model: "auto" });
  // The key is always declared, with a value, so that it is always ours.
  const declare = (agent) => ({ ...agent, metadata: { team: agent.metadata?.team || "none" } });
  let program = declare(start);
  const args = (onConflict?) => ({ model: "auto", ...asArgs(program), onConflict });
  const editInConsole = (drawn) => {
    const body = changed(cloud.agent(subject.id), drawn);
    cloud.editAgent(subject.id, { ...body, metadata: { team: body.metadata.team || null, theirs: "kept" } });
  };

  if (createLoss) cloud.fault({ method: "POST", ...createLoss });
  await subject.up(args()).catch(() => expect(createLoss).toBeDefined());
  cloud.clearFaults();
  if (killedInCreate) subject.forget();
  await subject.recover(args());
  if (subject.lines.some((line) => line.includes("interrupted"))) tally.recoveries++;

  let applied = program;

  for (const drawn of steps) {
    if (drawn.console) editInConsole(drawn.console);
    else if (drawn.refresh) await subject.refresh();
    else {
      program = declare(changed(program, drawn.apply));
      await applyAndJudge(drawn);
    }
  }

  await subject.refresh();
  await subject.revert(args());
  expect(named(leaves(cloud.agent(subject.id)))).toEqual(named(declaredLeaves(program)));
  expect([await subject.refresh(), (await subject.preview(args())).changed]).toEqual([false, false]);
  const edited = cloud.agentVersions(subject.id).some(({ metadata }) => metadata.theirs);
  expect(cloud.agent(subject.id).metadata.theirs).toBe(edited ? "kept" : undefined);
  expect(cloud.agents({ includeArchived: true }).map(({ id }) => id)).toEqual([subject.id, namesake.id]);
  await subject.destroy();
  expect(cloud.agents()).toEqual([namesake]);

  async function applyAndJudge({ onConflict, race, loss, killed }) {
    const [appliedBefore, before] = [applied, declaredLeaves(applied)];
    const record = { inputs: subject.inputs, outputs: subject.outputs };
    const versionOf = (number) => cloud.agentVersions(subject.id).find(({ version }) => version === number);
    const base = versionOf(record.outputs.version);
    let theirs = cloud.agent(subject.id);
    const raceIn = () => {
      editInConsole(race);
      theirs = cloud.agent(subject.id);
    };
    if (race) cloud.fault({ ...updates(cloud), before: raceIn });
    if (loss) cloud.fault({ ...updates(cloud), ...loss });
    cloud.clearRequests();
    const failure = await subject.up(args(onConflict)).then(
      () => undefined,
      (error) => error,
    );
    cloud.clearFaults();

    const now = cloud.agent(subject.id);
    const [was, their, result] = [base, theirs, now].map(leaves);
    const ours = declaredLeaves(program);
    tally.applies++;
    if (cloud.writes.some(({ status }) => status === 409)) tally.conflicts++;
    if (loss?.afterHandling && cloud.writes.length > 0) tally.lostReplies++;
    expect(now.version - theirs.version, "new versions").toBeLessThanOrEqual(failure ? 0 : 1);
    const isLower = (level, than) => LEVELS.includes(level) && LEVELS.indexOf(level) < LEVELS.indexOf(than);
    // "overwrite" is a request to write over an edit that the state does not show yet.
    const isRevoked = (i) => isLower(their[i], before[i]) && (onConflict !== "overwrite" || their[i] === was[i]);
    expect(NAMES.filter((_name, i) => isRevoked(i) && isLower(their[i], result[i]))).toEqual([]);
    if (!failure && !killed) applied = program;
    if (failure?.message.includes("give that access back")) {
      tally.regrants++;
      const restoresTool = NAMES.some((_name, i) => isLower(was[i], before[i]) && isLower(was[i], ours[i]));
      // A server gets the session's credential for it, even if none of its tools may run.
      const restoresServer = serversOf(program).some(
        (name) => serversOf(appliedBefore).includes(name) && !serversOf(base).includes(name),
      );
      expect(restoresTool || restoresServer, failure.message).toBe(true);
    } else if (failure) {
      tally.failures++;
      const refused = loss?.status === 403 || loss?.times === Infinity;
      if (!refused)
        expect(failure.message).toMatch(
          onConflict === "fail" ? /onConflict is "fail"/ : /do not fit together|changes the same part/,
        );
    } else if (cloud.requests.length === 0) {
      expect(named(ours)).toEqual(named(was));
    } else {
      // After a lost reply, a console edit that is exactly our write cannot be told from it. What follows it is theirs.
      const twin = loss && now.version === theirs.version && versionOf(base.version + 1);
      const from = twin && isDeepStrictEqual(leaves(twin), ours) ? ours : was;
      const merged = from.map((value, i) => (ours[i] !== value || onConflict === "overwrite" ? ours[i] : their[i]));
      expect(named(result)).toEqual(named(merged));
      const said = subject.lines.join("\n");
      const touched = (i) => their[i] !== was[i];
      if (result.some((value, i) => touched(i) && value !== their[i])) {
        expect(onConflict).not.toBe("fail");
        const lost = NAMES.filter((_name, i) => touched(i) && result[i] !== their[i] && !isLower(result[i], their[i]));
        if (onConflict !== "overwrite") expect(lost).toEqual([]);
        expect(said).toMatch(new RegExp(`overwrote .* Version ${theirs.version} still holds it`));
      }
      if (result.some((value, i) => value !== ours[i])) expect(said).toContain("kept a change");
    }
    if (killed) Object.assign(subject, record);
  }
}
