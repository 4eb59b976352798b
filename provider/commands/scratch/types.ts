// Public reports contain `Cleanup`, so this file imports nothing.

/** The ids of a run's scratch objects, by how they ended. */
export interface Cleanup {
  deleted: string[];
  archived: string[];
  /** What could not be ended, or could not be looked for, with the reason. */
  left: string[];
  /** The objects that a killed run left over an hour ago, and that this run ended. */
  leftovers: string[];
}

/** @internal */
export interface Waits {
  /** The longest pause between two reads of a session's events. */
  pollMs: number;
  /** How long a turn may take. The first turn of a session also starts its sandbox. */
  turnMs: number;
  /** How long a canceled turn may take to end. */
  cancelMs: number;
  /** How long to watch for the effect of an event whose request got no reply. */
  lostMs: number;
}
