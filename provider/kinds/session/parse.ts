// A session is not a resource, so it has no `Kind`. It is only read.

import { createHash } from "node:crypto";
import { fingerprint, readPin } from "../../access/node-parts";
import type { Identity, SessionNode, SessionSetup } from "../../access/nodes";
import { UserError } from "../../core/errors";
import { isObject, type JsonObject, pick } from "../../core/json";
import { memo } from "../../core/memo";
import * as read from "../../core/readers";
import type { AgentSpec } from "../agent/definition";
import { agentSetup } from "../agent/node";
import { membersOf, readAgent, type WireAgent } from "../agent/reply";
import { agentFromWire, withOwnPins } from "../agent/wire";
import type { DeploymentSpec } from "../deployment/definition";
import { runGrants } from "../deployment/node";
import { fromWire } from "../deployment/wire";
import { markerStack, readMarker, refuseDeepReply } from "../observe";

const readSession = read.object({
  id: read.text,
  title: read.text,
  status: read.text,
  created_at: read.text,
  updated_at: read.text,
  archived_at: read.text,
  deployment_id: read.text,
  environment_id: read.text,
  vault_ids: read.texts,
  metadata: read.record,
  usage: read.object({ total_credits: read.number }),
});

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
  /** The session's own copy of its agent. */
  agent: WireAgent;
  /** It contains the values of the session's environment variables, so it must not be printed or kept. */
  reply: read.Result<typeof readSession>;
}

export function parseSession(given: JsonObject): Session {
  const [reply, agent] = [readSession(given), readAgent(given.agent)];
  const { id, title = "", status = "", created_at: createdAt = "" } = reply;
  if (!id || !agent?.id) {
    throw new UserError("The service's reply describes no session. Check qoder:baseUrl, and run again.");
  }
  refuseDeepReply("session", given);
  return {
    id,
    title,
    status,
    createdAt,
    archivedAt: reply.archived_at || undefined,
    agentId: agent.id,
    agentVersion: Number(agent.version) || undefined,
    deploymentId: reply.deployment_id || undefined,
    agent,
    reply,
  };
}

/** Whether the session can still act. An idle one can. */
export const isLive = ({ status, archivedAt }: Session): boolean => status !== "terminated" && !archivedAt;

/** Gives the session's own copy of its agent, as an agent's spec with `id` and `version`. */
export function snapshotOf({ agent }: Session): Snapshot {
  const spec = withOwnPins(agentFromWire(agent), agent);
  // The service may embed each member's own tools, for which an agent's spec has no place.
  const agents = (spec.multiagent?.agents ?? []).map((member) => {
    if (member.type !== "agent") return member;
    const embedded = membersOf(agent).find(
      ({ id, version, tools }) => id === member.id && Number(version) === member.version && Array.isArray(tools),
    );
    return embedded ? { tools: [], ...agentFromWire(embedded), ...member } : member;
  });
  return {
    ...spec,
    ...pick(agent, ["id", "version"]),
    ...(agents.length > 0 && { multiagent: { type: "coordinator", agents } }),
  };
}

const RUN_KEYS = ["environment_id", "vault_ids", "resources", "environment_variables", "tunnel_id", "budget"];

/** Gives what the session's agent has to work with, in the fields of a deployment's spec. */
export const runSpecOf = ({ reply }: Session): RunSpec => fromWire(pick(reply, RUN_KEYS)) as RunSpec;

/** Gives a session's node. Pass one `shared` map for all of an account's sessions, so that equal ones are stored once. */
export function liveSessionNode(session: Session, shared = new Map<string, SessionSetup>()): SessionNode {
  const { id, title, createdAt, deploymentId: deployment, reply } = session;
  // Most sessions repeat another's settings word for word, and hashing them costs far less than parsing them.
  const settings = JSON.stringify([reply.agent, ...RUN_KEYS.map((key) => reply[key])]);
  const setup = memo(shared, createHash("sha256").update(settings).digest("base64"), () => {
    const showsRoster = isObject(reply.agent) && Object.hasOwn(reply.agent, "multiagent");
    const spec = { ...runSpecOf(session), agent: snapshotOf(session) };
    return sessionNode({ key: id, name: id, createdAt, showsRoster }, spec, shared).setup;
  });
  const marker = readMarker(reply);
  // A literal takes a fraction of the memory that a spread does, and an account may have 100,000 sessions.
  return {
    kind: "session",
    key: id,
    name: title || id,
    managedBy: marker && markerStack(marker),
    createdAt,
    deployment,
    setup,
  };
}

// What a live session grants: its own copy of an agent, and what a deployment would give that agent.

/** A session's own copy of its agent. */
export type Snapshot = AgentSpec & { id?: string; version?: unknown };

/** What a session's agent has to work with. */
export type RunSpec = Omit<DeploymentSpec, "agent">;

/**
 * `showsRoster` says that the reply's `agent` had the key `multiagent`, if only as null.
 * Give every session of an account the same `shared` map, so that equal ones are stored and worked out once.
 */
export function sessionNode(
  { showsRoster = false, ...facts }: Identity & { createdAt: string; showsRoster?: boolean },
  spec: RunSpec & { agent: Snapshot },
  shared = new Map<string, SessionSetup>(),
): SessionNode {
  const { agent } = spec;
  const pin = readPin(agent, []);
  const setup: SessionSetup = {
    agent: pin,
    agentName: agent.name || pin.agent,
    snapshot: agentSetup({ key: pin.agent, version: Number(pin.version) }, agent),
    showsRoster: showsRoster || agent.multiagent != null,
    grants: runGrants(facts, spec),
  };
  return { ...facts, kind: "session", setup: memo(shared, fingerprint(JSON.stringify(setup)), () => setup) };
}
