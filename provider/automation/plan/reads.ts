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

export interface Reads {
  /** What is known of the accounts, as they are now. */
  known: Graph;
  removals: PlannedRemoval[];
  warnings: string[];
}

type Accounts = Pick<StackAccounts, "open" | "ofStored">;

export async function readForPlan(
  preview: Preview,
  objects: PlannedObject[],
  accounts: Accounts,
  forcedIds?: string[],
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
      for (const { resource, refusal } of removals) {
        if (refusal) warnings.push(`${resource.name}: an apply would stop here. ${refusal}`);
      }
      const footprint = { objects: part.objects, ended: endedNodes(removals) };
      const [known] = await Promise.all([
        readAccess(account, footprint, warnings),
        refuseMissingModels(account.api, part.objects),
      ]);
      return { known, removals };
    }),
  );
  return {
    known: joinGraphs(reads.map(({ known }) => known)),
    removals: reads.flatMap(({ removals }) => removals),
    warnings,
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

async function readAccess({ api }: Account, footprint: Footprint, warnings: string[]): Promise<Graph> {
  const read = needsAccount(footprint) ? readKnown : rewrittenObjects(footprint).length > 0 && readUsers;
  if (!read) return new Graph([]);
  requireCredential(api);
  const reader = new GraphReader(api);
  const known = await read(footprint, reader).catch(ifUserError(undefined));
  for (const { part, reason } of reader.unread) {
    warnings.push(`The plan could not read ${part}, so it may not name all that a change reaches. ${reason}`);
  }
  return known ?? new Graph([]);
}
