import { ApiError } from "../api/errors";
import { type Change, diff, pathOf } from "../model/changes";
import { UserError } from "../model/errors";
import type { Spec } from "../model/fields";
import { type ReviewContext, shownPath } from "../model/review";
import type { Observed } from "../kinds/kind";
import { observe } from "../kinds/observe";
import { pathTo } from "./account";
import { decide, type Decision } from "./conflict";
import { hasFixedMarker, ownedElsewhere, writeOf } from "./ownership";
import { recall } from "./read";
import { type Job, warn } from "./run";
import type { Controls } from "./state";

const MAX_RETRIES = 8;
/** Of those, how many may follow a write whose outcome is unknown. Each may have taken a whole timeout. */
const MAX_UNSURE = 3;

export interface Intent {
  /** The object as we last saw it. Our change is the difference from this to `ours`. */
  base: Observed;
  ours: Spec;
  context: ReviewContext;
  onConflict: Controls["onConflict"];
  /** The marker to leave on the object. */
  marker: string;
  /** Reads the object again. No result means that it is gone. */
  read(): Promise<Observed | undefined>;
}

/** The object exists, but is not as declared. It is recorded as it is, and the operation fails. */
export class Unmet extends UserError {
  constructor(
    message: string,
    readonly live: Observed,
  ) {
    super(message);
  }
}

/** Writes our change on the version that we last saw; after a conflict, on top of what the other writer left. */
export async function write(job: Job, intent: Intent): Promise<Observed> {
  const { kind, run } = job;
  const { base, marker } = intent;
  const read = async (): Promise<Observed> => (await intent.read()) ?? fail(gone(job, base.id));
  let current = needsReading(job, base) ? await read() : base;
  let unsure = 0;

  for (let retries = 0; ; retries++) {
    const decision = decideOn(job, intent, current);
    const finish = (live: Observed): Observed => {
      for (const warning of decision.warnings) warn(job, warning);
      return live;
    };
    const remark = current.marker !== undefined && current.marker !== marker && !hasFixedMarker(kind);
    if (!kind.update || (decision.pending.length === 0 && !remark)) return finish(current);

    let failure: ApiError;
    try {
      const reply = await kind.update(run.api, current, writeOf(kind, current, decision.spec, marker));
      const written = recall(kind, observe(kind, reply), { source: "sent", spec: decision.spec });
      if (written.archived) throw gone(job, base.id);
      return verified(job, finish(written), decision, intent.context);
    } catch (error) {
      if (!(error instanceof ApiError) || !(error.ambiguous || [400, 404, 409].includes(error.status ?? 0)))
        throw error;
      failure = error;
    }
    const again = failure.ambiguous ? ++unsure <= MAX_UNSURE : failure.status === 409 && kind.versioned === true;
    if (again) await run.api.pause(retries + 1);
    // Also after a refusal: how a write to an archived object is refused is not documented.
    const live = await read();
    if (unsure > 0 && (await landedBefore(job, current, live, decision, intent.context))) {
      const later = decide(
        kind,
        { base: decision.spec, ours: decision.spec, theirs: live.spec, onConflict: "merge" },
        intent.context,
      );
      decision.warnings.push(...later.warnings);
      return finish(live);
    }
    if (failure.ambiguous && unmet(job, live, decision, intent.context).length === 0 && decision.pending.length > 0) {
      // Our own lost reply. What we overwrote is no longer to be seen, so it must be told now.
      for (const warning of decision.warnings) warn(job, warning);
    } else if (!again) throw failure;
    else if (retries >= MAX_RETRIES) throw failure.ambiguous ? failure : endless(failure);
    current = live;
  }
}

function needsReading({ kind, run }: Job, base: Observed): boolean {
  // Without our marker on it, only a reply tells whether other people's keys leave room for one.
  const blind = !kind.versioned || base.unfamiliar || base.marker === undefined;
  return !base.reply && (blind || kind.readsFirst?.(run.api.settings) === true);
}

function decideOn({ kind }: Job, intent: Intent, current: Observed): Decision {
  const { base, ours, onConflict, marker } = intent;
  if (current.marker && ![marker, base.marker].includes(current.marker) && onConflict !== "overwrite") {
    throw ownedElsewhere(current.id, current.marker, marker);
  }
  // At the same version nobody has written. The reply differs from the state only in showing other people's keys.
  const { version } = current.facts;
  const seen = kind.versioned && version === base.facts.version ? current : base;
  return decide(kind, { base: seen.spec, ours, theirs: current.spec, onConflict, version }, intent.context);
}

/** The changes that an object does not show. An option that the service fills in again once removed is not one. */
function unmet({ kind }: Job, live: Observed, { spec, pending }: Decision, context: ReviewContext): Change[] {
  const sent = new Set(pending.map(pathOf));
  return diff(kind.fields, live.spec, spec, context).filter(
    (change) => sent.has(pathOf(change)) && !(change.to === undefined && kind.fields[change.field]?.filled),
  );
}

function verified(job: Job, live: Observed, decision: Decision, context: ReviewContext): Observed {
  const missing = unmet(job, live, decision, context);
  if (missing.length === 0) return live;
  throw notTaken(job, live, missing, context);
}

export function notTaken({ kind }: Job, live: Observed, changes: Change[], { secret }: ReviewContext): Unmet {
  const paths = new Set(changes.map((change) => shownPath(kind.fields, change, secret)));
  return new Unmet(
    `Qoder accepted the write, but its reply does not have ${[...paths].join(", ")} as declared. The state records ` +
      "what it holds. Check qoder:dialect, and that the service supports the value.",
    live,
  );
}

/**
 * Whether a write whose reply was lost did land, and others have written since. They may have undone it on purpose,
 * which from the latest version alone looks as if it had never arrived.
 */
async function landedBefore(
  job: Job,
  sentOn: Observed,
  live: Observed,
  decision: Decision,
  context: ReviewContext,
): Promise<boolean> {
  const { kind, run } = job;
  const version = (sentOn.facts.version ?? Infinity) + 1;
  if ((live.facts.version ?? 0) <= version || decision.pending.length === 0) return false;
  const snapshot = observe(
    kind,
    await run.api.request({ method: "GET", path: pathTo(kind, live), query: { version } }),
  );
  return unmet(job, snapshot, decision, context).length === 0;
}

function fail(error: Error): never {
  throw error;
}

const gone = ({ kind }: Job, id: string): UserError =>
  new UserError(
    `The ${kind.noun} ${id} was archived or deleted outside Pulumi. Run \`pulumi up --refresh\` to make it again.`,
  );

const endless = (last: ApiError): ApiError =>
  new ApiError(
    `Something else keeps changing it: ${MAX_RETRIES + 1} writes in a row met a conflict, and none was applied. ` +
      `Stop the other writer, and run again. The last answer: ${last.message}`,
    last,
  );
