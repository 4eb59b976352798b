import { restrict, type Scope } from "../model/changes";
import { UserError } from "../model/errors";
import type { Spec } from "../model/fields";
import { asObject, asText, type JsonObject, omit, pick, withoutEmpty } from "../model/json";
import { META, type Meta } from "../model/meta";
import type { Disposal, Kind, Observed } from "../kinds/kind";

// `diff`, `read`, `update` and `delete` are given old outputs and never old inputs, so the outputs must hold all that
// they need. This file is the one place that knows how.

export const STATE = "__state";
const FORMAT = 1;

/** What the outputs record besides the object. Names only: a value copied here would lose its secrecy. */
export interface State extends Meta {
  format: number;
  /** The base URL at which the object was last seen. */
  address: string;
  /** A fingerprint of the address and credential that last saw it. */
  account: string;
  /** The marker that stands for us on this object, where that is not `owner`: fixed metadata keeps its first one. */
  marker?: string;
  /** The marker that the object has instead of ours, or "" if it has none. */
  holder?: string;
  /** The optional leaves that the program declared. */
  declared?: string[];
  unfamiliar?: true;
}

export interface Controls {
  onConflict: "merge" | "overwrite" | "fail";
  onDelete: Disposal;
  adoptId?: string;
}

const CONTROLS = ["onConflict", "onDelete", "adoptId"];

const defaultControls = (kind: Kind): Controls => ({ onConflict: "merge", onDelete: kind.disposals[0] });

export function controlsOf(kind: Kind, props: JsonObject): Controls {
  return { ...defaultControls(kind), ...withoutEmpty(pick(props, CONTROLS)) };
}

export const metaOf = (inputs: JsonObject): Meta => asObject(inputs[META]) as unknown as Meta;

export function stateOf(outputs: JsonObject): State {
  const state = asObject(outputs[STATE]) as unknown as State;
  if (state.format === FORMAT) return state;
  throw new UserError(
    `Its state has format ${String(state.format)}, and this release of pulumi-qoder reads format ${FORMAT}. ` +
      "Install the release that last deployed this stack, or a newer one.",
  );
}

/** The declaration in checked inputs, or the object in outputs. */
export function specOf({ fields }: Kind, props: JsonObject): Spec {
  // An output spells out an absent flag as `false`.
  const held = Object.keys(fields).filter((field) => props[field] !== fields[field]?.empty);
  return withoutEmpty(pick(props, held));
}

export const secretsOf = ({ secret }: Pick<Meta, "secret">): string[] =>
  Object.keys(secret ?? {}).filter((key) => secret?.[key] === true);

export const markerOf = (state: Pick<State, "marker" | "owner">): string => state.marker ?? state.owner;

export const scopeOf = (state: State): Scope => ({
  declared: state.lookup ? "all" : (state.declared ?? []),
  ignored: state.ignore ?? [],
});

/** The object as the state last recorded it. */
export function recorded(kind: Kind, id: string, outputs: JsonObject): Observed {
  const state = stateOf(outputs);
  const others = [...Object.keys(kind.fields), ...CONTROLS, "capabilities", STATE, "__provider"];
  return {
    id,
    spec: specOf(kind, outputs),
    facts: omit(outputs, others),
    marker: state.holder === undefined ? markerOf(state) : state.holder || undefined,
    archived: false,
    unfamiliar: state.unfamiliar === true,
  };
}

/** Checked inputs: the canonical declaration, and what it grants. A default that is spelled out is left out. */
export function toInputs(kind: Kind, spec: Spec, controls: Controls, meta: Meta): JsonObject {
  const defaults: JsonObject = { ...defaultControls(kind) };
  return {
    ...spec,
    ...(kind.capabilities && { capabilities: kind.capabilities(spec) }),
    // No provider is asked about a delete in a preview, but the engine's details show these inputs.
    ...(kind.holds && { deletingLoses: kind.holds }),
    ...Object.fromEntries(Object.entries(controls).filter(([key, value]) => value !== defaults[key])),
    [META]: withoutEmpty(pick({ ...meta }, ["name", "owner", "ignore", "secret", "follows"])),
  };
}

/** The inputs that would declare what these outputs hold. */
export function impliedInputs(kind: Kind, outputs: JsonObject): JsonObject {
  const state = stateOf(outputs);
  const spec = restrict(kind.fields, specOf(kind, outputs), scopeOf(state), () => true);
  return toInputs(kind, spec, controlsOf(kind, outputs), state);
}

/** What the caller knows of a resource, to which `toOutputs` adds what the object shows. */
export type Standing = Omit<State, "format" | "holder" | "unfamiliar">;

export function toOutputs(kind: Kind, live: Observed, controls: Controls, standing: Standing): JsonObject {
  const marker = markerOf(standing);
  const state = {
    ...withoutEmpty({ ...standing }),
    format: FORMAT,
    marker: marker === standing.owner ? undefined : marker,
    holder: live.marker === marker || standing.lookup ? undefined : asText(live.marker),
    unfamiliar: live.unfamiliar || undefined,
  } as State;
  const spec = restrict(kind.fields, live.spec, scopeOf(state), (field) => !field.filled);
  return {
    ...Object.fromEntries(Object.entries(kind.fields).map(([name, field]) => [name, spec[name] ?? field.empty])),
    ...(kind.capabilities && { capabilities: kind.capabilities(spec) }),
    ...live.facts,
    ...(!standing.lookup && controls),
    [STATE]: state,
  };
}
