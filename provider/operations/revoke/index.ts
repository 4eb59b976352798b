import { agentNamed } from "../../account/agents";
import { mapInParallel } from "../../account/parallel";
import { agentNodeOf, type AgentVersions, type PartialGraph } from "../../account/versions";
import type { QoderClient } from "../../api/client";
import { accessAt, type Graph, namedCapabilities, parseCapability } from "../../model/access";
import { asUserError, UserError } from "../../model/errors";
import { asText } from "../../model/json";
import { groupBy } from "../../model/memo";
import { count } from "../../model/render";
import type { Run } from "./converge";
import { Inventory } from "./inventory";
import { type Plan, planRevocation } from "./plan";
import { capabilitiesIn, holdersIn, holdingsIn, isTarget, type Scope, subjectOf } from "./scope";
import { hasTurnFromBeforePatch } from "./turns";
import type { RevokeAction, RevokeHolder, RevokeReport, RevokeSettings, RevokeSubject } from "./types";
import { namesakeWarnings, scopeWarnings, spellingWarnings } from "./warnings";
import { moveMembers, narrowAgent } from "./write-agent";
import { movePin, pauseDeployment } from "./write-deployment";
import { revokeInSession } from "./write-session";

/** Each further round handles what appeared during the one before, such as a new session. */
const MAX_ROUNDS = 4;
/** A session takes several requests in a row, so many are worked on at once. The client slows down on a 429. */
const PARALLEL = 48;

type Work = (run: Run, action: RevokeAction) => Promise<void>;

const STAGES: [stage: keyof Plan, label: string, work: Work][] = [
  ["pauses", "Pausing deployments", (run, { id }) => pauseDeployment(run, id)],
  ["tools", "Narrowing agents", (run, { id }) => narrowAgent(run, id)],
  ["rosters", "Moving rosters", (run, { id }) => moveMembers(run, id)],
  ["deployments", "Moving deployments", (run, { id }) => movePin(run, id)],
  ["sessions", "Narrowing sessions", revokeInSession],
];

/** Takes capabilities from agents, and from every pin and live session that has them. `docs/incident.md` has the rules. */
export async function revokeInAccount(api: QoderClient, settings: RevokeSettings): Promise<RevokeReport> {
  const { agents: names = [], all = false, pause, archiveSessions, confirm, onProgress, signal } = settings;
  if (!settings.capabilities?.length) throw new UserError("Name at least one capability to revoke, as in Bash.");
  if (all === names.length > 0) throw new UserError("Name the agents that lose it, or say all of them, but not both.");

  const inventory = new Inventory(api);
  const stopIfInterrupted = (): void => {
    if (signal?.aborted) throw new UserError("Interrupted. Nothing was written.");
  };
  const read = (verb: string): Promise<PartialGraph> =>
    inventory.readAll((objects) => {
      // This ends each listing at its next page.
      stopIfInterrupted();
      onProgress?.(`${verb} the account: ${count(objects, "object")}`);
    });

  let { graph, unread } = await read("Reading");
  const agents = all ? undefined : findTargets(inventory.versions, names);
  const targets = agents && new Set(agents.map(({ id }) => id));
  const capabilities = await findCapabilities(inventory.versions, graph, settings.capabilities, { agents: targets });
  const scope: Scope = { capabilities, agents: targets, pause, archiveSessions };
  const warnings = new Set(spellingWarnings(graph, scope));
  const run: Run = {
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
  stopIfInterrupted();
  const planned = actionsOf(plan);
  const report = (outcome: RevokeReport["outcome"]): RevokeReport => ({
    ...{ format: 1, report: "revoke", outcome, capabilities, agents, planned },
    ...{ done: [...run.done], failures: [...run.failures], remaining, unread },
    warnings: [...warnings, ...namesakeWarnings(graph, scope), ...scopeWarnings(graph, scope)],
  });
  if (planned.length > 0 && confirm && !(await confirm(report("declined")))) return report("declined");

  for (let round = 1; round <= MAX_ROUNDS && actionsOf(plan).length > 0; round++) {
    for (const [stage, label, work] of STAGES) {
      await runStage(run, plan[stage], work, (progress) => onProgress?.(`${label}: ${progress}`));
    }
    // What was written must be reported even if the account can no longer be read.
    const again = signal?.aborted ? undefined : await read("Checking").catch(asUserError);
    if (!again || signal?.aborted) {
      remaining = unfinished(run, remaining, actionsOf(plan));
      unread = [{ part: "the account after these writes", reason: "The run was interrupted." }];
      return { ...report("incomplete"), interrupted: true };
    }
    if (again instanceof UserError) {
      [remaining, unread] = [[], [{ part: "the agents", reason: again.message }]];
      break;
    }
    ({ graph, unread } = again);
    ({ plan, remaining } = await survey());
    // An archived session is no longer listed, so one whose last turn did not stop is added here.
    const unsure = run.failures.filter(({ id }) => run.done.some((it) => it.id === id && it.action === "archive"));
    remaining.push(
      ...unsure.map(({ message: _, ...it }) => ({ ...it, capabilities, via: [], cause: "open-turn" as const })),
    );
  }
  return report(remaining.length + unread.length === 0 ? "revoked" : "incomplete");
}

/** Works on each object that the actions name, once. A failure is recorded, and does not stop the others. */
async function runStage(
  run: Run,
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
function unfinished({ done, abandoned }: Run, holders: RevokeHolder[], planned: RevokeAction[]): RevokeHolder[] {
  const keyOf = ({ id, action, pin }: RevokeAction): string => `${id} ${action} ${action === "pause" ? "" : pin?.id}`;
  const finished = new Set(done.map(keyOf));
  const actions = groupBy(planned, ({ id }) => id);
  return holders.filter(({ id }) => abandoned.has(id) || !actions.get(id)?.every((it) => finished.has(keyOf(it))));
}

/** Finds each agent by its id or its exact name. A deleted agent is found by its id while something still names it. */
function findTargets({ lastRead: agents, deleted }: AgentVersions, namesOrIds: string[]): RevokeSubject[] {
  const found = namesOrIds.map((wanted, index): RevokeSubject => {
    if (deleted.has(wanted)) return { kind: "agent", id: wanted, name: wanted };
    // What was given may be a token that was pasted in the wrong place, so only its position is repeated.
    const which = namesOrIds.length > 1 ? ` (number ${index + 1} of those given)` : "";
    const live = agents.get(wanted) ?? agentNamed([...agents.values()], wanted, which);
    if (live) return { kind: "agent", id: live.id, name: asText(live.spec.name) || live.id };
    throw new UserError(`No agent has that name or id${which}. Check its spelling, the credential and the region.`);
  });
  return [...new Map(found.map((it) => [it.id, it])).values()];
}

/** A revocation may remove the last mention of a custom tool or a server, so earlier versions count as mentions too. */
async function findCapabilities(
  versions: AgentVersions,
  graph: Graph,
  typed: string[],
  scope: Pick<Scope, "agents">,
): Promise<string[]> {
  const known = namedCapabilities(graph);
  const parse = (): string[] => [...new Set(typed.map((text) => parseCapability(text, known)))];
  try {
    return parse();
  } catch (error) {
    if (!typed.some((text) => /:|__/.test(text))) throw error;
    const edited = graph.nodes().filter((it) => it.kind === "agent" && it.version !== 1 && isTarget(scope, it.key));
    const listed = await mapInParallel(edited, ({ key }) => versions.list(key));
    const earlier = listed.flat().flatMap((version) => Object.keys(agentNodeOf(version).setup.capabilities));
    for (const name of earlier) known.add(name);
    return parse();
  }
}

/** Finds the sessions that were narrowed, but may still be in a turn that began with the capability. */
async function openTurns({ api, scope, handled }: Run, graph: Graph, holders: RevokeHolder[]): Promise<RevokeHolder[]> {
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
