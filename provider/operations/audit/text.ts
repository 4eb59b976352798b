import { printable } from "../../model/text";
import { describeCoverage } from "../coverage/wording";
import type { AuditReport } from "./types";
import { filledColumns, groupSubjects, headline, phrasesOf, type Problem, sortProblems, titleOfGroup } from "./wording";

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
