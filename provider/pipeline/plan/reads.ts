// All that a plan asks of the service beyond the provider's own reads.
import { Graph } from "../../access";
import type { Account } from "../../account/account";
import { GraphReader } from "../../account/graph";
import type { QoderClient } from "../../api/client";
import { ifUserError, UserError } from "../../core/errors";
import { isMasked, known, knownEntries, type Planned } from "../../core/fields";
import { isObject, UNKNOWN } from "../../core/json";
import { memo } from "../../core/memo";
import { printable } from "../../core/text";
import type { AgentSpec } from "../../kinds/agent/definition";
import { providerTag } from "../../state/ownership";
import type { StackAccounts } from "../engine/accounts";
import { type Footprint, joinGraphs, needsAccount, readKnown, readUsers, rewrittenObjects } from "./graphs";
import type { PlannedObject } from "./objects";
import type { Preview, Removal } from "./preview";
import { endedNodes, type PlannedRemoval, readRemovals, requireCredential, withRefusals } from "./removals";
import { changesModelOrLabels, type PlanRules, readReferences } from "./rules";

export interface Reads {
  /** What is known of the accounts, as they are now. */
  known: Graph;
  removals: PlannedRemoval[];
  warnings: string[];
  /** Some agents, deployments or sessions outside the stack could not be listed. */
  missesSubjects: boolean;
}

type Accounts = Pick<StackAccounts, "open" | "ofStored">;

export async function readForPlan(
  preview: Preview,
  objects: PlannedObject[],
  { accounts, forcedIds, rules }: { accounts: Accounts; forcedIds?: string[]; rules?: PlanRules },
): Promise<Reads> {
  type Part = { objects: PlannedObject[]; removals: Removal[] };
  const parts = new Map<Account, Part>();
  const partOf = (account: Account): Part => memo(parts, account, () => ({ objects: [], removals: [] }));
  for (const object of objects)
    partOf(accounts.open(preview.accounts.get(object.record.account)!)).objects.push(object);
  for (const removal of preview.removals) partOf(await accountOf(removal, preview, accounts)).removals.push(removal);

  const warnings: string[] = [];
  const reads = await Promise.all(
    [...parts].map(async ([account, part]) => {
      const removals = await withRefusals(await readRemovals(account, part.removals, objects), objects, forcedIds);
      const footprint = { objects: part.objects, ended: endedNodes(removals) };
      const [access] = await Promise.all([
        readAccess(account, footprint, warnings, rules !== undefined),
        refuseMissingModels(account.api, part.objects),
      ]);
      return { ...access, removals };
    }),
  );
  return {
    known: joinGraphs(reads.map(({ known }) => known)),
    removals: reads.flatMap(({ removals }) => removals),
    warnings,
    missesSubjects: reads.some(({ missesSubjects }) => missesSubjects),
  };
}

/** No provider is asked about a delete, so its account is one that another resource reported, or the state's. */
async function accountOf(removal: Removal, preview: Preview, accounts: Accounts): Promise<Account> {
  const { owner, account } = removal.prior.header;
  const isUnderProvider = providerTag(owner) !== "";
  const reported =
    preview.accounts.get(account) ??
    [...preview.accounts.values()].find(({ provider }) => !provider && !isUnderProvider);
  return reported ? accounts.open(reported) : accounts.ofStored(removal);
}

async function readAccess(
  { api }: Account,
  footprint: Footprint,
  warnings: string[],
  hasRules: boolean,
): Promise<Pick<Reads, "known" | "missesSubjects">> {
  const isWhole = needsAccount(footprint) || (hasRules && changesModelOrLabels(footprint));
  const read = isWhole ? readKnown : rewrittenObjects(footprint).length > 0 && readUsers;
  if (!read && !hasRules) return { known: new Graph([]), missesSubjects: false };
  requireCredential(api);
  const reader = new GraphReader(api);
  let known = read ? await read(footprint, reader).catch(ifUserError(undefined)) : undefined;
  if (hasRules && !isWhole) known = await readReferences(footprint, reader, known);
  for (const { part, reason } of reader.unread) {
    warnings.push(`The plan could not read ${part}, so it may not name all that a change reaches. ${reason}`);
  }
  const missesSubjects = [...reader.unlisted].some((kind) => ["agent", "deployment", "session"].includes(kind));
  return { known: known ?? new Graph([]), missesSubjects };
}

// A plain preview asks the service nothing, so it is the plan that finds a model which the account lacks.

/** An agent's own model, and that of its advisor. One that is secret or unknown is left to the service. */
function modelsIn({ model, multiagent }: Planned<AgentSpec> = {}): string[] {
  const advisors = knownEntries(known(multiagent)?.agents).flatMap((member) =>
    "model" in member ? [member.model] : [],
  );
  const ids = [model, ...advisors].map((each) => (isObject(each) ? each.id : each));
  return ids.filter((id) => typeof id === "string").filter((id) => id !== UNKNOWN && !isMasked(id));
}

/** A model that has been retired since it was set must not block other changes. */
function modelsBeingSet({ record: { action, before, after } }: PlannedObject): string[] {
  const had = action === "replace" ? [] : modelsIn(before);
  return modelsIn(after).filter((id) => !had.includes(id));
}

/** A list that cannot be read refuses nothing. */
async function refuseMissingModels(api: QoderClient, objects: PlannedObject[]): Promise<void> {
  const wanted = objects.flatMap((object) => modelsBeingSet(object).map((id) => ({ id, name: object.name })));
  if (wanted.length === 0) return;
  const listed = await api.list("/models", { limit: undefined }).catch(ifUserError([]));
  const available = listed.filter((model) => model.is_enabled !== false).flatMap(({ id }) => id ?? []);
  const missing = wanted.filter(({ id }) => listed.length > 0 && !available.includes(id));
  if (missing.length === 0) return;
  const lines = missing.map(({ id, name }) => `${name}: this account has no model "${id}".`);
  throw new UserError([...lines, `Set model to one of: ${available.join(", ")}.`].map(printable).join("\n"));
}
