// A plain preview asks the service nothing, so it is the plan that finds a model which the account lacks.
import type { QoderClient } from "../../api/client";
import type { AgentSpec } from "../../kinds/agent/definition";
import { ifUserError, UserError } from "../../model/errors";
import { isMasked, known, knownEntries, type Planned } from "../../model/fields";
import { asText, isObject, UNKNOWN } from "../../model/json";
import { printable } from "../../model/text";
import type { PlannedObject } from "./objects";

/** An agent's own model, and that of its advisor. One that is secret or unknown is left to the service. */
function modelsIn({ model, multiagent }: Planned<AgentSpec> = {}): string[] {
  const advisors = knownEntries(known(multiagent)?.agents).flatMap((member) =>
    "model" in member ? [member.model] : [],
  );
  const ids = [model, ...advisors].map((each) => (isObject(each) ? each.id : each));
  return ids.filter((id) => typeof id === "string").filter((id) => id !== UNKNOWN && !isMasked(id));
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
