import { toolsField } from "../../access/tools/tools-field";
import { type Field, keyedSetField, metadataField, scalarField, type SpecFrom } from "../../core/fields";
import { asText, isObject, jsonEqual, omit, pick, withoutEmpty } from "../../core/json";
import { mergeGrantingEntry } from "../../core/merge-parts";
import { memberKey, rosterMembers, serverKey, skillKey } from "./entries";

type Model = string | { id: string; effort?: string; contextWindow?: number };
export type McpServer = { name: string; type: string; url: string };
type SkillBinding = { type: string; skillId: string; version?: string };
type Member =
  { type: "agent"; id: string; version?: number | "latest" } | { type: "self" } | { type: "advisor"; model: string };

/** A model is a plain string unless an option is set, because some models accept no other form. */
export function normalizeModel(model: unknown): unknown {
  if (!isObject(model)) return model;
  const options = withoutEmpty(pick(model, ["effort", "contextWindow"]));
  return Object.keys(options).length > 0 ? { id: model.id, ...options } : model.id;
}

/** The model's id is the leaf "", so that its path is plain `model`. */
const model: Field<Model> = {
  empty: "",
  filled: true,
  affects: { prompt: true },
  publicNames: true,
  split: (value) =>
    new Map(isObject(value) ? [["", value.id], ...Object.entries(omit(value, ["id"]))] : value ? [["", value]] : []),
  join: (leaves) => normalizeModel({ ...Object.fromEntries(leaves), id: leaves.get("") }),
  // The service may fill in an option that was not declared. That option is dropped when the model changes.
  optional: (leaf, live, desired) => leaf !== "" && live.get("") === desired.get(""),
};

const roster: Field<{ type: "coordinator"; agents: Member[] }> = {
  empty: null,
  mergeLeaf: mergeGrantingEntry,
  split: (multiagent) => new Map(rosterMembers({ multiagent }).map((member) => [memberKey(member), member])),
  join: (leaves) => (leaves.size === 0 ? undefined : { type: "coordinator", agents: [...leaves.values()] }),
  affects: { prompt: ({ leaf }) => leaf === "advisor" },
  describe: (to, name) => (to ? `its pin on${name || " a roster member"}` : "its roster"),
  // The service pins a member that is given without a version. That pin is no drift.
  satisfies: (live?: Member, desired?: Member) =>
    live?.type === "agent" && typeof live.version === "number" && jsonEqual(omit(live, ["version"]), desired),
};

export const fields = {
  name: scalarField(),
  model,
  description: scalarField(),
  system: scalarField({ affects: { prompt: true }, text: (_leaf, value) => asText(value) }),
  mcpServers: keyedSetField<McpServer>(serverKey, { publicNames: true, showsAsCapability: (_from, to) => !to }),
  tools: toolsField,
  skills: keyedSetField<SkillBinding>(skillKey, { affects: { code: true }, mergeLeaf: mergeGrantingEntry }),
  multiagent: roster,
  metadata: metadataField(),
};

export type AgentSpec = SpecFrom<typeof fields>;

export const definition = { type: "Agent", fields };
