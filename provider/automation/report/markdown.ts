import { printable } from "../../model/text";
import { count, type Row, type View } from "./view";

/** The most that GitHub takes in a comment, less room for the note on what was left out. */
const BUDGET = 65_536 - 512;
/** So that one resource cannot crowd out the others. */
const MAX_LINE = 4000;
const MAX_DIFF = 8000;

export function toMarkdown({ title, stack, headline, rows, warnings, notes }: View): string {
  const opening = [`### ${title} for ${code(stack)}`, headline].join("\n\n");
  const header = "| | Resource | What changes |\n| --- | --- | --- |";
  let room = BUDGET - opening.length - header.length - notes.join("\n\n").length;
  /** As many as fit, in order, so that nothing takes the place of something graver. */
  const fit = <T>(items: T[], render: (item: T) => string): string[] =>
    items.flatMap((item) => {
      const part = room < 0 ? "" : render(item);
      return (room -= part.length + 2) < 0 ? [] : [part];
    });

  const table = fit(rows, tableRow);
  const warned = fit(warnings, (warning) => `- Warning: ${code(warning)}`);
  const diffs = rows.flatMap(({ name, texts }) => texts.map((text) => ({ name, ...text })));
  const shown = fit(diffs, ({ name, field, diff }) => folded(name, field, diff));

  const cut = rows.slice(table.length);
  const widening = cut.filter(({ flags }) => flags.includes("widens")).length;
  const destroying = cut.filter(({ flags }) => flags.includes("destroys")).length;
  const omitted = [
    cut.length > 0 && `${count(cut.length, "row")} (${widening} widening, ${destroying} destroying)`,
    warned.length < warnings.length && count(warnings.length - warned.length, "warning"),
    shown.length < diffs.length && count(diffs.length - shown.length, "text diff"),
  ].filter(Boolean);
  const blocks = [
    opening,
    table.length > 0 && [header, ...table].join("\n"),
    warned.join("\n"),
    ...notes,
    ...shown,
    omitted.length > 0 &&
      `**Left out to fit a comment:** ${omitted.join(", ")}. The text and JSON reports have it all.`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function tableRow({ flags, status, type, name, lines }: Row): string {
  // A table splits at a pipe even inside code. Renderers disagree on one that follows a backslash.
  const cell = (text: string): string => code(text).replace(/\\?\|/g, (pipe) => (pipe === "|" ? "\\|" : "\\\\u007c"));
  const what = [status, ...flags.map((flag) => `**${flag}**`)].join(", ");
  return `| ${what} | ${cell(name)}${type === "Agent" ? "" : ` (${cell(type)})`} | ${lines.map(cell).join("<br>")} |`;
}

/** Only inside code does GitHub leave alone all of Markdown, HTML, links, mentions and references to issues. */
function code(text: string): string {
  const shown = clipped(printable(text), MAX_LINE);
  const fence = fenceFor(shown, 1);
  const space = /^[` ]|[` ]$|^$/.test(shown) ? " " : "";
  return `${fence}${space}${shown}${space}${fence}`;
}

function folded(name: string, field: string, diff: string[]): string {
  const body = clipped(diff.map(printable).join("\n"), MAX_DIFF);
  const fence = fenceFor(body, 3);
  const label = printable(name).replace(/[&<>"'`@]/g, (c) => `&#${c.charCodeAt(0)};`);
  return `<details><summary><code>${label}</code>: ${field}</summary>\n\n${fence}diff\n${body}\n${fence}\n\n</details>`;
}

function fenceFor(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

function clipped(text: string, most: number): string {
  if (text.length <= most) return text;
  const kept = text.slice(0, most).replace(/\p{Surrogate}$/u, "");
  return `${kept}... (${text.length - kept.length} more characters left out)`;
}
