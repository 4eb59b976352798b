// A plain preview asks the service nothing, so it is the plan that finds a model which the account lacks.
import type { QoderClient } from "../../api/client";
import { ifUserError, UserError } from "../../model/errors";
import { isMasked } from "../../model/fields";
import { asObject, asObjects, asText, asTexts, type JsonObject, UNKNOWN } from "../../model/json";
import { printable } from "../../model/text";
import type { PlannedObject } from "./objects";

/** An agent's own model, and that of its advisor. One that is secret or unknown is left to the service. */
function modelsIn({ model, multiagent }: JsonObject = {}): string[] {
  const models = [model, ...asObjects(asObject(multiagent).agents).map((member) => member.model)];
  return asTexts(models.map((each) => asObject(each).id ?? each)).filter((id) => id !== UNKNOWN && !isMasked(id));
}

/** A model that has been retired since it was set must not block other changes. */
function modelsBeingSet({ record: { action, before, after } }: PlannedObject): string[] {
  const had = action === "replace" ? [] : modelsIn(before);
  return modelsIn(after).filter((id) => !had.includes(id));
}

/** A list that cannot be read refuses nothing. */
export async function refuseMissingModels(api: QoderClient, objects: PlannedObject[]): Promise<void> {
  const wanted = objects.flatMap((object) => modelsBeingSet(object).map((id) => ({ id, name: object.name })));
  if (wanted.length === 0) return;
  const listed = await api.list("/models", { limit: undefined }).catch(ifUserError([]));
  const available = listed.filter((model) => model.is_enabled !== false).map(({ id }) => asText(id));
  const missing = wanted.filter(({ id }) => listed.length > 0 && !available.includes(id));
  if (missing.length === 0) return;
  const lines = missing.map(({ id, name }) => `${name}: this account has no model "${id}".`);
  throw new UserError([...lines, `Set model to one of: ${available.join(", ")}.`].map(printable).join("\n"));
}
