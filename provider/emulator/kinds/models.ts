import { z } from "zod";
import { invalid } from "../store/errors";
import { nonEmpty, parse } from "../store/validation";
import type { EmulatorSettings } from "../types";

interface Model {
  id: string;
  efforts?: string[];
  default_effort?: string;
  available_context_windows?: number[];
  default_context_window?: number;
}

const windows = { available_context_windows: [200_000, 400_000, 1_000_000], default_context_window: 200_000 };
const adjustable = { ...windows, efforts: ["low", "medium", "high", "xhigh", "max"], default_effort: "high" };

const knownModels: Model[] = [
  { id: "ultimate", ...adjustable },
  {
    id: "performance",
    efforts: ["low", "medium", "high"],
    default_effort: "medium",
    available_context_windows: [272_000, 400_000, 1_000_000],
    default_context_window: 272_000,
  },
  { id: "gmodel", ...windows, efforts: ["low", "high", "max"], default_effort: "max" },
  { id: "qmodel", ...windows },
  { id: "auto" },
  { id: "lite" },
  { id: "efficient" },
];

const availableModels = ({ extraModels = [] }: EmulatorSettings): Model[] => [
  ...knownModels,
  ...extraModels.map((id) => ({ id, ...adjustable })),
];

/** A session shows this window if its agent's model does not set one. */
export const defaultContextWindow = (id: string): number =>
  knownModels.find((model) => model.id === id)?.default_context_window ?? windows.default_context_window;

export function listModels(settings: EmulatorSettings): object {
  const data = availableModels(settings).map((model) => ({
    ...model,
    type: "model",
    display_name: model.id.charAt(0).toUpperCase() + model.id.slice(1),
    source: "system",
    is_enabled: true,
    is_new: false,
  }));
  return { data, has_more: false };
}

const modelObject = z.strictObject({
  id: nonEmpty(),
  effort: z.enum(["none", "low", "medium", "high", "xhigh", "max"]).optional(),
  context_window: z.int().positive().optional(),
});

export type ModelChoice = string | z.infer<typeof modelObject>;

/** Returns the `model` to store. A string stays a string, and an object gains the default context window. */
export function resolveModel(sent: unknown, settings: EmulatorSettings): ModelChoice {
  const choice = typeof sent === "string" ? { id: sent } : parse(modelObject, sent, "model");
  const model = availableModels(settings).find(({ id }) => id === choice.id);
  if (!model) throw invalid("Field 'model' must reference an available model.");
  if (typeof sent === "string") return sent;

  const unsupported = (field: string): Error => invalid(`Field '${field}' is not supported by model '${model.id}'.`);
  if (choice.effort && !model.efforts?.includes(choice.effort)) throw unsupported("model.effort");
  if (choice.context_window && !model.available_context_windows?.includes(choice.context_window)) {
    throw unsupported("model.context_window");
  }
  if (!model.efforts && !model.available_context_windows) {
    throw invalid(`Field 'model' must be a string for model '${model.id}'.`);
  }
  return { context_window: model.default_context_window, ...choice };
}
