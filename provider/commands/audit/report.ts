import { type Access, accessOf, combined, highestLevel } from "../../access/access";
import { findingsOf, SEVERITIES } from "../../access/findings";
import type { Graph } from "../../access/graph";
import { storedGrants, type Subject } from "../../access/nodes";
import { profileOf } from "../../access/profile";
import type { AuditQuery, Severity } from "../../access/profile-types";
import {
  matchQuery,
  namedCapabilities,
  parseCapability,
  parseHost,
  parseSecretName,
  requireSecret,
} from "../../access/queries";
import { byText } from "../../core/json";
import { memo } from "../../core/memo";
import type { Coverage } from "../coverage/types";
import type { AuditReport, AuditSubject } from "./types";

type Shared = Omit<AuditSubject, "kind" | "id" | "name" | "managedBy" | "account">;

/** `account` is the account's name, if the report has several to tell apart. */
export interface AuditedAccount {
  graph: Graph;
  account?: string;
}

/** Throws a `UserError` if the query names a capability or a secret that no account has, or a host that is not valid. */
export function auditReport(audited: readonly AuditedAccount[], typed: AuditQuery, coverage: Coverage): AuditReport {
  const { stack, accounts, unread } = coverage;
  const graphs = audited.map(({ graph }) => graph);
  const query = parseQuery(typed, graphs, unread.length === 0);

  // Two credentials may see one workspace. Its subjects are reported for the first.
  const seen = new Set<string>();
  const subjects: AuditSubject[] = [];
  const found = audited.flatMap(({ graph, account }) => {
    const shared = new Map<Access, Shared | undefined>();
    const kept: Subject[] = [];
    for (const node of graph.subjects().filter(({ key }) => !seen.has(key))) {
      seen.add(node.key);
      const access = accessOf(graph, node);
      const parts = memo(shared, access, () => sharedParts(node, access, query));
      if (!parts) continue;
      kept.push(node);
      const { kind, key: id, name, managedBy = null } = node;
      subjects.push({ kind, id, name, managedBy, ...(account && { account }), ...parts });
    }
    kept.sort((a, b) => byText(a.kind, b.kind) || byText(a.name, b.name) || byText(a.key, b.key));
    return findingsOf(graph, kept);
  });
  subjects.sort((a, b) => byText(a.kind, b.kind) || byText(a.name, b.name) || byText(a.id, b.id));
  const findings = SEVERITIES.flatMap((severity) => found.filter((finding) => finding.severity === severity));
  const [passed, checked] = [unread.length === 0, seen.size];
  return {
    format: 1,
    report: "audit",
    stack,
    accounts,
    passed,
    query,
    checked,
    subjects,
    findings,
    violations: [],
    unread,
  };
}

/** Unless everything was read, a name that seems misspelt may be in the part that was not, and is taken as typed. */
function parseQuery(typed: AuditQuery, graphs: Graph[], isAllRead: boolean): AuditQuery {
  const query = { ...typed };
  if (typed.can !== undefined) {
    const known = graphs.flatMap((graph) => [...namedCapabilities(graph)]);
    query.can = parseCapability(typed.can, !isAllRead && typed.can.includes(":") ? [...known, typed.can] : known);
  }
  if (typed.reaches !== undefined) query.reaches = parseHost(typed.reaches);
  if (typed.holds !== undefined) query.holds = parseSecretName(typed.holds);
  if (query.holds !== undefined && isAllRead) requireSecret(graphs, query.holds);
  return query;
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

/** Gives 1 if a part could not be read, 3 for a violation or a finding as severe as `failOn` with no exception, and else 0. */
export function auditExitCode({ unread, findings, violations }: AuditReport, failOn?: Severity): 0 | 1 | 3 {
  if (unread.length > 0) return 1;
  const failing = failOn ? SEVERITIES.slice(0, SEVERITIES.indexOf(failOn) + 1) : [];
  const failures = [...violations, ...findings.filter(({ severity }) => failing.includes(severity))];
  return failures.some(({ excepted }) => !excepted) ? 3 : 0;
}
