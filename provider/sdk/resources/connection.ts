import { type InvokeOptions, runtime } from "@pulumi/pulumi";
import { QoderClient } from "../../api/client";
import { type CatalogSettings, resolveCatalogSettings, resolveSettings, type Settings } from "../../api/settings";
import { UserError } from "../../core/errors";
import { cached, memo } from "../../core/memo";
import { isKnown } from "./identity";
import { chosenProvider, isProvider, type Provider } from "./provider";

// `Config.get` would warn whenever the value is a secret, as a token should be.
export const stackConfig = (key: string): unknown => runtime.getConfig(`qoder:${key}`);

/**
 * Values that last as long as one run of a Pulumi program. Inline programs share a process, and so this module:
 * a plain variable would hand one stack's token, or yesterday's catalog, to the next.
 */
export class PerRun<T> {
  private readonly valuesOf = cached(() => new Map<string, T>());

  get(key: string, make: () => T): T {
    // Under `setMocks` there is no root resource, but each call makes a new monitor. Outside any run nothing is kept.
    const run = runtime.getStackResource() ?? runtime.getMonitor() ?? {};
    return memo(this.valuesOf(run), key, make);
  }
}

const clients = new PerRun<QoderClient>();

/** Gives the `qoder.Provider` of a data source, if it has one. */
export function lookupProvider(opts: InvokeOptions | undefined): Provider | undefined {
  const provider = chosenProvider(opts ?? {});
  if (isProvider(provider)) return provider;
  if (opts?.provider) throw new UserError("The option provider must be a qoder.Provider.");
  return undefined;
}

/** Waits for a provider's settings. Unknown ones are refused, since a program that awaited them would end silently. */
export async function providerSettings({ qoderSettings }: Provider): Promise<Settings> {
  if (await isKnown(qoderSettings)) return new Promise((resolve) => void qoderSettings.apply(resolve));
  throw new UserError("Its provider's settings are not known in this preview. Use the function that ends in Output.");
}

/** Gives the catalog's settings alone, which a faulty Qoder setting does not affect. */
export function currentCatalogSettings(): CatalogSettings {
  return resolveCatalogSettings(stackConfig, process.env);
}

/** Gives the client that this run's data sources share for these settings. It needs no closing. */
export function currentClient(settings = resolveSettings(stackConfig, process.env)): QoderClient {
  return clients.get(JSON.stringify(settings), () => new QoderClient(settings));
}
