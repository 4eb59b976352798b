// Decides what each object needs. The plan calls these functions, and each write calls them again on a fresh read.

import { accessAt, gains, type Graph, type Pin, type Subject } from "../../access";
import type { GrantChange } from "../../access/grants";
import type { AgentNode, DeploymentNode, SessionNode } from "../../access/nodes";
import { nameOfGrant } from "../../access/sentences";
import { jsonEqual, type JsonObject, pick } from "../../core/json";
import { membersOf, type WireAgent } from "../../kinds/agent/reply";
import { narrowTools } from "./narrow";
import {
  capabilitiesIn,
  type Holding,
  holdingsIn,
  holdingsOf,
  isPatchable,
  type RevokeScope,
  subjectOf,
} from "./scope";
import { sideEffectsOfMove, type SpecAt } from "./side-effects";
import type { RevokeAction } from "./types";

/** The fields to write to an agent, in the API's shape, and what they do. */
export interface AgentEdit {
  fields: JsonObject;
  actions: RevokeAction[];
}

export const actionOn = (
  subject: Subject,
  action: RevokeAction["action"],
  holdings: readonly Holding[],
): RevokeAction => ({ ...subjectOf(subject), action, capabilities: capabilitiesIn(holdings) });

/** Takes the capabilities from an agent's own tools. `secondTry` picks the other encoding, where there are two. */
export function toolsEdit(
  graph: Graph,
  node: AgentNode,
  reply: WireAgent,
  scope: RevokeScope,
  secondTry = false,
): AgentEdit {
  const own = holdingsOf(graph, node, scope).filter(({ source }) => source.role === "self");
  if (own.length === 0) return { fields: {}, actions: [] };
  const revoked = capabilitiesIn(own);
  const endsRoster = revoked.includes("delegate");
  const hasRoster = !endsRoster && membersOf(reply).some((entry) => entry.type !== "advisor");
  const lists = narrowTools(reply, revoked, { keepToolset: hasRoster || !secondTry, removeServers: secondTry });
  const changed = Object.entries(lists).flatMap(([key, list]) => (jsonEqual(list, reply[key] ?? []) ? [] : key));
  return {
    fields: { ...pick(lists, changed), ...(endsRoster && { multiagent: null }) },
    actions: [actionOn(node, "narrow", own)],
  };
}

/** Moves each member that grants a capability to its newest version, or else takes it off the roster. */
export function rosterEdit(
  graph: Graph,
  node: AgentNode,
  reply: WireAgent,
  scope: RevokeScope,
  specAt: SpecAt,
): AgentEdit {
  const holdings = holdingsOf(graph, node, scope);
  const actions = node.setup.members.flatMap((pin): RevokeAction[] => {
    const held = holdings.filter(({ source }) => source.pin === pin);
    if (held.length === 0) return [];
    const move = judgeMove(graph, pin, "member", scope, node.key);
    if (move.obstacle) return [{ ...actionOn(node, "remove-member", held), ...move }];
    const { clauses } = sideEffectsOfMove(graph, specAt, pin, "member", scope);
    return [{ ...actionOn(node, "move-pin", held), ...move, ...(clauses.length > 0 && { sideEffects: clauses }) }];
  });
  if (actions.length === 0) return { fields: {}, actions };
  const agents = membersOf(reply).flatMap((entry) => {
    const { pin } = actions.find((it) => it.pin?.id === entry.id) ?? {};
    return !pin ? [entry] : pin.to === undefined ? [] : [{ ...entry, version: pin.to }];
  });
  return { fields: { multiagent: agents.length > 0 ? { ...reply.multiagent, agents } : null }, actions };
}

/** With `--pause`, a deployment that reaches a capability is paused before anything else is written. */
export function earlyPause(graph: Graph, node: DeploymentNode, scope: RevokeScope): RevokeAction[] {
  const holdings = scope.pause && !node.paused ? holdingsOf(graph, node, scope) : [];
  return holdings.length > 0 ? [actionOn(node, "pause", holdings)] : [];
}

/**
 * Moves the pin of a deployment that grants a capability, or else pauses it. A deployment with a schedule is paused before
 * the move if it would otherwise run, with nobody watching, a prompt or code that it has not run before.
 */
export function deploymentActions(
  graph: Graph,
  node: DeploymentNode,
  scope: RevokeScope,
  specAt: SpecAt,
): RevokeAction[] {
  const holdings = holdingsOf(graph, node, scope);
  if (!node.agent || holdings.length === 0) return [];
  const move = judgeMove(graph, node.agent, "agent", scope);
  if (move.obstacle) return node.paused ? [] : [{ ...actionOn(node, "pause", holdings), ...move }];
  const { clauses, changesBehaviour } = sideEffectsOfMove(graph, specAt, node.agent, "agent", scope);
  const details = { ...move, ...(clauses.length > 0 && { sideEffects: clauses }) };
  const pauses = changesBehaviour && node.schedule !== undefined && !node.paused;
  return [
    ...(pauses ? [{ ...actionOn(node, "pause", holdings), ...details }] : []),
    { ...actionOn(node, "move-pin", holdings), ...details },
  ];
}

/** Pauses a deployment that still grants a capability after its pin could not be written. */
export function pauseAfterFailedMove(graph: Graph, node: DeploymentNode, scope: RevokeScope): RevokeAction[] {
  const holdings = holdingsOf(graph, node, scope);
  if (!node.agent || node.paused || holdings.length === 0) return [];
  const { pin, ...reason } = judgeMove(graph, node.agent, "agent", scope);
  const stays = { id: pin.id, name: pin.name, from: pin.from };
  return [{ ...actionOn(node, "pause", holdings), obstacle: "move-failed", ...reason, pin: stays }];
}

/** Whether a deployment's pin can move to its agent's newest version. */
export const canMove = (graph: Graph, { agent }: DeploymentNode, scope: RevokeScope): boolean =>
  agent !== undefined && !judgeMove(graph, agent, "agent", scope).obstacle;

/** A session that is narrowed or archived has its turn canceled too, so `cancel-turn` is listed only by itself. */
export function sessionActions(graph: Graph, node: SessionNode, scope: RevokeScope): RevokeAction[] {
  const holdings = holdingsOf(graph, node, scope);
  const [patchable, fixed] = [holdings.filter(isPatchable), holdings.filter((it) => !isPatchable(it))];
  return [
    ...(patchable.length > 0 ? [actionOn(node, "narrow", patchable)] : []),
    ...(fixed.length > 0 ? [actionOn(node, scope.archiveSessions ? "archive" : "cancel-turn", fixed)] : []),
  ];
}

type Move = Pick<RevokeAction, "obstacle" | "gains"> & Required<Pick<RevokeAction, "pin">>;

/** A pin may move to the newest version only if that lacks the capabilities and grants nothing more. */
function judgeMove(graph: Graph, from: Pin, role: "agent" | "member", scope: RevokeScope, owner?: string): Move {
  const pin = { id: from.agent, name: graph.nameOf(from.agent), from: from.version };
  const newest = graph.agentAt({ agent: from.agent, version: "latest" });
  if (newest?.version === undefined || newest.ended) return { pin, obstacle: "archived" };
  const after = accessAt(graph, { agent: from.agent, version: newest.version }, role);
  if (holdingsIn(after, scope, owner).length > 0) return { pin, obstacle: "still-grants" };
  const gained = gains(accessAt(graph, from, role), after).map(nameOfGain);
  if (gained.length > 0) return { pin, obstacle: "grants-more", gains: [...new Set(gained)] };
  return { pin: { ...pin, to: newest.version } };
}

function nameOfGain({ grant }: GrantChange): string {
  const { code, name } = grant;
  if (code === "pin") return nameOfGrant(grant);
  return ["server", "skill", "member"].includes(code) ? `the ${code} ${name}` : name;
}
