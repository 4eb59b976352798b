// Revokes in every account of a target. Nothing is written to any account until all were read and the user agrees.

import { agentNamed } from "../../account/agents";
import { mapInParallel } from "../../account/parallel";
import { agentNodeOf } from "../../account/versions";
import { namedCapabilities, parseCapability } from "../../model/access";
import { asUserError, UserError } from "../../model/errors";
import { asText } from "../../model/json";
import { groupBy } from "../../model/memo";
import { maskReport, withMasking } from "../../model/secret-texts";
import { inAccount, secretsOf, surveyAccounts, type Target } from "../coverage";
import type { Coverage } from "../coverage/types";
import { type AccountResult, prepareRevocation, readAccount, type Reading, stopIfInterrupted } from "./in-account";
import { isTarget, type Scope } from "./scope";
import type { RevokeReport, RevokeSettings, RevokeSubject } from "./types";
import { spellingWarnings } from "./warnings";

/** `account` is the account's name, if the report has several to tell apart. */
type Named<T> = T & { account?: string };

/** Takes capabilities from agents, and from every pin and live session that has them. `docs/incident.md` has the rules. */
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

  const survey = await surveyAccounts(target, settings, ({ api }) => readAccount(api, settings));
  const { readings, failed } = survey;
  const { agents, scope } = await findScope(readings, settings).catch((error: unknown) => {
    // A name that was not found may be in an account that could not be read.
    const gaps = failed.map(({ part, reason }) => `\nCould not read ${part}: ${reason}`);
    throw gaps.length > 0 ? new UserError(asUserError(error).message + gaps.join("")) : error;
  });
  const revocations = await Promise.all(
    readings.map(async (it) => ({ account: it.account, ...(await prepareRevocation(it, scope, settings)) })),
  );
  stopIfInterrupted(signal);

  const graphs = readings.map(({ graph }) => graph);
  const request = { agents, capabilities: [...scope.capabilities], warnings: spellingWarnings(graphs, scope) };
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
  readings: Named<Reading>[],
  { agents: names = [], all, capabilities: typed, pause, archiveSessions }: RevokeSettings,
): Promise<{ agents?: RevokeSubject[]; scope: Scope }> {
  const agents = all ? undefined : findTargets(readings, names);
  const targets = agents && new Set(agents.map(({ id }) => id));
  const capabilities = await findCapabilities(readings, typed, { agents: targets });
  return { agents, scope: { capabilities, agents: targets, pause, archiveSessions } };
}

/** Finds each agent by its id or its exact name. A deleted agent is found by its id while something still names it. */
function findTargets(readings: Named<Reading>[], namesOrIds: string[]): RevokeSubject[] {
  const targets = namesOrIds.flatMap((wanted, index) => {
    // What was given may be a token that was pasted in the wrong place, so only its position is repeated.
    const which = namesOrIds.length > 1 ? ` (number ${index + 1} of those given)` : "";
    const found = readings.flatMap(({ inventory, account }): RevokeSubject[] => {
      const { lastRead: agents, deleted } = inventory.versions;
      const agent = { kind: "agent", ...(account && { account }) } as const;
      if (deleted.has(wanted)) return [{ ...agent, id: wanted, name: wanted }];
      const live = agents.get(wanted) ?? agentNamed([...agents.values()], wanted, which);
      return live ? [{ ...agent, id: live.id, name: asText(live.spec.name) || live.id }] : [];
    });
    if (found.length > 0) return found;
    throw new UserError(`No agent has that name or id${which}. Check its spelling, the credential and the region.`);
  });
  return distinct(targets);
}

/** A revocation may remove the last mention of a custom tool or a server, so earlier versions count as mentions too. */
async function findCapabilities(readings: Reading[], typed: string[], scope: Pick<Scope, "agents">): Promise<string[]> {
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
