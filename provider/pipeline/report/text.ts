import { createColors } from "picocolors";
import { printable } from "../../core/text";
import type { HistoryReport } from "../inspect-types";
import type { Row, View } from "./view";

type Colors = ReturnType<typeof createColors>;

export function toText({ title, stack, headline, rows, warnings, notes }: View, color: boolean): string {
  const colors = createColors(color);
  const blocks = [
    [colors.bold(`${title} for ${printable(stack)}: ${headline}`)],
    rows.flatMap((row) => rowLines(row, colors)),
    warnings.map((warning) => `${colors.yellow("warning:")} ${printable(warning)}`),
    notes,
  ];
  return `${blocks.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n")}\n`;
}

function rowLines({ flags, status, type, name, lines: [summary = "", ...more], texts }: Row, colors: Colors): string[] {
  const flagged = flags.length > 0 ? ` ${colors.red(`[${flags.join(", ")}]`)}` : "";
  return [
    `  ${status} ${printable(type)} ${colors.bold(printable(name))}${flagged}: ${printable(summary)}`,
    ...more.map((line) => `      ${printable(line)}`),
    ...diffLines(texts, colors),
  ];
}

function diffLines(texts: Row["texts"], colors: Colors): string[] {
  const colorDiff = (line: string): string =>
    line.startsWith("+") ? colors.green(line) : line.startsWith("-") ? colors.red(line) : colors.dim(line);
  // The bar keeps a line of a prompt from looking like a line of the report, or like a command to a CI runner.
  return texts.flatMap(({ field, diff }) => [
    `      ${printable(field)}:`,
    ...diff.map((line) => `      | ${colorDiff(printable(line))}`),
  ]);
}

/** Gives a line for each version, newest first. With `named`, each agent's name comes before its versions. */
export function historyToText({ agents }: HistoryReport, color: boolean, named = true): string {
  const blocks = agents.map(({ id, name, versions }) => {
    const width = String(versions[0]?.version).length;
    const lines = versions.flatMap(({ version, updatedAt, summary, texts = [] }) => [
      printable(`${String(version).padStart(width)}  ${updatedAt.replace(/\.\d+Z$/, "Z")}  ${summary}`),
      ...diffLines(texts, createColors(color)),
    ]);
    return [...(named ? [printable(`${name} (${id})`)] : []), ...lines].join("\n");
  });
  return `${blocks.join("\n\n")}\n`;
}
