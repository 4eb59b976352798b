import type { StackObject } from "../../account/sees-stack";
import { asObject, type JsonObject } from "../../core/json";
import { hasWrappedSecret, unwrapSecrets } from "../../core/pulumi";
import { unescapeReservedKeys } from "../../core/reserved-keys";
import { addressOf } from "../../files/load/layout";
import type { Kind } from "../../kinds/kind";
import { liveNode } from "../../kinds/node";
import { HIDDEN_INPUT, type HiddenInput } from "../../state/hidden-input";
import { decodeInputs, decodeOutputs, type PriorRecord, type ResourceRecord, secretFields } from "../../state/record";
import type { ResourceName } from "../types";
import type { ExportedState, StateEntry } from "./engine";
import { findKindByType, resourceName } from "./names";

/** One of our resources in an exported state. Its values are in plain, so `secretFields` must not be printed. */
export interface ManagedResource {
  resource: ResourceName;
  kind: Kind;
  stored: { inputs: JsonObject; outputs: JsonObject };
  /** The inputs that were last applied. No refresh and no failed update changes them. */
  applied: ResourceRecord;
  prior: PriorRecord;
  secretFields: string[];
  /** The engine's reference to its provider. `StackAccounts` gives the account for it. */
  provider: string;
}

export interface StackResources {
  managed: ManagedResource[];
  /** Other providers' resources. */
  others: ResourceName[];
  /** The replacements that an earlier run began, each with the step that is left. */
  unfinished: { resource: ResourceName; id: string; remaining: "create" | "delete" }[];
}

/** Sorts the resources of an exported state. Components, providers and `.get` lookups are left out. */
export function readResources({ resources = [] }: ExportedState): StackResources {
  const result: StackResources = { managed: [], others: [], unfinished: [] };
  for (const entry of resources) {
    const { urn, type, id = "" } = entry;
    if (!entry.custom || entry.external || type.startsWith("pulumi:")) continue;
    const [resource, kind] = [resourceName({ urn, type }), findKindByType(type)];
    if (entry.delete || entry.pendingReplacement) {
      result.unfinished.push({ resource, id, remaining: entry.delete ? "delete" : "create" });
    } else if (kind) result.managed.push(decodeEntry(resource, kind, entry));
    else result.others.push(resource);
  }
  return result;
}

export const stackObject = ({ kind, resource, prior }: ManagedResource): StackObject => ({
  kind,
  id: prior.id,
  address: addressOf(kind, resource.name),
  name: liveNode(kind, prior).name,
  spec: prior.spec,
  lastSeenBy: prior.header.account,
});

/** Lists the creates that a killed run began. `marker` is empty for another provider's resource. */
export function pendingCreatesIn({
  pending_operations: pending = [],
}: ExportedState): { urn: string; marker: string }[] {
  return pending
    .filter(({ type }) => type === "creating")
    .map(({ resource: { urn, inputs } }) => {
      const header = plainProperties(inputs)[HIDDEN_INPUT] as HiddenInput | undefined;
      return { urn, marker: header?.owner ?? "" };
    });
}

/** Gives a function that finds one of our resources in a state, even an old copy that is still to be deleted. */
export function resourceFinder({
  resources = [],
}: ExportedState): (urn: string, id: string) => ManagedResource | undefined {
  const entries = new Map(resources.map((entry) => [`${entry.id ?? ""} ${entry.urn}`, entry]));
  return (urn, id) => {
    const entry = entries.get(`${id} ${urn}`);
    const kind = entry && findKindByType(entry.type);
    return entry && kind && decodeEntry(resourceName(entry), kind, entry);
  };
}

/** Whether an entry of a state is another provider's resource. */
export const isOfOtherProvider = ({ custom, external, type }: StateEntry): boolean =>
  custom === true && !external && !type.startsWith("pulumi:") && !findKindByType(type);

/** The fields that the engine marks as secret in any of the given inputs or outputs. */
const wrappedFields = (kind: Kind, ...sides: (JsonObject | undefined)[]): string[] =>
  Object.keys(kind.fields).filter((field) => hasWrappedSecret(sides.map((side) => side?.[field])));

/** Gives stored inputs or outputs as the provider gets them. */
const plainProperties = (stored: unknown): JsonObject => asObject(unescapeReservedKeys(unwrapSecrets(stored)));

function decodeEntry(resource: ResourceName, kind: Kind, entry: StateEntry): ManagedResource {
  const stored = { inputs: plainProperties(entry.inputs), outputs: plainProperties(entry.outputs) };
  const applied = decodeInputs(kind, stored.inputs);
  // The option `additionalSecretOutputs` makes a field secret without telling the provider.
  const wrapped = wrappedFields(kind, entry.inputs, entry.outputs);
  return {
    resource,
    kind,
    stored,
    applied,
    prior: decodeOutputs(kind, entry.id ?? "", stored.outputs),
    provider: entry.provider ?? "",
    secretFields: [...new Set([...wrapped, ...secretFields(applied.header)])],
  };
}
