export { apply } from "./apply";
export { detectDrift } from "./drift";
export { plan } from "./plan";
export { formatReport } from "./report";
export type {
  ApplyOptions,
  ApplyReport,
  DriftOptions,
  DriftReport,
  PlannedChange,
  PlanOptions,
  PlanReport,
} from "./types";
