import { stringify } from "csv-stringify/sync";
import { asList } from "../../core/json";
import { groupBy } from "../../core/memo";
import { checkOptions, oneOf } from "../../core/options";
import { printableJson } from "../../core/render";
import { printable } from "../../core/text";
import { describeCoverage } from "../coverage/wording";
import { toMarkdown } from "./markdown";
import type { AuditFormat, AuditReport } from "./types";
import {
  COLUMNS,
  filledColumns,
  groupSubjects,
  headline,
  phrasesOf,
  type Problem,
  sortProblems,
  titleOfGroup,
} from "./wording";

/** Yields the text of `printableJson(report)`, with a piece for each entry of the report's lists. */
function* toJson(report: AuditReport): Generator<string> {
  const nested = (value: unknown, newline: string): string => printableJson(value).trimEnd().replaceAll("\n", newline);
  for (const [position, [key, value]] of Object.entries(report).entries()) {
    yield `${position === 0 ? "{" : ","}\n  "${key}": `;
    const list = asList(value);
    for (const [index, entry] of list.entries()) yield `${index === 0 ? "[" : ","}\n    ${nested(entry, "\n    ")}`;
    yield list.length > 0 ? "\n  ]" : nested(value, "\n  ");
  }
  yield "\n}\n";
}

/**
 * @internal
 * Each format gives its text in pieces, since the JSON of 100,000 sessions comes to over 100 MB.
 */
export const FORMATS: Record<AuditFormat, (report: AuditReport) => Iterable<string>> = {
  text: toText,
  markdown: (report) => [toMarkdown(report)],
  json: toJson,
  csv: toCsv,
};

/** Gives the report as `pulumi-qoder audit --format` prints it. */
export function formatAudit(report: AuditReport, format: AuditFormat = "text"): string {
  checkOptions("formatAudit", { format }, { format: oneOf(...Object.keys(FORMATS)) });
  return [...FORMATS[format](report)].join("");
}

/** Every cell is quoted, so that a spreadsheet that splits at semicolons starts no cell inside a name. */
const row = (...cells: string[]): string =>
  stringify([cells.map(printable)], { quoted: true, escape_formulas: true, record_delimiter: "windows" });

/** A row that is about no subject has its text in the column `findings`. */
const note = (kind: string, name: string, text: string): string =>
  row(kind, "", name, "", ...COLUMNS.map(() => ""), text, "");

/** Yields a row of the kind `coverage`, one for each subject, and one of the kind `unread` for each part not read. */
function* toCsv(report: AuditReport): Generator<string> {
  const { stack, subjects, findings, violations, unread } = report;
  yield row("kind", "id", "name", "managedBy", ...COLUMNS, "findings", "account");
  yield note("coverage", stack ?? "", `Audit of access ${describeCoverage(report)}`);
  const problems = [
    ...violations.map((it) => ({ ...it, severity: "violation", code: it.rule, message: it.reasons.join("; ") })),
    ...findings,
  ];
  const bySubject = groupBy(problems, ({ subject }) => subject);
  for (const subject of subjects) {
    const { kind, id, name, managedBy, account = report.accounts[0]?.name } = subject;
    const phrases = phrasesOf(subject);
    const flagged = (bySubject.get(id) ?? []).map(
      ({ severity, code, message, excepted }) => `[${excepted ? "excepted" : severity}] ${code}: ${message}`,
    );
    const cells = [...COLUMNS.map((it) => phrases[it]), flagged].map((list) => list.join(" | "));
    yield row(kind, id, name, managedBy ?? "", ...cells, account ?? "");
  }
  for (const { part, reason } of unread) yield note("unread", part, reason);
}

const indent = (line: string): string => `    ${line}`;

export function* toText(report: AuditReport): Generator<string> {
  const print = (...lines: string[]): string => lines.map((line) => `${printable(line)}\n`).join("");
  yield print(`Audit of access ${describeCoverage(report)}`, "");
  for (const group of groupSubjects(report.subjects)) {
    const [phrases, { managedBy }] = [phrasesOf(group[0]), group[0]];
    const lines = filledColumns(phrases).map((column) => `    ${`${column}:`.padEnd(10)}${phrases[column].join("; ")}`);
    yield print(titleOfGroup(group) + (managedBy ? `, managed by ${managedBy}` : ""), ...lines, "");
  }
  const { open, excepted, expired, unused, remedy } = sortProblems(report);
  const linesOf = ({ label, code, title, lines }: Problem): string[] => [
    `[${label}] ${code}: ${title}`,
    ...lines.map(indent),
  ];
  const sections: [string[], string[]][] = [
    [[], open.flatMap(linesOf)],
    [[remedy.sentence], remedy.entries],
    [["Excepted:"], excepted.flatMap(linesOf).map(indent)],
    [["Expired exceptions:"], expired.map(indent)],
    [["Unused in the rules file:"], unused.map(indent)],
  ];
  for (const [heading, lines] of sections.filter(([, lines]) => lines.length > 0)) {
    for (const line of [...heading, ...lines, ""]) yield print(line);
  }
  for (const { part, reason } of report.unread) yield print(`Could not read ${part}: ${reason}`);
  if (report.unread.length > 0) yield "\n";
  yield print(headline(report));
}
