// A write that fails midway leaves an object that differs from the applied inputs, although nobody else has edited it.
// The header's `unfinished` names those fields, so that the next run may finish the write without passing a gate.
import { diffSpecs, type Scope } from "../core/changes";
import type { Spec } from "../core/fields";
import { type JsonObject, omit, pick } from "../core/json";
import type { Kind, Observed } from "../kinds/kind";
import { hashAfterRefresh } from "./applied-text";
import { type AccountIdentity, encodeOutputs, type PriorRecord } from "./record";

function differingFields({ fields }: Kind, current: Spec, desired: Spec, scope: Scope): string[] {
  return [...new Set(diffSpecs(fields, current, desired, scope).map(({ field }) => field))];
}

/** Gives the unfinished fields after a write that left `live`. A create has no `prior`. */
export function unfinishedByWrite(kind: Kind, live: Spec, desired: Spec, scope: Scope, prior?: PriorRecord): string[] {
  const unwritten = differingFields(kind, live, desired, scope);
  // The engine records a failed create with its new inputs, and a failed update with the old ones.
  if (!prior) return unwritten;
  const written = differingFields(kind, prior.spec, live, scope).filter((field) => !unwritten.includes(field));
  return [...stillUnfinished(kind, prior, live), ...written];
}

/** Gives the unfinished fields that nobody has changed since they were recorded. */
function stillUnfinished(kind: Kind, { spec, header }: PriorRecord, live: Spec): string[] {
  const { unfinished, declared = [] } = header;
  if (!unfinished) return [];
  const changed = differingFields(kind, spec, live, { declared, ignored: [] });
  return unfinished.filter((field) => !changed.includes(field));
}

/** Gives the outputs that a refresh records for a live object. */
export function refreshedOutputs(kind: Kind, prior: PriorRecord, live: Observed, seenBy: AccountIdentity): JsonObject {
  const unfinished = stillUnfinished(kind, prior, live.spec);
  const appliedHash = hashAfterRefresh(kind, prior, live);
  return encodeOutputs(kind, live, prior.controls, {
    ...prior.header,
    unfinished,
    appliedHash,
    gone: undefined,
    ...seenBy,
  });
}

/** Gives the object as this stack last wrote it: the applied spec, with what a failed write left. */
export function withOwnWrites(applied: Spec, { spec, header: { unfinished = [] } }: PriorRecord): Spec {
  return { ...omit(applied, unfinished), ...pick(spec, unfinished) };
}
