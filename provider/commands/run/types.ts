// These types are public, so this file imports only others that are.

import type { Cleanup } from "../scratch/types";

/**
 * How a turn ended. Only `completed` means that the agent finished by itself.
 * - `error`: the session reported an error, or was terminated.
 * - `canceled`: someone else canceled it.
 * - `paused`: it waits for an answer that was not given.
 * - `timeout`, `budget` and `interrupted`: it took too long, spent its budget, or the `signal` was aborted.
 */
export type Ending = "completed" | "error" | "canceled" | "paused" | "timeout" | "budget" | "interrupted";

/** One thing that happened in a session. `input` and `output` are present only with `verbose`. */
export type TranscriptEntry = (
  | { type: "message" | "reply" | "error"; text: string }
  /** `capability` is a name such as `Bash`, `mcp:crm/refund`, `custom:lookup_order` or `delegate`. */
  | { type: "call"; capability: string; status: "allowed" | "waiting" | "denied"; input?: string }
  | { type: "approval"; capability: string; status: "allowed" | "denied" }
  | { type: "result"; capability: string; isError: boolean; output?: string }
) & {
  /** In a child thread, the roster member that runs it. */
  member?: string;
  /** RFC 3339, if the service gave a time. */
  time?: string;
};

export interface RunSettings {
  /** The agent's name or id. Give this with `message`, or give `deployment`. */
  agent?: string;
  message?: string;
  /** The name or id of a deployment to trigger. It brings its own message, environment and vaults. */
  deployment?: string;
  /** The agent's version. By default, the newest. */
  version?: number;
  /** The environment's name or id. By default, a scratch one with a limited network. */
  environment?: string;
  /** The names or ids of the vaults to mount. */
  vaults?: string[];
  /** The turn is canceled once it has spent this many credits. The default is 5, or a deployment's own budget. */
  budget?: number;
  /** The turn is canceled after this long. The default is 1800 for an agent, and no limit for a deployment. */
  timeoutSeconds?: number;
  /** The result of each custom tool, by its name. A call of any other gets an error. */
  results?: Record<string, string>;
  /** Decides each call that needs approval. By default all are denied. */
  approve?: (call: { capability: string; member?: string; input?: string }) => boolean | Promise<boolean>;
  /** Includes the inputs and results of calls, which may contain secrets. */
  verbose?: boolean;
  /** Gets each entry of the transcript as it happens. */
  onEntry?: (entry: TranscriptEntry) => void;
  /** Cancels the turn. The report is still returned. */
  signal?: AbortSignal;
}

export interface RunReport {
  format: 1;
  report: "run";
  sessionId: string;
  status: Ending;
  /** Why the turn did not complete. */
  reason?: string;
  /** The agent's last message, or "". */
  reply: string;
  /** Null if the service did not say. */
  credits: number | null;
  transcript: TranscriptEntry[];
  cleanup: Cleanup;
}

export interface LogsReport {
  format: 1;
  report: "logs";
  sessionId: string;
  agent: { id: string; name: string; version?: number };
  createdAt: string;
  /** The session's status, or `archived`. */
  status: string;
  credits: number | null;
  transcript: TranscriptEntry[];
}
