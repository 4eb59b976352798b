// These types are public, so this file imports only others that are.

import type { TranscriptEntry } from "../run/types";
import type { Cleanup } from "../scratch/types";

export interface TestSettings {
  /** Lets cases use `permit`, an environment and vaults. Without it they are inconclusive, and do not run. */
  allowLive?: boolean;
  /** The most credits that the whole run may spend. Turns that are under way are then canceled. */
  budget?: number;
  /** How many cases run at a time. The default is 8. */
  parallel?: number;
  /** A turn is canceled after this long. The default is 300. */
  timeoutSeconds?: number;
  /** Includes the inputs and results of calls, which may contain secrets. */
  verbose?: boolean;
  onProgress?: (line: string) => void;
  /** Cancels the turns. The scratch objects are removed, and the report is still returned. */
  signal?: AbortSignal;
}

/** `inconclusive` is an error, a timeout, a spent budget, or an expectation that could not be checked. */
export type TestResult = "pass" | "fail" | "inconclusive";

export interface CaseReport {
  name: string;
  /** The agent's address, such as `agents/refunds`, or else its name. */
  agent: string;
  file?: string;
  result: TestResult;
  /** A sentence for each expectation that was missed, or for what kept the case from a result. */
  reasons: string[];
  /** What its runs and their judges cost. Null if the service did not say. */
  credits: number | null;
  /** The first run that did not pass, or else the first run. */
  transcript: TranscriptEntry[];
}

export interface TestReport {
  format: 1;
  report: "test";
  /** Whether every case passed, and no scratch object was left. */
  passed: boolean;
  cases: CaseReport[];
  credits: number | null;
  /** What was left out of an agent, or was not tested. */
  notes: string[];
  cleanup: Cleanup;
}
