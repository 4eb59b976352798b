import { asList } from "../../model/json";
import { checkOptions, oneOf } from "../../model/options";
import { printableJson } from "../../model/render";
import { toCsv } from "./csv";
import { toMarkdown } from "./markdown";
import { toText } from "./text";
import type { AuditFormat, AuditReport } from "./types";

/** Yields the text of `printableJson(report)`, with a piece for each entry of the report's lists. */
function* toJson(report: AuditReport): Generator<string> {
  const nested = (value: unknown, newline: string): string => printableJson(value).trimEnd().replaceAll("\n", newline);
  for (const [position, [key, value]] of Object.entries(report).entries()) {
    yield `${position === 0 ? "{" : ","}\n  "${key}": `;
    const list = asList(value);
    for (const [index, entry] of list.entries()) yield `${index === 0 ? "[" : ","}\n    ${nested(entry, "\n    ")}`;
    yield list.length > 0 ? "\n  ]" : nested(value, "\n  ");
  }
  yield "\n}\n";
}

/**
 * @internal
 * Each format gives its text in pieces, since the JSON of 100,000 sessions comes to over 100 MB.
 */
export const FORMATS: Record<AuditFormat, (report: AuditReport) => Iterable<string>> = {
  text: toText,
  markdown: (report) => [toMarkdown(report)],
  json: toJson,
  csv: toCsv,
};

/** Gives the report as `pulumi-qoder audit --format` prints it. */
export function formatAudit(report: AuditReport, format: AuditFormat = "text"): string {
  checkOptions("formatAudit", { format }, { format: oneOf(...Object.keys(FORMATS)) });
  return [...FORMATS[format](report)].join("");
}
