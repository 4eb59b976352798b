// What a live session grants: its own copy of an agent, and what a deployment would give that agent.

import { fingerprint, readPin } from "../../model/access/node-parts";
import type { Identity, SessionNode, SessionSetup } from "../../model/access/nodes";
import { asObject, asText, type JsonObject } from "../../model/json";
import { memo } from "../../model/memo";
import { agentSetup } from "../agent/node";
import { runGrants } from "../deployment/node";

/**
 * `spec` is shaped like a deployment's, but its `agent` is the snapshot: an agent's spec with `id` and `version`.
 * `showsRoster` says that the reply's `agent` had the key `multiagent`, if only as null.
 * Give every session of an account the same `shared` map, so that equal ones are stored and worked out once.
 */
export function sessionNode(
  { showsRoster = false, ...facts }: Identity & { createdAt: string; showsRoster?: boolean },
  spec: JsonObject,
  shared = new Map<string, SessionSetup>(),
): SessionNode {
  const agent = asObject(spec.agent);
  const pin = readPin(agent, []);
  const setup: SessionSetup = {
    agent: pin,
    agentName: asText(agent.name) || pin.agent,
    snapshot: agentSetup({ key: pin.agent, version: Number(pin.version) }, agent),
    showsRoster: showsRoster || agent.multiagent != null,
    grants: runGrants(facts, spec),
  };
  return { ...facts, kind: "session", setup: memo(shared, fingerprint(JSON.stringify(setup)), () => setup) };
}
