// These are the checks of an audit. A message holds users' names as they are, so whoever prints it must escape it.

import { memo } from "../core/memo";
import { type Access, accessAt, accessOf, combined, highestLevel, leavesUnknown, unknownSources } from "./access";
import { gains } from "./gains";
import type { GrantChange } from "./grants";
import type { Graph } from "./graph";
import { ANY_HOST } from "./hosts";
import { pinsOf, referencesOf, type Subject } from "./nodes";
import { profileOf, WEB_TOOLS } from "./profile";
import type { AccessPart, Finding, Severity } from "./profile-types";
import { listed, nameOfGrant, NOUNS } from "./sentences";
import { keysUnder, mcpKey } from "./tools/capabilities";

/** A check yields a message for each fault that it finds in a subject, with a severity if that is not the usual one. */
type Check = (subject: Subject, graph: Graph) => Generator<string | Pick<Finding, "message" | "severity">, void>;

/** The gravest comes first. */
export const SEVERITIES: readonly Severity[] = ["high", "medium", "low"];

export interface FindingType {
  code: string;
  severity: Severity;
  /** One sentence for the reference, in Markdown. */
  description: string;
  /** Absent if the finding takes more than the access graph to make. */
  check?: Check;
}

/** Every finding that an audit can make. */
export const FINDING_TYPES: readonly FindingType[] = [
  {
    code: "self-administration",
    severity: "high",
    description:
      "An agent, deployment or session may call a tool of Qoder's own MCP server whose name does not start with `get_`, `list_` or `search_`, and so may be able to give itself any capability.",
    check: selfAdministration,
  },
  {
    code: "exfiltration",
    severity: "high",
    description:
      "A deployment has secrets or mounted data, takes in outside content, and can send to any host unasked, through `WebFetch`, `WebSearch`, the browser, or `Bash` on an open network (medium if the only way out is `Bash` on a `limited` network).",
    check: exfiltration,
  },
  {
    code: "stale-pin",
    severity: "high",
    description: "A roster or a deployment pins a version that grants more than the agent does now.",
    check: stalePins,
  },
  {
    code: "stale-session",
    severity: "high",
    description: "A live session may do more than its agent does now.",
    check: staleSession,
  },
  {
    code: "ineffective-policy",
    severity: "high",
    description:
      "An agent, or a version that is still pinned, has a restriction only in `default_config`, which Qoder does not enforce.",
    check: ineffectivePolicies,
  },
  {
    code: "waits-for-approval",
    severity: "medium",
    description:
      "A scheduled deployment that is not paused has a tool that asks, or a custom tool, so its run can wait for ever.",
    check: waitsForApproval,
  },
  {
    code: "dangling",
    severity: "medium",
    description: "An agent, deployment or session names an object that is archived or deleted.",
    check: danglingReferences,
  },
  {
    code: "open-toolset",
    severity: "low",
    description: "An agent is granted the built-in tools that Qoder adds later.",
    check: openToolset,
  },
  {
    code: "unmanaged",
    severity: "low",
    description: "An agent or a deployment has no stack's marker, and is not in the state of the audited stack.",
    check: unmanaged,
  },
  {
    code: "unused",
    severity: "low",
    description: "With `--usage DAYS`, an agent had sessions in that time, and none of them called some of its tools.",
  },
];

/** Gives the findings on these subjects, gravest first. */
export function findingsOf(graph: Graph, subjects: readonly Subject[] = graph.subjects()): Finding[] {
  // Equal sessions share their access, so they are checked once.
  const checked = new Map<Access, Omit<Finding, "subject">[]>();
  const all = subjects.flatMap((subject) => {
    const found = memo(checked, accessOf(graph, subject), () =>
      FINDING_TYPES.flatMap(({ code, severity, check }) =>
        [...(check?.(subject, graph) ?? [])].map((fault) =>
          typeof fault === "string" ? { code, severity, message: fault } : { code, ...fault },
        ),
      ),
    );
    return found.map(({ code, severity, message }) => ({ code, severity, subject: subject.key, message }));
  });
  return SEVERITIES.flatMap((severity) => all.filter((finding) => finding.severity === severity));
}

/** No route lists that server's tools, so each counts as a write unless its name says that it reads. */
function* selfAdministration(subject: Subject, graph: Graph): Generator<string, void> {
  const writes = accessOf(graph, subject).sources.flatMap(({ capabilities, grants, via }) =>
    grants
      .filter(({ code, type }) => code === "server" && type === "qoder")
      .flatMap(({ target }) => keysUnder(capabilities, mcpKey(target)))
      .filter((key) => capabilities[key] !== "deny" && !/\/(get|list|search)_[^/]*$/.test(key))
      .map((key) => key + (via.length > 0 ? ` through ${via.join(" > ")}` : "")),
  );
  if (writes.length === 0) return;
  yield (
    `It may call ${listed(writes)} on Qoder's own MCP server, whose tools update agents and start sessions, so it ` +
    "may give itself any capability. Remove that server, or allow only the tools that read."
  );
}

function* exfiltration(subject: Subject, graph: Graph): ReturnType<Check> {
  if (subject.kind !== "deployment") return;
  const access = accessOf(graph, subject);
  const { secrets, data, network, unknown } = profileOf(access);
  const ifUnknown = (part: AccessPart, what: string): string[] => (unknown.includes(part) ? [what] : []);
  const unknownTools = ifUnknown("capabilities", "unknown tools");
  // A tunnel leads to MCP servers, and package managers to their registries. Neither opens the sandbox to any host.
  const isSandboxOpen =
    network.some(({ host, by }) => host === ANY_HOST && ["environment", "default", "selfHosted"].includes(by)) ||
    unknownSources(access, "network").some(({ role }) => role === "environment");
  const isLimited = !isSandboxOpen && network.some(({ by }) => by === "limited");
  const senders = [...WEB_TOOLS, ...(isSandboxOpen || isLimited ? ["Bash"] : [])];
  const fetches = (name: string): boolean => [...senders, "ImageSearch"].includes(name) || name.includes(":");
  const granted = Object.entries(combined(access).capabilities).flatMap(([name, it]) => (it === "deny" ? [] : [name]));

  const holds = [...secrets, ...data].map(({ name }) => name);
  holds.push(...ifUnknown("secrets", "unknown secrets"), ...ifUnknown("data", "unknown data"));
  const takesIn = [...granted.filter(fetches), ...unknownTools];
  const sendsBy = [...senders.filter((name) => highestLevel(access, name).level === "allow"), ...unknownTools];
  if ([holds, takesIn, sendsBy].some(({ length }) => length === 0)) return;
  const exposure = `It holds ${listed(holds)}, takes in outside content through ${listed(takesIn)}`;
  const toAnyHost = sendsBy.filter((name) => name !== "Bash" || !isLimited);
  if (toAnyHost.length > 0) {
    yield (
      `${exposure}, and can send to any host unasked through ${listed(toAnyHost)}. Remove those tools, limit its ` +
      "environment's network if Bash is the way out, or move the secrets and data to a deployment of their own."
    );
    return;
  }
  const message =
    `${exposure}, and may send unasked through Bash to hosts that its network does not list, since a limited network ` +
    "may also reach public services. Give its environment's network the type allowed_hosts, or make Bash ask.";
  yield { severity: "medium", message };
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
