import { blocks, describeViolations } from "../../access/rules/wording";
import { jsonEqual, omit } from "../../core/json";
import { failedGates, PLAN_GATES } from "../plan/fail-on";
import type { BuiltPlan } from "../plan/plan";
import type { ApplyOptions, PlannedChange, PlanReport, RevertedEdit, Stop } from "../types";
import { beyondPlan, inexact } from "./approval";

export type Gates = Pick<ApplyOptions, "plan" | "exact" | "onDrift" | "failOn">;

/** Lists the reasons why a plan must not be applied. `plan` is the saved or confirmed one, if any. */
export function checkGates(current: BuiltPlan, { plan, exact, onDrift, failOn }: Gates): Stop[] {
  const stops = [...reverts(current, onDrift, plan), ...(plan ? beyondPlan(plan, current) : [])];
  const stopped = new Set(stops.map(({ urn }) => urn));
  const omissions = plan && exact ? inexact(plan, current).filter(({ urn }) => !stopped.has(urn)) : [];
  return [
    ...brokenRules(current),
    ...stops,
    ...refusedRemovals(current),
    ...omissions,
    ...refusedRows(current.report, failOn),
  ];
}

/** Gives a plan's warnings without those about refused removals, which an apply reports as stops. */
export const warningsBesideStops = ({ preview, warnings, context }: BuiltPlan): string[] =>
  [...preview.warnings, ...warnings].map(context.mask);

function reverts({ report, objects }: BuiltPlan, onDrift: Gates["onDrift"], saved?: PlanReport): Stop[] {
  const ours = new Set(objects.map(({ record }) => record.urn));
  const approved = new Map(saved?.changes.flatMap(({ urn, reverts }) => (reverts ? [[urn, reverts]] : [])));
  const identify = (edit?: RevertedEdit): unknown => edit && omit({ ...edit }, ["summary"]);
  return report.changes.flatMap(({ urn, type, name, action, reverts }): Stop[] => {
    if (!reverts || onDrift === "revert") return [];
    // The provider has merged the edit, so what is left is an edit that the program narrows further.
    if (onDrift === "keep" && ["update", "adopt"].includes(action) && ours.has(urn)) return [];
    const wasApproved = !onDrift && jsonEqual(identify(approved.get(urn)), identify(reverts));
    return wasApproved ? [] : [{ urn, type, name, gate: "drift", reason: reverts.summary }];
  });
}

function refusedRemovals({ removals, context }: BuiltPlan): Stop[] {
  return removals.flatMap(({ resource, refusal }) =>
    refusal ? { ...resource, gate: "removal", reason: context.mask(refusal) } : [],
  );
}

function brokenRules({ report: { violations, rules }, objects }: BuiltPlan): Stop[] {
  const urns = new Map(objects.map(({ key, record }) => [key, record.urn]));
  return describeViolations(violations.filter(blocks), rules?.file).map(
    ({ violation, type, name, lines: [rule, ...how] }) => ({
      ...{ urn: urns.get(violation.subject) ?? "", type, name },
      gate: "rule",
      reason: `${rule}: ${how.join("; ")}`,
    }),
  );
}

function refusedRows(report: PlanReport, failOn: Gates["failOn"]): Stop[] {
  return failedGates(report, failOn).flatMap((gate) => {
    const rows: Pick<PlannedChange, "urn" | "type" | "name" | "summary">[] = report.changes.filter(
      PLAN_GATES[gate].causedBy,
    );
    // A subject outside the stack has no row, but may gain when an object that it names is removed.
    if (rows.length === 0)
      rows.push({ urn: "", type: "Stack", name: report.stack, summary: "a subject outside the stack gains" });
    return rows.map(({ urn, type, name, summary }) => ({
      urn,
      type,
      name,
      gate: "fail-on" as const,
      reason: `${gate} (${summary})`,
    }));
  });
}
