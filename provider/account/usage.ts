// Reads which tools the sessions of a period called. It keeps no call's input or result.

import type { Graph } from "../access";
import { agentCapabilities, type Capabilities } from "../access/tools/capabilities";
import type { Usage } from "../access/unused";
import type { QoderClient } from "../api/client";
import { UNKNOWN } from "../core/json";
import { memo } from "../core/memo";
import type { SessionEvent, SessionThread } from "../kinds/session/events";
import { liveSessionNode, type Session, snapshotOf } from "../kinds/session/parse";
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
  /** By agent id, the calls in threads that name no agent, in the sessions whose roster has that agent. */
  const unattributed = new Map<string, Set<string>>();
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
    // A thread that names no agent is a grader's, or one of this session's members'.
    const calls = children.flatMap(({ agentId, events }) => (agentId ? [] : events));
    for (const member of calls.length > 0 ? membersOf(session, graph) : []) {
      const called = memo(unattributed, member, () => new Set<string>());
      for (const { capability } of calls) if (capability !== undefined) called.add(capability);
    }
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
  for (const [member, calls] of unattributed) for (const capability of calls) usage.get(member)?.called.add(capability);
  return usage;
}

/** A session may not show its roster. That of its agent's version is then taken, or else that of the newest. */
function membersOf(session: Session, graph: Graph): string[] {
  const { snapshot, showsRoster, agent } = liveSessionNode(session).setup;
  const known = showsRoster
    ? snapshot
    : (graph.agentAt(agent) ?? graph.agentAt({ ...agent, version: "latest" }))?.setup;
  return known?.members.map((member) => member.agent) ?? [];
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
