// Lists what an account holds that a stack could manage, from the kinds' declarations.
import { memo } from "../core/memo";
import { kinds } from "../kinds";
import type { Kind, Observed } from "../kinds/kind";
import { liveNode } from "../kinds/node";
import { isFreshScratch } from "../kinds/observe";
import type { Account } from "./account";
import { mapInParallel } from "./parallel";

export interface InventoryItem {
  kind: Kind;
  live: Observed;
  /** Its name for reports, or else its id. */
  name: string;
  /** The object that contains it, such as a credential's vault. */
  parent?: InventoryItem;
}

/**
 * Lists the live objects of the given kinds, and fails if any listing does. It leaves out what nobody declares: kinds
 * that are data, the objects that the service or a session made, and scratch objects in their first hour.
 */
export async function listConfiguration(account: Account, wanted = kinds): Promise<InventoryItem[]> {
  const listings = new Map<Kind, Promise<InventoryItem[]>>();

  const listKind = (kind: Kind): Promise<InventoryItem[]> =>
    memo(listings, kind, async () => {
      const parentKind = kinds.find(({ type }) => type === kind.remote.parent?.type);
      if (!parentKind) return listItems(account, kind);
      return (await mapInParallel(await listKind(parentKind), (parent) => listItems(account, kind, parent))).flat();
    });

  return (await Promise.all(wanted.filter(({ isData }) => !isData).map(listKind))).flat();
}

async function listItems(account: Account, kind: Kind, parent?: InventoryItem): Promise<InventoryItem[]> {
  const inside = parent && { [kind.remote.parent!.field]: parent.live.id };
  return (await account.list(kind, undefined, inside))
    .filter(({ archived, reply = {} }) => !archived && !kind.remote.isMadeByService?.(reply) && !isFreshScratch(reply))
    .map((live) => ({ kind, live, name: liveNode(kind, live).name, parent }));
}
