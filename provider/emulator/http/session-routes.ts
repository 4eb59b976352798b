import { deployments } from "../kinds/deployments";
import type { Activity, Thread } from "../sessions/activity";
import { deploymentRuns, runDeployment } from "../sessions/runs";
import { sessions } from "../sessions/sessions";
import { cancelTurn, sendEvents } from "../sessions/turns";
import { notFound } from "../store/errors";
import { createdAtFilters, filterTests, listFilter } from "../store/kind";
import * as store from "../store/operations";
import { paginate } from "../store/paging";
import { jsonReply } from "./reply";
import { type Call, oncePerKey, type Routes, showPage } from "./routes";

const eventFilters = { ...createdAtFilters, ...listFilter("types", ({ type }: { type: string }) => type) };

function listEvents({ events }: Activity, { query, settings }: Call, inThread: (thread: Thread) => boolean): object {
  const tests = filterTests<{ type: string; created_at: string }>(eventFilters, query, settings);
  const { data, ...page } = paginate(events, query, {
    keyOf: ({ event }) => event.id,
    order: query.order ?? "asc",
    matches: ({ event, thread }) =>
      inThread(thread) &&
      tests.every((test) => test({ type: event.type as string, created_at: event.processed_at as string })),
  });
  return { ...page, data: data.map(({ event }) => event) };
}

function showThread(
  { agent: { id, type, version }, isGrader, ...thread }: Thread,
  activity: Activity,
  { id: session_id, settings }: Call,
): object {
  const agent = isGrader && settings.graderThread !== "session-agent" ? null : { id, type, version };
  const status = thread.parent_thread_id && activity.status === "running" ? "idle" : activity.status;
  return { ...thread, type: "session_thread", session_id, agent, status };
}

/** The routes of sessions and deployment runs, besides the standard ones. */
export const sessionRoutes: Routes = {
  "POST /sessions/:id/cancel"({ account, id, settings }) {
    const hadTurn = cancelTurn(account.require(sessions, id), settings);
    return jsonReply({ id, type: "session", status: "canceling" }, hadTurn ? 202 : 200);
  },
  "POST /sessions/:id/events"(call) {
    const { account, id, json, settings } = call;
    const send = (): object => {
      const accepted = sendEvents(account.require(sessions, id), json, settings);
      return { data: settings.emptySendReply ? [] : accepted };
    };
    return settings.idempotentEvents ? oncePerKey(call, send) : send();
  },
  "GET /sessions/:id/events"(call) {
    const { hidden } = call.account.require(sessions, call.id);
    return listEvents(hidden, call, (thread) => !thread.parent_thread_id || !!call.settings.listChildEvents);
  },
  "GET /sessions/:id/threads"(call) {
    const { hidden } = call.account.require(sessions, call.id);
    const matches = ({ isGrader }: Thread): boolean => !isGrader || call.settings.graderThread !== "unlisted";
    const page = paginate<Thread>(hidden.threads, call.query, { keyOf: (thread) => thread.id, order: "asc", matches });
    return { ...page, data: page.data.map((thread) => showThread(thread, hidden, call)) };
  },
  "GET /sessions/:parentId/threads/:id/events"(call) {
    const { hidden } = call.account.require(sessions, call.parentId);
    if (!hidden.threads.some(({ id }) => id === call.id)) throw notFound("Thread", call.id);
    return listEvents(hidden, call, ({ id }) => id === call.id);
  },

  "POST /deployments/:id/run": (call) =>
    store.show(deploymentRuns, runDeployment(call.id, "manual", call), call.settings),
  "GET /deployments/:id/runs"(call) {
    const deployment_id = call.account.require(deployments, call.id).id;
    return showPage(deploymentRuns, store.list(deploymentRuns, { ...call.query, deployment_id }, call), call);
  },
  "GET /deployments/:parentId/runs/:id"({ account, parentId, id, settings }) {
    const run = account.require(deploymentRuns, id);
    if (run.deployment_id !== parentId) throw notFound(deploymentRuns.label, id);
    return store.show(deploymentRuns, run, settings);
  },
};
