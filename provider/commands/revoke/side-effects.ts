// A pin moves to its agent's newest version, which may differ from the pinned one in more than the revoked capabilities.

import { accessAt, type AgentVersion, describeChanges, effectiveChanges, type Graph, type Pin } from "../../access";
import type { GrantChange } from "../../access/grants";
import { mcpKey } from "../../access/tools/capabilities";
import { type Change, diffSpecs, EVERYTHING } from "../../core/changes";
import type { Spec } from "../../core/fields";
import { agent } from "../../kinds/agent";
import type { RevokeScope } from "./scope";

/** Gives the spec of a version that the graph has. */
export type SpecAt = (version: AgentVersion) => Spec;

export interface SideEffects {
  /** One clause for each, as in `changes system` or `loses Write`. They name fields, and never quote a value. */
  clauses: string[];
  /** The agent would run another prompt, model or skill version, or see other definitions of its custom tools. */
  changesBehaviour: boolean;
}

/** Says what comes with moving a pin to the newest version, besides the loss of the revoked capabilities. */
export function sideEffectsOfMove(
  graph: Graph,
  specAt: SpecAt,
  from: Pin,
  role: "agent" | "member",
  { capabilities }: RevokeScope,
): SideEffects {
  const [before, after] = [
    accessAt(graph, from, role),
    accessAt(graph, { agent: from.agent, version: "latest" }, role),
  ];
  const edits = after.sources.flatMap(({ pin, path, via }) => {
    const earlier = before.sources.find((source) => source.path.join() === path.join())?.pin;
    const [had, has] = [earlier, pin].map((it) => it && graph.agentAt(it)?.version);
    if (!pin || had === undefined || has === undefined || had === has) return [];
    const [old, now] = [had, has].map((version) => specAt({ agent: pin.agent, version }));
    // Only the root delegates, so a member's own roster has no effect.
    const ignored = role === "agent" && path.length === 1 ? ["metadata"] : ["metadata", "multiagent"];
    const changes = diffSpecs(agent.fields, old!, now!, { ...EVERYTHING, ignored }).filter((it) => !isAccess(it));
    return changes.length > 0 ? [{ changes, owner: via.length > 1 ? ` of ${via.at(-1)}` : "" }] : [];
  });
  const losses = effectiveChanges(before, after).filter((change) => !isRevoked(change, capabilities));
  return {
    clauses: [
      ...edits.map(({ changes, owner }) => `changes ${[...new Set(changes.map(nameOfEdit))].join(", ")}${owner}`),
      ...describeChanges(losses.map(({ source, ...change }) => ({ ...change, via: source.via.slice(1) }))),
    ],
    changesBehaviour: edits.some(({ changes }) => changes.some(affectsRuns)),
  };
}

function affectsRuns(change: Change): boolean {
  return Object.values(agent.fields[change.field as keyof typeof agent.fields].affects ?? {}).some(
    (test) => test === true || test(change),
  );
}

/** The comparison of access reports an entry that is added or removed, a tool's level and a member's pin. */
function isAccess(change: Change): boolean {
  const { field, from, to } = change;
  return agent.node.fields!.includes(field) && (from === undefined || to === undefined || !affectsRuns(change));
}

const nameOfEdit = ({ field, leaf }: Change): string =>
  field === "skills" ? `the version of skill ${leaf}` : agent.node.fields!.includes(field) ? leaf : field;

/** Whether the revocation itself asks for this loss. `mcp:github/*` covers each tool of that server, and the server. */
function isRevoked({ grant }: GrantChange, revoked: readonly string[]): boolean {
  if (grant.code === "member") return revoked.includes("delegate");
  const name = grant.code === "server" ? mcpKey(grant.target) : grant.target;
  return revoked.some((key) => key === name || (key.endsWith("/*") && name.startsWith(key.slice(0, -1))));
}
