// Any provider undoes drift. Under plain `pulumi`, this one refuses to where that gives back access which someone took
// away outside Pulumi: a revoked tool, a pause, a closed host, an archived agent. `apply` has its own gate for all drift.
import { changeKey, gainsBetween, type GrantChange, type GrantSet } from "../access/grants";
import { unreadName } from "../access/graph";
import { ownGrants } from "../access/own-grants";
import { reviewChange, specAfter, summarize } from "../access/review";
import { diffSpecs } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import type { Kind } from "../kinds/kind";
import { desiredNode } from "../kinds/node";
import { findPins } from "../kinds/references";
import type { PriorRecord, ResourceRecord } from "../state/record";
import { joinClauses, reviewContext } from "../state/review";
import { gainsOfPin, withCaughtUpPins } from "./pins";
import { withoutRevertedEdits } from "./reverts";
import type { Job } from "./run";

/** One object: before the outside edit, as it is now, and as the write would leave it. */
type Stages<T> = Record<"original" | "live" | "next", T>;

/**
 * Lists what the original had, the live object lacks and the write restores. That may be a part of either: Bash that
 * asks where it ran unasked, or one closed host among all hosts.
 */
async function regained<T>(
  { original, live, next }: Stages<T>,
  gains: (from: T, to: T) => string[] | Promise<string[]>,
): Promise<string[]> {
  const gainedOnlyOverLive = async (side: T, other: T): Promise<string[]> => {
    const overOther = await gains(other, side);
    return (await gains(live, side)).filter((gain) => !overOther.includes(gain));
  };
  return [...new Set([...(await gainedOnlyOverLive(original, next)), ...(await gainedOnlyOverLive(next, original))])];
}

/** A pin is judged by its versions, and an unknown value by the update. Running at other times takes nothing away. */
const isAccess = ({ grant, counterpart }: GrantChange): boolean =>
  !["pin", "unknown"].includes(grant.code) && !(grant.code === "schedule" && counterpart);

function ownGains(kind: Kind, from: Spec, to: Spec): string[] {
  const grantsOf = (spec: Spec): GrantSet =>
    ownGrants({ nameOf: unreadName }, desiredNode(kind, { key: "", name: "" }, spec));
  return gainsBetween(grantsOf(from), grantsOf(to)).filter(isAccess).map(changeKey);
}

/** Names what comes back through the pins that someone moved, as `revoke` does. */
async function regainedByPins(job: Job, specs: Stages<Spec>): Promise<string[]> {
  const versionIn = (spec: Spec, id: string): unknown =>
    findPins(job.kind, spec).find((pin) => pin.id === id)?.entry.version;
  const found: string[] = [];
  for (const { id, entry } of findPins(job.kind, specs.live)) {
    const versions = { original: versionIn(specs.original, id), live: entry.version, next: versionIn(specs.next, id) };
    if ([versions.original, versions.next].some((version) => version === undefined || version === versions.live))
      continue;
    found.push(...(await regained(versions, (from, to) => gainsOfPin(job, id, from, to))));
  }
  return found;
}

const KEEP =
  "To keep it that way, set QODER_ON_DRIFT=keep, or change the program (for files: `pulumi-qoder import --update`).";

/** Throws if writing `desired` gives back access that was taken from `live` since `applied` was written to it. */
export async function refuseRegrant(
  job: Job,
  applied: Spec | undefined,
  live: PriorRecord,
  desired: ResourceRecord,
): Promise<void> {
  const { kind, run } = job;
  const original =
    applied &&
    !run.options.revertDrift &&
    withoutRevertedEdits(kind, withCaughtUpPins(job, applied, desired, live.spec), live, desired);
  if (!original) return;
  const context = { ...reviewContext(kind, desired, live), follows: [] };
  const next = specAfter(
    kind.fields,
    live.spec,
    desired.spec,
    diffSpecs(kind.fields, live.spec, desired.spec, context),
  );
  const specs = { original, live: live.spec, next };
  const own = await regained(specs, (from, to) => ownGains(kind, from, to));
  const pinned = await regainedByPins(job, specs);
  if (own.length + pinned.length === 0) return;
  const edit = joinClauses(
    summarize(reviewChange(kind, original, live.spec, context), "past"),
    pinned.length > 0 ? `lost ${pinned.join(", ")} through a pin` : "",
  );
  throw new UserError(
    `It was changed outside Pulumi (${edit}), and this run would give that access back. Nothing was written. ${KEEP} ` +
      "To give it back, set QODER_ON_DRIFT=revert for one run.",
  );
}

/**
 * Throws unless the run may create again an object that is gone. To the engine that is a replacement, which it refuses
 * to a protected resource, with a remedy that would fail here.
 */
export function refuseRecreation(
  job: Job,
  prior: PriorRecord,
  { controls }: ResourceRecord,
  isProtected = false,
): void {
  const { kind, run } = job;
  if (run.options.revertDrift && !controls.adoptId && !isProtected) return;
  const steps = [
    controls.adoptId && "remove adoptId (for a file, its entry in the adopt file)",
    // A refresh under `revert` drops the record, so plain `pulumi` needs no replacement.
    isProtected && run.gate && "remove protect until it exists again",
    run.gate
      ? "run `pulumi-qoder apply --on-drift revert`"
      : "run `pulumi up --refresh` once with QODER_ON_DRIFT=revert",
  ];
  const unprotect = isProtected ? " (after `pulumi state unprotect` with its URN)" : "";
  throw new UserError(
    `The ${kind.noun} ${prior.id} was ${prior.header.gone ?? "archived or deleted"} outside Pulumi` +
      `${kind.removal.revokes ? ", and creating it again would give its access back" : ""}. Nothing was written. ` +
      `To keep it that way, set QODER_ON_DRIFT=keep, or remove it from the program${unprotect}. ` +
      `To create it again, ${steps.filter(Boolean).join(", and ")}.`,
  );
}
