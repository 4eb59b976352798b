import { setTimeout as sleep } from "node:timers/promises";
import { ApiError } from "../../api/errors";
import { isArchived } from "../../kinds/observe";
import { errorMessage } from "../../model/errors";
import { SCRATCH_KEY, type Scratch, type ScratchObject, scratchObject } from "./scratch";

/** The ids of the scratch objects, by how they ended. */
export interface Cleanup {
  deleted: string[];
  archived: string[];
  /** What could not be ended, or could not be looked for, with the reason. */
  left: string[];
}

/** An object is ended after those that refer to it. */
const ORDER = ["/sessions", "/deployments", "/agents", "/credentials", "/vaults", "/environments"];

/** Ends every scratch object. It never throws, and an interrupt does not stop it. */
export async function cleanUp(scratch: Scratch): Promise<Cleanup> {
  const cleanup: Cleanup = { deleted: [], archived: [], left: await findUnreported(scratch) };
  for (const suffix of ORDER) {
    const objects = [...scratch.objects.values()].filter(({ collection }) => collection.endsWith(suffix));
    const ending = objects.map((object) =>
      end(scratch, object).then(
        (state) => cleanup[state].push(object.id),
        (error: unknown) => cleanup.left.push(`${object.id}: ${errorMessage(error)}`),
      ),
    );
    await Promise.all(ending);
  }
  return cleanup;
}

/** Finds, by their marker, the objects whose create lost its reply. Returns where it could not look. */
async function findUnreported(scratch: Scratch): Promise<string[]> {
  const unsearched: string[] = [];
  for (const collection of scratch.unsure) {
    // The service may still be handling the create.
    await sleep(scratch.waits.pollMs);
    try {
      for await (const { items } of scratch.client.pages(collection)) {
        const ours = items.filter((item) => scratch.isOurs(item)).map((item) => scratchObject(collection, item));
        for (const object of ours) scratch.objects.set(object.id, object);
      }
    } catch (error) {
      unsearched.push(`any object in ${collection} marked ${SCRATCH_KEY}=${scratch.runId}: ${errorMessage(error)}`);
    }
  }
  return unsearched;
}

/** Only reading the object proves its end: a 404 to a delete may mean that there is no such route. */
async function end(scratch: Scratch, { collection, path }: ScratchObject): Promise<"deleted" | "archived"> {
  if (collection === "/sessions") await deleteSession(scratch, path);
  else if (collection !== "/deployments") await tryWrite(scratch, "DELETE", path);
  if (!(await scratch.find(path).catch(() => true))) return "deleted";

  const failure = await tryWrite(scratch, "POST", `${path}/archive`);
  const live = await scratch.find(path);
  if (!live || isArchived(live)) return "archived";
  throw new Error(failure ? errorMessage(failure) : "The service accepted the archive, but the object is still live.");
}

/** Cancels the turn and waits for its end. A turn that waited for approval shows as idle meanwhile, and may give 409. */
async function deleteSession(scratch: Scratch, path: string): Promise<void> {
  await tryWrite(scratch, "POST", `${path}/cancel`);
  for (const deadline = Date.now() + scratch.waits.cancelMs; ; await sleep(scratch.waits.pollMs)) {
    const isLate = Date.now() >= deadline;
    const { status = "idle" } = (await scratch.find(path).catch(() => undefined)) ?? {};
    if (status !== "idle" && status !== "terminated" && !isLate) continue;
    const failure = await tryWrite(scratch, "DELETE", path);
    if (isLate || !(failure instanceof ApiError && failure.status === 409)) return;
  }
}

/** Returns the error, if the write fails. */
function tryWrite({ client }: Scratch, method: "POST" | "DELETE", path: string): Promise<unknown> {
  return client.request({ method, path, repeatable: true }).then(
    () => undefined,
    (error: unknown) => error,
  );
}
