// A preview that refreshes first starts the provider twice and passes each resource through it twice. Most refreshes
// change nothing, so the plan reads the account itself, and has the engine refresh only if that would change the state.
import { aborted } from "node:util";
import { completeObject } from "../../account/complete";
import type { Observed } from "../../kinds/kind";
import { ifUserError } from "../../model/errors";
import { asList, asObjects, asText, pick } from "../../model/json";
import { engineSeesChange, TYPE_PREFIX } from "../../model/pulumi";
import { type AccountIdentity, impliedInputs } from "../../state/record";
import { refreshedOutputs } from "../../state/unfinished";
import { type StackAccounts, withAccounts } from "../engine/accounts";
import type { Engine, EngineEvent } from "../engine/engine";
import type { EventLog } from "../engine/events";
import { runEngine, type RunOptions } from "../engine/run";
import { type ManagedResource, readResources } from "../engine/state";

export interface PreviewOptions extends RunOptions {
  /** The plan will probably have changes, as that of an apply does. */
  expectsChanges?: boolean;
}

/** Previews the program against the live objects. It writes nothing. */
export async function runPreview(engine: Engine, options: PreviewOptions): Promise<EventLog> {
  // A change needs the config, so that is read meanwhile. Before its first event the engine may still be writing it.
  const watch = ({ resourcePreEvent }: EngineEvent): void => {
    const { op = "same", type = "" } = resourcePreEvent?.metadata ?? {};
    const isChange = op !== "same" && op !== "refresh" && type.startsWith(TYPE_PREFIX);
    if (isChange || options.expectsChanges) engine.config().catch(ignore);
  };
  const preview = (more: RunOptions): Promise<EventLog> => runEngine(engine, "preview", { ...options, watch, ...more });
  const discard = new AbortController();
  const signal = AbortSignal.any([discard.signal, ...(options.signal ? [options.signal] : [])]);
  // These accounts have the saved config, so the plan's later reads do not share them. The refresh reports a failed read.
  const isCurrent = withAccounts(engine, (accounts) =>
    Promise.race([stateIsCurrent(engine, accounts), aborted(signal, discard).then(() => false)]),
  ).catch(ifUserError(false));
  if (!engine.mayDiscardPreview) return preview({ refresh: !(await isCurrent) });

  const heldWarnings: string[] = [];
  let warn: RunOptions["onWarning"] = (warning) => heldWarnings.push(warning);
  const plain = preview({ refresh: false, signal, onWarning: (warning) => warn?.(warning) });
  const ended = plain.then(ignore, ignore);
  try {
    if (await isCurrent) {
      warn = options.onWarning;
      for (const warning of heldWarnings) warn?.(warning);
      return await plain;
    }
  } finally {
    discard.abort();
    await ended;
  }
  return preview({ refresh: true });
}

const ignore = (): void => {};

/** Whether a refresh is sure to change nothing and to print nothing. */
async function stateIsCurrent(engine: Engine, accounts: StackAccounts): Promise<boolean> {
  const state = await engine.exportState();
  const { managed, others, unfinished } = readResources(state);
  const entries = asObjects(state.resources);
  const failed = entries.flatMap(({ initErrors }) => asList(initErrors));
  // If the program now declares what it used to look up, the plan compares it with the refreshed lookup.
  const lookups = entries.filter(({ external, type }) => external && !asText(type).startsWith("pulumi:"));
  if ([others, unfinished, failed, lookups, asList(state.pending_operations)].some((list) => list.length > 0))
    return false;

  const groups = await accounts.group(managed, (resource) => accounts.ofRefresh(resource));
  const verdicts = [...groups].map(async ([account, own]) => {
    const found = await account.getMany(own.map(({ kind, prior }) => ({ kind, ...prior })));
    const each = own.map(async (resource) => {
      const { kind, prior } = resource;
      const live = found.get(prior.id);
      if (!live || live.archived) return false;
      const whole = await completeObject(kind, account.api, live, { source: "state", ...prior });
      return isUnchangedByRefresh(resource, whole, account.identity());
    });
    return Promise.all(each);
  });
  return (await Promise.all(verdicts)).flat().every(Boolean);
}

/** The refresh of a plan replaces a resource's outputs and its inputs, and warns of another owner or a missing limit. */
function isUnchangedByRefresh(
  { kind, prior, applied, stored }: ManagedResource,
  live: Observed,
  identity: AccountIdentity,
): boolean {
  // A refresh may drop these from the inputs, but no report shows them.
  const recordedOnly = Object.keys(kind.fields).filter((field) => kind.fields[field]?.recordedOnly);
  return (
    !engineSeesChange(stored.outputs, refreshedOutputs(kind, prior, live, identity)) &&
    !engineSeesChange(stored.inputs, { ...pick(stored.inputs, recordedOnly), ...impliedInputs(kind, prior) }) &&
    !prior.header.holder &&
    !kind.remote.unconfirmedLimits?.(live.spec, applied.spec).length
  );
}
