import { stringify } from "csv-stringify/sync";
import { printable } from "../../model/text";
import type { AuditReport } from "./types";
import { groupBy } from "../../model/memo";
import { COLUMNS, phrasesOf } from "./wording";

/** Every cell is quoted, so that a spreadsheet that splits at semicolons starts no cell inside a name. */
const row = (...cells: string[]): string =>
  stringify([cells.map(printable)], { quoted: true, escape_formulas: true, record_delimiter: "windows" });

/** Yields a row for each subject, and one of the kind `unread` for each part of the account that could not be read. */
export function* toCsv({ subjects, findings, unread }: AuditReport): Generator<string> {
  yield row("kind", "id", "name", "managedBy", ...COLUMNS, "findings");
  const bySubject = groupBy(findings, ({ subject }) => subject);
  for (const subject of subjects) {
    const { kind, id, name, managedBy } = subject;
    const phrases = phrasesOf(subject);
    const flagged = (bySubject.get(id) ?? []).map(({ severity, code, message }) => `[${severity}] ${code}: ${message}`);
    yield row(kind, id, name, managedBy ?? "", ...COLUMNS.map((it) => phrases[it].join(" | ")), flagged.join(" | "));
  }
  for (const { part, reason } of unread) yield row("unread", "", part, "", ...COLUMNS.map(() => ""), reason);
}
