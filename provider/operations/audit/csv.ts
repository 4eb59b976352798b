import { stringify } from "csv-stringify/sync";
import { printable } from "../../model/text";
import { describeCoverage } from "../coverage/wording";
import type { AuditReport } from "./types";
import { groupBy } from "../../model/memo";
import { COLUMNS, phrasesOf } from "./wording";

/** Every cell is quoted, so that a spreadsheet that splits at semicolons starts no cell inside a name. */
const row = (...cells: string[]): string =>
  stringify([cells.map(printable)], { quoted: true, escape_formulas: true, record_delimiter: "windows" });

/** A row that is about no subject has its text in the column `findings`. */
const note = (kind: string, name: string, text: string): string =>
  row(kind, "", name, "", ...COLUMNS.map(() => ""), text, "");

/** Yields a row of the kind `coverage`, one for each subject, and one of the kind `unread` for each part not read. */
export function* toCsv(report: AuditReport): Generator<string> {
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
