// The report is plain data: `--format json` prints it as it is. It holds no secret value, and of a URL only the host.

import type { AuditQuery, Finding, Match, Profile, Severity } from "../../access/profile-types";
import type { RuleException, RulesReview, Violation } from "../../access/rules/types";
import type { Coverage, CoverageSettings } from "../coverage/types";

export type AuditFormat = "text" | "markdown" | "json" | "csv";

export interface AuditSettings extends AuditQuery, CoverageSettings {
  /** The report does not pass if a finding is at least this severe. */
  failOn?: Severity;
  /** Also finds the granted tools that no session of the last so many days called. */
  usage?: number;
  /** Gets a line that says how far the audit has come. */
  onProgress?: (line: string) => void;
}

/** Something that can run. Each `via` names the objects that lead from it to a grant, and is empty for its own. */
export interface AuditSubject extends Profile {
  kind: "agent" | "deployment" | "session";
  id: string;
  name: string;
  /** The stack that its ownership marker names or, if it has none, the audited stack if that has it in its state. */
  managedBy: string | null;
  /** The `name` of its account, if the stack has several. */
  account?: string;
  /** `deny` marks an exception under a granted `*`. */
  capabilities: Record<string, { level: "allow" | "ask" | "deny"; via: string[] }>;
  /** Null for an agent. A `budget` is in credits, and null if there is none. */
  autonomy: {
    schedule: { expression: string; timezone: string } | null;
    paused: boolean;
    budget: number | null;
  } | null;
  /** The agents, environment and vaults that it uses. `from` is the id of the agent whose roster names a member of its agent. */
  uses: {
    kind: "agent" | "environment" | "vault";
    id: string;
    name: string;
    version?: number | string;
    from?: string;
  }[];
  /** How it meets the query. */
  matches: Match[];
}

export interface AuditFinding extends Finding {
  /** Set if an exception that has not expired covers it. `failOn` then leaves it out. */
  excepted?: true;
  /** The exception that covers it, or that did until it expired. */
  exception?: RuleException;
  /** What to give as the `subject` of an exception for it. */
  exceptionSubject?: string;
  /** For `unused`: the capabilities that no session called. */
  capabilities?: string[];
  /** For `unused`: how many sessions it rests on. */
  sessions?: number;
  /** For `unused`: the narrower built-in, browser and MCP toolsets, as an agent file and the API spell them. */
  tools?: Record<string, unknown>[];
}

export interface AuditReport extends Coverage {
  /** Rises when a key is removed or changes its meaning. Keys may be added without that. */
  format: 1;
  report: "audit";
  /** False if a part of the account could not be read, or if a violation or a finding as severe as `failOn` has no exception. */
  passed: boolean;
  query: AuditQuery;
  /** How many subjects the accounts have, whether or not they meet the query. */
  checked: number;
  /** Agents, then deployments, then sessions, each by name. */
  subjects: AuditSubject[];
  /** Those on the subjects above, gravest first. */
  findings: AuditFinding[];
  /** Present if `can` names an MCP tool that `qoder.lock.json` lacks. */
  warnings?: string[];
  /** The rules that the subjects above break. */
  violations: Violation[];
  /** Absent if there is no rules file. */
  rules?: RulesReview;
}
