import type { Stack } from "@pulumi/pulumi/automation";
import { UserError } from "../model/errors";
import { hasUnknown } from "../model/json";
import type { Observed } from "../kinds/kind";
import { Account } from "../runtime/account";
import { inspect } from "../runtime/read";
import { specOf } from "../runtime/state";
import { inReadingOrder } from "./difference";
import { clientOf, secretsIn } from "./engine";
import type { Recording, Step } from "./events";
import { followPins } from "./follow";
import { judge } from "./judge";
import { readAll, type Wanted } from "./live";
import { isImplicit, kindOf, shortName } from "./names";
import { type OperationOptions, preview } from "./operations";
import { revertedBy } from "./reverts";
import type { PlannedChange, PlanReport } from "./types";
import { holdsSecret } from "./values";

/** A plan, with what an apply needs to know about how it came about. */
export interface Survey {
  report: PlanReport;
  recording: Recording;
  /** The objects to be adopted, by URN. */
  adopted: Map<string, Observed>;
}

/** Refreshes and previews in one run of the engine, which writes nothing. */
export async function survey(stack: Stack, options: OperationOptions): Promise<Survey> {
  const recording = await preview(stack, options);
  const adopted = await readAdopted(stack, recording.steps);
  let report = reportOf(shortName(stack), recording, adopted, []);
  // Learning the secrets takes two more commands, and only a text's diff could quote one.
  if (report.changes.some(({ texts }) => texts.length > 0)) {
    report = reportOf(report.stack, recording, adopted, await secretsIn(stack));
  }
  return { report, recording, adopted };
}

/** The steps that change something. The rest leave a resource alone, or only read it. */
export const ACTIONS: Partial<Record<Step["op"], PlannedChange["action"]>> = {
  create: "create",
  import: "adopt",
  update: "update",
  replace: "replace",
  delete: "delete",
  // Without a `replace` step, these finish a replacement that an earlier run began.
  "create-replacement": "create",
  "delete-replaced": "delete",
};

export const destroys = ({ action }: PlannedChange): boolean => action === "delete" || action === "replace";

function reportOf(stack: string, recording: Recording, adopted: Map<string, Observed>, secrets: string[]): PlanReport {
  const steps = recording.steps.filter((step) => !isImplicit(step));
  const replaced = new Set(steps.filter(({ op }) => op === "replace").flatMap(({ urn, old }) => [urn, old?.urn]));
  const withPins = followPins(recording, adopted);
  const changes = steps.flatMap((step) => {
    const action = ACTIONS[step.op];
    if (!action || (action !== "replace" && replaced.has(step.urn))) return [];
    const reverts = revertedBy(step, recording.refreshOf(step));
    return [{ ...judge(withPins(step), action, adopted.get(step.urn), secrets), ...(reverts && { reverts }) }];
  });
  return {
    format: 1,
    report: "plan",
    stack,
    changes: inReadingOrder(changes, (change) => destroys(change) || change.reverts !== undefined),
    unchanged: steps.filter(({ op }) => op === "same").length,
    widens: changes.some((change) => change.widens),
    destroys: changes.some(destroys),
    warnings: [...recording.warnings],
  };
}

/** To the engine an adoption is a create. Judged as one, all that the object can already do would read as a gain. */
async function readAdopted(stack: Stack, steps: Step[]): Promise<Map<string, Observed>> {
  const wanted = steps.flatMap(({ op, urn, type, new: made }): (Wanted & { urn: string })[] => {
    const [kind, id] = [kindOf(type), made?.inputs.adoptId as unknown];
    if (op !== "create" || !kind || !made || typeof id !== "string") return [];
    const spec = Object.fromEntries(Object.entries(specOf(kind, made.inputs)).filter(([, v]) => !holdsSecret(v)));
    return hasUnknown(id) || (kind.nested && !hasParent(kind.collection(spec))) ? [] : [{ kind, id, spec, urn }];
  });
  if (wanted.length === 0) return new Map();
  const client = await clientOf(stack);
  try {
    const found = await readAll(new Account(client), wanted);
    const adopted = wanted.map(async ({ kind, id, spec, urn }) => {
      const live = found.get(id);
      if (!live || live.archived) throw new UserError(`The ${kind.noun} ${id} went away during the plan. Run again.`);
      return [urn, await inspect(kind, client, live, { source: "adopted", spec })] as const;
    });
    return new Map(await Promise.all(adopted));
  } finally {
    await client.close();
  }
}

/** Whether a nested collection's path has its parent's id, which may be unknown or secret. */
const hasParent = (path: string): boolean =>
  !path
    .split("/")
    .slice(1)
    .some((part) => part === "" || hasUnknown(part));
