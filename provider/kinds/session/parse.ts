// A session is not a resource, so it has no `Kind`. It is only read.

import { createHash } from "node:crypto";
import type { SessionNode, SessionSetup } from "../../model/access/nodes";
import { UserError } from "../../model/errors";
import type { Spec } from "../../model/fields";
import { asList, asObject, asObjects, asText, type JsonObject, pick } from "../../model/json";
import { memo } from "../../model/memo";
import { agentFromWire, withOwnPins } from "../agent/wire";
import { fromWire } from "../deployment/wire";
import { markerStack, readMarker, refuseDeepReply } from "../observe";
import { sessionNode } from "./node";

export interface Session {
  id: string;
  title: string;
  /** `idle`, `running`, `rescheduling`, `terminated`, or a value that this package does not know. */
  status: string;
  createdAt: string;
  archivedAt?: string;
  agentId: string;
  agentVersion?: number;
  deploymentId?: string;
  /** It holds the values of the session's environment variables, so it must not be shown or kept. */
  reply: JsonObject;
}

export function parseSession(reply: JsonObject): Session {
  const agent = asObject(reply.agent);
  if (!asText(reply.id) || !asText(agent.id)) {
    throw new UserError("The service's reply describes no session. Check qoder:baseUrl, and run again.");
  }
  refuseDeepReply("session", reply);
  return {
    id: asText(reply.id),
    title: asText(reply.title),
    status: asText(reply.status),
    createdAt: asText(reply.created_at),
    archivedAt: asText(reply.archived_at) || undefined,
    agentId: asText(agent.id),
    agentVersion: Number(agent.version) || undefined,
    deploymentId: asText(reply.deployment_id) || undefined,
    reply,
  };
}

/** Whether the session can still act. An idle one can. */
export const isLive = ({ status, archivedAt }: Session): boolean => status !== "terminated" && !archivedAt;

/** Gives the session's own copy of its agent, as an agent's spec with `id` and `version`. */
export function snapshotOf({ reply }: Session): Spec {
  const agent = asObject(reply.agent);
  const spec: Spec = withOwnPins(agentFromWire(agent), agent);
  const shown = asObjects(asObject(agent.multiagent).agents);
  // The service may embed each member's own tools, for which an agent's spec has no place.
  const withTools = (member: unknown): unknown => {
    const { id, version } = asObject(member);
    const embedded = shown.find((it) => it.id === id && Number(it.version) === version && Array.isArray(it.tools));
    return embedded ? { tools: [], ...agentFromWire(embedded), ...asObject(member) } : member;
  };
  const agents = asList(asObject(spec.multiagent).agents).map(withTools);
  return {
    ...spec,
    ...pick(agent, ["id", "version"]),
    ...(agents.length > 0 && { multiagent: { type: "coordinator", agents } }),
  };
}

const RUN_KEYS = ["environment_id", "vault_ids", "resources", "environment_variables", "tunnel_id", "budget"];

/** Gives what the session's agent has to work with, in the fields of a deployment's spec. */
export const runSpecOf = ({ reply }: Session): Spec => fromWire(pick(reply, RUN_KEYS));

/** Gives a session's node. Pass one `shared` map for all of an account's sessions, so that equal ones are stored once. */
export function liveSessionNode(session: Session, shared = new Map<string, SessionSetup>()): SessionNode {
  const { id, title, createdAt, reply } = session;
  // Most sessions repeat another's settings word for word, and hashing them costs far less than parsing them.
  const settings = JSON.stringify([reply.agent, ...RUN_KEYS.map((key) => reply[key])]);
  const setup = memo(shared, createHash("sha256").update(settings).digest("base64"), () => {
    const showsRoster = Object.hasOwn(asObject(reply.agent), "multiagent");
    const spec = { ...runSpecOf(session), agent: snapshotOf(session) };
    return sessionNode({ key: id, name: id, createdAt, showsRoster }, spec, shared).setup;
  });
  const marker = readMarker(reply);
  // A literal takes a fraction of the memory that a spread does, and an account may have 100,000 sessions.
  return { kind: "session", key: id, name: title || id, managedBy: marker && markerStack(marker), createdAt, setup };
}
