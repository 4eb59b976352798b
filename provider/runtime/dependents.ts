// Qoder archives or deletes an object even while others refer to it, so the provider looks for those itself.
import { type Dependent, listDependents, listReferrers } from "../account/removals";
import { errorMessage, UserError } from "../core/errors";
import { markerStack } from "../kinds/observe";
import { findReferrers, type Referrer } from "../kinds/references";
import { belongsToStack } from "../state/ownership";
import { type Job, type Run, warn } from "./run";

/** Gives the live objects that refer to `id` and that this run has not removed. A failed listing only warns. */
export async function findDependents({ kind, run }: Job, id: string): Promise<Dependent[]> {
  const found = findReferrers(kind).map((referrer) =>
    findOfKind(run, referrer, id).catch((error: unknown) => {
      // The line names no resource, so that a large destroy prints it once.
      const { noun } = referrer.kind;
      run.print(`warning: could not check whether any ${noun} uses what this run removes. ${errorMessage(error)}`);
      return [];
    }),
  );
  return (await Promise.all(found)).flat();
}

async function findOfKind(run: Run, referrer: Referrer, id: string): Promise<Dependent[]> {
  const stillRefers = async (dependent: Dependent): Promise<boolean> => {
    if (run.notes.isRemoved(dependent.id)) return false;
    // Only this program's own objects can have been updated by the run since it listed them.
    if (!run.notes.isClaimed(dependent.id)) return true;
    const live = await run.account.get(referrer.kind, { id: dependent.id, spec: {} });
    return live !== undefined && !live.archived && referrer.idsIn(live.spec).includes(id);
  };
  const all = await listReferrers(run.account, referrer, run.listings.referrersAtDelete);
  const referring = all.filter(({ targets }) => targets.includes(id));
  const verdicts = await Promise.all(referring.map(stillRefers));
  return referring.filter((_, index) => verdicts[index]);
}

/**
 * Keeps a replaced object until the stack's own objects have moved to its successor. Under `--target` and
 * `--continue-on-error` the engine deletes it even if it skipped their updates.
 */
export function refuseIfStillUsed({ run }: Job, id: string, owner: string, dependents: Dependent[]): void {
  const { createdId, prior } = run.notes.resource(owner);
  const current = createdId ?? prior?.id ?? id;
  const own = dependents.filter(({ marker }) => belongsToStack(marker, markerStack(owner)));
  if (current === id || own.length === 0) return;
  throw new UserError(
    `${id} was replaced by ${current}, but is kept for now, since it is still named by ${describe(own, owner)}. ` +
      "Run `pulumi up` for the whole stack to move its users. One that ignores the change must be updated by hand.",
  );
}

export function warnOfDependents(job: Job, id: string, owner: string, dependents: Dependent[]): void {
  if (dependents.length === 0) return;
  warn(
    job,
    `removed ${id}, which is still named by ${describe(dependents, owner)}. ` +
      `Update or archive ${dependents.length > 1 ? "them" : "it"}, since new sessions may fail.`,
  );
}

const describe = (dependents: Dependent[], owner: string): string =>
  listDependents(dependents, ({ marker }) => belongsToStack(marker, markerStack(owner)));
