import type { ResourceAccess } from "../../model/access";
import { isObject } from "../../model/json";
import { OUTLINE, type Outline } from "../../state/outline";
import { ADOPTION, type Adoption } from "../../state/review";
import { withAccounts } from "../engine/accounts";
import type { Engine } from "../engine/engine";
import type { EventLog, Step } from "../engine/events";
import type { RunOptions } from "../engine/run";
import { readSecrets } from "../engine/secrets";
import { destroys } from "../report/difference";
import type { Changes, PlanReport } from "../types";
import { shownAccess, withValues } from "./saved";
import { describeChanges, type PlanSources, resourceSteps, withComparison } from "./changes";
import { plannedObject, type Previewed, stepPlanner } from "./objects";
import { type PreviewOptions, runPreview } from "./preview";
import { type ClientFor, readForPlan } from "./reads";

export interface BuiltPlan extends PlanSources {
  report: PlanReport;
}

export async function runPlan(engine: Engine, options: RunOptions = {}): Promise<PlanReport> {
  return (await buildPlan(engine, options)).report;
}

/** Previews the program against the live objects, and reads what the changes reach. It writes nothing. */
export async function buildPlan(engine: Engine, options: PreviewOptions): Promise<BuiltPlan> {
  const preview = await runPreview(engine, options);
  return withAccounts(engine, async (accounts) => {
    const sources = await readSources(preview, async (step) => (await accounts.ofStep(step, preview.steps))?.api);
    for (const warning of sources.warnings) options.onWarning?.(warning);
    const stack = await engine.stackName();
    const plan = planFrom(stack, sources);
    const hasTexts = plan.report.changes.some(({ texts }) => texts.length > 0);
    return hasTexts ? planFrom(stack, { ...sources, secrets: await readSecrets(engine) }) : plan;
  });
}

async function readSources(preview: EventLog, clientFor: ClientFor): Promise<PlanSources> {
  const previewed: Previewed = {
    preview,
    adopted: inputsUnder<Adoption>(
      ADOPTION,
      preview.steps.filter(({ op }) => op === "create"),
    ),
    outlines: inputsUnder<Outline>(OUTLINE, preview.steps),
  };
  const planStep = stepPlanner(preview.steps, previewed);
  const objects = resourceSteps(preview.steps).flatMap((step) => plannedObject(planStep(step)) ?? []);
  return withComparison({ ...previewed, objects, ...(await readForPlan(objects, clientFor)) });
}

/** What the provider added to the steps' inputs under `key`, by URN. */
function inputsUnder<T>(key: string, steps: Step[]): Map<string, T> {
  const found = steps.filter((step) => isObject(step.new?.inputs[key]));
  return new Map(found.map((step) => [step.urn, step.new?.inputs[key] as T]));
}

function planFrom(stack: string, sources: PlanSources): BuiltPlan {
  const { changes, unchanged } = describeChanges(sources.preview.steps, sources);
  const report: PlanReport = {
    format: 1,
    report: "plan",
    stack,
    changes: withValues(changes, sources),
    unchanged,
    widens: [...changes, ...sources.comparison.values()].some((each) => each.widens),
    destroys: changes.some(destroys),
    changesCode: changes.some((change) => change.changesCode),
    changesPrompt: changes.some((change) => change.changesPrompt),
    warnings: [...sources.preview.warnings, ...sources.warnings],
    access: shownAccess(sources),
  };
  return { ...sources, report };
}

/** What an update really did. It differs from its plan where an unknown value turned out unchanged. */
export function describeResult({ steps }: EventLog, plan: BuiltPlan): Changes {
  // What the plan could not know is told from the update's own step.
  const isKnown = ({ changes }: ResourceAccess): boolean =>
    !changes.some(({ grant, via }) => via.length === 0 && grant.value === "pending");
  const comparison = new Map([...plan.comparison].filter(([, access]) => isKnown(access)));
  const { changes, unchanged } = describeChanges(steps, { ...plan, comparison });
  // If the stack's secrets were not read, no text can be masked, so none is shown.
  return { changes: plan.secrets ? changes : changes.map((change) => ({ ...change, texts: [] })), unchanged };
}
