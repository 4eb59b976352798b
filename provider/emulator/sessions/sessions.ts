import { z } from "zod";
import { type Agent, agents, agentVersion, applyAgentFields, sessionAgentPatch } from "../kinds/agents";
import { environments } from "../kinds/environments";
import { files } from "../kinds/files";
import { checkReferences, checkVariableName, pinAgent, sessionFields } from "../kinds/session-fields";
import { conflict, invalid } from "../store/errors";
import { newId } from "../store/ids";
import { type Context, createdAtFilters, type Kind, listFilter, requireBeta, type Stored } from "../store/kind";
import { anyObject, merge, parse } from "../store/validation";
import { Activity } from "./activity";
import { modelAgent, resolveMembers, showSnapshot } from "./snapshot";

const variables = z.record(z.string(), z.string()).transform((sent) => {
  Object.keys(sent).forEach(checkVariableName);
  return sent;
});
const editable = z.strictObject({ title: z.string(), metadata: anyObject, environment_variables: variables }).partial();
const creation = sessionFields.extend(editable.shape);
const change = editable.extend({ budget: sessionFields.shape.budget, agent: sessionAgentPatch.optional() });
const consoleChange = change.extend({ status: z.enum(["idle", "rescheduling", "terminated"]).optional() });

export interface Session extends Stored, Omit<z.infer<typeof creation>, "metadata" | "agent"> {
  /** The session's own copy, which later versions of the agent do not reach. */
  agent: Agent;
  deployment_id: string | null;
  hidden: Activity;
}

export const isLive = (session: Session): boolean => !session.archived_at && session.hidden.status !== "terminated";

const mountedIds = ({ resources = [] }: Session): string[] =>
  resources.flatMap((mount) =>
    mount.type === "file" ? mount.file_id : mount.type === "memory_store" ? mount.memory_store_id : [],
  );

function checkEnvironment(session: Session, { account }: Context): Session {
  const isSelfHosted = account.find(environments, session.environment_id)?.config.type === "self_hosted";
  if (isSelfHosted && (session.resources?.length || Object.keys(session.environment_variables ?? {}).length)) {
    throw invalid("A self-hosted environment takes neither 'resources' nor 'environment_variables'.");
  }
  return session;
}

function refuseDuringTurn({ id, hidden }: Session, isRefused: boolean | undefined): void {
  if (isRefused && hidden.turn) throw conflict(`Session '${id}' is processing a turn.`);
}

function patchAgent(session: Session, patch: z.infer<typeof sessionAgentPatch>, context: Context): Agent {
  if (Object.keys(patch).some((field) => field !== "tools" && field !== "mcp_servers")) {
    requireBeta(context, "session-agent-patch-2026-07-21", "Patches of fields other than tools and mcp_servers");
  }
  refuseDuringTurn(session, context.settings.refusePatchDuringTurn);
  const patched = applyAgentFields(session.agent, patch, context);
  return context.settings.dropSessionPatch ? session.agent : patched;
}

export const sessions: Kind<Session> = {
  collection: "sessions",
  type: "session",
  prefix: "sess",
  label: "Session",
  removal: ["archive", "delete"],
  secretsIn: "resources",
  takesOrder: true,
  filters: {
    ...createdAtFilters,
    ...listFilter("statuses", (session: Session) => session.hidden.status),
    agent_id:
      (id, { listSessionsByMember }) =>
      ({ agent, hidden }) =>
        agent.id === id || (!!listSessionsByMember && hidden.members.some((member) => member.id === id)),
    agent_version: (version) => (session) => String(session.agent.version) === version,
    deployment_id: (id) => (session) => session.deployment_id === id,
    memory_store_id: (id) => (session) => mountedIds(session).includes(id),
  },
  indexKeys: (session) => [
    ...[session.agent, ...session.hidden.members].map(({ id }) => id),
    ...[session.environment_id, session.deployment_id ?? [], session.vault_ids ?? [], mountedIds(session)].flat(),
  ],
  indexedFilters: ["deployment_id", "memory_store_id", "agent_id"],

  create(body, base, context) {
    const { account, deploymentId = null } = context;
    const sent = parse(creation, body);
    const pin = pinAgent(sent.agent, account);
    checkReferences(sent, account);
    const agent = agentVersion(account.require(agents, pin.id), pin.version);
    const resources = (sent.resources ?? []).map((resource) => ({ ...resource, id: newId("sesr") }));
    const { config } = account.require(environments, sent.environment_id);
    const members = resolveMembers(agent, account);
    const urls = [agent, ...members].flatMap(({ mcp_servers }) => mcp_servers.map(({ url }) => url));
    const refusing = urls.find((url) => context.settings.refusingMcpServers?.includes(url));
    if (refusing) throw invalid(`Could not connect to the MCP server at ${refusing}.`);
    const hidden = new Activity(agent, members, config, (own) => modelAgent(own, members, account));
    const blank = { title: "", vault_ids: [], environment_variables: {}, deployment_id: deploymentId };
    return checkEnvironment(merge({ ...base, ...blank }, { ...sent, agent, resources, hidden }), context);
  },

  update(current, body, context) {
    const {
      agent: patch,
      status,
      ...fields
    } = parse<z.infer<typeof consoleChange>>(context.isConsole ? consoleChange : change, body);
    if (!isLive(current)) throw conflict(`Session '${current.id}' is terminated.`);
    const agent = patch ? patchAgent(current, patch, context) : current.agent;
    const next = checkEnvironment(merge(current, { ...fields, agent }), context);
    next.hidden.emit("session.updated");
    if (status === "terminated") next.hidden.terminate();
    else if (status) next.hidden.status = status;
    return next;
  },

  archive(current, { settings }) {
    refuseDuringTurn(current, settings.refuseArchiveDuringTurn);
    return current;
  },

  guardDelete(kind, id, { account, settings }) {
    if (kind === sessions) refuseDuringTurn(account.require(sessions, id), settings.refuseArchiveDuringTurn);
    if (kind === environments && account.hasEverIndexed(sessions, id)) {
      throw conflict(`Environment '${id}' is referenced by a session. Archive it instead.`);
    }
    if ((kind === files || settings.sessionsBlockAllDeletes) && account.all(sessions, id).some(isLive)) {
      throw conflict(`${kind.label} '${id}' is in use by an active session.`);
    }
  },

  view: ({ agent, hidden }, settings) => ({
    agent: showSnapshot(agent, hidden.members, settings),
    status: hidden.status,
    usage: hidden.turnsEnded > 0 ? hidden.usage : undefined,
    stats: { active_seconds: hidden.turnsEnded, duration_seconds: hidden.turnsEnded },
    outcome_evaluations: hidden.evaluations,
  }),
};
