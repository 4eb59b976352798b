// The public reports contain some of these types, so this file parses under TypeScript 3.8.

import type { AuditQuery } from "../profile-types";

export type SubjectKind = "agent" | "deployment" | "session";

/** What a rule demands of each subject that it selects. */
export interface Requirements {
  /** The only capabilities that it may have. `*` admits every built-in, and `mcp:crm/*` every tool of that server. */
  atMost?: string[];
  /** The most credits that a deployment or a session may have as its budget. */
  budget?: number;
  models?: string[];
  mcpHosts?: string[];
  /** The metadata keys that an agent or a deployment must have. */
  metadata?: string[];
  closedToolsets?: boolean;
}

/** What a rule checks. In `deny`, `reaches: "any"` means that nothing limits the hosts. */
export interface Checks {
  deny?: AuditQuery;
  require?: Requirements;
}

export interface Rule extends Checks {
  name: string;
  line: number;
  kinds?: SubjectKind[];
  stacks?: string[];
  labels?: Record<string, string>;
}

export interface RuleException {
  /** A rule's name, or the code of one of `audit`'s findings. */
  rule: string;
  /** An address such as `agents/release`, or an id. */
  subject: string;
  reason: string;
  /** The first day, in UTC, on which it no longer applies, as in `2027-03-31`. */
  expires: string;
  line: number;
}

/** The content of a rules file. */
export interface RuleSet {
  /** What reports call the file. */
  file: string;
  rules: Rule[];
  exceptions: RuleException[];
  /** The stacks that have a `Pulumi.<name>.yaml`. */
  knownStacks: string[];
  /** The tools that rules deny, and that their servers do not have in `qoder.lock.json`. */
  unlockedTools: RulesReview["unused"];
}

/** One subject that breaks one rule. */
export interface Violation {
  rule: string;
  /** The rule's line in the rules file. */
  line: number;
  /** The subject's id. It is the URN of an object that a plan creates, and the address of one that `validate` reads. */
  subject: string;
  kind: SubjectKind;
  name: string;
  /** The names from the subject to what breaks the rule, as in `["nightly", "lead", "worker", "Bash"]`. */
  path: string[];
  /** Every way in which it breaks the rule, as in "can use Bash unasked, through lead > worker". */
  reasons: string[];
  /** Whether an exception that has not expired covers it. */
  excepted: boolean;
  /** The exception that covers it or, if `excepted` is false, the one that did until it expired. */
  exception?: RuleException;
  /** What to give as the `subject` of an exception for it. */
  exceptionSubject: string;
  /** Only a plan has this. It is true if the plan adds the violation or makes it worse. */
  isNew?: boolean;
}

/** The parts of a rules file that need tidying. They change no exit code. */
export interface RulesReview {
  file: string;
  expired: RuleException[];
  /** The exceptions that cover nothing, and the names in rules that nothing has. */
  unused: { line: number; message: string }[];
}
