import { randomUUID } from "node:crypto";
import { ApiError } from "../api/errors";
import { type Change, diff, pathOf } from "../model/changes";
import { messageOf, UserError } from "../model/errors";
import type { Spec } from "../model/fields";
import type { JsonObject } from "../model/json";
import type { ReviewContext } from "../model/review";
import type { Observed } from "../kinds/kind";
import { observe } from "../kinds/observe";
import { adopt, readAgain } from "./adopt";
import { contextOf } from "./assess";
import { dispose } from "./delete";
import { markerFor, withMarker } from "./ownership";
import { recall } from "./read";
import { type Job, type Made, warn } from "./run";
import { metaOf, specOf } from "./state";
import { record, recording } from "./update";
import { notTaken, Unmet, write } from "./write";

const MAX_SENDS = 4;
const RECOVERY_HOURS = 24;

interface Creation extends Job {
  ours: Spec;
  /** What the create request declares. The rest, if any, follows in an update. */
  first: Spec;
  owner: string;
  marker: string;
  context: ReviewContext;
}

/** Safe to repeat: an object that an earlier attempt or an interrupted run made is found by its marker. */
export async function create(job: Job, inputs: JsonObject): Promise<Made> {
  if (inputs.adoptId) return adopt(job, inputs);
  const { kind, run } = job;
  const ours = specOf(kind, inputs);
  const { owner } = metaOf(inputs);
  const marker = markerFor(kind, owner, ours);
  const context = { ...contextOf(kind, inputs), ignored: [] };
  const creation = { ...job, ours, first: kind.initial?.(ours) ?? ours, owner, marker, context };
  const live = (await recover(creation)) ?? (await send(creation));
  return recording(complete(creation, live), (made) => record(job, inputs, made, { marker, ...run.sighting() }));
}

/** What an interrupted run left behind, if anything. */
async function recover(creation: Creation): Promise<Observed | undefined> {
  const { kind, run, ours, owner, marker } = creation;
  // A resource that was renamed, and cannot rewrite its marker, still has the one of its former name.
  const ids = (await run.account.marked(kind, ours, marker)).filter((id) => run.claims.isFree(id, owner));
  const [found, ...more] = await stillMarked(creation, ids);
  if (!found) return undefined;
  if (more.length > 0 || !isLeftover(creation, found)) {
    throw new UserError(
      `${[found, ...more].map(({ id }) => id).join(" and ")} already carries this resource's marker, but is not what ` +
        `an interrupted run of this program would have left. Set adoptId: "${found.id}" to take it over, or archive ` +
        "it. If another stack has this project and stack name, rename one of the two.",
    );
  }
  run.claims.hold(found.id, owner);
  warn(
    creation,
    `took over ${found.id}, which an interrupted run left. If another stack has this project and stack name, that stack could own it too.`,
  );
  return recall(kind, found, { source: "recovered", spec: ours });
}

/** A listing may be stale, so each find is read again. */
async function stillMarked({ kind, run, ours, marker }: Creation, ids: string[]): Promise<Observed[]> {
  const found = await Promise.all(ids.map((id) => run.account.get(kind, { id, spec: ours })));
  return found.filter((live): live is Observed => live !== undefined && !live.archived && live.marker === marker);
}

function isLeftover(creation: Creation, live: Observed): boolean {
  const { version, createdAt = "", updatedAt = createdAt } = live.facts;
  const inSteps = creation.first !== creation.ours;
  const unedited = version === undefined ? updatedAt === createdAt || inSteps : version === 1;
  const recent = Date.now() - Date.parse(createdAt) < RECOVERY_HOURS * 3_600_000;
  const unlike = (spec: Spec): string[] =>
    differences(creation, recall(creation.kind, live, { source: "sent", spec }), spec).map(pathOf);
  // The run may have stopped between any two steps, so each leaf may be as it was first made, or as it is to be.
  const unfinished = unlike(creation.ours);
  return unedited && recent && !unlike(creation.first).some((path) => unfinished.includes(path));
}

function differences({ kind, context }: Creation, live: Observed, spec: Spec): Change[] {
  return diff(kind.fields, live.spec, spec, context);
}

async function send(creation: Creation): Promise<Observed> {
  const { kind, run, first, marker } = creation;
  const asSent = (live: Observed): Observed => recall(kind, live, { source: "sent", spec: first });
  const look = async (): Promise<Observed[]> =>
    stillMarked(creation, await run.account.newlyMarked(kind, first, marker));
  // Random, never derived: a key made from the inputs could replay an object that has been archived since.
  const key = randomUUID();

  for (let sends = 1; ; sends++) {
    let made: Observed | undefined;
    try {
      made = observe(kind, await kind.create(run.api, withMarker(first, marker), key));
    } catch (error) {
      // A 409 to a second send may come from the first, still under way.
      if (!(error instanceof ApiError && (error.ambiguous || (sends > 1 && error.status === 409)))) throw error;
      await run.api.pause(sends);
      // The key is not known to work everywhere, so look before sending again.
      [made] = await look();
      if (!made && sends >= MAX_SENDS) throw error;
    }
    if (!made) continue;
    if (sends > 1) await dropTwins(creation, made, look);
    return asSent(made);
  }
}

/** A send that timed out may land after we have looked for it. Whatever goes wrong here, `made` must be recorded. */
async function dropTwins(creation: Creation, made: Observed, look: () => Promise<Observed[]>): Promise<void> {
  try {
    for (const twin of await look()) {
      if (twin.id === made.id || !isLeftover(creation, twin)) continue;
      await dispose(creation, twin, creation.kind.disposals[0]);
      warn(creation, `removed ${twin.id}, a copy made by a request that arrived late.`);
    }
  } catch (error) {
    warn(creation, `could not check that sending the create again made no copy of ${made.id}. ${messageOf(error)}`);
  }
}

/** Writes what the create request could not hold, and makes sure that the object is as declared. */
async function complete(creation: Creation, made: Observed): Promise<Observed> {
  const { kind, ours, first, context, marker } = creation;
  const missing = differences(creation, made, ours);
  if (missing.length === 0) return made;
  const expected =
    first !== ours || differences(creation, recall(kind, made, { source: "sent", spec: ours }), ours).length === 0;
  if (!expected) throw notTaken(creation, made, missing, context);
  try {
    return await write(creation, {
      base: made,
      ours,
      context,
      marker,
      onConflict: "merge",
      read: () => readAgain(creation, made),
    });
  } catch (error) {
    throw error instanceof Unmet ? error : new Unmet(messageOf(error), made);
  }
}
