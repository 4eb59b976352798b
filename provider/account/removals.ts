// Qoder archives or deletes an object whatever it contains and whoever uses it, and nothing can be brought back.
// The provider and `plan` both ask here whether a removal would lose something that the stack does not declare.
import { listed } from "../access/sentences";
import { errorMessage, UserError } from "../core/errors";
import { asText } from "../core/json";
import { memo } from "../core/memo";
import { kinds } from "../kinds";
import type { Kind, Observed } from "../kinds/kind";
import { findReferrers, type Referrer } from "../kinds/references";
import { isEdited } from "../state/applied-text";
import type { PriorRecord } from "../state/record";
import type { Account } from "./account";

/** A live object, with the ids to which it refers. */
export type Dependent = Pick<Observed, "id" | "marker"> & { noun: string; name: string; targets: string[] };

/** For each kind that has been listed, its live objects that refer to others. */
export type ReferrerListings = Map<Kind, Promise<Dependent[]>>;

export interface Removal {
  kind: Kind;
  /** The resource as the state records it. */
  prior: PriorRecord;
  /** The object as it is now. */
  live: Observed;
}

export interface RemovalScope {
  /** Whether the stack itself removes or keeps managing an object that is inside the removed one, or that names it. */
  isManaged: (object: Pick<Observed, "id" | "marker">) => boolean;
  /** The ids in `QODER_FORCE_DESTROY`. */
  forcedIds?: readonly string[];
  /** Share this between removals, so that each kind is listed once. */
  listings: ReferrerListings;
}

/** Reads the comma-separated ids of `QODER_FORCE_DESTROY`. */
export const forcedIdsIn = (env: Record<string, string | undefined>): string[] =>
  env.QODER_FORCE_DESTROY?.match(/[^\s,]+/g) ?? [];

/** Gives the error for a removal that must be refused: one that would lose something, or that cannot be checked. */
export async function whyRemovalIsRefused(
  account: Account,
  removal: Removal,
  scope: RemovalScope,
): Promise<string | undefined> {
  const { kind, prior } = removal;
  if (!kind.removal.guards || prior.controls.forceDestroy || scope.forcedIds?.includes(prior.id)) return undefined;
  const subject = `Removing the ${kind.noun} ${prior.id}`;
  const remedy =
    `To remove it anyway, set QODER_FORCE_DESTROY=${prior.id} for one run, or apply forceDestroy: true first. ` +
    "To keep it without managing it, apply retainOnDelete first.";
  try {
    const loss = await findLoss(account, removal, scope);
    const rename = "If you only renamed the resource or its file, give the old name in aliases.";
    return loss && `${subject} would ${loss}, so it is left as it is. ${rename} ${remedy}`;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const cause = errorMessage(error);
    return `${subject} may lose what this stack does not declare, and the check failed, so it is left as it is. ${cause} ${remedy}`;
  }
}

async function findLoss(account: Account, removal: Removal, scope: RemovalScope): Promise<string | undefined> {
  const { kind, prior, live } = removal;
  if (kind.removal.guards === "edits") {
    return isEdited(kind, prior, live) ? "lose an edit to its text that the program does not have" : undefined;
  }
  if (kind.removal.guards === "users") {
    const referring = await Promise.all(
      findReferrers(kind).map((each) => listReferrers(account, each, scope.listings)),
    );
    const users = referring.flat().filter((user) => user.targets.includes(prior.id) && !scope.isManaged(user));
    const count = users.length === 1 ? "1 object" : `${users.length} objects`;
    return users.length > 0 ? `break ${count} outside this stack: ${listDependents(users)}` : undefined;
  }
  const child = kinds.find(({ remote }) => remote.parent?.type === kind.type)!;
  const inside = await account.list(child, undefined, { [child.remote.parent!.field]: prior.id });
  const { length } = inside.filter((object) => !object.archived && !scope.isManaged(object));
  const noun = length === 1 ? child.noun : `${child.noun.replace(/y$/, "ie")}s`;
  return length > 0 ? `lose ${length} ${noun} that this stack does not declare` : undefined;
}

/** Lists the live objects of one kind that refer to others. */
export function listReferrers(account: Account, referrer: Referrer, listings: ReferrerListings): Promise<Dependent[]> {
  const { noun } = referrer.kind;
  return memo(listings, referrer.kind, async () =>
    (await account.list(referrer.kind))
      .filter(({ archived }) => !archived)
      .map(({ id, marker, spec }) => ({ id, marker, noun, name: asText(spec.name), targets: referrer.idsIn(spec) }))
      .filter(({ targets }) => targets.length > 0),
  );
}

const MAX_NAMED = 10;

/** Names the first few dependents, and counts the rest. One of the stack's own goes by its id, as its name may be secret. */
export function listDependents(dependents: Dependent[], isOwn?: (dependent: Dependent) => boolean): string {
  const named = dependents.map((dependent) => {
    const { noun, id, name } = dependent;
    return isOwn?.(dependent) ? `the ${noun} ${id} of this stack` : `the ${noun} ${JSON.stringify(name)} (${id})`;
  });
  return listed(named, MAX_NAMED);
}
