// An apply reaches new sessions and the stack's own pins only. This file warns of what it leaves behind. It reads the
// account again, since the plan's read lacks the sessions that began while the update ran.

import type { Account } from "../../account/account";
import type { Removal } from "../../commands/revoke/leftovers";
import { errorMessage } from "../../core/errors";
import { groupBy } from "../../core/memo";
import type { Kind } from "../../kinds/kind";
import type { BuiltPlan, PlanSetting } from "../plan/plan";
import type { PlannedChange } from "../types";

const isNamedBySessions = ({ node }: Kind): boolean =>
  ["agent", "environment", "vault", "memoryStore", "file", "skill"].includes(node.kind);

/**
 * Warns of what still has a capability that the update took away, and of the live sessions that name an object that
 * it ended. An update that did neither makes no request here. The update is done, so a failure is only a warning.
 */
export async function warnOfHolders(
  { objects, removals, preview }: BuiltPlan,
  changes: readonly PlannedChange[],
  accounts: PlanSetting["accounts"],
  warn: (warning: string) => void,
): Promise<void> {
  const records = new Map(objects.map(({ record }) => [record.urn, record]));
  const ended = new Map(
    removals.filter(({ kind, fate }) => fate === "removed" && isNamedBySessions(kind)).map((it) => [it.prior.id, it]),
  );
  const found = changes.flatMap(({ urn, id, name, action, capabilities }): (Removal & { account: Account })[] => {
    if (action === "delete" || action === "replace")
      return id && ended.has(id) ? [{ id, name, account: ended.get(id)!.account }] : [];
    const [record, lost] = [
      records.get(urn),
      capabilities.changes.filter(({ to }) => to === "off").map((it) => it.name),
    ];
    return record?.id && lost.length > 0
      ? [{ id: record.id, name, lost, account: accounts.open(preview.accounts.get(record.account)!) }]
      : [];
  });
  if (found.length === 0) return;
  try {
    const { findLeftovers } = await import("../../commands/revoke/leftovers.js");
    for (const [{ api }, own] of groupBy(found, ({ account }) => account)) {
      for (const warning of await findLeftovers(api, own)) warn(warning);
    }
  } catch (error) {
    warn(`could not check what still holds or names what this apply removed. ${errorMessage(error)}`);
  }
}
