// A create first looks for its own marker, since an interrupted run may already have created the object.
import type { ReviewContext } from "../access/review";
import { restoreWriteOnlyFields } from "../account/complete";
import { type Change, changePath, diffSpecs } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import type { Observed } from "../kinds/kind";
import { type Job, warn } from "./run";

const RECOVERY_HOURS = 24;

export interface Creation extends Job {
  desired: Spec;
  /** What the create request declares, if that is less than `desired`. An update then adds the rest. */
  firstStep?: Spec;
  owner: string;
  marker: string;
  context: ReviewContext;
}

/** Gives the live objects with this resource's marker that the state is not known to have. */
export async function findMarked(creation: Creation, which: "existing" | "added"): Promise<Observed[]> {
  const { kind, run, desired, owner, marker } = creation;
  const listed = await run.listings.markers[which](kind.remote.collection(desired), marker);
  const ids = listed.filter((id) => run.notes.isAvailableTo(id, owner) && id !== run.notes.resource(owner).prior?.id);
  // The listing may be stale.
  const found = await Promise.all(ids.map((id) => run.account.get(kind, { id, spec: desired })));
  return found.filter((live): live is Observed => live !== undefined && !live.archived && live.marker === marker);
}

/**
 * Takes over the object that an interrupted run left, if `marked` has one. It throws if that is in doubt: another state
 * may have the same project and stack, and its objects then have the same markers.
 */
export function recover(creation: Creation, marked: Observed[]): Observed | undefined {
  const { kind, run, desired, owner } = creation;
  const [found, ...more] = marked.filter((live) => isMarkerEvidence(creation, live));
  if (!found) return undefined;
  const otherState = "If another state has this project and stack name, rename one of the two stacks.";
  if (more.length > 0 || !isLeftover(creation, found)) {
    throw new UserError(
      `${[found, ...more].map(({ id }) => id).join(" and ")} already carries this resource's marker, but is not what ` +
        "an interrupted run of this program would have left, so nothing was written. " +
        `Set adoptId: "${found.id}" to take it over, or archive it. ${otherState}`,
    );
  }
  // A resource that keeps its prior object gets here only in a replacement, with an object that is newer than that one.
  if (
    !run.options.recover &&
    !run.options.pendingCreates?.includes(owner) &&
    !run.notes.resource(owner).checked?.keepsPrior
  ) {
    throw new UserError(
      `${found.id} already carries this resource's marker, so nothing was written. If a run of this stack was ` +
        `interrupted, set QODER_RECOVER=1 for one run to take it over. ${otherState}`,
    );
  }
  run.notes.claim(found.id, owner);
  warn(creation, `took over ${found.id}, which an interrupted run left.`);
  return restoreWriteOnlyFields(kind, found, { source: "recovered", spec: desired });
}

/** Whether the marker on an object from an earlier run shows that the object was created for this resource. */
function isMarkerEvidence({ kind, run, owner }: Creation, live: Observed): boolean {
  // A fixed marker stays when the stack or the resource is renamed, and another one may have the old name now.
  if (kind.fixedMarker) return false;
  // In a replacement, an object that is no newer than the prior one was retained by an earlier replacement.
  const prior = run.notes.resource(owner).prior;
  if (prior) return Date.parse(live.computed.createdAt ?? "") > Date.parse(prior.createdAt ?? "");
  // `--replace` calls no `diff`, so it looks like a first create, and this may be the object that is being replaced.
  return !run.notes.resource(owner).checked?.keepsPrior;
}

/** Whether an object is recent, unedited, and exactly what this create would have produced. */
export function isLeftover(creation: Creation, live: Observed): boolean {
  const { desired, firstStep } = creation;
  const { version, createdAt = "", updatedAt = createdAt } = live.computed;
  const unedited = version === undefined ? updatedAt === createdAt || firstStep !== undefined : version === 1;
  const recent = Date.now() - Date.parse(createdAt) < RECOVERY_HOURS * 3_600_000;
  const differingPaths = (spec: Spec): string[] => differencesIfSent(creation, live, spec).map(changePath);
  // The run may have stopped between any two steps, so each leaf may have its first value or its final one.
  const unfinished = differingPaths(desired);
  return unedited && recent && !differingPaths(firstStep ?? desired).some((path) => unfinished.includes(path));
}

/** Compares an object with a spec, assuming that its write-only fields are those of the spec. */
export function differencesIfSent({ kind, context }: Creation, live: Observed, spec: Spec): Change[] {
  return diffSpecs(kind.fields, restoreWriteOnlyFields(kind, live, { source: "sent", spec }).spec, spec, context);
}
