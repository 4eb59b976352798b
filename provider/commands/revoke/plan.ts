import type { Graph, Subject } from "../../access";
import type { AgentNode } from "../../access/nodes";
import { agentNodeOf, type AgentVersions } from "../../account/versions";
import { agent } from "../../kinds/agent";
import { readAgent, type WireAgent } from "../../kinds/agent/reply";
import type { Observed } from "../../kinds/kind";
import { parseObject } from "../../kinds/observe";
import { type AgentEdit, deploymentActions, earlyPause, rosterEdit, sessionActions, toolsEdit } from "./decide";
import type { RevokeScope } from "./scope";
import type { SpecAt } from "./side-effects";
import type { RevokeAction } from "./types";

/** The actions of each stage. The stages run in this order, since each pin moves onto what the stage before wrote. */
export type Plan = Record<"pauses" | "tools" | "rosters" | "deployments" | "sessions", RevokeAction[]>;

/** Works out what a revocation would do, by applying each stage to a copy. */
export function planRevocation(live: Graph, versions: AgentVersions, scope: RevokeScope): Plan {
  const subjects = <K extends Subject["kind"]>(graph: Graph, kind: K): (Subject & { kind: K })[] =>
    graph.subjects().filter((it): it is Subject & { kind: K } => it.kind === kind);
  const newest = new Map(versions.lastRead);
  /** The versions that the revocation would write, by `<version> <id>`. */
  const planned = new Map<string, Observed>();
  const specAt: SpecAt = (at) => planned.get(`${at.version} ${at.agent}`)?.spec ?? versions.specAt(at);
  let graph = live;
  const editAgents = (edit: (node: AgentNode, reply: WireAgent) => AgentEdit): RevokeAction[] => {
    const edits = subjects(graph, "agent")
      .map((node) => ({ node, ...edit(node, readAgent(newest.get(node.key)!.reply!)) }))
      .filter(({ actions }) => actions.length > 0);
    for (const { node, fields } of edits) {
      const version = node.version! + 1;
      const next = parseObject(agent, { ...newest.get(node.key)!.reply, ...fields, version });
      newest.set(node.key, next);
      planned.set(`${version} ${node.key}`, next);
    }
    graph = graph.with(edits.map(({ node }) => agentNodeOf(newest.get(node.key)!)));
    return edits.flatMap(({ actions }) => actions);
  };

  const pauses = subjects(live, "deployment").flatMap((node) => earlyPause(live, node, scope));
  const tools = editAgents((node, reply) => toolsEdit(graph, node, reply, scope));
  const rosters = editAgents((node, reply) => rosterEdit(graph, node, reply, scope, specAt));
  const deployments = subjects(graph, "deployment").flatMap((node) => deploymentActions(graph, node, scope, specAt));
  const sessions = subjects(live, "session").flatMap((node) => sessionActions(live, node, scope));
  // A deployment that is paused first is listed once, with the reason that it would have been paused for later.
  const explained = (pause: RevokeAction): RevokeAction =>
    deployments.find(({ id, action }) => id === pause.id && action === "pause") ?? pause;
  const first = pauses.map(explained);
  return { pauses: first, tools, rosters, deployments: deployments.filter((it) => !first.includes(it)), sessions };
}
