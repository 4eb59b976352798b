// Pulumi gives `diff`, `read`, `update` and `delete` the old outputs and never the old inputs, so the outputs must
// contain everything that they need. This file converts between Pulumi's property bags and typed records.
import { dropUndeclared, type Scope } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { asObject, type JsonObject, omit, pick, withoutEmpty } from "../core/json";
import type { Kind, Observed, RemovalRoute } from "../kinds/kind";
import { HIDDEN_INPUT, type HiddenInput } from "./hidden-input";

export const STATE_HEADER = "__state";
const APPLIED_HASH = "appliedHash";
const FORMAT = 1;

/** The arguments that steer the provider and are never sent to Qoder. */
export interface Controls {
  onConflict: "merge" | "overwrite" | "fail";
  onDelete: RemovalRoute;
  forceDestroy?: true;
  adoptId?: string;
}

const CONTROLS = ["onConflict", "onDelete", "forceDestroy", "adoptId"];

/** The account in which an object was last seen. */
export interface AccountIdentity {
  /** The base URL. */
  address: string;
  /** A fingerprint of the address and the credential. */
  account: string;
}

/** What the outputs record besides the object. It has names only, since a value copied here would not be secret. */
export interface StateHeader extends HiddenInput, AccountIdentity {
  /** The marker that we expect on the object, if that is not `owner`. A fixed marker survives a rename. */
  marker?: string;
  /** The optional leaves that the program declared. */
  declared?: string[];
  /** The fields whose recorded value is what a failed write of ours left. They differ from the inputs by nobody's edit. */
  unfinished?: string[];
  /** A refresh found that the object was removed outside Pulumi. The other outputs are those that it last had. */
  gone?: "archived" | "deleted";
  /** The hash of the text that the program applied. It is stored as an output of its own, which is secret if the text is. */
  appliedHash?: string;
}

/** The header as it is stored, with two facts about the object. The names of its keys can never change. */
interface StoredHeader extends StateHeader {
  /** `Observed.marker`, if that is not the expected one. It is "" if the object has no marker. */
  holder?: string;
  /** `Observed.hasUnsupportedSettings`. */
  unfamiliar?: true;
}

/** A resource as its checked inputs declare it. */
export interface ResourceRecord {
  spec: Spec;
  controls: Controls;
  header: HiddenInput;
}

/** A resource as its outputs record it: the object as it was last seen. */
export interface PriorRecord extends ResourceRecord, Observed {
  header: StateHeader;
}

export function decodeInputs(kind: Kind, inputs: JsonObject): ResourceRecord {
  const header = asObject(inputs[HIDDEN_INPUT]) as unknown as HiddenInput;
  return { spec: specFromProps(kind, inputs), controls: readControls(kind, inputs), header };
}

export function decodeOutputs(kind: Kind, id: string, stored: JsonObject): PriorRecord {
  const outputs = migrate(stored);
  const { holder: foundMarker, unfamiliar, ...rest } = outputs[STATE_HEADER] as StoredHeader;
  const header = { ...rest, ...pick(outputs, [APPLIED_HASH]) };
  return {
    id,
    spec: specFromProps(kind, outputs),
    controls: readControls(kind, outputs),
    header,
    computed: omit(outputs, [
      ...Object.keys(kind.fields),
      ...CONTROLS,
      "capabilities",
      APPLIED_HASH,
      STATE_HEADER,
      "__provider",
    ]),
    marker: foundMarker === undefined ? expectedMarker(header) : foundMarker || undefined,
    archived: false,
    hasUnsupportedSettings: unfamiliar === true,
  };
}

/** Brings stored outputs to the current format. When the format changes, the upgrade from the old one goes here. */
function migrate(outputs: JsonObject): JsonObject {
  const { format } = asObject(outputs[STATE_HEADER]);
  if (format === FORMAT) return outputs;
  throw new UserError(
    `Its state has format ${String(format)}, and this release of pulumi-qoder reads format ${FORMAT}. ` +
      "Install the release that last deployed this stack, or a newer one.",
  );
}

/** Gives checked inputs. A control that has its default is left out, so that spelling it out is no change. */
export function encodeInputs(kind: Kind, { spec, controls, header }: ResourceRecord): JsonObject {
  const defaults: JsonObject = { ...readControls(kind, {}) };
  return {
    ...spec,
    ...capabilitiesProperty(kind, spec),
    // A preview asks no provider about a delete, but the engine's details show these inputs.
    ...(kind.removal.loses && { deletingLoses: kind.removal.loses }),
    ...Object.fromEntries(Object.entries(controls).filter(([key, value]) => value !== defaults[key])),
    [HIDDEN_INPUT]: withoutEmpty(
      pick({ ...header }, ["name", "owner", "ignore", "secret", "secretVariables", "plain", "follows"]),
    ),
  };
}

/** Gives the outputs for a live object. */
export function encodeOutputs(kind: Kind, live: Observed, controls: Controls, header: StateHeader): JsonObject {
  const marker = expectedMarker(header);
  const spec = dropUndeclared(kind.fields, live.spec, managedScope(header), (field) => !field.filled);
  return {
    ...objectOutputs(kind, { ...live, spec }),
    ...(!header.lookup && controls),
    ...withoutEmpty({ [APPLIED_HASH]: header.appliedHash }),
    [STATE_HEADER]: {
      ...withoutEmpty(
        omit({ ...header }, [APPLIED_HASH, "plain", "urn", "parentName", "links", "secretPaths", "secretOutputs"]),
      ),
      format: FORMAT,
      marker: marker === header.owner ? undefined : marker,
      holder: live.marker === marker || header.lookup ? undefined : (live.marker ?? ""),
      unfamiliar: live.hasUnsupportedSettings || undefined,
    },
  };
}

/** The outputs that describe the object itself. Resources and data sources both show these. */
export function objectOutputs(kind: Kind, { spec, computed }: Observed): JsonObject {
  return {
    ...Object.fromEntries(Object.entries(kind.fields).map(([name, field]) => [name, spec[name] ?? field.empty])),
    ...capabilitiesProperty(kind, spec),
    ...computed,
  };
}

export function specFromProps({ fields }: Kind, props: JsonObject): Spec {
  // An output spells out an absent flag as `false`.
  const present = Object.keys(fields).filter((field) => props[field] !== fields[field]?.empty);
  return withoutEmpty(pick(props, present));
}

export function readControls(kind: Kind, props: JsonObject): Controls {
  const given = withoutEmpty({ ...pick(props, CONTROLS), forceDestroy: props.forceDestroy || undefined });
  return { onConflict: "merge", onDelete: kind.removal.routes[0], ...given };
}

export const secretFields = ({ secret }: Pick<HiddenInput, "secret">): string[] =>
  Object.keys(secret ?? {}).filter((key) => secret?.[key] === true);

export const expectedMarker = (header: Pick<StateHeader, "marker" | "owner">): string => header.marker ?? header.owner;

/** This is false for an object that was adopted without a write, and for one that another stack has taken over. */
export const hasExpectedMarker = ({ marker, header }: PriorRecord): boolean => marker === expectedMarker(header);

/** Gives the error message for a resource that was deployed at another address than `baseUrl`. */
export function addressMismatch({ address }: StateHeader, baseUrl: string): string | undefined {
  if (address === baseUrl) return undefined;
  return (
    `It was deployed at ${address}, but the address is now ${baseUrl}, and the stack would be split across the two. ` +
    "Restore qoder:baseUrl or qoder:region. If the service has moved, run `pulumi refresh --run-program` first."
  );
}

const capabilitiesProperty = ({ access }: Kind, spec: Spec): JsonObject =>
  access?.capabilities ? { capabilities: access.capabilities(spec) } : {};

const managedScope = ({ lookup, declared = [], ignore = [] }: StateHeader): Scope => ({
  declared: lookup ? "all" : declared,
  ignored: ignore,
});
