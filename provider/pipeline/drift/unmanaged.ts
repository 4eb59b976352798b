import { dayOf, exceptionFor, isInForce } from "../../access/rules/exceptions";
import type { RuleSet } from "../../access/rules/types";
import type { Account } from "../../account/account";
import { type InventoryItem, listConfiguration } from "../../account/inventory";
import { memo } from "../../core/memo";
import { agent } from "../../kinds/agent";
import type { Kind, Observed } from "../../kinds/kind";
import { referencedIds } from "../../kinds/references";
import { belongsToStack } from "../../state/ownership";
import type { ExportedState } from "../engine/engine";
import type { ManagedResource } from "../engine/state";
import type { DriftOptions, DriftReport, UnmanagedObject } from "../types";

/** Lists the objects that the options ask about: those of every kind, the agents, or none. */
export async function listCandidates(account: Account, options: DriftOptions): Promise<InventoryItem[]> {
  if (options.account) return listConfiguration(account);
  return options.unmanaged ? listConfiguration(account, [agent]) : [];
}

/** The candidates as `Account.getMany` takes them, so that no collection is listed twice. */
export function byKind(candidates: InventoryItem[]): Map<Kind, Observed[]> {
  const listed = new Map<Kind, Observed[]>();
  for (const { kind, live } of candidates) memo(listed, kind, () => []).push(live);
  return listed;
}

/**
 * Gives the ids that the program names without managing their objects: an `external` entry of an adopt file, an id in code,
 * or a `.get`. They come from what was applied, so an object that someone has mounted in the console is not among them.
 */
export function idsInUse(managed: readonly ManagedResource[], state: ExportedState): Set<string> {
  const named = managed.flatMap(({ kind, applied }) =>
    (kind.references ?? []).flatMap((it) => referencedIds(applied.spec, it)),
  );
  const lookups = (state.resources ?? []).flatMap(({ external, id = "" }) => (external ? [id] : []));
  return new Set([...named, ...lookups]);
}

/**
 * Lists the objects that the state lacks, if they have this stack's marker, or have none and are not in use by the stack.
 * `stack` is `<project>/<stack>`.
 */
export function findUnmanaged(
  candidates: InventoryItem[],
  idsInState: Set<string>,
  inUse: Set<string>,
  stack: string,
): UnmanagedObject[] {
  return candidates
    .filter(
      ({ live: { id, marker } }) => !idsInState.has(id) && (marker ? belongsToStack(marker, stack) : !inUse.has(id)),
    )
    .map(({ kind, live: { id, marker }, name, parent }) => ({
      type: kind.type,
      id,
      name,
      orphan: marker !== undefined,
      ...(parent && { parent: { type: parent.kind.type, id: parent.live.id, name: parent.name } }),
    }));
}

/** Sets apart the objects whose id has an exception to `unmanaged` that has not expired. */
export function applyExceptions(
  objects: UnmanagedObject[],
  ruleSet?: RuleSet,
): Pick<DriftReport, "unmanaged" | "excepted"> {
  const sorted: ReturnType<typeof applyExceptions> = { unmanaged: [], excepted: [] };
  for (const object of objects) {
    const exception = ruleSet && exceptionFor(ruleSet, "unmanaged", [object.id]);
    if (isInForce(exception, dayOf(Date.now()))) sorted.excepted.push({ ...object, exception: exception! });
    else sorted.unmanaged.push(object);
  }
  return sorted;
}
