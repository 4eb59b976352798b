// A removal that would lose something is refused at the delete. If it is half of a replacement, it is also refused
// beforehand, so that the other half is not done either.
import { type RemovalScope, whyRemovalIsRefused } from "../account/removals";
import { UserError } from "../core/errors";
import { UNKNOWN } from "../core/json";
import type { Observed } from "../kinds/kind";
import { markerStack } from "../kinds/observe";
import { belongsToStack } from "../state/ownership";
import { expectedMarker, type PriorRecord, type ResourceRecord } from "../state/record";
import { reread } from "./read";
import type { Job } from "./run";

async function refuse(job: Job, prior: PriorRecord, live: Observed, scope: RemovalScope, note = ""): Promise<void> {
  const { kind, run } = job;
  const forcedIds = run.options.forceDestroy;
  const reason = await whyRemovalIsRefused(run.account, { kind, prior, live }, { ...scope, forcedIds });
  if (reason) throw new UserError(reason + note);
}

/**
 * The engine has by now removed the stack's resources that depend on this one. A marker proves nothing here, since a
 * retained object keeps it.
 */
export function refuseLossyDelete(job: Job, prior: PriorRecord, live: Observed): Promise<void> {
  const { kind, run } = job;
  // A user that the program keeps gets a warning. What is inside the object is lost, whoever declares it.
  const isKeptUser = (id: string): boolean => kind.removal.guards === "users" && run.notes.isClaimed(id);
  const isManaged: RemovalScope["isManaged"] = ({ id }) => run.notes.isRemoved(id) || isKeptUser(id);
  return refuse(job, prior, live, { isManaged, listings: run.listings.referrersAtDelete });
}

/**
 * Before a replacement the run has not met the resources that depend on this one, so it goes by their markers. An
 * adopted object has none, and neither may those that were adopted with it. The delete then decides.
 */
function scopeBeforeReplacement({ run }: Job, { header }: PriorRecord, live: Observed): RemovalScope {
  const stacks = [header.owner, expectedMarker(header)].map(markerStack);
  const wasAdopted = live.marker === undefined;
  return {
    isManaged: ({ id, marker }) =>
      run.gate?.hasPlanned(id) ?? (marker ? stacks.some((stack) => belongsToStack(marker, stack)) : wasAdopted),
    listings: run.listings.referrersBeforeReplacement,
  };
}

/** Call this from `diff` when it finds that the object is replaced. The engine has then written nothing for it. */
export async function refuseLossyReplacement(
  job: Job,
  prior: PriorRecord,
  { spec }: ResourceRecord,
  isRetained = false,
): Promise<void> {
  const { kind, run } = job;
  // A plan makes both checks itself, once it knows all that the stack declares.
  if (!kind.removal.guards || run.options.planning) return;
  // The prior object may be deleted first, so a create that is bound to fail must be found now.
  if (!kind.remote.collection(spec).includes(UNKNOWN)) {
    await kind.remote.refuseIfTaken?.(run.api, spec, (id) => id === prior.id || run.notes.isRemoved(id));
  }
  if (isRetained || run.notes.isClaimed(prior.id)) return;
  const live = await reread(job, prior);
  if (!live || (live.marker && live.marker !== expectedMarker(prior.header))) return;
  await refuse(job, prior, live, scopeBeforeReplacement(job, prior, live));
}

/**
 * Plain `--replace` calls no `diff`. A kind that creates the new object first can tell the prior one only by its marker, so
 * `create` calls this with the objects that it found by that.
 */
export async function refuseLossySuccessor(job: Job, record: ResourceRecord, marked: Observed[]): Promise<void> {
  const { kind, run } = job;
  const { owner } = record.header;
  if (!kind.fixedMarker || run.gate || run.notes.resource(owner).prior || run.notes.resource(owner).checked?.retained)
    return;
  // With several, some were retained or left behind, and nothing says which one the state has.
  const [live, ...more] = marked;
  if (!live || more.length > 0) return;
  const prior = { ...live, controls: record.controls, header: { ...record.header, ...run.account.identity() } };
  const note = ` It has this resource's marker. If this run does not replace it, the variable removes nothing.`;
  // After a stack is renamed, a new stack of the old name finds this marker on an object that the renamed one uses. So
  // what any stack has marked is left for the delete to judge.
  const isManaged: RemovalScope["isManaged"] = ({ marker }) => marker !== undefined;
  await refuse(job, prior, live, { isManaged, listings: run.listings.referrersBeforeReplacement }, note);
}
