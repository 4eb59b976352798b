// Reads which tools the sessions of a period called. It keeps no call's input or result.

import type { QoderClient } from "../api/client";
import type { SessionEvent, SessionThread } from "../kinds/session/events";
import { type Session, snapshotOf } from "../kinds/session/parse";
import type { Graph } from "../model/access";
import type { Usage } from "../model/access/unused";
import { UNKNOWN } from "../model/json";
import { memo } from "../model/memo";
import { agentCapabilities, type Capabilities } from "../model/permissions/capabilities";
import { isNotFound } from "./account";
import { mapInParallel } from "./parallel";
import { getSession, listEvents, listThreads, sessionPages } from "./sessions";

interface Activity {
  events: SessionEvent[];
  children: (SessionThread & { events: SessionEvent[] })[];
}

/**
 * Gives, by agent id, the use in the sessions that were active at or after `since`, archived ones included.
 * It fails if any session cannot be read, since that one may have called any tool. `graph` has the members' versions.
 */
export async function readUsage(
  api: QoderClient,
  graph: Graph,
  since: number,
  onProgress: (sessions: number) => void,
): Promise<Map<string, Usage>> {
  const usage = new Map<string, Usage>();
  const unattributed: SessionEvent[][] = [];
  const add = (agentId: string, offered: (Capabilities | undefined)[], events: SessionEvent[]): void => {
    const own = memo(usage, agentId, (): Usage => ({ sessions: 0, called: new Set(), offered: new Map() }));
    own.sessions++;
    for (const { capability } of events) if (capability !== undefined) own.called.add(capability);
    for (const it of offered) if (it) own.offered.set(JSON.stringify(it), it);
  };
  // A time that is missing counts as recent.
  const isBefore = (time = ""): boolean => Date.parse(time) < since;

  const record = (session: Session, { events, children }: Activity): void => {
    const all = [...events, ...children.flatMap((child) => child.events)];
    if (isBefore(session.createdAt) && all.every(({ processedAt }) => isBefore(processedAt))) return;
    // It is not known whether a member's call needs the coordinator's grant too, so the call counts for both.
    const own = agentCapabilities(snapshotOf(session));
    add(session.agentId, [own === UNKNOWN ? undefined : own], all);
    for (const member of new Set(children.flatMap(({ agentId }) => agentId ?? []))) {
      if (member === session.agentId) continue;
      const threads = children.filter(({ agentId }) => agentId === member);
      const versions = threads.map(({ agentVersion: version = 0 }) => graph.agentAt({ agent: member, version }));
      const offered = versions.map((node) => node?.setup.capabilities);
      const calls = threads.flatMap((thread) => thread.events);
      add(member, offered, calls);
    }
    for (const { agentId, events: calls } of children) if (!agentId) unattributed.push(calls);
  };

  let read = 0;
  for await (const page of sessionPages(api, { includeArchived: true })) {
    // An archived session takes no more events. Any other may have been used lately, however old it is.
    await mapInParallel(
      page.filter(({ archivedAt }) => !isBefore(archivedAt)),
      async (session) => {
        const activity = await readActivity(api, session.id);
        if (activity) record(session, activity);
        onProgress(++read);
      },
    );
  }
  // A thread that names no agent may have been any agent's.
  const unattributedCalls = new Set(unattributed.flat().flatMap(({ capability }) => capability ?? []));
  for (const { called } of usage.values()) for (const capability of unattributedCalls) called.add(capability);
  return usage;
}

/** Gives undefined if the session has been deleted since it was listed. */
async function readActivity(api: QoderClient, id: string): Promise<Activity | undefined> {
  try {
    const [events, threads] = await Promise.all([listEvents(api, id), listThreads(api, id)]);
    const children: Activity["children"] = [];
    for (const thread of threads.filter(({ parentId }) => parentId)) {
      children.push({ ...thread, events: await listEvents(api, id, thread.id) });
    }
    return { events, children };
  } catch (error) {
    if (isNotFound(error) && !(await getSession(api, id))) return undefined;
    throw error;
  }
}
