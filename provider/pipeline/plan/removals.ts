// A preview asks no provider about a delete, so the plan reads those objects itself, and says what will really happen.
import type { Node } from "../../access";
import type { Account } from "../../account/account";
import { mapInParallel } from "../../account/parallel";
import { type ReferrerListings, type RemovalScope, whyRemovalIsRefused } from "../../account/removals";
import type { QoderClient } from "../../api/client";
import { UserError } from "../../core/errors";
import { printable } from "../../core/text";
import type { Observed } from "../../kinds/kind";
import { liveNode } from "../../kinds/node";
import { markerStack } from "../../kinds/observe";
import { describeOwner } from "../../state/ownership";
import { expectedMarker } from "../../state/record";
import type { PlannedObject } from "./objects";
import type { Removal } from "./preview";

export interface PlannedRemoval extends Removal {
  /**
   * - `removed`: the object is archived or deleted.
   * - `gone`: someone has done that already.
   * - `retained`: `retainOnDelete` keeps it.
   * - `renamed`: another resource of the program adopts it.
   * - `taken`: it has another owner now, and is left alone.
   */
  fate: "removed" | "gone" | "retained" | "renamed" | "taken";
  live?: Observed;
  account: Account;
  /** Why the provider would refuse the removal. */
  refusal?: string;
}

export function requireCredential({ settings }: QoderClient): void {
  if (settings.credential) return;
  throw new UserError(
    "No Qoder credential is set, so the plan cannot read what its changes reach. Set QODER_ACCESS_TOKEN, or qoder:token in " +
      "the stack's config. With Pulumi ESC, put qoder:token under pulumiConfig, or run this command in `pulumi env run`.",
  );
}

export async function readRemovals(
  account: Account,
  removals: Removal[],
  objects: PlannedObject[],
): Promise<PlannedRemoval[]> {
  const adopted = new Set(objects.filter(({ record }) => record.action === "adopt").map(({ record }) => record.id));
  const toRead = removals.filter(
    ({ isRetained, prior }) => !isRetained && !prior.header.gone && !adopted.has(prior.id),
  );
  if (toRead.length > 0) requireCredential(account.api);
  const found = await account.getMany(toRead.map(({ kind, prior }) => ({ kind, ...prior })));
  for (const { kind, prior } of toRead) if (!found.has(prior.id)) await account.confirmDeleted(kind, prior);

  return removals.map((removal) => {
    const { id, header } = removal.prior;
    const live = found.get(id);
    const fate = ((): PlannedRemoval["fate"] => {
      if (adopted.has(id)) return "renamed";
      if (removal.isRetained) return "retained";
      if (!live || live.archived) return "gone";
      return live.marker && live.marker !== expectedMarker(header) ? "taken" : "removed";
    })();
    return { ...removal, fate, live, account };
  });
}

/** Asks of each removal what the provider will ask at the delete. `objects` are all that stay in the stack. */
export async function withRefusals(
  removals: PlannedRemoval[],
  objects: PlannedObject[],
  forcedIds: string[] | undefined,
): Promise<PlannedRemoval[]> {
  const removed = new Set(removals.filter(({ fate }) => fate === "removed").map(({ prior }) => prior.id));
  const records = new Map(objects.map(({ record }) => [record.id, record]));
  const listings: ReferrerListings = new Map();
  return mapInParallel(removals, async (removal) => {
    const { kind, prior, live, fate, account } = removal;
    // A replacement that may not happen is left to the update, which checks before it writes.
    if (fate !== "removed" || !live || records.get(prior.id)?.uncertain) return removal;
    const isManaged: RemovalScope["isManaged"] = ({ id }) =>
      removed.has(id) || (kind.removal.guards === "users" && records.has(id));
    return {
      ...removal,
      refusal: await whyRemovalIsRefused(account, { kind, prior, live }, { isManaged, forcedIds, listings }),
    };
  });
}

export const endedNodes = (removals: PlannedRemoval[]): Node[] =>
  removals.flatMap(({ kind, live, fate, resource: { name } }) =>
    live && fate === "removed" ? liveNode(kind, live, { name }) : [],
  );

/** Says what happens to the object, as in "is archived, and loses its memories". */
export function describeRemoval({ kind, prior, live, fate, cause }: PlannedRemoval, isUncertain = false): string {
  const leaves = cause === "replace" ? (isUncertain ? "may be replaced" : "is replaced") : "leaves the stack";
  if (fate === "retained" || fate === "renamed") return `${leaves}, and the object is kept`;
  if (fate === "gone") return `${leaves}; its ${kind.noun} is gone already`;
  if (fate === "taken")
    return `${leaves}, and the object stays with ${describeOwner(live?.marker ?? "", prior.header.owner)}`;
  const removed = `${cause === "old-copy" ? "its old copy is" : "is"} ${prior.controls.onDelete}d`;
  const loss = kind.removal.loses ? `, and ${isUncertain ? "would lose" : "loses"} ${kind.removal.loses}` : "";
  return (cause === "replace" ? leaves : removed) + loss;
}

/**
 * Refuses a name or a path that another object has, since the service would refuse it midway. The engine deletes only
 * after it has created, so even an object that this plan deletes is in the way.
 */
export function refuseClashes(objects: PlannedObject[], removals: PlannedRemoval[]): void {
  const byId = new Map(objects.map(({ record }) => [record.id, record]));
  const errors = objects.flatMap(({ kind, name, record: { clash } }) => {
    if (!clash) return [];
    const [other, removal] = [byId.get(clash.id), removals.find(({ prior }) => prior.id === clash.id)];
    const start = `${name}: its ${clash.field} is already that of`;
    if (removal?.cause === "delete") {
      const old = removal.resource.name;
      return (
        `${start} ${old}, which Pulumi would remove only after it has written this one. If this is a rename, add the ` +
        `old name, ${JSON.stringify(old)}, to aliases. Otherwise remove ${old} in an apply of its own first.`
      );
    }
    // An object that this plan changes or replaces may give its name up in time.
    if (!clash.isEnforced || removal || other?.after) return [];
    if (other) return `${start} another resource of this stack. Change one of the two.`;
    const stack = clash.marker && markerStack(clash.marker);
    return stack
      ? `${start} the ${kind.noun} ${clash.id}, which belongs to the stack ${stack}. Choose another ${clash.field}, such as one with this stack's name in it.`
      : `${start} the ${kind.noun} ${clash.id}. Choose another ${clash.field}, or set adoptId: "${clash.id}" to take that one over.`;
  });
  if (errors.length > 0) throw new UserError(errors.map(printable).join("\n"));
}
