import { findKind } from "../kinds";
import type { Spec } from "../model/fields";
import { hasUnknown, stableJson, UNKNOWN } from "../model/json";
import type { HiddenInput } from "../state/hidden-input";
import { type Job, warn } from "./run";

/** Warns if an earlier resource of this run has the same unique key under the same parent. Values may be secret. */
export function warnOfCollision(job: Job, spec: Spec, { owner, parentToken }: HiddenInput): void {
  const { kind, run, name } = job;
  const unique = kind.inputs.uniqueKey?.(spec);
  if (!unique || !kind.remote.parent) return;
  const { type, field } = kind.remote.parent;
  const parent = spec[field] === UNKNOWN ? parentToken : spec[field];
  if (parent === undefined || hasUnknown(unique.value)) return;

  const key = stableJson([kind.type, parent, unique.path, unique.value]);
  const first = run.uniqueKeys.get(key);
  if (!first) run.uniqueKeys.set(key, { owner, name });
  else if (first.owner !== owner) {
    const noun = findKind(type)?.noun;
    warn(
      job,
      `has the same ${unique.path} as ${first.name}, in the same ${noun}. Qoder may refuse one of them, or ` +
        `give a session either. Remove one, or move it to another ${noun}.`,
    );
  }
}
