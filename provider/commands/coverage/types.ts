// The public reports of `audit` and `revoke` contain these types, so this file imports nothing.

/**
 * What is known of Forward, Qoder's second API for running agents, which this package does not read.
 * - `none`: it has no template, so nothing can run through it.
 * - `unread`: it has a template, or asking it failed. The report names it as unread, and is incomplete.
 * - `not-checked`: it answered 401, 403 or 404, or its address does not follow from `qoder:baseUrl`.
 * - `skipped`: it was not asked, because of `skipForward`.
 */
export type ForwardStatus = "none" | "unread" | "not-checked" | "skipped";

/** Qoder has no route that names an account, so a report names it by its credential and address. */
export interface NamedAccount {
  /** Where the credential was set: `QODER_ACCESS_TOKEN`, `qoder:token` or `the provider production`. */
  name: string;
  /** The API's base URL. */
  address: string;
  /** A hash of the address and the credential, which tells two credentials apart and reveals neither. */
  fingerprint: string;
}

export interface CoveredAccount extends NamedAccount {
  forward: ForwardStatus;
}

/** What a report is about. */
export interface Coverage {
  /** As `<project>/<stack>`. Null if the settings came from the environment alone. */
  stack: string | null;
  /** The accounts that were read. Each credential sees one workspace. One that could not be read is in `unread`. */
  accounts: CoveredAccount[];
  /** Unless it is empty, the report is incomplete. */
  unread: UnreadPart[];
}

/** A part of an account, or a whole one, that could not be read. */
export interface UnreadPart {
  /** As in "sessions" or "the credentials of vault prod". */
  part: string;
  reason: string;
}

export interface CoverageSettings {
  /** Does not ask whether Forward has a template. Without it, a template makes the report incomplete. */
  skipForward?: boolean;
}
