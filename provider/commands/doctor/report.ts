import { printableJson } from "../../core/render";
import { printable } from "../../core/text";
import { cleanupNotes } from "../scratch/clean-up";
import type { Cleanup } from "../scratch/types";
import type { Verdict } from "./check";

export interface DoctorReport {
  format: 1;
  checks: ({ code: string } & Verdict)[];
  /** The codes of the checks that an error kept from finishing. Each is `unknown`, with the error as its detail. */
  errors: string[];
  interrupted: boolean;
  cleanup: Cleanup;
}

/**
 * Only a run that proved everything exits 0, though it may lack an engine, which several commands do without. A failure
 * outranks another check's `unknown`, which it often causes. It does not outrank a run left unfinished.
 */
export function exitCodeOf({ checks, interrupted, cleanup }: DoctorReport): 0 | 1 | 2 {
  if (interrupted || cleanup.left.length > 0) return 1;
  if (checks.some(({ result }) => result === "fails")) return 2;
  return checks.some(({ code, result }) => result === "unknown" && code !== "engine") ? 1 : 0;
}

export function formatReport(report: DoctorReport, format: "text" | "json"): string {
  return format === "json" ? printableJson(report) : textLines(report).map(printable).join("\n");
}

function textLines({ checks, errors, interrupted, cleanup }: DoctorReport): string[] {
  const { deleted, archived } = cleanup;
  const width = Math.max(...checks.map(({ code }) => code.length));
  const count = (wanted: Verdict["result"]) => checks.filter(({ result }) => result === wanted).length;
  const notes = [
    `Checks: ${count("holds")} held, ${count("fails")} failed, ${count("unknown")} unknown.`,
    errors.length > 0 && `An error stopped: ${errors.join(", ")}.`,
    interrupted && "The run was interrupted.",
    deleted.length > 0 && `Scratch objects deleted: ${deleted.length}.`,
    archived.length > 0 && `Archived, since the service does not delete them: ${archived.join(", ")}.`,
    ...cleanupNotes(cleanup),
  ];
  return [
    ...checks.map(({ code, result, detail }) => `${result.padEnd(7)}  ${code.padEnd(width)}  ${detail}`),
    "",
    ...notes.filter((note) => note !== false),
  ];
}
