// What a live session grants: its own copy of an agent, and what a deployment would give that agent.

import { fingerprint, readPin } from "../../model/access/node-parts";
import type { Identity, SessionNode, SessionSetup } from "../../model/access/nodes";
import { memo } from "../../model/memo";
import type { AgentSpec } from "../agent/definition";
import { agentSetup } from "../agent/node";
import type { DeploymentSpec } from "../deployment/definition";
import { runGrants } from "../deployment/node";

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
