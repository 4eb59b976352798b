// An apply reaches new sessions and the stack's own pins only. This file warns of what it leaves behind. It reads the
// account again, since the plan's read lacks the sessions that began while the update ran.

import { errorMessage } from "../../model/errors";
import type { Removal } from "../../operations/revoke/leftovers";
import { withAccounts } from "../engine/accounts";
import type { Engine } from "../engine/engine";
import type { Step } from "../engine/events";
import { findKindByType } from "../engine/names";
import type { PlannedChange } from "../types";

/** The kinds that a session names. */
const NAMED_BY_SESSIONS = ["agent", "environment", "vault", "memoryStore", "file", "skill"];

/**
 * Warns of what still holds a capability that the update took away, and of the live sessions that name an object that
 * it ended. An update that did neither makes no request here. The update is done, so a failure is only a warning.
 */
export async function warnOfHolders(
  engine: Engine,
  steps: readonly Step[],
  changes: readonly PlannedChange[],
  warn: (warning: string) => void,
): Promise<void> {
  const removals = changes.flatMap((change) => removalIn(change, steps) ?? []);
  if (removals.length === 0) return;
  await withAccounts(engine, async (accounts) => {
    const { findLeftovers } = await import("../../operations/revoke/leftovers.js");
    // The state now has the provider of each resource that is left.
    for (const [{ api }, own] of await accounts.group(removals)) {
      for (const warning of await findLeftovers(api, own)) warn(warning);
    }
  }).catch((error: unknown) => {
    warn(`could not check what still holds or names what this apply removed. ${errorMessage(error)}`);
  });
}

function removalIn(change: PlannedChange, steps: readonly Step[]): (Removal & { provider?: string }) | undefined {
  const { id, name, action, capabilities } = change;
  const ends = action === "delete" || action === "replace";
  const lost = ends ? [] : capabilities.changes.filter(({ to }) => to === "off").map((it) => it.name);
  if (!id || (!ends && lost.length === 0)) return undefined;
  const step = steps.find(({ urn, old }) => urn === change.urn && (!ends || old?.id === id));
  const kind = step && findKindByType(step.type);
  if (!step || !NAMED_BY_SESSIONS.includes(kind?.node.kind ?? "") || (ends && step.old?.retainOnDelete))
    return undefined;
  return { provider: (step.new ?? step.old ?? step).provider, id, name, ...(!ends && { lost }) };
}
