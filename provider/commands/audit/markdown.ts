import { codeBlock, codeCell, codeSpan, count, firstFew, lengthBudget } from "../../core/render";
import { describeCoverage } from "../coverage/wording";
import { toMermaid } from "./mermaid";
import type { AuditReport } from "./types";
import { COLUMNS, filledColumns, groupSubjects, headline, phrasesOf, sortProblems, titleOfGroup } from "./wording";
import type { Problem } from "./wording";

/** These keep a report within the 1 MiB of a job summary on GitHub. */
const MAX_TABLE = 150_000;
const MAX_CELL = 2000;
const MAX_ENTRIES = 7000;

export function toMarkdown(report: AuditReport): string {
  const { lines, omitted } = toMermaid(report);
  const groups = groupSubjects(report.subjects);
  const used = new Set(groups.flatMap(([subject]) => filledColumns(phrasesOf(subject))));
  const columns = COLUMNS.filter((column) => used.has(column));
  const titles = columns.map((column) => column.charAt(0).toUpperCase() + column.slice(1));
  const { open, excepted, expired, unused, remedy } = sortProblems(report);
  const blocks = [
    `**Audit of access** ${describeCoverage(report, codeSpan)}`,
    headline(report),
    ...table("Could not be read", ["Part", "Why"], report.unread, ({ part, reason }) => [cell([part]), cell([reason])]),
    ...table("Findings", ["Severity", "Code", "Subject", "What to do"], open, problemRow),
    ...(remedy.entries.length > 0
      ? [
          "To accept one for a time, add its entry under `exceptions` in the rules file, and give the reason:",
          entriesBlock(remedy.entries),
        ]
      : []),
    ...table("Excepted", ["Severity", "Code", "Subject", "Why"], excepted, problemRow),
    ...table("Expired exceptions", ["Where"], expired, (line) => [cell([line])]),
    ...table("Unused in the rules file", ["Where"], unused, (line) => [cell([line])]),
    ...(lines.length > 0 ? ["#### Who reaches what", ["```mermaid", ...lines, "```"].join("\n")] : []),
    ...(omitted > 0
      ? [`The graph leaves out ${count(omitted, "subject")}. A query such as \`--can\` narrows it.`]
      : []),
    ...table("Subjects", ["Subject", ...titles], groups, (group) => {
      const phrases = phrasesOf(group[0]);
      return [cell([titleOfGroup(group)]), ...columns.map((column) => cell(phrases[column]))];
    }),
  ];
  return `${blocks.join("\n\n")}\n`;
}

/** A rule's name is the user's text, unlike a finding's code. */
const problemRow = ({ label, code, title, lines }: Problem): string[] => [
  label,
  label === "violation" ? cell([code]) : code,
  cell([title]),
  cell(lines),
];

function entriesBlock(entries: string[]): string {
  const fitting = lengthBudget(MAX_ENTRIES)(entries, String);
  const rest = entries.length - fitting.length;
  return codeBlock("yaml", [...fitting, ...(rest > 0 ? [`  # The text report has ${rest} more.`] : [])]);
}

/** Only the rows that fit are written, since a large account has tens of thousands. */
function table<T>(title: string, header: string[], items: T[], toRow: (item: T) => string[]): string[] {
  if (items.length === 0) return [];
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const head = [header, header.map(() => "---")].map(line);
  const rows = lengthBudget(MAX_TABLE)(items, (item) => line(toRow(item)));
  const note = `**Left out:** ${count(items.length - rows.length, "row")}. The JSON and CSV reports have them all.`;
  return [`#### ${title}`, [...head, ...rows].join("\n"), ...(rows.length < items.length ? [note] : [])];
}

function cell(phrases: string[]): string {
  const fitting = lengthBudget(MAX_CELL)(phrases, String).length;
  return firstFew(phrases.map(codeCell), Math.max(1, fitting)).join("<br>");
}
