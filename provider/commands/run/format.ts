// Turns transcripts into lines. Every line starts with our own label or with an indent, so a model cannot forge one.

import { printable } from "../../core/text";
import { cleanupNotes } from "../scratch/clean-up";
import type { LogsReport, RunReport, TranscriptEntry } from "./types";

const LABEL_WIDTH = 9;
const CALL_STATUS = { allowed: "", waiting: " (waits)", denied: " (denied)" };

/** Gives the lines of one entry, safe for a terminal. */
function entryLines(entry: TranscriptEntry): string[] {
  const [label, text] = describe(entry);
  const lines = `${entry.member ? `[${entry.member}] ` : ""}${text}`.trimEnd().split(/\r?\n/);
  return lines.map((line, index) => `${(index ? "" : label).padEnd(LABEL_WIDTH)}${printable(line)}`.trimEnd());
}

function describe(entry: TranscriptEntry): [label: string, text: string] {
  switch (entry.type) {
    case "call": {
      const status = entry.capability.startsWith("custom:") ? "" : CALL_STATUS[entry.status];
      return ["call", `${entry.capability}${status}${entry.input ? ` ${entry.input}` : ""}`];
    }
    case "approval":
      return [entry.status, entry.capability];
    case "result":
      return [
        "result",
        `${entry.capability}${entry.isError ? " failed" : ""}${entry.output ? `: ${entry.output}` : ""}`,
      ];
    default:
      return [entry.type, entry.text];
  }
}

/** A result is worth a line only if it has its text. */
const isWorthPrinting = (entry: TranscriptEntry): boolean => entry.type !== "result" || entry.output !== undefined;

export const transcriptLines = (entries: readonly TranscriptEntry[]): string[] =>
  entries.filter(isWorthPrinting).flatMap(entryLines);

export const creditsText = (credits: number | null): string =>
  credits === null ? "credits not reported" : `${credits.toFixed(2)} credits`;

/** Gives the lines that follow the transcript of a run. */
export function runSummary({ status, reason, credits, sessionId, cleanup }: RunReport): string {
  const outcome = status === "completed" ? "The turn completed." : `The turn did not complete. ${reason}`;
  return ["", outcome, `Session ${sessionId}, ${creditsText(credits)}.`, ...cleanupNotes(cleanup)]
    .map(printable)
    .join("\n");
}

export function formatLogs({ sessionId, agent, createdAt, status, credits, transcript }: LogsReport): string {
  const version = agent.version === undefined ? "" : ` version ${agent.version}`;
  const started = createdAt.replace(/\.\d+Z$/, "Z");
  const heading = `Session ${sessionId} of ${agent.name}${version}: started ${started}, ${status}, ${creditsText(credits)}.`;
  const lines = transcriptLines(transcript);
  return [printable(heading), "", ...(lines.length > 0 ? lines : ["It has no messages."])].join("\n");
}
