import type { ReviewContext } from "../access/review";
import { restoreWriteOnlyFields } from "../account/complete";
import { ApiError } from "../api/errors";
import type { Scope } from "../core/changes";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { pick } from "../core/json";
import type { Kind, Observed } from "../kinds/kind";
import { parseObject } from "../kinds/observe";
import { buildUpdateRequest, ownedElsewhere } from "../state/ownership";
import type { Controls } from "../state/record";
import { decide, type Decision } from "./conflict";
import { refuseResend } from "./omitted";
import { reread } from "./read";
import { type Job, warn } from "./run";
import { differencesFromSent, unappliedChanges, verifyReply, WriteNotAppliedError } from "./verify";

const MAX_WRITES = 9;
/** Fewer writes may have an unknown outcome, since each may have taken a whole timeout. */
const MAX_LOST_REPLIES = 4;

export interface Intent {
  /** The object as we last saw it. Our change is the difference between this and `desired`. */
  base: Observed;
  desired: Spec;
  /** What the program declares, without the outside edits that `desired` keeps. */
  declared?: Spec;
  context: ReviewContext;
  onConflict: Controls["onConflict"];
  /** The marker to leave on the object. */
  marker: string;
  /** Throws if the plan did not approve of taking the object from one spec to the other. It is asked before each attempt. */
  approve?: (current: Spec, next: Spec) => void;
}

/** Writes our change on the object as we last saw it. After a conflict, it writes on what the other writer left. */
export async function write(job: Job, intent: Intent): Promise<Observed> {
  const { kind, run } = job;
  const { base, context } = intent;
  let current = mustReadFirst(job, base) ? await readOrThrow(job, base) : base;
  let lostReplies = 0;

  for (let writes = 1; ; writes++) {
    const decision = decideOn(job, intent, current);
    intent.approve?.(current.spec, decision.spec);
    const answer = await send(job, intent, current, decision);
    if (!(answer instanceof ApiError)) {
      warn(job, ...decision.warnings);
      if (current.hasUnsupportedSettings && !answer.hasUnsupportedSettings) warn(job, droppedSetting(current));
      verifyReply(kind, answer, decision, context);
      return answer;
    }

    if (answer.ambiguous) lostReplies++;
    const mayBeStale = answer.status === 409 && kind.concurrency.by !== "read-first";
    if (answer.ambiguous || mayBeStale) await run.api.pause(writes);
    // This also follows a refusal, since it is not documented how a write to an archived object is refused.
    const live = await readOrThrow(job, base);
    // A 409 has another cause, such as a taken name, if nobody has written and no earlier write can be under way.
    const isConflict = mayBeStale && (lostReplies > 0 || revision(kind, live) !== revision(kind, current));
    const mayRetry = answer.ambiguous ? lostReplies < MAX_LOST_REPLIES : isConflict;

    if (lostReplies > 0 && (await wasApplied(job, current, live, decision, context))) {
      warn(job, ...decision.warnings);
      if (intent.onConflict !== "overwrite" || run.options.keepDrift) {
        const since = { base: decision.spec, ours: decision.spec, theirs: live.spec };
        warn(job, ...decide(kind, { ...since, onConflict: "merge" }, context).warnings);
        return live;
      }
    } else if (!mayRetry) {
      const partlyApplied =
        kind.remote.updatesInSteps && unappliedChanges(kind, live, decision, context).length < decision.pending.length;
      throw partlyApplied ? new WriteNotAppliedError(answer.message, live) : answer;
    }
    if (writes >= MAX_WRITES) throw answer.ambiguous ? answer : tooManyConflicts(answer);
    current = live;
  }
}

function mustReadFirst({ kind: { concurrency }, run }: Job, base: Observed): boolean {
  if (base.reply) return false;
  // A hash guards only a part of the object, and the state may lack that part because it is ignored.
  if (concurrency.by !== "version") return true;
  // If the object has no marker, only a reply shows whether other people's keys leave room for one.
  if (base.marker === undefined) return true;
  return base.hasUnsupportedSettings || concurrency.readsFirst?.(run.api.settings) === true;
}

/** Gives the value by which the service detects a stale write, if it does. */
function revision({ concurrency }: Kind, live: Observed): string | number | undefined {
  if (concurrency.by === "hash") return concurrency.hash(live);
  return concurrency.by === "version" ? live.computed.version : undefined;
}

function decideOn(job: Job, { base, desired, onConflict, marker, context }: Intent, current: Observed): Decision {
  const { kind, run } = job;
  if (current.marker && ![marker, base.marker].includes(current.marker) && onConflict !== "overwrite") {
    throw ownedElsewhere(current.id, current.marker, marker);
  }
  // At the same version nobody has written. The reply differs from the state only in showing other people's keys.
  const { version } = current.computed;
  const seen = kind.concurrency.by === "version" && version === base.computed.version ? current : base;
  const sides = { base: seen.spec, ours: desired, theirs: current.spec };
  return decide(kind, { ...sides, onConflict, version, keepsDrift: run.options.keepDrift }, context);
}

/** Gives the object as written, or a failure after which it is worth reading the object again. */
async function send(job: Job, intent: Intent, current: Observed, decision: Decision): Promise<Observed | ApiError> {
  const { kind, run } = job;
  const { spec, pending } = decision;
  const markerChanges = current.marker !== undefined && current.marker !== intent.marker && !kind.fixedMarker;
  if (pending.length === 0 && !markerChanges) return current;
  refuseResend(job, intent.marker, pending, current.spec);
  // A merged write can carry secret values from another writer, which neither the inputs nor the state has.
  const secrets = [current.spec, spec].map((side) => pick(side, intent.context.secret));
  const request = { ...buildUpdateRequest(kind, current, spec, intent.marker), declared: intent.declared };
  try {
    const reply = await run.api.masking(secrets, () => kind.remote.update?.(run.api, current, request));
    if (!reply) return current;
    const written = parseObject(kind, reply);
    if (written.archived) throw goneError(kind, current.id);
    return restoreWriteOnlyFields(kind, written, { source: "sent", spec });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.ambiguous || kind.remote.updatesInSteps || [400, 404, 409].includes(error.status ?? 0)) return error;
    throw error;
  }
}

/**
 * Whether a write whose reply was lost was applied. Where there are versions, the next one must be exactly that write.
 * The latest would mislead: others may have undone our change on purpose, or made it along with changes of their own.
 */
async function wasApplied(
  job: Job,
  sentOn: Observed,
  live: Observed,
  decision: Decision,
  scope: Scope,
): Promise<boolean> {
  const { kind, run } = job;
  if (decision.pending.length === 0) return false;
  if (kind.concurrency.by !== "version") return unappliedChanges(kind, live, decision, scope).length === 0;
  const [version, latest] = [(sentOn.computed.version ?? 0) + 1, live.computed.version ?? 0];
  if (latest < version) return false;
  const next = latest === version ? live : await run.account.getOrThrow(kind, live, version);
  return differencesFromSent(kind, next, decision.spec, scope).length === 0;
}

async function readOrThrow(job: Job, seen: Observed): Promise<Observed> {
  const live = await reread(job, seen);
  if (!live) throw goneError(job.kind, seen.id);
  return live;
}

const droppedSetting = ({ computed }: Observed): string =>
  `rewrote an entry that had a setting which this package cannot express. Version ${computed.version} still holds it.`;

const goneError = ({ noun, removal }: Kind, id: string): UserError =>
  new UserError(
    `The ${noun} ${id} was archived or deleted outside Pulumi. Remove it from the program, or run ` +
      `\`pulumi up --refresh\`${removal.revokes ? " with QODER_ON_DRIFT=revert" : ""} to create it again.`,
  );

const tooManyConflicts = (last: ApiError): ApiError =>
  new ApiError(
    `Something else keeps changing it: ${MAX_WRITES} writes in a row had a conflict, and none was applied. ` +
      `Stop the other writer, and run again. The last answer: ${last.message}`,
    last,
  );
