// Revokes in every account of a target. Nothing is written to any account until all were read and the user agrees.

import { namedCapabilities, parseCapability } from "../../access";
import { ambiguousName, asCandidates, matchName, unknownName } from "../../account/names";
import { mapInParallel } from "../../account/parallel";
import { agentNodeOf } from "../../account/versions";
import { asUserError, UserError } from "../../core/errors";
import { groupBy } from "../../core/memo";
import { maskReport, withMasking } from "../../core/secret-texts";
import { agent } from "../../kinds/agent";
import { compareWithLock, inAccount, secretsOf, surveyAccounts, type Target, type TargetAccount } from "../coverage";
import type { Coverage } from "../coverage/types";
import { type AccountResult, type FirstRead, prepareRevocation, readAccount, stopIfInterrupted } from "./in-account";
import { isTarget, type RevokeScope } from "./scope";
import type { RevokeReport, RevokeSettings, RevokeSubject } from "./types";
import { spellingWarnings } from "./warnings";

/** `account` is the account's name, if the report has several to tell apart. */
type Named<T> = T & { account?: string };

type AccountReading = Named<FirstRead> & Pick<TargetAccount, "objects">;

/** Takes capabilities from agents, and from every pin and live session that has them. */
export function revokeInAccounts(target: Target, settings: RevokeSettings): Promise<RevokeReport> {
  const { confirm } = settings;
  return withMasking(secretsOf(target), (mask) =>
    revokeAndReport(target, { ...settings, confirm: confirm && ((plan) => confirm(maskReport(plan, mask))) }),
  );
}

async function revokeAndReport(target: Target, settings: RevokeSettings): Promise<RevokeReport> {
  const { agents: names = [], all = false, confirm, signal } = settings;
  if (!settings.capabilities?.length) throw new UserError("Name at least one capability to revoke, as in Bash.");
  if (all === names.length > 0) throw new UserError("Name the agents that lose it, or say all of them, but not both.");

  const survey = await surveyAccounts(target, settings, async ({ api, objects }) => ({
    ...(await readAccount(api, settings)),
    objects,
  }));
  const { readings, failed } = survey;
  const { agents, scope, namesakes } = await findScope(readings, settings).catch((error: unknown) => {
    // A name that was not found may be in an account that could not be read.
    const gaps = failed.map(({ part, reason }) => `\nCould not read ${part}: ${reason}`);
    throw gaps.length > 0 ? new UserError(asUserError(error).message + gaps.join("")) : error;
  });
  const revocations = await Promise.all(
    readings.map(async (it) => ({ account: it.account, ...(await prepareRevocation(it, scope, settings)) })),
  );
  stopIfInterrupted(signal);

  const graphs = readings.map(({ graph }) => graph);
  const locked = compareWithLock(target, scope.capabilities);
  const warnings = [...namesakes, ...locked.warnings, ...spellingWarnings(graphs, locked.notLocked)];
  const request = { agents, capabilities: [...scope.capabilities], warnings };
  if (confirm && revocations.some(({ plan }) => plan.planned.length > 0)) {
    const plans = revocations.map(({ account, plan }) => ({ account, ...plan }));
    const report = combine(request, plans, await survey.coverage());
    if (!(await confirm({ ...report, outcome: "declined" }))) return { ...report, outcome: "declined" };
  }
  const results = await Promise.all(revocations.map(async ({ account, write }) => ({ account, ...(await write()) })));
  return combine(request, results, await survey.coverage());
}

/** Ids differ between accounts, so one scope serves them all. */
async function findScope(
  readings: AccountReading[],
  { agents: names = [], all, capabilities: typed, pause, archiveSessions }: RevokeSettings,
): Promise<{ agents?: RevokeSubject[]; scope: RevokeScope; namesakes: string[] }> {
  const { agents, namesakes } = all ? { agents: undefined, namesakes: [] } : findTargets(readings, names);
  const targets = agents && new Set(agents.map(({ id }) => id));
  const capabilities = await findCapabilities(readings, typed, { agents: targets });
  return { agents, namesakes, scope: { capabilities, agents: targets, pause, archiveSessions } };
}

/**
 * A name may fit one agent in each account. A deleted agent is found while something still names it. `namesakes` warns of
 * each agent that has a given name, and is left alone because the stack has an agent of that name or stem.
 */
function findTargets(readings: AccountReading[], names: string[]): { agents: RevokeSubject[]; namesakes: string[] } {
  const candidates = readings.flatMap(({ inventory: { versions }, objects, account }) => {
    const addressOf = (id: string): string | undefined => objects.find((own) => own.id === id)?.address;
    const deleted = [...versions.deleted].map((id) => ({ id, name: id, address: addressOf(id), archived: true }));
    return [...asCandidates(agent, versions.lastRead.values(), objects), ...deleted].map((it) => ({ ...it, account }));
  });
  const found = names.flatMap((given, index) => {
    const wording = { noun: "agent", which: names.length > 1 ? ` (number ${index + 1} of those given)` : "" };
    const matches = matchName(given, candidates);
    if (matches.length === 0) throw unknownName(given, candidates, wording);
    const twins = [...groupBy(matches, ({ account }) => account ?? "").values()].find(({ length }) => length > 1);
    if (twins) throw ambiguousName(twins, wording);
    return matches;
  });
  const isFound = new Set(found.map(({ id }) => id));
  return {
    agents: distinct(found.map(({ id, name, account }) => ({ kind: "agent", ...(account && { account }), id, name }))),
    namesakes: candidates
      .filter(({ id, name, archived }) => !archived && !isFound.has(id) && names.includes(name))
      .map(({ id, name }) => `${id} is named ${name} too, but is not the stack's. To include it, give its id.`),
  };
}

/** A revocation may remove the last mention of a custom tool or a server, so earlier versions count as mentions too. */
async function findCapabilities(
  readings: FirstRead[],
  typed: string[],
  scope: Pick<RevokeScope, "agents">,
): Promise<string[]> {
  const known = new Set(readings.flatMap(({ graph }) => [...namedCapabilities(graph)]));
  const parse = (): string[] => [...new Set(typed.map((text) => parseCapability(text, known)))];
  try {
    return parse();
  } catch (error) {
    if (!typed.some((text) => /:|__/.test(text))) throw error;
    for (const { graph, inventory } of readings) {
      const edited = graph.nodes().filter((it) => it.kind === "agent" && it.version !== 1 && isTarget(scope, it.key));
      const listed = await mapInParallel(edited, ({ key }) => inventory.versions.list(key));
      const earlier = listed.flat().flatMap((version) => Object.keys(agentNodeOf(version).setup.capabilities));
      for (const name of earlier) known.add(name);
    }
    return parse();
  }
}

/** Two credentials may see one workspace, and then both report its objects. The first one's entries are kept. */
function distinct<T extends RevokeSubject>(entries: T[]): T[] {
  return [...groupBy(entries, (it) => JSON.stringify({ ...it, account: "" })).values()].map(([first]) => first!);
}

function combine(
  { capabilities, agents, warnings }: Pick<RevokeReport, "capabilities" | "agents" | "warnings">,
  results: Named<AccountResult>[],
  { stack, accounts, unread: uncovered }: Coverage,
): RevokeReport {
  const gather = <T extends RevokeSubject>(list: (result: AccountResult) => T[]): T[] =>
    results.length === 1 && !results[0]!.account
      ? list(results[0]!)
      : distinct(results.flatMap((result) => list(result).map((it) => ({ ...it, account: result.account }))));
  const remaining = gather((it) => it.remaining);
  const unread = [...uncovered, ...results.flatMap(({ account, unread }) => inAccount(account, unread))];
  return {
    ...{ format: 1, report: "revoke", stack, accounts },
    outcome: remaining.length + unread.length === 0 ? "revoked" : "incomplete",
    ...(results.some(({ interrupted }) => interrupted) && { interrupted: true }),
    ...{ capabilities, agents, planned: gather((it) => it.planned), done: gather((it) => it.done) },
    ...{ failures: gather((it) => it.failures), remaining, unread },
    warnings: [...new Set([...warnings, ...results.flatMap((it) => it.warnings)])],
  };
}
