import { ifUserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { asList, asObject, asText, hasUnknown, jsonEqual, type JsonObject, stableJson, UNKNOWN } from "../core/json";
import { memo } from "../core/memo";
import { findKind } from "../kinds";
import type { Fault, Observed } from "../kinds/kind";
import type { StepRecord } from "../records/types";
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

/** Refuses a list that names two of the stack's objects whose contents have one name, such as two skills `review`. */
export function nameClashFaults({ kind, run }: Job, args: JsonObject, { links = [] }: HiddenInput): Fault[] {
  return (kind.references ?? []).flatMap(({ path, describeNameClash }) => {
    const [field = "", key = ""] = path.split("[].");
    const entries = asList(args[field]);
    if (!describeNameClash || entries.length < 2) return [];
    const known = run.notes.resources().filter(({ content }) => content && content.name !== UNKNOWN);
    const first = new Map<string, string>();
    return entries.flatMap((entry, index): Fault[] => {
      const [id, link] = [asObject(entry)[key], links.find((it) => jsonEqual(it.path, [field, String(index), key]))];
      const target = known.find(({ content, createdId, prior }) =>
        link ? content?.urn === link.urn : id !== undefined && id === (createdId ?? prior?.id),
      )?.content;
      if (!target) return [];
      const other = first.get(target.name);
      first.set(target.name, other ?? target.resource);
      return other ? [{ path: [field, index], message: describeNameClash(target.name, other, target.resource) }] : [];
    });
  });
}

/**
 * Finds the live object that has the name or path which a step gives its own. `current` is the resource's object, if it
 * has one. An object with this resource's marker is left to the create, which recovers or refuses it.
 */
export async function findClash(job: Job, owner: string, spec: Spec, current?: Observed): Promise<StepRecord["clash"]> {
  const { kind, run } = job;
  const keyOf = (of: Spec): unknown => [kind.remote.collection(of), kind.inputs.uniqueKey?.(of)];
  const unique = kind.inputs.uniqueKey?.(spec);
  const parent = asText(spec[kind.remote.parent?.field ?? ""]);
  const isParentNew = parent === UNKNOWN || parent.startsWith("urn:pulumi:");
  if (!unique || hasUnknown(unique.value) || isParentNew) return undefined;
  if (current && jsonEqual(keyOf(current.spec), keyOf(spec))) return undefined;

  // If the listing fails, the service still refuses the write.
  const list = (): Promise<Observed[]> => run.account.list(kind, {}, spec).catch(ifUserError([]));
  const listed = await memo(run.listings.siblings, kind.remote.collection(spec), list);
  const other = listed.find((it) => !it.archived && it.marker !== owner && jsonEqual(keyOf(it.spec), keyOf(spec)));
  return other && other.id !== current?.id
    ? { field: unique.path, id: other.id, marker: other.marker, isEnforced: unique.isEnforced }
    : undefined;
}
