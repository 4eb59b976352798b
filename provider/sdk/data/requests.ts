// The requests behind the data sources. Only a program that calls one loads this file, and with it the kinds.
import { Account } from "../../account/account";
import { listAgents } from "../../account/agents";
import { ambiguousName, asCandidates } from "../../account/names";
import type { QoderClient, Query } from "../../api/client";
import { unpackedTools } from "../../core/deep-json";
import { UserError } from "../../core/errors";
import { derivedNames } from "../../core/fields";
import { asObject, type JsonObject, omit, pick } from "../../core/json";
import { findKind } from "../../kinds";
import { agent } from "../../kinds/agent";
import type { Kind, Observed } from "../../kinds/kind";
import { markerStack } from "../../kinds/observe";
import { toCamel } from "../../kinds/wire";
import { objectOutputs } from "../../state/record";
import type { GetAgentArgs, GetAgentVersionsArgs } from "./types";

export { sessions } from "./sessions";

function toResult(kind: Kind, live: Observed): JsonObject {
  const { id, spec, marker, archived } = live;
  return {
    id,
    // The empty values of the fields are shared, and a program may edit its result.
    ...structuredClone(omit(objectOutputs(kind, live), derivedNames(kind.fields))),
    ...(spec.tools !== undefined && { tools: unpackedTools(spec.tools) }),
    ...(kind.removal.routes.includes("archive") && { archived }),
    ...(marker && { managedBy: markerStack(marker) }),
  };
}

/** It filters here and not at the service, whose filters differ by kind and may match a part of a name. */
export async function list(api: QoderClient, type: string, options: JsonObject): Promise<JsonObject[]> {
  const kind = findKind(type)!;
  const { nameField = "" } = kind.inputs;
  const parentField = kind.remote.parent?.field;
  if (parentField && !options[parentField]) throw new UserError(`Give ${parentField}.`);
  const query = { include_archived: options.includeArchived || undefined, source: options.source } as Query;
  const has = (object: unknown, values: unknown): boolean =>
    Object.entries(asObject(values)).every(([key, value]) => value === undefined || asObject(object)[key] === value);
  return (await new Account(api).list(kind, query, options))
    .map((live) => toResult(kind, live))
    .filter((item) => has(item, pick(options, [nameField])) && has(item.metadata, options.metadata));
}

export async function oneAgent(api: QoderClient, { id, name, version }: GetAgentArgs): Promise<unknown> {
  if ((id === undefined) === (name === undefined)) throw new UserError("Give either id or name.");
  const named = name === undefined ? undefined : await agentNamed(api, name);
  if (named && version === undefined) return toResult(agent, named);
  const wanted = id ?? named?.id;
  if (wanted === undefined) throw new UserError("No live agent has that name. Check its spelling, and the credential.");
  return toResult(agent, await new Account(api).getOrThrow(agent, { id: wanted, spec: {} }, version));
}

/** A program gives an agent's exact name. */
async function agentNamed(api: QoderClient, name: string): Promise<Observed | undefined> {
  const named = (await listAgents(api)).filter(({ spec }) => spec.name === name);
  if (named.length > 1) throw ambiguousName(asCandidates(agent, named, []), agent);
  return named[0];
}

export async function agentVersions(api: QoderClient, { id }: GetAgentVersionsArgs): Promise<unknown> {
  if (id === undefined) throw new UserError("Give the agent's id.");
  return (await new Account(api).agentVersions.list(id)).map((version) => toResult(agent, version)).reverse();
}

export async function models(api: QoderClient): Promise<unknown> {
  return toCamel(await api.list("/models", { limit: undefined }));
}
