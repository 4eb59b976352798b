// Warns of what a revocation leaves alone, where its user may not expect that.

import { accessOf, type Graph, namedCapabilities } from "../../access";
import { unknownSources } from "../../access/access";
import { pinsOf } from "../../access/nodes";
import { canMove } from "./decide";
import { capabilitiesIn, holdersIn, holdingsOf, isTarget, type RevokeScope } from "./scope";

export function spellingWarnings(graphs: Graph[], capabilities: readonly string[]): string[] {
  const named = new Set(graphs.flatMap((graph) => [...namedCapabilities(graph)]));
  return capabilities
    .filter((key) => key.startsWith("mcp:") && !key.endsWith("/*") && !named.has(key))
    .map((key) => `No agent named ${key} before, and Qoder does not list a server's tools. Check its spelling.`);
}

/** A replaced agent leaves an archived or deleted one of the same name, which looks like the live one in a report. */
export function namesakeWarnings(graph: Graph, scope: RevokeScope): string[] {
  if (!scope.agents) return [];
  const names = new Set([...scope.agents].map((id) => graph.nameOf(id)));
  const namesakes = new Map<string, string>();
  for (const access of new Set(graph.subjects().map((subject) => accessOf(graph, subject)))) {
    for (const { pin, via } of access.sources) {
      const name = via.at(-1) ?? "";
      if (pin && names.has(name) && !isTarget(scope, pin.agent)) namesakes.set(pin.agent, name);
    }
  }
  return [...namesakes].flatMap(([id, name]) => {
    const ended = graph.endOf({ kind: "agent", key: id });
    const holders = ended ? holdersIn(graph, { ...scope, agents: new Set([id]) }) : [];
    if (holders.length === 0) return [];
    const held = [...new Set(holders.flatMap(({ capabilities }) => capabilities))].join(", ");
    return `Another agent named ${name} was ${ended}, and what still runs it may have ${held}. Adding --agent ${id} covers it.`;
  });
}

/** Qoder does not say whether an agent's limits bind the grader of an outcome, which appears to run commands. */
export function graderWarnings(graph: Graph, scope: RevokeScope): string[] {
  if (!scope.capabilities.includes("Bash")) return [];
  return graph.subjects().flatMap((it) => {
    if (it.kind !== "deployment" || !it.hasRubric || it.paused) return [];
    if (!accessOf(graph, it).sources.some(({ pin }) => pin && isTarget(scope, pin.agent))) return [];
    return `The deployment ${it.name} has a rubric, whose grader may run commands without Bash. Pause it to rule that out.`;
  });
}

export function scopeWarnings(graph: Graph, scope: RevokeScope): string[] {
  return graph.subjects().flatMap((subject) => {
    if (subject.kind === "deployment") {
      const held = subject.paused ? capabilitiesIn(holdingsOf(graph, subject, scope)) : [];
      if (held.length === 0 || canMove(graph, subject, scope)) return [];
      return `The deployment ${subject.name} is paused with a pin that grants ${held.join(", ")}. Move the pin before you unpause it.`;
    }
    if (subject.kind === "session") {
      const { agent } = subject.setup.agent;
      const isHidden = (): boolean => unknownSources(accessOf(graph, subject), "capabilities").length > 0;
      if (isTarget(scope, agent) || !graph.endOf({ kind: "agent", key: agent }) || !isHidden()) return [];
      return `The roster of the session ${subject.key} cannot be read, so it was left alone. --agent ${agent} covers it.`;
    }
    if (isTarget(scope, subject.key) || !pinsOf(subject).some(({ agent }) => isTarget(scope, agent))) return [];
    const everything = holdingsOf(graph, subject, { capabilities: scope.capabilities });
    const kept = capabilitiesIn(everything.filter(({ source }) => !source.path.some((id) => isTarget(scope, id))));
    if (kept.every((it) => it === "delegate")) return [];
    return `The coordinator ${subject.name} keeps ${kept.join(", ")} of its own or from another member. Name it too to revoke that.`;
  });
}
