import type { Excess } from "../../model/access";
import { UserError } from "../../model/errors";
import type { EngineEvent } from "../engine/engine";
import type { Step } from "../engine/events";
import { isImplicit, resourceName } from "../engine/names";
import type { BuiltPlan } from "../plan/plan";
import { describeStep, STEP_ACTIONS } from "../plan/step";
import { destroys } from "../report/difference";
import type { ApplyOptions, PlannedChange } from "../types";
import { Approval, describeExcess, groupExcess } from "./approval";
import { Departures } from "./departures";

interface Listeners extends Pick<ApplyOptions, "onProgress" | "exact"> {
  warn: (warning: string) => void;
}

/**
 * Checks an update step by step, since the program runs again for it and may declare something else this time. A
 * listener cannot hold a step back, so a step that goes beyond the plan is reported and stops the remaining ones.
 */
export function watchUpdate(plan: BuiltPlan, { onProgress, warn, exact }: Listeners): (event: EngineEvent) => void {
  const { report, adopted, outlines } = plan;
  const approval = new Approval(report);
  const departures = new Departures(plan, approval);
  /** The steps that have begun to create or update something, by URN. */
  const begun = new Map<string, Step>();
  const describe = (step: Step, action: PlannedChange["action"]): PlannedChange =>
    describeStep(step, action, { adopted: adopted.get(step.urn), outline: outlines.get(step.urn) });
  let [done, total] = [0, report.changes.length];

  const begin = (step: Step): void => {
    const action = STEP_ACTIONS[step.op];
    // The two halves of a replacement are reviewed as part of its `replace` step.
    if (isImplicit(step) || step.op === "delete-replaced" || (step.op === "create-replacement" && step.old)) return;
    // A planned change that is left out can matter too.
    const isPlanned = approval.changesFor(step.urn).length > 0;
    if (!action && !(step.op === "same" && isPlanned)) return;
    if (action && step.new) begun.set(step.urn, step);

    const { name } = resourceName(step);
    const { fields, excess, foreseen } = departures.of(step);
    const describeGains = (all: Excess[]): string[] =>
      [...groupExcess(all).values()].map(
        (own) => (own[0]?.name === name ? "" : `${own[0]?.name} `) + describeExcess(own),
      );
    const reasons = [
      ...(action && destroys({ action }) ? approval.newDestruction(describe(step, action)) : []),
      ...describeGains(excess),
      ...(exact && fields.length > 0 ? [`has another ${fields.join(", ")}`] : []),
      ...(exact && !isPlanned ? ["the plan has no change to it"] : []),
    ];
    if (reasons.length > 0) {
      throw new UserError(
        `${name}: the update went beyond its plan (${reasons.join("; ")}), and was stopped. Steps under way, this one ` +
          "included, may have been written. Run `pulumi-qoder plan`, and make the program declare the same on every run.",
      );
    }
    for (const gains of describeGains(foreseen))
      warn(`${name}: a value that the plan did not know grants more: ${gains}`);
  };

  const end = (step: Step): void => {
    approval.recordIds(step);
    const change = approval
      .changesFor(step.urn)
      .find(({ action, id = "" }) =>
        step.new ? action !== "delete" : action === "delete" && id === (step.old?.id ?? ""),
      );
    if (change && step.op === "same") total--;
    // A replacement is counted once, when its new object has been created.
    if (!change || !STEP_ACTIONS[step.op] || step.op === "replace") return;
    const actual = step.op === "update" && change.action === "replace" ? begun.get(step.urn) : undefined;
    // Only the plan's texts have been masked.
    onProgress?.({
      change: actual ? { ...describe(actual, "update"), texts: change.texts } : change,
      done: ++done,
      total,
    });

    // An adoption has no recorded version to conflict with: it reads the object, and writes the program over it.
    const [planned, now] = [adopted.get(step.urn)?.version, step.new?.outputs.version as number | undefined];
    const writes = change.noop ? 0 : 1;
    if (planned !== undefined && now !== undefined && now > planned + writes) {
      warn(
        `${change.name}: went from version ${planned} to ${now} while it was adopted, which may have undone an ` +
          `edit made since the plan. \`pulumi-qoder history ${change.id ?? "<id>"}\` shows each version.`,
      );
    }
  };

  return ({ resourcePreEvent, resOutputsEvent }) => {
    if (resourcePreEvent) begin(resourcePreEvent.metadata);
    if (resOutputsEvent) end(resOutputsEvent.metadata);
  };
}
