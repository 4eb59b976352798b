import { codeCell, codeSpan, count, firstFew, lengthBudget } from "../../core/render";
import { printable } from "../../core/text";
import type { Activity, ObjectStatus, StatusReport } from "../inspect-types";
import { BUDGET } from "./markdown";

/** A row names this many of the objects that pin it. The JSON report has them all. */
const MAX_PINS = 3;

const describeCredits = ({ credits, unknownCost }: Activity): string =>
  credits === null ? "unknown" : `${credits.toFixed(2)}${unknownCost > 0 ? ` + ${unknownCost} unknown` : ""}`;

const describePins = ({ pinnedBy }: ObjectStatus): string[] =>
  pinnedBy.map(({ address, type, name, version }) => `${address ?? `${type} ${name}`} at ${version}`);

/** The widest columns come last. A column that is empty in every row is left out. */
const COLUMNS: Record<string, (object: ObjectStatus) => string> = {
  Address: ({ address, status }) => (status === "live" ? address : `${address} (${status})`),
  Name: ({ name }) => name,
  Version: ({ version }) => String(version ?? ""),
  Model: ({ model }) => model ?? "",
  Sessions: ({ activity }) => String(activity?.sessions ?? ""),
  Credits: ({ activity }) => (activity ? describeCredits(activity) : ""),
  "Last session": ({ activity }) => activity?.lastSession?.replace(/\.\d+Z$/, "Z") ?? "",
  Id: ({ id }) => id,
  "Pinned by": (object) => firstFew(describePins(object), MAX_PINS).join(", "),
};

function tableOf({ objects }: StatusReport): string[][] {
  const columns = Object.entries(COLUMNS).filter(([, cell]) => objects.some(cell));
  return [columns.map(([title]) => title), ...objects.map((object) => columns.map(([, cell]) => cell(object)))];
}

function headline({ objects, total, days }: StatusReport): string {
  if (objects.length === 0) return "Nothing is deployed.";
  const { sessions, credits, unknownCost } = total;
  return [
    `${count(objects.length, "object")}. ${count(sessions, "session")} started in the last ${count(days, "day")}`,
    sessions > 0 && credits !== null ? `, for ${credits.toFixed(2)} credits.` : ".",
    unknownCost > 0 ? ` The cost of ${unknownCost} is unknown.` : "",
  ].join("");
}

/** One long name must not push every other row's columns off the screen. */
const MAX_WIDTH = 48;

export function statusToText(report: StatusReport): string {
  const rows = tableOf(report).map((cells) => cells.map(printable));
  const widths = rows[0]!.map((_title, at) =>
    Math.min(
      MAX_WIDTH,
      rows.reduce((widest, cells) => Math.max(widest, cells[at]!.length), 0),
    ),
  );
  const lines = rows.map((cells) => cells.map((cell, at) => cell.padEnd(widths[at]!)).join("  "));
  const table = report.objects.length > 0 ? `\n${lines.map((line) => `${line.trimEnd()}\n`).join("")}` : "";
  return `Status of ${printable(report.stack)}: ${headline(report)}\n${table}`;
}

export function statusToMarkdown(report: StatusReport): string {
  const [titles = [], ...rows] = tableOf(report);
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const opening = `### Status of ${codeSpan(report.stack)}\n\n${headline(report)}`;
  const header = [titles, titles.map(() => "---")].map(line).join("\n");
  const fit = lengthBudget(BUDGET - opening.length - header.length);
  const fitting = fit(rows, (cells) => line(cells.map((cell) => cell && codeCell(cell))));
  const omitted = count(rows.length - fitting.length, "row");
  const blocks = [
    opening,
    rows.length > 0 && [header, ...fitting].join("\n"),
    fitting.length < rows.length && `**Left out to fit a comment:** ${omitted}. The text and JSON reports have it all.`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
