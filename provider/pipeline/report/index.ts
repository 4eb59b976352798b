import { UserError } from "../../core/errors";
import { BOOLEAN, checkOptions } from "../../core/options";
import { printableJson } from "../../core/render";
import type { DiffReport, HistoryReport, StatusReport } from "../inspect-types";
import type { Report } from "../types";
import { toMarkdown } from "./markdown";
import { statusToMarkdown, statusToText } from "./status";
import { historyToText, toText } from "./text";
import { toView } from "./view";

export type AnyReport = Report | DiffReport | StatusReport | HistoryReport;

/**
 * Formats a report as the command prints it. Names and prompts stay text in each format, whatever they contain.
 * Markdown is cut to fit a GitHub comment, and says what it left out.
 */
export function formatReport(
  report: AnyReport,
  format: "text" | "markdown" | "json",
  options: { color?: boolean } = {},
): string {
  checkOptions("formatReport", options, { color: BOOLEAN });
  const { color = false } = options;
  if (format === "json") return printableJson(report);
  if (format !== "text" && format !== "markdown")
    throw new UserError('The format must be "text", "markdown" or "json".');
  if (report.report === "status") return format === "text" ? statusToText(report) : statusToMarkdown(report);
  if (report.report !== "history")
    return format === "text" ? toText(toView(report), color) : toMarkdown(toView(report));
  if (format === "text") return historyToText(report, color);
  throw new UserError('The format of a history must be "text" or "json".');
}
