import { UserError } from "../../model/errors";
import { BOOLEAN, checkOptions } from "../../model/options";
import { printableJson } from "../../model/render";
import type { Report } from "../types";
import { toMarkdown } from "./markdown";
import { toText } from "./text";
import { toView } from "./view";

/**
 * Formats a report as the command prints it. Names and prompts stay text in each format, whatever they contain.
 * Markdown is cut to fit a GitHub comment, and says what it left out.
 */
export function formatReport(
  report: Report,
  format: "text" | "markdown" | "json",
  options: { color?: boolean } = {},
): string {
  checkOptions("formatReport", options, { color: BOOLEAN });
  const { color = false } = options;
  if (format === "text") return toText(toView(report), color);
  if (format === "markdown") return toMarkdown(toView(report));
  if (format !== "json") throw new UserError('The format must be "text", "markdown" or "json".');
  return printableJson(report);
}
