// Every report words violations alike. The texts contain users' names as they are, so whoever prints them must escape them.

import { groupBy } from "../../core/memo";
import { count, firstFew } from "../../core/render";
import { listed, SUBJECT_TYPES } from "../sentences";
import { dayOf } from "./exceptions";
import type { RuleException, RulesReview, Violation } from "./types";

export const RULES_FILE = "qoder.rules.yaml";

const MAX_REASONS = 8;
const SUGGESTED_DAYS = 90;

export interface DescribedViolation {
  violation: Violation;
  /** As in "Agent" and "release". Sessions that break a rule alike are described together. */
  type: string;
  name: string;
  /** The first says which rule is broken, and the others how. */
  lines: string[];
}

export function describeViolations(violations: readonly Violation[], file = RULES_FILE): DescribedViolation[] {
  const keyOf = ({ kind, rule, subject, exceptionSubject, reasons, excepted, isNew }: Violation): string =>
    JSON.stringify([rule, kind, kind === "session" ? [exceptionSubject, reasons, excepted, isNew] : subject]);
  return [...groupBy(violations, keyOf).values()].map((same) => {
    const [violation] = same as [Violation];
    const { kind, rule, line, reasons, exception, excepted } = violation;
    const names = same.map(({ name }) => name);
    return {
      violation,
      type: same.length > 1 ? count(same.length, "session") : SUBJECT_TYPES[kind],
      name: listed(names, 3),
      lines: [
        `breaks ${rule} (${file}:${line})`,
        ...firstFew(reasons, MAX_REASONS),
        ...(exception ? [describeException(exception, file, excepted)] : []),
      ],
    };
  });
}

export const describeException = ({ expires, reason, line }: RuleException, file: string, isInForce = true): string =>
  isInForce
    ? `excepted until ${expires} (${file}:${line}): ${reason}`
    : `its exception expired on ${expires} (${file}:${line})`;

/** Gives the line to add under `exceptions`. Its reason is empty, so the file is refused until somebody gives one. */
function exceptionEntry(rule: string, subject: string): string {
  const quoted = (text: string): string => (/^[a-z][\w/.-]*$/i.test(text) ? text : JSON.stringify(text));
  const expires = dayOf(Date.now() + SUGGESTED_DAYS * 86_400_000);
  return `- { rule: ${quoted(rule)}, subject: ${quoted(subject)}, reason: "", expires: ${expires} }`;
}

export function describeReview({ file, expired, unused }: RulesReview): Record<"expired" | "unused", string[]> {
  return {
    expired: expired.map(
      ({ line, rule, subject, expires }) =>
        `${file}:${line}: The exception to ${rule} for ${subject} expired on ${expires}.`,
    ),
    unused: unused.map(({ line, message }) => `${file}:${line}: ${message}`),
  };
}

/** Whether a violation fails the command. In a plan, one that already stands does not. */
export const blocks = ({ isNew, excepted }: Violation): boolean => isNew !== false && !excepted;

/** Says how to go on, and gives the entries that would accept these violations or findings. */
export function describeRemedy(
  open: readonly Pick<Violation, "rule" | "exceptionSubject">[],
  file = RULES_FILE,
): { sentence: string; entries: string[] } {
  return {
    sentence: `To accept one for a time, add its entry under "exceptions:" in ${file}, and give the reason:`,
    entries: [...new Set(open.map(({ rule, exceptionSubject }) => `  ${exceptionEntry(rule, exceptionSubject)}`))],
  };
}
