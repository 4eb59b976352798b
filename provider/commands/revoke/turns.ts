// A turn may keep the tools that it began with, so narrowing a session is not done until that turn has ended.

import { getSession } from "../../account/sessions";
import type { QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { path } from "../../api/request";
import { UserError } from "../../core/errors";
import { parseEvent, type SessionEvent } from "../../kinds/session/events";
import type { Session } from "../../kinds/session/parse";
import type { RevokeRun } from "./converge";

/** With the client's pauses, this is about half a minute. */
const MAX_POLLS = 25;
const RECENT_EVENTS = 20;

const endsTurn = ({ type, stopReason }: SessionEvent): boolean =>
  type === "session.status_idle" && stopReason !== "requires_action";
const startsTurn = ({ type }: SessionEvent): boolean => type === "user.message" || type === "user.define_outcome";

/** A session that waits for a confirmation is `idle`, and so may be one that just got a message. So events decide. */
function turnState(session: Session | undefined, newestFirst?: SessionEvent[]): "none" | "open" | "unknown" {
  if (!session || session.status === "terminated") return "none";
  if (session.status !== "idle") return "open";
  // An archived session takes no confirmation.
  if (session.archivedAt) return "none";
  const last = newestFirst?.find((event) => event.type === "session.status_idle" || startsTurn(event));
  if (last) return endsTurn(last) ? "none" : "open";
  return newestFirst && newestFirst.length < RECENT_EVENTS ? "none" : "unknown";
}

async function* eventsNewestFirst(api: QoderClient, id: string, limit?: number): AsyncGenerator<SessionEvent[]> {
  const query = { order: "desc", ...(limit && { limit }) };
  for await (const { items } of api.pages(path`/sessions/${id}/events`, query)) yield items.map(parseEvent);
}

const unlessRefused = (error: unknown): undefined => {
  if (error instanceof ApiError) return undefined;
  throw error;
};

async function readTurn(
  api: QoderClient,
  id: string,
  justRead?: Session,
): Promise<{ state: ReturnType<typeof turnState>; ends: string[] }> {
  const [session, page] = await Promise.all([
    justRead ?? getSession(api, id),
    eventsNewestFirst(api, id, RECENT_EVENTS).next().catch(unlessRefused),
  ]);
  const events = page?.done === false ? page.value : undefined;
  return { state: turnState(session, events), ends: (events ?? []).filter(endsTurn).map((it) => it.id) };
}

/** Cancels the session's turn, if it has one, and waits until it has ended. Returns whether it is known to have had one. */
export async function stopTurn({ api, signal }: RevokeRun, id: string, justRead?: Session): Promise<boolean> {
  const before = await readTurn(api, id, justRead);
  if (before.state === "none") return false;
  // The service refuses to cancel a session that has ended, and the next read shows that.
  await api
    .request({ method: "POST", path: path`/sessions/${id}/cancel`, repeatable: true })
    .catch((error: unknown) => {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
    });
  for (let polls = 1; polls <= MAX_POLLS; polls++) {
    const { state, ends } = await readTurn(api, id);
    // An application may begin the next turn at once.
    if (state !== "open" || ends.some((end) => !before.ends.includes(end))) return before.state === "open";
    if (signal?.aborted) break;
    await api.pause(polls);
  }
  throw new UserError("Its turn was canceled, but has not ended. Run this again in a moment.");
}

/** Whether a turn may be open that began before the session was last patched, as when an earlier run was killed. */
export async function hasTurnFromBeforePatch(api: QoderClient, id: string): Promise<boolean> {
  const beganAfterPatch = async (): Promise<boolean> => {
    let hasBegun = false;
    for await (const events of eventsNewestFirst(api, id)) {
      for (const event of events) {
        if (event.type === "session.updated") return hasBegun;
        hasBegun ||= startsTurn(event);
      }
    }
    return false;
  };
  const turn = await readTurn(api, id).catch(unlessRefused);
  return turn?.state !== "none" && !(await beganAfterPatch().catch(unlessRefused));
}
