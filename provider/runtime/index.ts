import type { dynamic } from "@pulumi/pulumi";
import { resolveSettings } from "../api/settings";
import { UserError } from "../core/errors";
import { loadRules } from "../files/rules";
import { findKind } from "../kinds";
import { openChannel } from "../records/channel";
import { createProvider } from "./provider";
import { overridesIn, Run } from "./run";

// The engine starts a provider process for each operation, even for an inline program, so all kinds can share these.
let config: dynamic.Config | undefined;
let run: Run | undefined;

function startRun(): Run {
  return new Run({
    settings: () => resolveSettings((key) => config?.get(`qoder:${key}`), process.env),
    folder: process.cwd(),
    channel: openChannel(process.env),
    ...overridesIn(process.env),
    loadRules: () => loadRules(undefined, process.cwd()),
    print: (line) => process.stderr.write(`${line}\n`),
  });
}

/** The provider of one kind. Every stack's state names this export, so it can never change. Programs do not call it. */
export function providerFor(type: string): dynamic.ResourceProvider {
  const kind = findKind(type);
  if (!kind) throw new UserError(`This release of pulumi-qoder has no resource ${type}. Install a newer one.`);
  return {
    ...createProvider(kind, (run ??= startRun())),
    // Parallel calls do not wait for this, so it only stores.
    configure(request) {
      config = request.config;
      return Promise.resolve();
    },
  };
}
