// A preview asks the service nothing, so it is the plan that finds a model which the account lacks.
import type { QoderClient } from "../../api/client";
import { ifUserError, UserError } from "../../model/errors";
import { MASK } from "../../model/fields";
import { asObject, asObjects, asText, asTexts, type JsonObject, UNKNOWN } from "../../model/json";
import { printable } from "../../model/text";
import { resourceName } from "../engine/names";
import type { PlannedObject } from "./objects";
import { ignoredBy } from "./review";

/** An agent's own model, and that of its advisor. One that is secret or unknown is left to the service. */
function modelsIn({ model, multiagent }: JsonObject = {}): string[] {
  const models = [model, ...asObjects(asObject(multiagent).agents).map((member) => member.model)];
  return asTexts(models.map((each) => asObject(each).id ?? each)).filter((id) => id !== UNKNOWN && !id.includes(MASK));
}

/** A model that has been retired since it was set must not block other changes. */
export function modelsBeingSet({ step, context, written }: PlannedObject): string[] {
  if (written?.kind !== "agent") return [];
  const had = step.op === "replace" ? [] : modelsIn(context.adopted?.live ?? step.old?.outputs);
  return ignoredBy(step).includes("model") ? [] : modelsIn(step.new?.inputs).filter((id) => !had.includes(id));
}

/** A list that cannot be read refuses nothing. */
export async function refuseMissingModels(api: QoderClient, objects: PlannedObject[]): Promise<void> {
  const wanted = objects.flatMap((object) => modelsBeingSet(object).map((id) => ({ id, step: object.step })));
  if (wanted.length === 0) return;
  const listed = await api.list("/models", { limit: undefined }).catch(ifUserError([]));
  const available = listed.filter((model) => model.is_enabled !== false).map(({ id }) => asText(id));
  const missing = wanted.filter(({ id }) => listed.length > 0 && !available.includes(id));
  if (missing.length === 0) return;
  const lines = missing.map(({ id, step }) => `${resourceName(step).name}: this account has no model "${id}".`);
  throw new UserError([...lines, `Set model to one of: ${available.join(", ")}.`].map(printable).join("\n"));
}
