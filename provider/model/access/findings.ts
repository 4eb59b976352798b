// What an audit flags. A finding is a code with values, and `finding-messages.ts` words it.

import { type Access, accessAt, accessOf, combined, levelIn, toolsBeyond, unknownSources } from "./access";
import { cached } from "../memo";
import { type GrantChange } from "./grants";
import type { Graph } from "./graph";
import { ANY_HOST } from "./hosts";
import { type DeploymentNode, type Key, type NodeKind, pinsOf, referencesOf, type Subject } from "./nodes";
import { profileOf, WEB_TOOLS } from "./profile";

export type Severity = "high" | "medium" | "low";

export type Fact =
  | { code: "exfiltration"; holds: string[]; takesIn: string[]; sendsBy: string[] }
  | { code: "stale-pin"; agent: string; version: number; beyond: GrantChange[] }
  | { code: "stale-session"; agent: string; agentKey: Key; beyond: GrantChange[] }
  | { code: "ineffective-policy"; toolsets: string[]; pinned?: { agent: string; version: number } }
  | { code: "waits-for-approval"; tools: string[] }
  | { code: "dangling"; kind: NodeKind; name: string; ended: "archived" | "deleted" }
  | { code: "open-toolset" }
  | { code: "unmanaged" };

export type Finding = Fact & { severity: Severity; subject: Subject };

const SEVERITY: Record<Fact["code"], Severity> = {
  exfiltration: "high",
  "stale-pin": "high",
  "stale-session": "high",
  "ineffective-policy": "high",
  "waits-for-approval": "medium",
  dangling: "medium",
  "open-toolset": "low",
  unmanaged: "low",
};

/** Gravest first. */
export const SEVERITIES: readonly Severity[] = ["high", "medium", "low"];

/** The findings on these subjects, gravest first. */
export function findingsOf(graph: Graph, subjects: readonly Subject[] = graph.subjects()): Finding[] {
  const sessionFacts = new Map<Access, Fact[]>();
  const factsOf = (subject: Subject): Fact[] => {
    if (subject.kind === "session") {
      const access = accessOf(graph, subject);
      const facts = sessionFacts.get(access) ?? [...staleSession(graph, subject), ...dangling(graph, subject)];
      sessionFacts.set(access, facts);
      return facts;
    }
    const isOpen = subject.kind === "agent" && Object.hasOwn(subject.setup.capabilities, "*");
    return [
      ...(subject.kind === "deployment" ? [...exfiltration(accessOf(graph, subject)), ...waits(graph, subject)] : []),
      ...stalePins(graph, subject),
      ...ineffectivePolicies(graph, subject),
      ...dangling(graph, subject),
      ...(isOpen ? [{ code: "open-toolset" as const }] : []),
      ...(subject.managedBy ? [] : [{ code: "unmanaged" as const }]),
    ];
  };
  const all = subjects.flatMap((subject) =>
    factsOf(subject).map((fact): Finding => ({ ...fact, severity: SEVERITY[fact.code], subject })),
  );
  return SEVERITIES.flatMap((severity) => all.filter((finding) => finding.severity === severity));
}

const grantedIn = cached((access: Access): string[] =>
  Object.entries(combined(access).capabilities).flatMap(([name, level]) => (level === "deny" ? [] : [name])),
);

function exfiltration(access: Access): Fact[] {
  const { secrets, data, network, unknown } = profileOf(access);
  const ifUnknown = (part: (typeof unknown)[number], what: string): string[] => (unknown.includes(part) ? [what] : []);
  const unknownTools = ifUnknown("capabilities", "unknown tools");
  // A tunnel leads to MCP servers, and package managers to their registries. Neither opens the sandbox to any host.
  const isSandboxOpen =
    network.some(({ host, by }) => host === ANY_HOST && ["environment", "default", "selfHosted"].includes(by)) ||
    unknownSources(access, "network").some(({ role }) => role === "environment");
  const senders = [...WEB_TOOLS, ...(isSandboxOpen ? ["Bash"] : [])];
  const fetches = (name: string): boolean => [...senders, "ImageSearch"].includes(name) || name.includes(":");

  const holds = [...secrets, ...data].map(({ name }) => name);
  holds.push(...ifUnknown("secrets", "unknown secrets"), ...ifUnknown("data", "unknown data"));
  const takesIn = [...grantedIn(access).filter(fetches), ...unknownTools];
  const sendsBy = [...senders.filter((name) => levelIn(access, name).level === "allow"), ...unknownTools];
  const isExposed = [holds, takesIn, sendsBy].every(({ length }) => length > 0);
  return isExposed ? [{ code: "exfiltration", holds: [...new Set(holds)], takesIn, sendsBy }] : [];
}

function waits(graph: Graph, deployment: DeploymentNode): Fact[] {
  if (!deployment.schedule || deployment.paused) return [];
  // Each agent asks for itself, even if another in the roster runs the same tool unasked.
  const tools = accessOf(graph, deployment).sources.flatMap(({ capabilities }) =>
    Object.keys(capabilities).filter((name) => capabilities[name] === "ask" || name.startsWith("custom:")),
  );
  return tools.length > 0 ? [{ code: "waits-for-approval", tools: [...new Set(tools)] }] : [];
}

function stalePins(graph: Graph, subject: Subject): Fact[] {
  const role = subject.kind === "agent" ? "member" : "agent";
  return pinsOf(subject).flatMap(({ agent, version }): Fact[] => {
    if (typeof version !== "number" || !graph.get(agent)) return [];
    const now = accessAt(graph, { agent, version: "latest" }, role);
    const beyond = toolsBeyond(accessAt(graph, { agent, version }, role), now);
    return beyond.length > 0 ? [{ code: "stale-pin", agent: graph.nameOf(agent), version, beyond }] : [];
  });
}

function staleSession(graph: Graph, session: Subject & { kind: "session" }): Fact[] {
  const { agent } = session.setup.agent;
  const isDeleted = graph.endOf({ kind: "agent", key: agent }) === "deleted";
  if (isDeleted || !graph.get(agent)) return [];
  const beyond = toolsBeyond(accessOf(graph, session), accessAt(graph, { agent, version: "latest" }, "agent"));
  return beyond.length > 0 ? [{ code: "stale-session", agent: graph.nameOf(agent), agentKey: agent, beyond }] : [];
}

/** An agent answers for its current version. An earlier one is reported on whatever still pins it. */
function ineffectivePolicies(graph: Graph, subject: Subject): Fact[] {
  const own = subject.kind === "agent" ? subject.ineffective : [];
  const pinned = pinsOf(subject).flatMap((pin): Fact[] => {
    const { superseded, ineffective: toolsets = [], name = "", version = 0 } = graph.agentAt(pin) ?? {};
    return superseded && toolsets.length > 0
      ? [{ code: "ineffective-policy", toolsets, pinned: { agent: name, version } }]
      : [];
  });
  return own.length > 0 ? [{ code: "ineffective-policy", toolsets: own }, ...pinned] : pinned;
}

function dangling(graph: Graph, subject: Subject): Fact[] {
  const references = new Map(referencesOf(subject).map((reference) => [reference.key, reference]));
  return [...references.values()].flatMap((reference): Fact[] => {
    const ended = graph.endOf(reference);
    return ended ? [{ code: "dangling", kind: reference.kind, name: graph.nameOf(reference.key), ended }] : [];
  });
}
