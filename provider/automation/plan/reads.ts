// All that a plan asks of the service beyond the provider's own reads.
import type { Account } from "../../account/account";
import { GraphReader } from "../../account/graph";
import { Graph } from "../../model/access";
import { ifUserError } from "../../model/errors";
import { memo } from "../../model/memo";
import { providerTag } from "../../state/ownership";
import type { StackAccounts } from "../engine/accounts";
import { type Footprint, joinGraphs, needsAccount, readKnown, readUsers, rewrittenObjects } from "./graphs";
import { refuseMissingModels } from "./models";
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
