import { setTimeout as sleep } from "node:timers/promises";
import { ifFound } from "../../account/account";
import { mapInParallel } from "../../account/parallel";
import type { ApiObject, QoderClient, Query } from "../../api/client";
import { ApiError } from "../../api/errors";
import { path } from "../../api/request";
import { errorMessage } from "../../core/errors";
import type { JsonObject } from "../../core/json";
import { isArchived, SCRATCH_KEY, scratchRunOf } from "../../kinds/observe";
import type { Cleanup, Waits } from "./types";

export interface ScratchObject {
  id: string;
  collection: string;
  path: string;
  /** The latest reply to a create or an update. */
  reply: ApiObject;
  /** It is archived and never deleted. */
  isKept: boolean;
  /** It is a session whose last turn is known to have ended. */
  isIdle?: boolean;
}

interface ScratchRun {
  client: QoderClient;
  waits: Waits;
  runId: string;
}

export function scratchObject(collection: string, reply: ApiObject, runId: string): ScratchObject {
  const { id = "" } = reply;
  // Qoder deletes no deployment, and the session of a `run` stays readable for `logs`.
  const isKept = collection === "/deployments" || (collection === "/sessions" && runId.startsWith("run-"));
  return { id, collection, path: id && collection + path`/${id}`, reply, isKept };
}

export const emptyCleanup = (): Cleanup => ({ deleted: [], archived: [], left: [], leftovers: [] });

/** An object is ended after those that refer to it. */
const STAGES = [/\/(sessions|deployments)$/, /\/(agents|credentials|environments)$/, /\/(vaults|skills)$/];

/** Ends the objects, and adds each one's id to `cleanup`. It never throws. */
export async function endObjects(run: ScratchRun, objects: ScratchObject[], cleanup: Cleanup): Promise<void> {
  for (const stage of STAGES) {
    await mapInParallel(
      objects.filter(({ collection }) => stage.test(collection)),
      (object) =>
        endObject(run, object).then(
          (state) => cleanup[state].push(object.id),
          (error: unknown) => cleanup.left.push(`${object.id}: ${errorMessage(error)}`),
        ),
    );
  }
}

/** Only reading the object proves its end: a 404 to a delete may mean that there is no such route. */
export async function endObject(run: ScratchRun, object: ScratchObject): Promise<"deleted" | "archived"> {
  const { client } = run;
  const { collection, path, isKept } = object;
  const archive = (): Promise<unknown> => tryWrite(client, "POST", `${path}/archive`);
  const first = isKept ? archive : (): Promise<unknown> => tryWrite(client, "DELETE", path);
  let failure = await (collection === "/sessions" ? afterItsTurn(run, object, first) : first());
  if (!isKept) {
    const isRefused = failure instanceof ApiError && failure.status === 409;
    if (!isRefused && !(await find(client, path).catch(() => true))) return "deleted";
    failure = await archive();
  }
  const live = await find(client, path);
  if (!live || isArchived(live)) return "archived";
  throw new Error(failure ? errorMessage(failure) : "The service accepted the archive, but the object is still live.");
}

/** Cancels the turn, waits for its end and writes. A turn that waited for approval shows as idle meanwhile, and may give 409. */
async function afterItsTurn(
  { client, waits }: ScratchRun,
  { path, isIdle }: ScratchObject,
  write: () => Promise<unknown>,
): Promise<unknown> {
  if (isIdle) return write();
  await tryWrite(client, "POST", `${path}/cancel`);
  for (const deadline = Date.now() + waits.cancelMs; ; await sleep(waits.pollMs)) {
    const isLate = Date.now() >= deadline;
    const { status = "idle" } = (await find(client, path).catch(() => undefined)) ?? {};
    if (status !== "idle" && status !== "terminated" && !isLate) continue;
    const failure = await write();
    if (isLate || !(failure instanceof ApiError && failure.status === 409)) return failure;
  }
}

/** Finds, by their marker, the objects whose create lost its reply. `unsearched` says where it could not look. */
export async function findUnreported(
  { client, waits, runId }: ScratchRun,
  collections: Iterable<string>,
): Promise<{ found: ScratchObject[]; unsearched: string[] }> {
  const [found, unsearched]: [ScratchObject[], string[]] = [[], []];
  for (const collection of collections) {
    // The service may still be handling the create.
    await sleep(waits.pollMs);
    try {
      for await (const { items } of client.pages(collection)) {
        const ours = items.filter(({ metadata }) => metadata?.[SCRATCH_KEY] === runId);
        found.push(...ours.map((item) => scratchObject(collection, item, runId)));
      }
    } catch (error) {
      unsearched.push(`any object in ${collection} marked ${SCRATCH_KEY}=${runId}: ${errorMessage(error)}`);
    }
  }
  return { found, unsearched };
}

/** An account may have 100,000 sessions. Beyond these pages, a scratch session is found through its scratch agent. */
const SESSION_PAGES = 10;

/** Finds the live scratch objects that were made before a time. A collection that cannot be read is passed over. */
export async function findLeftovers(client: QoderClient, madeBefore: number): Promise<ScratchObject[]> {
  const found = new Map<string, ScratchObject>();
  const search = async (collection: string, query?: Query, maxPages?: number): Promise<void> => {
    try {
      for await (const { items } of client.pages(collection, query, maxPages)) {
        for (const item of items) {
          const runId = scratchRunOf(item);
          if (!runId || isArchived(item) || !(Date.parse(item.created_at ?? "") < madeBefore)) continue;
          found.set(item.id ?? "", scratchObject(collection, item, runId));
        }
      }
    } catch {
      // The next run looks again.
    }
  };
  await Promise.all([
    search("/sessions", { "created_at[lte]": new Date(madeBefore).toISOString() }, SESSION_PAGES),
    ...["/agents", "/skills", "/environments", "/vaults", "/deployments"].map((collection) => search(collection)),
  ]);
  const agents = [...found.values()].filter(({ collection }) => collection === "/agents");
  await mapInParallel(agents, ({ id }) => search("/sessions", { agent_id: id }));
  return [...found.values()];
}

const find = (client: QoderClient, path: string): Promise<JsonObject | undefined> =>
  ifFound(client.request({ method: "GET", path }));

/** Returns the error, if the write fails. */
function tryWrite(client: QoderClient, method: "POST" | "DELETE", path: string): Promise<unknown> {
  return client.request({ method, path, repeatable: true }).then(
    () => undefined,
    (error: unknown) => error,
  );
}

/** Gives a sentence for each thing about a cleanup that its user must know. */
export const cleanupNotes = ({ left, leftovers }: Cleanup): string[] => [
  ...(leftovers.length > 0 ? [`Removed what an earlier run left behind: ${leftovers.join(", ")}.`] : []),
  ...left.map((each) => `May still be live, so remove it in Qoder's console: ${each}`),
];
