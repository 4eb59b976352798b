// What all data sources share: their options, their account, and their variants for outputs.
import * as pulumi from "@pulumi/pulumi";
import type { QoderClient } from "../../api/client";
import { UserError } from "../../core/errors";
import { ANY, BOOLEAN, checkOptions, oneOf, type OptionType, TEXT, TEXT_MAP } from "../../core/options";
import { escapeReservedKeys } from "../../core/reserved-keys";
import { printable } from "../../core/text";
import { currentClient, lookupProvider, providerSettings } from "../resources/connection";
import { recordLookupAccount } from "../resources/lookup-accounts";
import type * as Requests from "./requests";
import type { LookupOptions } from "./types";

const VERSION: OptionType = {
  expected: "a whole number from 1",
  accepts: (value) => Number.isInteger(value) && Number(value) > 0,
};
const STATUS = oneOf("idle", "running", "rescheduling", "terminated");

const OPTIONS = {
  id: TEXT,
  name: TEXT,
  displayTitle: TEXT,
  displayName: TEXT,
  vaultId: TEXT,
  version: VERSION,
  agentId: TEXT,
  agentVersion: VERSION,
  deploymentId: TEXT,
  statuses: {
    expected: `a list of which each entry is ${STATUS.expected}`,
    accepts: (value) => Array.isArray(value) && value.every((entry) => STATUS.accepts(entry)),
  },
  includeArchived: BOOLEAN,
  source: oneOf("custom", "qoder"),
  metadata: TEXT_MAP,
} satisfies Record<string, OptionType>;

/** Pulumi's options for a function. Only the first two have an effect, but a component may pass them all. */
export const INVOKE_OPTIONS = { provider: ANY, parent: ANY, version: ANY, pluginDownloadURL: ANY, async: ANY };

export type Option = keyof typeof OPTIONS;

/** Checks the arguments of the data source `source`, and runs `read` in its account. */
export async function lookUp<Result>(
  source: string,
  [args, opts]: [args: unknown, opts: LookupOptions | undefined],
  options: Option[],
  read: (api: QoderClient, requests: typeof Requests) => Promise<unknown>,
): Promise<Result> {
  const types = Object.fromEntries(options.map((option) => [option, OPTIONS[option]]));
  checkOptions(source, args, types, `For outputs, use ${source}Output.`);
  checkOptions(source, opts ?? {}, INVOKE_OPTIONS);
  try {
    const provider = lookupProvider(opts);
    if (!provider) recordLookupAccount();
    const api = currentClient(provider && (await providerSettings(provider)));
    return escapeReservedKeys(await read(api, await import("./requests.js"))) as Result;
  } catch (error) {
    throw error instanceof UserError ? new UserError(printable(`${source}: ${error.message}`)) : error;
  }
}

/** Lists the objects of one kind. Every listing also takes the option `metadata`. */
export function listKind<Info>(
  source: string,
  type: string,
  given: [args: object, opts: LookupOptions | undefined],
  options: Option[],
): Promise<Info[]> {
  return lookUp(source, given, [...options, "metadata"], (api, { list }) => list(api, type, { ...given[0] }));
}

/** Makes the variant of a data source that waits for its arguments and its provider, and is unknown while they are. */
export function asOutput<Args, Result>(
  get: (args: Args, opts?: LookupOptions) => Promise<Result>,
): (args?: object, opts?: LookupOptions) => pulumi.Output<Result> {
  return (args = {}, opts) => {
    const provider = lookupProvider(opts);
    if (!provider) recordLookupAccount();
    return pulumi.all([args, provider?.qoderSettings]).apply(([known]) => get(known as Args, opts));
  };
}
