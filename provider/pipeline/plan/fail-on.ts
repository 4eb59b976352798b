import type { Changes, PlanGate, PlannedChange, PlanReport } from "../types";

/** For each gate of `--fail-on`: its key in a plan, and the test for the rows that cause it. */
export const PLAN_GATES = {
  widening: { key: "widens", causedBy: ({ widens }) => widens },
  destroy: { key: "destroys", causedBy: ({ action }) => action === "delete" || action === "replace" },
  code: { key: "changesCode", causedBy: ({ changesCode }) => changesCode === true },
  prompt: { key: "changesPrompt", causedBy: ({ changesPrompt }) => changesPrompt === true },
} satisfies Record<PlanGate, { key: keyof PlanReport; causedBy: (row: PlannedChange) => boolean }>;

export const failedGates = (plan: PlanReport, gates: readonly PlanGate[] = []): PlanGate[] =>
  [...new Set(gates)].filter((gate) => plan[PLAN_GATES[gate].key]);

export const hasChanges = ({ changes, outputs }: Changes): boolean => changes.length + outputs.length > 0;
