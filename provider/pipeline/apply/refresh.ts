import { jsonEqual } from "../../core/json";
import type { Engine } from "../engine/engine";
import type { EventLog, Step } from "../engine/events";
import { findKindByType, resourceName } from "../engine/names";
import { runEngine, type RunOptions } from "../engine/run";
import { pendingCreatesIn } from "../engine/state";
import type { Stop } from "../types";

/** More than this many URNs may not fit on a command line, so the whole stack is refreshed instead. */
const MAX_TARGETS = 100;

/**
 * Saves what the plan's refresh found of other providers' resources, and stops the apply if it finds anything newer. A
 * refresh during the update would take in an edit made since the plan, and the update would silently undo it.
 */
export async function refreshOthers(engine: Engine, preview: EventLog, options: RunOptions): Promise<Stop[]> {
  const planned = new Map([...preview.refreshes.values()].map((step) => [step.old?.urn ?? step.urn, step]));
  const stale = [...planned].filter(([, step]) => isStale(step)).map(([urn]) => urn);
  if (stale.length === 0) return [];

  const targets = stale.length > MAX_TARGETS ? undefined : stale;
  const { log, error } = await runEngine(engine, { mode: "refresh" }, { ...options, targets });
  if (error) throw error;
  const result = ({ new: live, diffs }: Step): unknown => live && [live.inputs, diffs];
  const changed = [...log.refreshes.values()].filter((step) => {
    const earlier = planned.get(step.urn);
    return earlier && isStale(earlier)
      ? !jsonEqual(result(step), result(earlier))
      : isStale(step) && (!step.new || Boolean(step.diffs?.length));
  });
  return changed.map((step) => ({
    ...resourceName(step),
    gate: "drift",
    reason: step.new
      ? "was changed after the plan was made"
      : "was deleted after the plan was made, and the next apply creates it again",
  }));
}

const isStale = ({ type, old, new: live, diffs }: Step): boolean =>
  !findKindByType(type) && (Boolean(diffs?.length) || !jsonEqual(old?.outputs, live?.outputs));

/**
 * The engine keeps a create pending even after a later run has finished it, and that entry would let another apply take
 * over an object. It can only drop all such entries, so they stay if one is unfinished or belongs to another provider.
 */
export async function clearFinishedCreates(engine: Engine, options: RunOptions): Promise<void> {
  const state = await engine.exportState();
  const recorded = new Set(state.resources?.map(({ urn }) => urn));
  const [first, ...rest] = pendingCreatesIn(state);
  if (!first || ![first, ...rest].every(({ urn, marker }) => marker && recorded.has(urn))) return;
  // A refresh needs a target, and one of our own resources is not read in this mode.
  const request = { signal: options.signal, targets: [first.urn], clearPendingCreates: true };
  const { error } = await runEngine(engine, { mode: "refresh" }, request);
  if (error) options.onWarning?.("The state still has pending creates. Run `pulumi refresh --clear-pending-creates`.");
}
