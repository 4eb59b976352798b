// These are the checks of an audit. A message holds users' names as they are, so whoever prints it must escape it.

import { memo } from "../memo";
import { type Access, accessAt, accessOf, combined, highestLevel, leavesUnknown, unknownSources } from "./access";
import { gains } from "./gains";
import type { GrantChange } from "./grants";
import type { Graph } from "./graph";
import { ANY_HOST } from "./hosts";
import { pinsOf, referencesOf, type Subject } from "./nodes";
import { profileOf, WEB_TOOLS } from "./profile";
import type { AccessPart, Finding, Severity } from "./profile-types";
import { listed, nameOfGrant, NOUNS } from "./sentences";

/** A check yields a message for each fault that it finds in a subject. */
type Check = (subject: Subject, graph: Graph) => Generator<string, void>;

/** The gravest comes first. */
export const SEVERITIES: readonly Severity[] = ["high", "medium", "low"];

const CHECKS: [code: string, severity: Severity, check: Check][] = [
  ["exfiltration", "high", exfiltration],
  ["stale-pin", "high", stalePins],
  ["stale-session", "high", staleSession],
  ["ineffective-policy", "high", ineffectivePolicies],
  ["waits-for-approval", "medium", waitsForApproval],
  ["dangling", "medium", danglingReferences],
  ["open-toolset", "low", openToolset],
  ["unmanaged", "low", unmanaged],
];

/** Gives the findings on these subjects, gravest first. */
export function findingsOf(graph: Graph, subjects: readonly Subject[] = graph.subjects()): Finding[] {
  // Equal sessions share their access, so they are checked once.
  const checked = new Map<Access, Omit<Finding, "subject">[]>();
  const all = subjects.flatMap((subject) => {
    const found = memo(checked, accessOf(graph, subject), () =>
      CHECKS.flatMap(([code, severity, check]) =>
        [...check(subject, graph)].map((message) => ({ code, severity, message })),
      ),
    );
    return found.map(({ code, severity, message }) => ({ code, severity, subject: subject.key, message }));
  });
  return SEVERITIES.flatMap((severity) => all.filter((finding) => finding.severity === severity));
}

function* exfiltration(subject: Subject, graph: Graph): Generator<string, void> {
  if (subject.kind !== "deployment") return;
  const access = accessOf(graph, subject);
  const { secrets, data, network, unknown } = profileOf(access);
  const ifUnknown = (part: AccessPart, what: string): string[] => (unknown.includes(part) ? [what] : []);
  const unknownTools = ifUnknown("capabilities", "unknown tools");
  // A tunnel leads to MCP servers, and package managers to their registries. Neither opens the sandbox to any host.
  const isSandboxOpen =
    network.some(({ host, by }) => host === ANY_HOST && ["environment", "default", "selfHosted"].includes(by)) ||
    unknownSources(access, "network").some(({ role }) => role === "environment");
  const senders = [...WEB_TOOLS, ...(isSandboxOpen ? ["Bash"] : [])];
  const fetches = (name: string): boolean => [...senders, "ImageSearch"].includes(name) || name.includes(":");
  const granted = Object.entries(combined(access).capabilities).flatMap(([name, it]) => (it === "deny" ? [] : [name]));

  const holds = [...secrets, ...data].map(({ name }) => name);
  holds.push(...ifUnknown("secrets", "unknown secrets"), ...ifUnknown("data", "unknown data"));
  const takesIn = [...granted.filter(fetches), ...unknownTools];
  const sendsBy = [...senders.filter((name) => highestLevel(access, name).level === "allow"), ...unknownTools];
  if ([holds, takesIn, sendsBy].some(({ length }) => length === 0)) return;
  yield (
    `It holds ${listed(holds)}, takes in outside content through ${listed(takesIn)}, and can send to ` +
    `any host unasked through ${listed(sendsBy)}. Remove those tools, limit its environment's network if ` +
    "Bash is the way out, or move the secrets and data to a deployment of their own."
  );
}

const nameOfGain = ({ grant, counterpart }: GrantChange): string =>
  nameOfGrant(grant) + (grant.code === "capability" && counterpart ? " unasked" : "");

/** Gives what the agents of `access` may do that those of `other` may not: tools, servers, skills, and what is unknown. */
function toolsBeyond(access: Access, other: Access): GrantChange[] {
  const isTool = ({ grant }: GrantChange): boolean =>
    ["capability", "server", "skill", "raw-tool"].includes(grant.code) || leavesUnknown(grant, "capabilities");
  return gains(other, access).filter((change) => change.source.pin !== undefined && isTool(change));
}

function* stalePins(subject: Subject, graph: Graph): Generator<string, void> {
  if (subject.kind === "session") return;
  const role = subject.kind === "agent" ? "member" : "agent";
  for (const { agent, version } of pinsOf(subject)) {
    if (typeof version !== "number" || !graph.get(agent)) continue;
    const now = accessAt(graph, { agent, version: "latest" }, role);
    const beyond = toolsBeyond(accessAt(graph, { agent, version }, role), now).map(nameOfGain);
    if (beyond.length === 0) continue;
    const name = graph.nameOf(agent);
    yield (
      `It pins version ${version} of ${name}, which grants more than ${name} does now: ${listed(beyond)}. ` +
      "Move the pin to the current version."
    );
  }
}

function* staleSession(subject: Subject, graph: Graph): Generator<string, void> {
  if (subject.kind !== "session") return;
  const agent = graph.get(subject.setup.agent.agent);
  if (!agent || agent.ended === "deleted") return;
  const now = accessAt(graph, { agent: agent.key, version: "latest" }, "agent");
  const beyond = toolsBeyond(accessOf(graph, subject), now).map(nameOfGain);
  if (beyond.length === 0) return;
  yield (
    `It may do more than ${agent.name} does now: ${listed(beyond)}. Archive the session, or take each ` +
    `capability from it with pulumi-qoder revoke CAPABILITY --agent ${agent.key}.`
  );
}

/** An agent answers for its current version. An earlier one is reported on whatever still pins it. */
function* ineffectivePolicies(subject: Subject, graph: Graph): Generator<string, void> {
  if (subject.kind === "session") return;
  const fault = "a restriction stands only in default_config, which Qoder does not enforce";
  if (subject.kind === "agent" && subject.ineffective.length > 0) {
    yield (
      `In its tools ${fault}: ${listed(subject.ineffective)}. ` +
      "Apply it with this package, or set a policy on each built-in tool and permission_policy on each MCP toolset."
    );
  }
  for (const pinned of pinsOf(subject).map((pin) => graph.agentAt(pin))) {
    if (!pinned?.superseded || pinned.ineffective.length === 0) continue;
    yield (
      `It pins version ${pinned.version} of ${pinned.name}, in which ${fault}: ${listed(pinned.ineffective)}. ` +
      "Move the pin to a version that sets each policy."
    );
  }
}

function* waitsForApproval(subject: Subject, graph: Graph): Generator<string, void> {
  if (subject.kind !== "deployment" || !subject.schedule || subject.paused) return;
  // Each agent asks for itself, even if another in the roster runs the same tool unasked.
  const tools = accessOf(graph, subject).sources.flatMap(({ capabilities }) =>
    Object.keys(capabilities).filter((name) => capabilities[name] === "ask" || name.startsWith("custom:")),
  );
  if (tools.length === 0) return;
  yield (
    `It runs on a schedule, and a call of ${listed(tools)} waits for an answer with no time limit. ` +
    "Allow or remove those tools, or have an application answer its sessions."
  );
}

function* danglingReferences(subject: Subject, graph: Graph): Generator<string, void> {
  const remedy = subject.kind === "session" ? "Archive the session" : "Name a live one, or remove the reference";
  for (const [key, reference] of new Map(referencesOf(subject).map((it) => [it.key, it]))) {
    const ended = graph.endOf(reference);
    if (ended) yield `It names the ${NOUNS[reference.kind]} ${graph.nameOf(key)}, which was ${ended}. ${remedy}.`;
  }
}

function* openToolset(subject: Subject): Generator<string, void> {
  if (subject.kind !== "agent" || !Object.hasOwn(subject.setup.capabilities, "*")) return;
  yield "It is granted every built-in tool that Qoder adds later. List the tools that it needs in enabledTools.";
}

function* unmanaged({ kind, managedBy }: Subject): Generator<string, void> {
  if (kind === "session" || managedBy) return;
  yield "No stack marks it, so its changes pass no review. Import it into a stack, or archive it.";
}
