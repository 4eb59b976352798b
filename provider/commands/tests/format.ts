import { createRequire } from "node:module";
import type * as JUnit from "junit-report-builder";
import { groupBy } from "../../core/memo";
import { checkOptions, oneOf } from "../../core/options";
import { codeBlock, codeCell, codeSpan, count, htmlCode, lengthBudget, printableJson } from "../../core/render";
import { printable } from "../../core/text";
import { creditsText, transcriptLines } from "../run/format";
import { cleanupNotes } from "../scratch/clean-up";
import type { CaseReport, TestReport, TestResult } from "./types";

/** GitHub's limit for a comment is 65,536 characters, and this report may share one with a plan. */
const MARKDOWN_BUDGET = 20_000;
const ORDER: TestResult[] = ["fail", "inconclusive", "pass"];

/**
 * Formats the report of `runTests` as the `test` command prints it.
 *
 * @example
 * writeFileSync("agents.xml", formatTests(report, "junit"));
 */
export function formatTests(report: TestReport, format: "text" | "markdown" | "json" | "junit"): string {
  checkOptions("formatTests", { format }, { format: oneOf("text", "markdown", "json", "junit") });
  if (format === "json") return printableJson(report);
  return format === "junit" ? toJUnit(report) : format === "markdown" ? toMarkdown(report) : toText(report);
}

/** @internal */
export const exitCodeOf = ({ passed, cases }: TestReport): number =>
  cases.some(({ result }) => result === "fail") ? 2 : passed ? 0 : 1;

function headline({ cases, credits }: TestReport): string {
  if (cases.length === 0) return "No case ran.";
  const [failed, unsure, passed] = ORDER.map((wanted) => cases.filter(({ result }) => result === wanted).length);
  return `${passed} passed, ${failed} failed, ${unsure} inconclusive; ${creditsText(credits)}.`;
}

const notesOf = ({ notes, cleanup }: TestReport): string[] => [...notes, ...cleanupNotes(cleanup)];

/** A passing case has its transcript only with `verbose`, which is when its calls have inputs. */
const hasDetails = ({ result, transcript }: CaseReport): boolean =>
  result !== "pass" || transcript.some((entry) => "input" in entry);

function details({ reasons, transcript }: CaseReport): string[] {
  const lines = transcriptLines(transcript);
  return [...reasons.map(printable), ...(reasons.length > 0 && lines.length > 0 ? [""] : []), ...lines];
}

function toText(report: TestReport): string {
  const width = Math.max(0, ...report.cases.map(({ result }) => result.length));
  const cases = report.cases.flatMap((each) => [
    `${each.result.padEnd(width)}  ${printable(`${each.agent}: ${each.name}`)}`,
    ...(hasDetails(each) ? [...details(each).map((line) => line && `    ${line}`), ""] : []),
  ]);
  const gap = cases.length > 0 && cases.at(-1) !== "" ? [""] : [];
  return `${[...cases, ...gap, ...notesOf(report).map(printable), headline(report)].join("\n")}\n`;
}

function toMarkdown(report: TestReport): string {
  const cases = ORDER.flatMap((wanted) => report.cases.filter(({ result }) => result === wanted));
  const fit = lengthBudget(MARKDOWN_BUDGET);
  const notes = fit(notesOf(report), (note) => `- ${codeSpan(note)}`);
  const rows = fit(cases, ({ result, agent, name }) => {
    return `| ${result === "pass" ? result : `**${result}**`} | ${codeCell(agent)} | ${codeCell(name)} |`;
  });
  const detailed = cases.filter(hasDetails);
  const folded = fit(detailed, (each) => {
    const summary = `${htmlCode(each.agent)}: ${htmlCode(each.name)}`;
    return `<details><summary>${summary}</summary>\n\n${codeBlock("text", details(each))}\n\n</details>`;
  });
  const omitted = [count(cases.length - rows.length, "row"), count(detailed.length - folded.length, "transcript")];
  const blocks = [
    "### Agent tests",
    headline(report),
    rows.length > 0 && ["| Result | Agent | Case |\n| --- | --- | --- |", ...rows].join("\n"),
    notes.join("\n"),
    ...folded,
    (rows.length < cases.length || folded.length < detailed.length) &&
      `**Left out to fit a comment:** ${omitted.join(", ")}. The text and JSON reports have it all.`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

/** XML has no way to write controls and lone surrogates. The library lets `]]>` end the section that a text is in. */
const xmlText = (text: string): string =>
  printable(text)
    .replace(/[\p{Surrogate}\uFFFE\uFFFF]/gu, "\uFFFD")
    .replaceAll("]]>", "]]\\u003e");

function toJUnit(report: TestReport): string {
  // The library is slow to load, and only this format needs it.
  const builder = (createRequire(__filename)("junit-report-builder") as JUnit.Builder).newBuilder();
  for (const [agent, cases] of groupBy(report.cases, (each) => each.agent)) {
    const suite = builder.testSuite().name(xmlText(agent));
    for (const each of cases) {
      const entry = suite.testCase().className(xmlText(agent)).name(xmlText(each.name));
      const [message, body] = [xmlText(each.reasons.join(" ")), details(each).map(xmlText).join("\n")];
      if (each.file) entry.file(xmlText(each.file));
      if (each.result === "fail") entry.failure(message, each.result).stacktrace(body);
      else if (each.result === "inconclusive") entry.error(message, each.result, body);
      else if (hasDetails(each)) entry.standardOutput(body);
    }
  }
  // A reader of this format would otherwise miss what is still live.
  for (const left of cleanupNotes({ ...report.cleanup, leftovers: [] })) {
    builder.testSuite().name("cleanup").testCase().name("removes its scratch objects").error(xmlText(left));
  }
  return `${builder.build()}\n`;
}
