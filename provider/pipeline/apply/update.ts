// What an apply tells the provider before the update, and what it reports afterwards.
import { hasUnknown, omit, withoutEmpty } from "../../core/json";
import { findPins } from "../../kinds/references";
import { compareLeaves } from "../../records/approval";
import { changedLeaves } from "../../records/leaves";
import { substitute } from "../../records/placeholders";
import type { GateRequest, StepRecord } from "../../records/types";
import { plannedObjects } from "../plan/objects";
import { type BuiltPlan, maskRow } from "../plan/plan";
import { describeObject, ownAccess } from "../plan/rows";
import type { Changes, KeptEdit, PlannedChange } from "../types";

/** Gives all that the provider may do in the update. */
export function approvalOf(plan: BuiltPlan): GateRequest {
  const approved = plan.preview.records.map(
    (record) => omit({ ...record }, record.action === "same" ? ["before"] : ["files"]) as unknown as StepRecord,
  );
  // The provider is also asked to remove an object that is gone or has another owner, and then leaves it alone.
  const removals = plan.removals.filter(({ fate }) => fate === "removed" || fate === "gone" || fate === "taken");
  return {
    mode: "update",
    approved,
    removals: removals.map(({ prior }) => prior.id),
    plannedVersions: plannedVersions(plan),
  };
}

/**
 * The version at which the plan saw each pinned agent that is adopted, or is not the stack's. The update reads those
 * again, and the provider keeps a pin from moving onto what they have gained since.
 */
function plannedVersions({ objects, access }: BuiltPlan): Record<string, number> {
  const inState = new Set(objects.filter(({ record }) => record.action !== "adopt").map(({ record }) => record.id));
  const versions = new Map<string, number>();
  for (const { kind, record } of objects) {
    for (const { id, entry } of findPins(kind, record.after ?? record.before ?? {})) {
      const live = access.before.agentAt({ agent: id, version: "latest" })?.version;
      const version = typeof entry.version === "number" ? entry.version : live;
      if (version && !inState.has(id)) versions.set(id, Math.max(version, versions.get(id) ?? 0));
    }
  }
  return Object.fromEntries(versions);
}

/**
 * Gives the rows of what the update did. `records` are those that the provider made in it. They differ from the plan's
 * where a value was not known, or where the provider kept a pin from moving. `skipped` are the rows that the update
 * had no step for, as when the program drops a new resource after the plan.
 */
export function describeResult(
  plan: BuiltPlan,
  records: Map<string, StepRecord>,
  skipped: PlannedChange[],
): Pick<Changes, "changes" | "unchanged"> {
  const objects = new Map(plan.objects.map((object) => [object.record.urn, object]));
  const lessened = new Set<string>();
  const reached = plan.report.changes.filter((row) => !skipped.includes(row));
  const changes = reached.flatMap((row): PlannedChange | PlannedChange[] => {
    const [object, actual] = [objects.get(row.urn), row.action === "delete" ? undefined : records.get(row.urn)];
    if (!object || !actual) return row;
    const { kind, record } = object;
    const approved = changedLeaves(kind, { ...record, after: substitute(record.after, actual.references ?? {}) });
    const { omitted } = compareLeaves(approved, changedLeaves(kind, actual));
    const isAsPlanned = actual.action === record.action && omitted.length === 0 && !hasUnknown(record.after);
    if (isAsPlanned) return omit({ ...row }, ["uncertain"]) as unknown as PlannedChange;
    if (omitted.length > 0) lessened.add(row.name);

    const ids = Object.entries(actual.references ?? {}).filter(([placeholder]) => objects.has(placeholder));
    const urns = new Map(ids.map(([urn, id]) => [id, urn]));
    const context = { ...plan.context, nameOf: (key: string) => plan.context.nameOf(urns.get(key) ?? key) };
    const [done] = plannedObjects([
      { ...record, ...withoutEmpty({ ...actual }), after: actual.after, uncertain: undefined },
    ]);
    const made = { ...done!, follows: actual.follows ?? [], skipsVersions: object.skipsVersions };
    const own = ownAccess(made, context);
    const access = {
      name: row.name,
      widens: own.some(({ direction }) => direction === "gain"),
      changes: own,
      reaches: [],
    };
    const removal = plan.removals.find(({ prior }) => prior.id === record.id);
    const described = describeObject(made, { ...context, access, removal });
    return described ? { ...maskRow(described, context.mask), ...(row.reaches && { reaches: row.reaches }) } : [];
  });
  const withoutLessened = ({ reaches, ...row }: PlannedChange): PlannedChange => ({
    ...row,
    ...withoutEmpty({ reaches: reaches?.filter(({ name }) => !lessened.has(name)) }),
  });
  return {
    changes: changes.map(withoutLessened),
    unchanged: plan.report.unchanged + reached.length - changes.length,
  };
}

/** The outside edits that `--on-drift keep` leaves in place. */
export function keptEdits({ objects, context }: BuiltPlan): KeptEdit[] {
  return objects
    .flatMap(({ kind: { type }, name, record: { urn, kept } }) =>
      kept ? { urn, type, name, summary: context.mask(kept) } : [],
    )
    .sort((a, b) => a.urn.localeCompare(b.urn));
}
