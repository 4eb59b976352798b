import { type Access, accessOf, combined, highestLevel } from "../../model/access/access";
import { findingsOf, SEVERITIES } from "../../model/access/findings";
import type { Graph } from "../../model/access/graph";
import { storedGrants, type Subject } from "../../model/access/nodes";
import { profileOf } from "../../model/access/profile";
import type { AuditQuery, Severity } from "../../model/access/profile-types";
import { matchQuery, namedCapabilities, parseCapability, parseHost, parseSecretName } from "../../model/access/queries";
import { byText } from "../../model/json";
import { memo } from "../../model/memo";
import type { AuditReport, AuditSubject, UnreadPart } from "./types";

type Shared = Omit<AuditSubject, "kind" | "id" | "name" | "managedBy">;

/** Throws a `UserError` if the query names a capability that the account lacks, or a host or a secret that is not valid. */
export function auditReport(graph: Graph, typed: AuditQuery = {}, unread: UnreadPart[] = []): AuditReport {
  // A name that seems misspelt may stand in a part that could not be read.
  const known =
    typed.can === undefined
      ? []
      : [...namedCapabilities(graph), ...(unread.length > 0 && typed.can.includes(":") ? [typed.can] : [])];
  const query: AuditQuery = {
    ...typed,
    ...(typed.can !== undefined && { can: parseCapability(typed.can, known) }),
    ...(typed.reaches !== undefined && { reaches: parseHost(typed.reaches) }),
    ...(typed.holds !== undefined && { holds: parseSecretName(typed.holds) }),
  };

  const all = graph.subjects().sort((a, b) => byText(a.kind, b.kind) || byText(a.name, b.name) || byText(a.key, b.key));
  const shared = new Map<Access, Shared | undefined>();
  const [kept, subjects]: [Subject[], AuditSubject[]] = [[], []];
  for (const node of all) {
    const access = accessOf(graph, node);
    const parts = memo(shared, access, () => sharedParts(node, access, query));
    if (!parts) continue;
    kept.push(node);
    subjects.push({ kind: node.kind, id: node.key, name: node.name, managedBy: node.managedBy ?? null, ...parts });
  }
  const findings = findingsOf(graph, kept);
  const passed = unread.length === 0;
  return { format: 1, report: "audit", passed, query, checked: all.length, subjects, findings, unread };
}

/** Gives the parts that equal sessions have in common, or `undefined` if the access does not meet the query. */
function sharedParts(node: Subject, access: Access, query: AuditQuery): Shared | undefined {
  const matches = matchQuery(access, query);
  if (!matches) return undefined;
  const { secrets, data, network, unknown } = profileOf(access);
  const capabilities = Object.keys(combined(access).capabilities).map((name) => {
    const { level, source } = highestLevel(access, name);
    return [name, { level: level === "off" ? "deny" : level, via: source?.via ?? [] }] as const;
  });
  return {
    capabilities: Object.fromEntries(capabilities),
    secrets,
    data,
    network,
    uses: access.sources.flatMap(({ role, path, via, pin }): AuditSubject["uses"] => {
      if (role === "self" || role === "credential") return [];
      const used = { kind: role === "member" ? "agent" : role, id: path.at(-1) ?? "", name: via.at(-1) ?? "" } as const;
      return [{ ...used, ...(pin && { version: pin.version }), ...(path.length > 1 && { from: path[0] }) }];
    }),
    unknown,
    matches,
    autonomy: autonomyOf(node),
  };
}

function autonomyOf(node: Subject): AuditSubject["autonomy"] {
  if (node.kind === "agent") return null;
  const budget = Number(storedGrants(node)?.find(({ code }) => code === "budget")?.value);
  const { schedule = null, paused = false } = node.kind === "deployment" ? node : {};
  return { schedule, paused, budget: Number.isFinite(budget) ? budget : null };
}

/** Gives 1 if a part could not be read, 3 if a finding is at least as severe as `failOn`, and otherwise 0. */
export function auditExitCode({ unread, findings }: AuditReport, failOn?: Severity): 0 | 1 | 3 {
  if (unread.length > 0) return 1;
  const failing = failOn ? SEVERITIES.slice(0, SEVERITIES.indexOf(failOn) + 1) : [];
  return findings.some(({ severity }) => failing.includes(severity)) ? 3 : 0;
}
