// The text, Markdown and CSV forms share this wording. Each form escapes it in its own way.

import {
  describeException,
  describeRemedy,
  describeReview,
  describeViolations,
  RULES_FILE,
} from "../../access/rules/wording";
import {
  listed,
  nameOfCapability,
  nameOfHost,
  nameOfMount,
  nameOfRoute,
  nameOfSecret,
  SUBJECT_TYPES,
} from "../../access/sentences";
import { groupBy, memo } from "../../core/memo";
import { count } from "../../core/render";
import type { AuditFinding, AuditReport, AuditSubject } from "./types";

const through = (via: string[]): string => (via.length > 0 ? ` through ${via.join(" > ")}` : "");

const isOpen = ({ excepted }: { excepted?: boolean }): boolean => !excepted;

export function headline({ query, checked, subjects, unread, rules, ...report }: AuditReport): string {
  const [findings, violations] = [report.findings.filter(isOpen), report.violations.filter(isOpen)];
  const excepted = report.findings.length + report.violations.length - findings.length - violations.length;
  const isFiltered = Object.values(query).some(Boolean);
  const found = isFiltered ? `${subjects.length} of ${count(checked, "subject")} match` : count(checked, "subject");
  const bySeverity = [...groupBy(findings, ({ severity }) => severity)].map(([name, all]) => `${all.length} ${name}`);
  const flagged = count(findings.length, "finding") + (bySeverity.length > 0 ? ` (${bySeverity.join(", ")})` : "");
  const gap = unread.length > 0 ? ` Incomplete: ${count(unread.length, "part")} could not be read.` : "";
  const parts = [
    found,
    rules && count(violations.length, "violation"),
    flagged,
    excepted > 0 && `${excepted} excepted`,
  ];
  return `${parts.filter(Boolean).join(", ")}.${gap}`;
}

export const COLUMNS = ["matches", "unasked", "asks", "secrets", "data", "network", "autonomy", "unknown"] as const;

type Column = (typeof COLUMNS)[number];

export const filledColumns = (phrases: Record<Column, string[]>): Column[] =>
  COLUMNS.filter((column) => phrases[column].length > 0);

/** Gives each part of a subject's access as a list of phrases. */
export function phrasesOf(subject: AuditSubject): Record<Column, string[]> {
  const at = (level: string): string[] => {
    const held = Object.entries(subject.capabilities).filter(([, it]) => it.level === level);
    return [...groupBy(held, ([, { via }]) => through(via))].map(
      ([path, entries]) => entries.map(([name]) => nameOfCapability(name)).join(", ") + path,
    );
  };
  const denied = at("deny").map((names) => `but not ${names}`);
  const [unasked, asks] = [at("allow"), at("ask")];
  (unasked.length > 0 ? unasked : asks).push(...denied);
  const { schedule, paused, budget } = subject.autonomy ?? {};
  const verbs = { can: "can use", reaches: "reaches", holds: "holds" };
  const unsure = { can: "may have", reaches: "may reach", holds: "may hold" };
  return {
    matches: [
      ...new Set(
        subject.matches.map(({ condition, name, via, certain }) => {
          const what = condition === "reaches" ? nameOfHost(name) : nameOfCapability(name);
          return `${(certain ? verbs : unsure)[condition]} ${what}${through(via)}`;
        }),
      ),
    ],
    unasked,
    asks,
    secrets: subject.secrets.map(
      (secret) =>
        `${nameOfSecret(secret)}${through(secret.via)} (goes to ${secret.hosts.map(nameOfHost).join(", ") || "no host"})`,
    ),
    data: subject.data.map((mount) => `${nameOfMount(mount)} (${mount.access})`),
    network: subject.network.map((route) => {
      const means = route.name ? ` by ${route.by === "server" ? "MCP server " : ""}${route.name}` : "";
      return `${nameOfRoute(route)}${means}${through(route.via)}${route.asks ? " (asks first)" : ""}`;
    }),
    autonomy: [
      ...(schedule ? [`runs at ${schedule.expression} (${schedule.timezone})`] : []),
      ...(paused ? ["paused"] : []),
      ...(budget === undefined ? [] : [budget === null ? "no budget" : `budget of ${budget} credits`]),
    ],
    unknown: subject.unknown,
  };
}

/** Subjects that read alike. Only sessions are ever grouped. */
type Group = [AuditSubject, ...AuditSubject[]];

export function groupSubjects(subjects: readonly AuditSubject[]): Group[] {
  // Equal sessions share their parts, so each is serialised once.
  const keys = new Map<object, string>();
  const contentOf = ({ id, name, managedBy, ...content }: AuditSubject): string => JSON.stringify(content);
  const keyOf = (it: AuditSubject): string =>
    it.kind === "session" ? memo(keys, it.capabilities, () => contentOf(it)) : it.id;
  return [...groupBy(subjects, keyOf).values()] as Group[];
}

/** Names one subject by its type, name and id, or several sessions by their count and first ids. */
export function titleOfGroup(group: Group): string {
  const named = ({ name, id }: AuditSubject): string => (name === id ? id : `${name} (${id})`);
  const where = group[0].account ? `, in the account of ${group[0].account}` : "";
  if (group.length === 1) return `${SUBJECT_TYPES[group[0].kind]} ${named(group[0])}${where}`;
  return `${count(group.length, "session")}: ${listed(group.map(named), 5)}${where}`;
}

export type TitledFinding = AuditFinding & { title: string };

/** Gives the findings, with those that say the same of several sessions as one. */
export function groupFindings({ subjects, findings }: AuditReport): TitledFinding[] {
  const byId = new Map<string, AuditSubject>();
  for (const subject of subjects) byId.set(subject.id, subject);
  const keyOf = ({ subject, message, exception }: AuditFinding): string =>
    byId.get(subject)?.kind === "session"
      ? `${byId.get(subject)?.account} ${exception?.line} ${message}`
      : `${subject} ${message}`;
  return [...groupBy(findings, keyOf).values()].flatMap((same) => {
    const group = [...new Set(same.flatMap(({ subject }) => byId.get(subject) ?? []))] as Group;
    return same.slice(0, 1).map((finding) => ({ ...finding, title: titleOfGroup(group) }));
  });
}

/** A violation or a finding. `label` is "violation" or a severity, and `code` a rule's name or a finding's code. */
export interface Problem {
  label: string;
  code: string;
  title: string;
  lines: string[];
}

/** Sorts what a report found into the parts that it lists apart. `remedy` has the exceptions that would accept `open`. */
export function sortProblems(
  report: AuditReport,
): Record<"open" | "excepted", Problem[]> &
  Record<"expired" | "unused", string[]> & { remedy: ReturnType<typeof describeRemedy> } {
  const { rules, violations, findings } = report;
  const file = rules?.file ?? RULES_FILE;
  const all = [
    ...describeViolations(violations, file).map(({ violation: { rule, excepted, subject }, type, name, lines }) => {
      const title =
        `${type} ${name}` + (type === SUBJECT_TYPES.agent || type === SUBJECT_TYPES.deployment ? ` (${subject})` : "");
      return { label: "violation", code: rule, title, lines, excepted };
    }),
    ...groupFindings(report).map(({ severity, code, title, message, exception, excepted = false }) => {
      const lines = [message, ...(exception ? [describeException(exception, file, excepted)] : [])];
      return { label: severity, code, title, lines, excepted };
    }),
  ];
  // The answer to a query needs no entries, unless it fails.
  const isAnswer = report.passed && Object.values(report.query).some(Boolean);
  const open = (isAnswer ? [] : findings)
    .filter(isOpen)
    .map(({ code, subject, exceptionSubject = subject }) => ({ rule: code, exceptionSubject }));
  return {
    open: all.filter(isOpen),
    excepted: all.filter(({ excepted }) => excepted),
    ...(rules ? describeReview(rules) : { expired: [], unused: [] }),
    remedy: describeRemedy([...violations.filter(isOpen), ...open], file),
  };
}
