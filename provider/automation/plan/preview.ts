// A preview that refreshes first starts the provider twice and passes each resource through it twice. Most refreshes
// change nothing, so the plan reads the account itself, and has the engine refresh only if that would change the state.
import { completeObject } from "../../account/complete";
import type { Observed } from "../../kinds/kind";
import { ifUserError } from "../../model/errors";
import { asList, asObjects, pick } from "../../model/json";
import { engineSeesChange, TYPE_PREFIX } from "../../model/pulumi";
import { type AccountIdentity, impliedInputs } from "../../state/record";
import { refreshedOutputs } from "../../state/unfinished";
import type { StackAccounts } from "../engine/accounts";
import type { Engine, EngineEvent } from "../engine/engine";
import type { EventLog } from "../engine/events";
import { runEngine, type RunOptions } from "../engine/run";
import { type ManagedResource, readResources } from "../engine/state";

/** Previews the program against the live objects. It writes nothing. */
export async function runPreview(engine: Engine, accounts: StackAccounts, options: RunOptions): Promise<EventLog> {
  // An update's row needs the config, so that is read meanwhile. A failure shows when it is used.
  const watch = ({ resourcePreEvent }: EngineEvent): void => {
    const step = resourcePreEvent?.metadata;
    if (step && step.op !== "same" && step.op !== "refresh" && step.type.startsWith(TYPE_PREFIX))
      engine.config().catch(() => {});
  };
  const preview = (more: RunOptions): Promise<EventLog> => runEngine(engine, "preview", { ...options, watch, ...more });
  // If a read fails, the refresh reports why.
  const isCurrent = stateIsCurrent(engine, accounts).catch(ifUserError(false));
  if (!engine.mayDiscardPreview) return preview({ refresh: !(await isCurrent) });

  const discard = new AbortController();
  const plain = preview({
    refresh: false,
    signal: AbortSignal.any([discard.signal, ...(options.signal ? [options.signal] : [])]),
    onWarning: (warning) => void isCurrent.then((isUsed) => isUsed && options.onWarning?.(warning), ignore),
  });
  const ended = plain.then(ignore, ignore);
  try {
    if (await isCurrent) return await plain;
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
  const failed = asObjects(state.resources).flatMap(({ initErrors }) => asList(initErrors));
  if ([others, unfinished, failed, asList(state.pending_operations)].some((list) => list.length > 0)) return false;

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
