import type { Coverage, CoverageSettings } from "../coverage/types";

/** What to revoke, from whom, and how far to go. */
export interface RevokeSettings extends CoverageSettings {
  /** As `audit` and `plan` name them: `Bash`, `mcp:github/delete_repo`, `mcp:github/*`, `custom:lookup`, `browser`. */
  capabilities: string[];
  /** The names or ids of the agents that lose them. Give this or `all`. */
  agents?: string[];
  /** Takes them from every agent of every account that is covered. */
  all?: boolean;
  /** First pauses each deployment that reaches one of the capabilities. It stays paused. */
  pause?: boolean;
  /** Archives each session that cannot be narrowed. An archived session cannot be used again. */
  archiveSessions?: boolean;
  /** Gets the planned actions before anything is written, and returns whether to go on. Without it, nobody is asked. */
  confirm?: (report: RevokeReport) => boolean | Promise<boolean>;
  /** Gets a short line whenever the work advances. */
  onProgress?: (line: string) => void;
  /** Stops the revocation. The objects that are being written are finished, and the report says what was done. */
  signal?: AbortSignal;
}

export interface RevokeSubject {
  kind: "agent" | "deployment" | "session";
  id: string;
  /** A session without a title goes by its id. */
  name: string;
  /** The `name` of its account, if the stack has several. */
  account?: string;
}

/**
 * Why a pin does not move.
 * - `grants-more`: the agent's newest version grants something that the pinned one does not.
 * - `still-grants`: the newest version has a revoked capability too.
 * - `archived`: the agent is archived.
 * - `move-failed`: the service did not take the new pin.
 */
export type PinObstacle = "grants-more" | "still-grants" | "archived" | "move-failed";

/** One change to one object. */
export interface RevokeAction extends RevokeSubject {
  action: "pause" | "narrow" | "move-pin" | "remove-member" | "cancel-turn" | "archive";
  /** The revoked capabilities that it concerns. */
  capabilities: string[];
  /** The pin that moves, or that cannot. */
  pin?: { id: string; name: string; from: number | string; to?: number };
  obstacle?: PinObstacle;
  /** With `grants-more`, what the newest version would add. */
  gains?: string[];
  /**
   * What else comes with the version that the pin moves to, as in `changes system` or `loses Write`. A `pause` has these
   * if they are its reason.
   */
  sideEffects?: string[];
}

/** Something that can run, and still has a revoked capability. */
export interface RevokeHolder extends RevokeSubject {
  capabilities: string[];
  /** The names of the agents that lead to the first of them. */
  via: string[];
  /**
   * - `granted`: its own settings or its pins grant it.
   * - `fixed-roster`: it comes from a session's roster, which no patch can change.
   * - `unknown`: it may come from a roster or a version that cannot be read.
   * - `open-turn`: the session is narrowed, but a turn that began earlier has not ended.
   */
  cause: "granted" | "fixed-roster" | "unknown" | "open-turn";
}

export interface RevokeReport extends Coverage {
  format: 1;
  report: "revoke";
  /**
   * `revoked` means that the last read of each account found nothing in scope that can run with the capabilities.
   * `incomplete` means that it found something, or could not read a part. After `declined`, nothing was written.
   */
  outcome: "revoked" | "incomplete" | "declined";
  /** `signal` stopped it, so the account was not read again. `remaining` is what it had not yet finished with. */
  interrupted?: true;
  capabilities: string[];
  /** The agents that were named. Absent with `all`. */
  agents?: RevokeSubject[];
  /** What the first read of the account called for. */
  planned: RevokeAction[];
  /** What was written and read back. It differs from `planned` if the account changed meanwhile. */
  done: RevokeAction[];
  failures: (RevokeSubject & { message: string })[];
  /** What held a capability at the last read. */
  remaining: RevokeHolder[];
  warnings: string[];
}
