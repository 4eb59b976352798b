import { agentNodeOf } from "../../account/versions";
import { agent } from "../../kinds/agent";
import type { Observed } from "../../kinds/kind";
import { parseObject } from "../../kinds/observe";
import type { Graph, Subject } from "../../model/access";
import type { AgentNode } from "../../model/access/nodes";
import type { JsonObject } from "../../model/json";
import { deploymentActions, earlyPause, rosterEdit, sessionActions, toolsEdit } from "./decide";
import type { Scope } from "./scope";
import type { RevokeAction } from "./types";

/** The actions of each stage. The stages run in this order, since each pin moves onto what the stage before wrote. */
export type Plan = Record<"pauses" | "tools" | "rosters" | "deployments" | "sessions", RevokeAction[]>;

export const nodeOfReply = (reply: JsonObject): AgentNode => agentNodeOf(parseObject(agent, reply));

/** Works out what a revocation would do, by applying each stage to a copy. `agents` has each live one by its id. */
export function planRevocation(live: Graph, agents: ReadonlyMap<string, Observed>, scope: Scope): Plan {
  const subjects = <K extends Subject["kind"]>(graph: Graph, kind: K): (Subject & { kind: K })[] =>
    graph.subjects().filter((it): it is Subject & { kind: K } => it.kind === kind);
  const edited = new Map([...agents].map(([id, { reply }]) => [id, reply]));
  let graph = live;
  const editAgents = (edit: typeof rosterEdit): RevokeAction[] => {
    const edits = subjects(graph, "agent")
      .map((node) => ({ node, ...edit(graph, node, edited.get(node.key)!, scope) }))
      .filter(({ actions }) => actions.length > 0);
    for (const { node, fields } of edits) {
      edited.set(node.key, { ...edited.get(node.key), ...fields, version: node.version! + 1 });
    }
    graph = graph.with(edits.map(({ node }) => nodeOfReply(edited.get(node.key)!)));
    return edits.flatMap(({ actions }) => actions);
  };

  const pauses = subjects(live, "deployment").flatMap((node) => earlyPause(live, node, scope));
  const [tools, rosters] = [editAgents(toolsEdit), editAgents(rosterEdit)];
  const deployments = subjects(graph, "deployment").flatMap((node) => deploymentActions(graph, node, scope));
  const sessions = subjects(live, "session").flatMap((node) => sessionActions(live, node, scope));
  // A deployment that is paused first is listed once, with the reason why its pin cannot move.
  const explained = (pause: RevokeAction): RevokeAction =>
    deployments.find(({ id, action }) => id === pause.id && action === "pause") ?? pause;
  const first = pauses.map(explained);
  return { pauses: first, tools, rosters, deployments: deployments.filter((it) => !first.includes(it)), sessions };
}
