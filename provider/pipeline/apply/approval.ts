// A saved or confirmed plan approves its changes, each from and to the values that it shows, and the access that it shows.
// These functions compare the apply's own plan with it. The provider then checks each write against the apply's own plan.
import { accessBeyond, describeChanges, type Excess, type Key, type SavedAccess } from "../../access";
import { SUBJECT_TYPES } from "../../access/sentences";
import type { JsonObject } from "../../core/json";
import { groupBy } from "../../core/memo";
import { compareLeaves, describeDifferences, type LeafDifferences } from "../../records/approval";
import { unknownPaths } from "../../records/leaves";
import { isVersionPlaceholder, substitute, urnOfPlaceholder } from "../../records/placeholders";
import { graphsOf } from "../plan/graphs";
import { maskValues } from "../plan/masking";
import { keyOf, kindOf, leavesOf, type PlannedObject, plannedObjects } from "../plan/objects";
import type { BuiltPlan } from "../plan/plan";
import type { PlannedRecord } from "../plan/preview";
import { endedNodes } from "../plan/removals";
import type { RowContext } from "../plan/rows";
import type { PlannedChange, PlanReport, ResourceName, Stop } from "../types";

/** One URN has two rows if an old copy of its resource is still to be deleted. */
export const rowKey = ({ action, urn, id }: PlannedChange): string =>
  action === "delete" ? `${urn} ${id ?? ""}` : urn;
const indexRows = ({ changes }: PlanReport): Map<string, PlannedChange> =>
  new Map(changes.map((row) => [rowKey(row), row]));

const OUTPUTS: ResourceName = { urn: "", type: "Stack", name: "outputs" };
const stop = ({ urn, type, name }: ResourceName, gate: Stop["gate"], reason: string): Stop => ({
  urn,
  type,
  name,
  gate,
  reason,
});

/** Gives one stop for each resource that does something else, or gains more, than the saved plan showed. */
export function beyondPlan(saved: PlanReport, current: BuiltPlan): Stop[] {
  const rows = indexRows(saved);
  const compare = leafComparer(rows, current);
  const records = new Map(current.preview.records.map((record) => [record.urn, record]));
  const gains = newAccess(saved, rows, current);
  const gainsByUrn = new Map(gains.map(({ urn, reason }) => [urn, reason]));
  const stops = current.report.changes.flatMap((row) => {
    const differences = whyNotApproved(row, rows, records.get(row.urn), compare, current.context.nameOf);
    // What the resource would gain says more than the names of the values that differ.
    return differences ? stop(row, "plan", (rows.has(rowKey(row)) && gainsByUrn.get(row.urn)) || differences) : [];
  });
  const outputs = describeDifferences({ ...compareLeaves(saved.outputs, current.report.outputs), omitted: [] });
  const stopped = new Set(stops.map(({ urn }) => urn));
  return [
    ...stops,
    ...gains.filter(({ urn }) => !stopped.has(urn)),
    ...(outputs && stops.length === 0 ? [stop(OUTPUTS, "plan", outputs)] : []),
  ];
}

/** Gives a stop for each saved change that is left out, and for each unknown value that could grant. */
export function inexact(saved: PlanReport, current: BuiltPlan): Stop[] {
  const [rows, now] = [indexRows(saved), indexRows(current.report)];
  const compare = leafComparer(rows, current);
  const stops = saved.changes.flatMap((planned) => {
    const row = now.get(rowKey(planned));
    const unknown = [...new Set([...planned.unknown, ...(row?.unknown ?? [])])];
    if (unknown.length > 0)
      return stop(planned, "exact", `${unknown.join(", ")} is not known in the plan, and may grant anything`);
    if (!row) return planned.uncertain ? [] : stop(planned, "exact", `its ${planned.action} is no longer made`);
    const reason = describeDifferences(
      { unapproved: [], omitted: compare(planned, row).omitted },
      current.context.nameOf,
    );
    return reason ? stop(planned, "exact", reason) : [];
  });
  const outputs = describeDifferences({ ...compareLeaves(saved.outputs, current.report.outputs), unapproved: [] });
  return [...stops, ...(outputs && stops.length === 0 ? [stop(OUTPUTS, "exact", outputs)] : [])];
}

type Comparer = (planned: PlannedChange, row: PlannedChange) => LeafDifferences;

function whyNotApproved(
  row: PlannedChange,
  rows: Map<string, PlannedChange>,
  record: PlannedRecord | undefined,
  compare: Comparer,
  nameOf: RowContext["nameOf"],
): string {
  const planned = rows.get(rowKey(row));
  if (row.action === "delete") {
    // A replacement that failed midway leaves its old copy to be deleted.
    const replacement = rows.get(row.urn);
    const approved =
      planned ?? (replacement?.action === "replace" && replacement.id === row.id ? replacement : undefined);
    return approved ? "" : row.summary;
  }
  if (!planned) return row.summary;
  const resumes = record !== undefined && resumesStep(planned, record);
  const isSameAction = planned.action === row.action || (planned.uncertain && row.action === "update");
  if (!isSameAction && !resumes) return `its action is ${row.action}, and the plan's is ${planned.action}`;
  if (planned.id !== row.id && planned.id && !resumes) return "it is another object than in the plan";
  if (row.action === "replace" && planned.version !== row.version) return "it was changed after the plan was made";
  return describeDifferences({ ...compare(planned, row), omitted: [] }, nameOf);
}

/** Whether a record goes on with a planned step that failed midway. It is then measured from `beforeFailure`. */
const resumesStep = (planned: PlannedChange, record: PlannedRecord): boolean =>
  record.action === "update" ? record.beforeFailure !== undefined : finishesReplacement(planned, record);

/** The old object is gone, so only the state can say what it had. That is no use if the plan saw something else. */
const finishesReplacement = (planned: PlannedChange | undefined, record: PlannedRecord): boolean =>
  record.finishesReplacement === true &&
  record.beforeFailure !== undefined &&
  planned?.action === "replace" &&
  !planned.stateIsBehind &&
  planned.id === record.id &&
  planned.version === record.version;

/** Compares two rows' leaves. If the apply resumes one that failed midway, some placeholders have their values by now. */
function leafComparer(rows: Map<string, PlannedChange>, { objects, context }: BuiltPlan): Comparer {
  const byUrn = new Map(objects.map((object) => [object.record.urn, object]));
  const isPlannedValue = ([placeholder, value]: [string, unknown]): boolean => {
    const target = rows.get(urnOfPlaceholder(placeholder));
    // One write adds one version. A later one has an edit that this plan did not show.
    const isLater =
      isVersionPlaceholder(placeholder) && typeof value === "number" && value > (target?.version ?? 0) + 1;
    return target !== undefined && !isLater;
  };
  return (planned, row) => {
    const object = byUrn.get(row.urn);
    if (!object) return compareLeaves(planned.leaves, row.leaves);
    const { kind, record } = object;
    const values: JsonObject = Object.fromEntries(Object.entries(record.references ?? {}).filter(isPlannedValue));
    const approved = substitute(planned.leaves, values);
    const before = resumesStep(planned, record) ? record.beforeFailure : record.before;
    return compareLeaves(
      approved,
      maskValues(leavesOf(kind, { ...record, before }, unknownPaths(approved)), context.mask),
    );
  };
}

/** Finds the gains that the saved plan did not show, for subjects outside the stack too. */
function newAccess(saved: PlanReport, rows: Map<string, PlannedChange>, current: BuiltPlan): Stop[] {
  /** For each object that the saved plan knew by another key, that key. */
  const [created, replaced] = [new Map<Key, Key>(), new Map<Key, Key>()];
  // A replacement that failed after its delete is a create by now. The saved plan measured it from the old object.
  const records = current.preview.records.map((record): PlannedRecord =>
    finishesReplacement(rows.get(record.urn), record)
      ? { ...record, action: "replace", before: record.beforeFailure }
      : record,
  );
  for (const record of records) {
    const [row, kind] = [rows.get(record.urn), kindOf(record)];
    const [key, savedKey] = [keyOf(kind, record), row && keyOf(kind, row)];
    if (savedKey && savedKey !== key) (savedKey === record.urn ? created : replaced).set(key, savedKey);
  }
  // The saved plan gave a replacement its predecessor's key. One that has been created since gets that key again.
  const isResumed = replaced.size > 0 || records.some((record, index) => record !== current.preview.records[index]);
  const objects = isResumed ? plannedObjects(substitute(records, withoutUrns(replaced))) : current.objects;
  const { before, after } = isResumed
    ? graphsOf({ objects, ended: endedNodes(current.removals) }, current.known)
    : current.access;

  const byKey = new Map<Key, PlannedObject>(objects.map((object) => [object.key, object]));
  const all = accessBeyond(saved.access as SavedAccess, before, after, created);
  return [...groupBy(withoutInherited(all), ({ key }) => key)].map(([key, excess]) => {
    const [object, { kind, name }] = [byKey.get(key), excess[0]!];
    const resource = object
      ? { urn: object.record.urn, type: object.kind.type, name: object.name }
      : { urn: "", type: SUBJECT_TYPES[kind as keyof typeof SUBJECT_TYPES], name };
    const reason = describeChanges(excess.map(({ change }) => change)).join("; ");
    return maskValues(stop(resource, "plan", reason), current.context.mask);
  });
}

const withoutUrns = (keys: Map<Key, Key>): JsonObject =>
  Object.fromEntries([...keys].filter(([key]) => !key.startsWith("urn:")));

/** A gain is reported once, so a subject that only inherits another's is left out. */
function withoutInherited(all: Excess[]): Excess[] {
  const identify = ({ origin, change: { grant } }: Excess): string =>
    JSON.stringify([origin, grant.code, grant.target]);
  const own = new Set(all.filter(({ key, origin }) => key === origin).map(identify));
  return all.filter((excess) => excess.key === excess.origin || !own.has(identify(excess)));
}
