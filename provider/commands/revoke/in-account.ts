// Revokes in one account: plans from a read, writes, and reads again until nothing is left to do.

import { accessAt, type Graph } from "../../access";
import { mapInParallel } from "../../account/parallel";
import type { PartialGraph } from "../../account/versions";
import type { QoderClient } from "../../api/client";
import { asUserError, UserError } from "../../core/errors";
import { groupBy } from "../../core/memo";
import { count } from "../../core/render";
import type { RevokeRun } from "./converge";
import { Inventory } from "./inventory";
import { type Plan, planRevocation } from "./plan";
import { capabilitiesIn, holdersIn, holdingsIn, type RevokeScope, subjectOf } from "./scope";
import { hasTurnFromBeforePatch } from "./turns";
import type { RevokeAction, RevokeHolder, RevokeReport, RevokeSettings } from "./types";
import { graderWarnings, namesakeWarnings, scopeWarnings } from "./warnings";
import { moveMembers, narrowAgent } from "./write-agent";
import { movePin, pauseDeployment } from "./write-deployment";
import { revokeInSession } from "./write-session";

/** Each further round handles what appeared during the one before, such as a new session. */
const MAX_ROUNDS = 4;
/** A session takes several requests in a row, so many are worked on at once. The client slows down on a 429. */
const PARALLEL = 48;

type Work = (run: RevokeRun, action: RevokeAction) => Promise<void>;

const STAGES: [stage: keyof Plan, label: string, work: Work][] = [
  ["pauses", "Pausing deployments", (run, { id }) => pauseDeployment(run, id)],
  ["tools", "Narrowing agents", (run, { id }) => narrowAgent(run, id)],
  ["rosters", "Moving rosters", (run, { id }) => moveMembers(run, id)],
  ["deployments", "Moving deployments", (run, { id }) => movePin(run, id)],
  ["sessions", "Narrowing sessions", revokeInSession],
];

/** The first read of an account. */
export interface FirstRead extends PartialGraph {
  api: QoderClient;
  inventory: Inventory;
}

/** One account's part of a report. */
export type AccountResult = Pick<
  RevokeReport,
  "interrupted" | "planned" | "done" | "failures" | "remaining" | "unread" | "warnings"
>;

export function stopIfInterrupted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new UserError("Interrupted. Nothing was written.");
}

function readAll(inventory: Inventory, verb: string, { signal, onProgress }: RevokeSettings): Promise<PartialGraph> {
  return inventory.readAll((objects) => {
    // This ends each listing at its next page.
    stopIfInterrupted(signal);
    onProgress?.(`${verb} the account: ${count(objects, "object")}`);
  });
}

export async function readAccount(api: QoderClient, settings: RevokeSettings): Promise<FirstRead> {
  const inventory = new Inventory(api);
  return { api, inventory, ...(await readAll(inventory, "Reading", settings)) };
}

/** Works out what to do in one account, and writes nothing until `write` is called. */
export async function prepareRevocation(
  { api, inventory, graph, unread }: FirstRead,
  scope: RevokeScope,
  settings: RevokeSettings,
): Promise<{ plan: AccountResult; write: () => Promise<AccountResult> }> {
  const { onProgress, signal } = settings;
  const warnings = new Set<string>();
  const run: RevokeRun = {
    api,
    inventory,
    scope,
    signal,
    done: [],
    failures: [],
    warnings,
    abandoned: new Set(),
    handled: new Map(),
  };

  /** Works out, from the latest reading, what is left to do and what still has a capability. */
  const survey = async (): Promise<{ plan: Plan; remaining: RevokeHolder[] }> => {
    const [plan, holders] = [planRevocation(graph, inventory.versions, scope), holdersIn(graph, scope)];
    const turns = await openTurns(run, graph, holders);
    plan.sessions.push(
      ...turns.map(({ via: _via, cause: _cause, ...it }) => ({ ...it, action: "cancel-turn" as const })),
    );
    for (const [stage] of STAGES) plan[stage] = plan[stage].filter(({ id }) => !run.abandoned.has(id));
    return { plan, remaining: [...holders, ...turns] };
  };
  const actionsOf = (plan: Plan): RevokeAction[] => STAGES.flatMap(([stage]) => plan[stage]);

  let { plan, remaining } = await survey();
  const planned = actionsOf(plan);
  const result = (): AccountResult => ({
    ...{ planned, done: [...run.done], failures: [...run.failures], remaining, unread },
    warnings: [...warnings, ...[namesakeWarnings, scopeWarnings, graderWarnings].flatMap((warn) => warn(graph, scope))],
  });

  const write = async (): Promise<AccountResult> => {
    for (let round = 1; round <= MAX_ROUNDS && actionsOf(plan).length > 0; round++) {
      for (const [stage, label, work] of STAGES) {
        await runStage(run, plan[stage], work, (progress) => onProgress?.(`${label}: ${progress}`));
      }
      // What was written must be reported even if the account can no longer be read.
      const again = signal?.aborted ? undefined : await readAll(inventory, "Checking", settings).catch(asUserError);
      if (!again || signal?.aborted) {
        remaining = unfinished(run, remaining, actionsOf(plan));
        unread = [{ part: "the account after these writes", reason: "The run was interrupted." }];
        return { ...result(), interrupted: true };
      }
      if (again instanceof UserError) {
        [remaining, unread] = [[], [{ part: "the agents", reason: again.message }]];
        break;
      }
      ({ graph, unread } = again);
      ({ plan, remaining } = await survey());
      // An archived session is no longer listed, so one whose last turn did not stop is added here.
      const unsure = run.failures.filter(({ id }) => run.done.some((it) => it.id === id && it.action === "archive"));
      const capabilities = [...scope.capabilities];
      remaining.push(
        ...unsure.map(({ message: _, ...it }) => ({ ...it, capabilities, via: [], cause: "open-turn" as const })),
      );
    }
    return result();
  };
  return { plan: result(), write };
}

/** Works on each object that the actions name, once. A failure is recorded, and does not stop the others. */
async function runStage(
  run: RevokeRun,
  planned: RevokeAction[],
  work: Work,
  show: (progress: string) => void,
): Promise<void> {
  const actions = [...new Map(planned.map((action) => [action.id, action])).values()];
  let finished = 0;
  const attempt = async (action: RevokeAction): Promise<void> => {
    const { kind, id, name } = action;
    if (run.signal?.aborted) return;
    const error = await work(run, action).catch(asUserError);
    if (error) run.failures.push({ kind, id, name, message: error.message });
    if (error) run.abandoned.add(id);
    if (kind === "session") run.handled.set(id, !error);
    show(`${++finished} of ${actions.length}`);
  };
  await mapInParallel(actions, attempt, PARALLEL);
}

/** Leaves out the holders for which every planned action was done, and read back. */
function unfinished({ done, abandoned }: RevokeRun, holders: RevokeHolder[], planned: RevokeAction[]): RevokeHolder[] {
  const keyOf = ({ id, action, pin }: RevokeAction): string => `${id} ${action} ${action === "pause" ? "" : pin?.id}`;
  const finished = new Set(done.map(keyOf));
  const actions = groupBy(planned, ({ id }) => id);
  return holders.filter(({ id }) => abandoned.has(id) || !actions.get(id)?.every((it) => finished.has(keyOf(it))));
}

/** Finds the sessions that were narrowed, but may still be in a turn that began with the capability. */
async function openTurns(
  { api, scope, handled }: RevokeRun,
  graph: Graph,
  holders: RevokeHolder[],
): Promise<RevokeHolder[]> {
  const holding = new Set(holders.map(({ id }) => id));
  const suspects = graph.subjects().flatMap((it): RevokeHolder[] => {
    if (it.kind !== "session" || holding.has(it.key) || handled.get(it.key)) return [];
    const atStart = holdingsIn(accessAt(graph, it.setup.agent, "agent"), scope);
    const lost = capabilitiesIn(atStart.filter(({ source }) => source.role === "agent"));
    const capabilities = handled.has(it.key) ? [...scope.capabilities] : lost;
    return capabilities.length > 0 ? [{ ...subjectOf(it), capabilities, via: [], cause: "open-turn" }] : [];
  });
  const isOpen = await mapInParallel(suspects, ({ id }) => hasTurnFromBeforePatch(api, id), PARALLEL);
  return suspects.filter((_suspect, index) => isOpen[index]);
}
