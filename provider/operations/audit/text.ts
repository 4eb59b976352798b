import { printable } from "../../model/text";
import { describeCoverage } from "../coverage/wording";
import type { AuditReport } from "./types";
import { filledColumns, groupFindings, groupSubjects, headline, phrasesOf, titleOfGroup } from "./wording";

export function* toText(report: AuditReport): Generator<string> {
  const print = (...lines: string[]): string => lines.map((line) => `${printable(line)}\n`).join("");
  yield print(`Audit of access ${describeCoverage(report)}`, "");
  for (const group of groupSubjects(report.subjects)) {
    const [phrases, { managedBy }] = [phrasesOf(group[0]), group[0]];
    const lines = filledColumns(phrases).map((column) => `    ${`${column}:`.padEnd(10)}${phrases[column].join("; ")}`);
    yield print(titleOfGroup(group) + (managedBy ? `, managed by ${managedBy}` : ""), ...lines, "");
  }
  for (const { severity, code, title, message } of groupFindings(report)) {
    yield print(`[${severity}] ${code}: ${title}`, `    ${message}`);
  }
  if (report.findings.length > 0) yield "\n";
  for (const { part, reason } of report.unread) yield print(`Could not read ${part}: ${reason}`);
  if (report.unread.length > 0) yield "\n";
  yield print(headline(report));
}
