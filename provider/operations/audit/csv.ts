import { stringify } from "csv-stringify/sync";
import { printable } from "../../model/text";
import type { AuditReport } from "./types";
import { groupBy } from "../../model/memo";
import { COLUMNS, phrasesOf } from "./wording";

/** A row for each subject, and one of the kind `unread` for each part of the account that could not be read. */
export function toCsv({ subjects, findings, unread }: AuditReport): string {
  const bySubject = groupBy(findings, ({ subject }) => subject);
  const rows = subjects.map((subject) => {
    const { kind, id, name, managedBy } = subject;
    const phrases = phrasesOf(subject);
    const flagged = (bySubject.get(id) ?? []).map(({ severity, code, message }) => `[${severity}] ${code}: ${message}`);
    return [kind, id, name, managedBy ?? "", ...COLUMNS.map((it) => phrases[it].join(" | ")), flagged.join(" | ")];
  });
  const gaps = unread.map(({ part, reason }) => ["unread", "", part, "", ...COLUMNS.map(() => ""), reason]);
  const header = ["kind", "id", "name", "managedBy", ...COLUMNS, "findings"];
  // Every cell is quoted, so that a spreadsheet that splits at semicolons starts no cell inside a name.
  const cells = [header, ...rows, ...gaps].map((row) => row.map(printable));
  return stringify(cells, { quoted: true, escape_formulas: true, record_delimiter: "windows" });
}
