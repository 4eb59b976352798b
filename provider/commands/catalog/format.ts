// A tool's name and description come from a stranger. They reach a terminal escaped, and Markdown only inside a code block.
import { diffLines } from "diff/lib/diff/line.js";
import { LOCK_FILE } from "../../access/tools/lock";
import { codeBlock, codeSpan, count, firstFew, lengthBudget, printableJson } from "../../core/render";
import { oneLine, printable } from "../../core/text";
import type { CatalogListing } from "./listing";
import type { CatalogReport, ReachedAgent, ToolChange, ToolList } from "./types";

export type CatalogFormat = "text" | "markdown" | "json";

/** Only `sections` contain other people's text. Each of their `parts` is one change, or one toolset. */
interface View {
  headline: string;
  sections: { title: string; parts: string[][] }[];
}

/** This keeps a report within GitHub's limit for a comment. */
const MARKDOWN_BUDGET = 64_000;
const MAX_SUMMARY = 100;

export function formatCatalog(report: CatalogReport | CatalogListing, format: CatalogFormat): string {
  if (format === "json") return printableJson(report);
  const { headline, sections } = report.mode === "list" ? listingView(report) : reportView(report);
  if (format === "text") {
    const blocks = sections.map(({ title, parts }) => [title, ...parts.flat().map((line) => `  ${line}`)]);
    return `${[...blocks, [headline]].map((lines) => lines.map(printable).join("\n")).join("\n\n")}\n`;
  }
  const pieces = sections.flatMap(({ title, parts }) => [
    codeSpan(title),
    ...parts.map((lines) => codeBlock("text", lines)),
  ]);
  const kept = lengthBudget(MARKDOWN_BUDGET)(pieces, String);
  const note = kept.length < pieces.length ? ["**The rest is left out.** The text and JSON reports have it all."] : [];
  return `${["### Tool catalogs", headline, ...kept, ...note].join("\n\n")}\n`;
}

const titleOf = ({ name, origin }: { name: string; origin?: string }): string =>
  origin === undefined ? name : `${name} (${origin.startsWith("sha256:") ? "at a secret URL" : origin})`;

function listingView({ lists }: CatalogListing): View {
  const sections = lists.map(({ tools, reason, ...list }) => {
    const width = Math.min(40, Math.max(0, ...tools.map(({ name }) => name.length)));
    const lines = tools.map(({ name, description = "" }) => {
      const summary = oneLine(description);
      const cut = summary.length > MAX_SUMMARY ? `${summary.slice(0, MAX_SUMMARY)}...` : summary;
      return `${name.padEnd(width)}  ${cut}`.trimEnd();
    });
    const found = reason ? `could not be read, so these are its locked tools. ${reason}` : count(tools.length, "tool");
    return { title: `${titleOf(list)}: ${found}`, parts: lines.length > 0 ? [lines] : [] };
  });
  const locked = lists.some(({ source }) => source === "mcp");
  const headline = locked
    ? `The MCP servers' tools are those of ${LOCK_FILE}.`
    : "No MCP server is locked. `pulumi-qoder catalog --update` locks them.";
  return { headline, sections };
}

function reportView({ mode, lists }: CatalogReport): View {
  const isUpdate = mode === "update";
  const sections = lists.map((list) => {
    const tools = count(list.tools ?? 0, "tool");
    const summary = {
      same: `${tools}, unchanged`,
      changed: `${tools}, ${count(list.changes.length, "change")}`,
      new: isUpdate ? `${tools}, newly locked` : "is not in the lock, so it was not asked",
      unused: isUpdate ? "is no longer used, and was removed from the lock" : "is no longer used",
      unread: `was not read. ${list.reason}`,
    }[list.status];
    return {
      title: `${titleOf(list)}: ${summary}`,
      parts: [...list.changes.map(changeLines), ...list.closedToolsets.map(toolsetLines)],
    };
  });

  const counted = (...statuses: ToolList["status"][]): number =>
    lists.filter(({ status }) => statuses.includes(status)).length;
  const [differing, unread] = [counted("changed", "new", ...(isUpdate ? ["unused" as const] : [])), counted("unread")];
  const differ = `${count(differing, "list differs", "lists differ")} from ${LOCK_FILE}. To accept that, run \`pulumi-qoder catalog --update\`.`;
  const sentences = [
    differing > 0 &&
      (isUpdate ? `Updated ${count(differing, "list")} in ${LOCK_FILE}. Review the file, and commit it.` : differ),
    unread > 0 && `${count(unread, "list")} could not be read.`,
  ].filter(Boolean);
  const clean = lists.length > 0 ? `${LOCK_FILE} is up to date.` : "No agent uses an MCP server or Snorbe's catalog.";
  return { headline: sentences.join(" ") || clean, sections };
}

function changeLines({ tool, change, fields = [], agents }: ToolChange): string[] {
  const [verb, nobody] = change === "new" ? ["gained by", "no agent gains it"] : ["granted to", "granted to no agent"];
  const reach = agents.length > 0 ? `${verb} ${firstFew(agents.map(describeAgent), 20).join(", ")}` : nobody;
  return [
    `${change} ${tool}: ${reach}`,
    // The bar keeps a line of a description from looking like a line of the report.
    ...fields.flatMap(({ field, from, to }) => [
      `    ${field}:`,
      ...changedLines(from, to).map((line) => `    | ${line}`),
    ]),
  ];
}

const describeAgent = ({ agent, level, via }: ReachedAgent): string =>
  `${agent} (${level === "allow" ? "unasked" : "asks"}${via ? `, through ${via}` : ""})`;

/** Past this many changed lines a diff is slow to compute, and says no more than both texts in full. */
const MAX_EDITS = 1000;

function changedLines(from: unknown, to: unknown): string[] {
  const asLines = (value: unknown): string =>
    value === undefined ? "" : `${typeof value === "string" ? value : JSON.stringify(value, null, 2)}\n`;
  const [before, after] = [asLines(from), asLines(to)];
  const parts = diffLines(before, after, { maxEditLength: MAX_EDITS }) ?? [
    { added: false, removed: true, value: before },
    { added: true, removed: false, value: after },
  ];
  return parts
    .filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) =>
      value
        .split("\n")
        .slice(0, -1)
        .map((line) => `${added ? "+" : "-"}${line}`),
    );
}

const toolsetLines = ({ agents, lines }: ToolList["closedToolsets"][number]): string[] => [
  `To keep new tools from ${firstFew(agents, 20).join(", ")}, grant this in place of the whole server:`,
  ...lines.map((line) => `    ${line}`),
];
