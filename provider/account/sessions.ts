// Reads sessions, their threads and their events. Nothing here writes.

import type { QoderClient } from "../api/client";
import { path } from "../api/request";
import { parseEvent, parseThread, type SessionEvent, type SessionThread } from "../kinds/session/events";
import { parseSession, type Session } from "../kinds/session/parse";
import { ifFound } from "./account";
import { listAhead, newestFirst } from "./listing";

export interface SessionFilter {
  /** The session's own agent. A session in which this agent is only a roster member is left out. */
  agentId?: string;
  agentVersion?: number;
  deploymentId?: string;
  statuses?: readonly string[];
  includeArchived?: boolean;
  /** By the time of creation. */
  order?: "asc" | "desc";
  /** Leaves out the sessions that started before this. One with no time counts as recent. */
  since?: Date;
}

/** Yields the sessions by page, each once. The service may ignore a filter, so each is applied here too. */
export async function* sessionPages(api: QoderClient, filter: SessionFilter = {}): AsyncGenerator<Session[]> {
  const { agentId, agentVersion, deploymentId, statuses, includeArchived, since } = filter;
  const query = {
    agent_id: agentId,
    agent_version: agentId === undefined ? undefined : agentVersion,
    deployment_id: deploymentId,
    // The vendor's SDKs spell a list in two ways, and the wrong one might match nothing.
    statuses: statuses?.length === 1 ? statuses[0] : undefined,
    include_archived: includeArchived || undefined,
    order: filter.order,
    "created_at[gte]": since?.toISOString(),
  };
  const matches = (session: Session): boolean =>
    (["agentId", "agentVersion", "deploymentId"] as const).every(
      (key) => filter[key] === undefined || filter[key] === session[key],
    ) &&
    (statuses?.includes(session.status) ?? true) &&
    !(since && Date.parse(session.createdAt) < since.getTime()) &&
    (includeArchived === true || !session.archivedAt);
  const seen = new Set<string>();
  const isNew = ({ id }: Session): boolean => !seen.has(id) && Boolean(seen.add(id));
  for await (const { items } of listAhead(api, "/sessions", query))
    yield items.map(parseSession).filter(matches).filter(isNew);
}

/** Gives the newest session that matches, archived or not. */
export async function newestSession(api: QoderClient, filter: SessionFilter): Promise<Session | undefined> {
  for await (const page of sessionPages(api, { ...filter, includeArchived: true, order: "desc" })) {
    if (page.length > 0) return newestFirst(page, ({ createdAt }) => createdAt)[0];
  }
  return undefined;
}

/** Gives undefined for a 404. */
export const getSession = (api: QoderClient, id: string): Promise<Session | undefined> =>
  ifFound(api.request({ method: "GET", path: path`/sessions/${id}` }).then(parseSession));

export async function listThreads(api: QoderClient, sessionId: string): Promise<SessionThread[]> {
  return (await api.list(path`/sessions/${sessionId}/threads`)).map(parseThread);
}

/** The events of a session or of one of its threads, oldest first. A session's list may lack those of its child threads. */
export async function listEvents(api: QoderClient, sessionId: string, threadId?: string): Promise<SessionEvent[]> {
  const owner = path`/sessions/${sessionId}` + (threadId === undefined ? "" : path`/threads/${threadId}`);
  const events: SessionEvent[] = [];
  for await (const { items } of listAhead(api, `${owner}/events`)) events.push(...items.map(parseEvent));
  return events;
}
