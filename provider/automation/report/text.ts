import { createColors } from "picocolors";
import { printable } from "../../model/text";
import type { Row, View } from "./view";

type Colors = ReturnType<typeof createColors>;

export function toText({ title, stack, headline, rows, warnings, notes }: View, color: boolean): string {
  const colors = createColors(color);
  const blocks = [
    [colors.bold(`${title} for ${printable(stack)}: ${headline}`)],
    rows.flatMap((row) => linesOf(row, colors)),
    warnings.map((warning) => `${colors.yellow("warning:")} ${printable(warning)}`),
    notes,
  ];
  return `${blocks.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n")}\n`;
}

function linesOf({ flags, status, type, name, lines: [summary = "", ...more], texts }: Row, colors: Colors): string[] {
  const flagged = flags.length > 0 ? ` ${colors.red(`[${flags.join(", ")}]`)}` : "";
  const tint = (line: string): string =>
    line.startsWith("+") ? colors.green(line) : line.startsWith("-") ? colors.red(line) : colors.dim(line);
  return [
    `  ${status} ${printable(type)} ${colors.bold(printable(name))}${flagged}: ${printable(summary)}`,
    ...more.map((line) => `      ${printable(line)}`),
    // The bar keeps a line of a prompt from passing for a line of the report, or for a command to a CI runner.
    ...texts.flatMap(({ field, diff }) => [
      `      ${field}:`,
      ...diff.map((line) => `      | ${tint(printable(line))}`),
    ]),
  ];
}
