import { omit } from "../../core/json";
import type { Kind } from "../kind";
import { buildSpec } from "../normalize";
import { usualRoutes } from "../wire";
import { definition, type DeploymentSpec, fields } from "./definition";
import { node } from "./node";
import { normalizeFields } from "./normalize";
import { omittedValues } from "./omitted";
import { restoreWriteOnlyFields, update } from "./update";
import { warnings } from "./warnings";
import { fromWire, readDeployment, toWire } from "./wire";

export const deployment: Kind<DeploymentSpec> = {
  ...definition,
  noun: "deployment",
  idPrefix: "dep_",
  inputs: {
    nameField: "name",
    normalize: (args) => buildSpec(fields, normalizeFields(args)),
    omittedValues,
    warnings,
    uniqueKey: ({ name }) => ({ path: "name", value: name, isEnforced: true }),
  },
  remote: {
    listReturnsFullObjects: true,
    parse(reply) {
      const { paused_reason: reason, schedule } = readDeployment(reply);
      const computed = { pausedReason: reason?.type ?? "", upcomingRunsAt: schedule?.upcoming_runs_at ?? [] };
      return { spec: fromWire(reply), computed };
    },
    restoreWriteOnlyFields,
    writesSecret: ({ field, to }) => field === "repositoryTokens" && to !== undefined,
    // A new deployment is active at once, so one that should start paused gets its schedule after the pause.
    firstStep: (spec) => (spec.paused ? omit(spec, ["paused", "schedule"]) : undefined),
    ...usualRoutes(() => "/deployments", toWire),
    update,
    updatesInSteps: true,
  },
  node,
  concurrency: { by: "read-first" },
  removal: { routes: ["archive"], revokes: true },
  references: [
    { path: "agent.id", target: "Agent", versionKey: "version" },
    { path: "environmentId", target: "Environment" },
    { path: "vaultIds[]", target: "Vault" },
    { path: "resources[].fileId", target: "File" },
    { path: "resources[].memoryStoreId", target: "MemoryStore" },
    { path: "initialEvents[].rubric.fileId", target: "File" },
  ],
};
