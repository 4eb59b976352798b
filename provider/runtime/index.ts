import type { dynamic } from "@pulumi/pulumi";
import { resolveSettings } from "../api/settings";
import { UserError } from "../model/errors";
import { findKind } from "../kinds";
import { KEEP_DRIFT_VARIABLE, PLANNED_VERSIONS_VARIABLE, PLANNING_VARIABLE } from "../state/run-variables";
import { createProvider } from "./provider";
import { overridesIn, Run } from "./run";

// The engine starts a provider process for each operation, even for an inline program, so all kinds can share these.
let config: dynamic.Config | undefined;
const run = new Run({
  settings: () => resolveSettings((key) => config?.get(`qoder:${key}`), process.env),
  planning: process.env[PLANNING_VARIABLE] === "true",
  keepDrift: process.env[KEEP_DRIFT_VARIABLE] === "true",
  plannedVersions: JSON.parse(process.env[PLANNED_VERSIONS_VARIABLE] ?? "{}") as Record<string, number>,
  ...overridesIn(process.env),
  print: (line) => process.stderr.write(`${line}\n`),
});

/** The provider of one kind. Every stack's state names this export, so it can never change. Programs do not call it. */
export function providerFor(type: string): dynamic.ResourceProvider {
  const kind = findKind(type);
  if (!kind) throw new UserError(`This release of pulumi-qoder has no resource ${type}. Install a newer one.`);
  return {
    ...createProvider(kind, run),
    // Parallel calls do not wait for this, so it only stores.
    configure(request) {
      config = request.config;
      return Promise.resolve();
    },
  };
}
