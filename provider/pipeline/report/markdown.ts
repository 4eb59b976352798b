import { listed } from "../../access/sentences";
import { codeBlock, codeCell, codeSpan, count, htmlCode, lengthBudget } from "../../core/render";
import type { Row, View } from "./view";

/** GitHub's limit for a comment, less some room for the note on what was left out. */
export const BUDGET = 65_536 - 512;

export function toMarkdown({ title, stack, headline, rows, warnings, notes }: View): string {
  const opening = [`### ${title} for ${codeSpan(stack)}`, headline].join("\n\n");
  const header = "| | Resource | What changes |\n| --- | --- | --- |";
  const fit = lengthBudget(BUDGET - opening.length - header.length - notes.join("\n\n").length);

  const table = fit(rows, tableRow);
  const warned = fit(warnings, (warning) => `- Warning: ${codeSpan(warning)}`);
  const diffs = rows.flatMap(({ name, texts }) => texts.map((text) => ({ name, ...text })));
  const shown = fit(diffs, ({ name, field, diff }) => foldedDiff(name, field, diff));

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

function tableRow({ flags, status, type, name, lines, texts }: Row): string {
  const what = [status, ...flags.map((flag) => `**${flag}**`)].join(", ");
  const diffs = texts.length > 0 ? [`Diff below: ${codeCell(listed(texts.map(({ field }) => field)))}`] : [];
  const cell = [...lines.map(codeCell), ...diffs].join("<br>");
  return `| ${what} | ${codeCell(name)}${type === "Agent" ? "" : ` (${codeCell(type)})`} | ${cell} |`;
}

const foldedDiff = (name: string, field: string, diff: string[]): string =>
  `<details><summary>${htmlCode(name)}: ${/^\w+$/.test(field) ? field : htmlCode(field)}</summary>\n\n${codeBlock("diff", diff)}\n\n</details>`;
