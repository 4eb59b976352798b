// The reports of `status`, `diff` and `history`. They are plain data, and contain no secret of the stack.
import type { AgentHistory } from "../commands/history/types";
import type { CapabilityChange, Difference, ResourceName, ValueChange } from "./types";

export interface StatusOptions {
  /**
   * Sessions count if they started in this many days before now.
   *
   * @default 30
   */
  days?: number;
}

/** The sessions that started in the report's period, archived ones included. */
export interface Activity {
  sessions: number;
  /** What those with a known cost have spent. It is null if there are sessions, and none has a known cost. */
  credits: number | null;
  /** How many sessions Qoder gave no usage for. They are not counted as zero. */
  unknownCost: number;
  /** When the newest one started, in RFC 3339. */
  lastSession: string | null;
}

/** An agent or a deployment that names a version of an object. */
export interface PinnedBy {
  type: string;
  id: string;
  name: string;
  /** Null if it is not the stack's. */
  address: string | null;
  version: number | string;
}

export interface ObjectStatus {
  /** As in `agents/reviewer`. */
  address: string;
  type: string;
  /** Its name in Qoder. */
  name: string;
  id: string;
  status: "live" | "paused" | "archived" | "deleted";
  /** The newest version, if its kind has versions. */
  version: number | string | null;
  model: string | null;
  pinnedBy: PinnedBy[];
  /** Only agents and deployments have it. A roster member's work counts for the coordinator whose session it is. */
  activity: Activity | null;
}

export interface StatusReport {
  format: 1;
  report: "status";
  stack: string;
  days: number;
  /** Sorted by address. */
  objects: ObjectStatus[];
  /** A session that an agent and a deployment both have counts once here. */
  total: Activity;
}

/** How one object of the second stack differs from that of the first. */
export interface StackDifference {
  address: string;
  type: string;
  name: string;
  /** The name of the one stack that has it, or null if both do. */
  onlyIn: string | null;
  capabilities: CapabilityChange[];
  /** Each value that differs. A reference is an address, and a pin on the newest version is "current". */
  leaves: ValueChange[];
  /** The same in short lines. Longer values are in `texts`. */
  lines: string[];
  texts: Difference["texts"];
}

export interface DiffReport {
  format: 1;
  report: "diff";
  from: string;
  to: string;
  differs: boolean;
  /** Sorted by address. */
  differences: StackDifference[];
  /** The number of objects that are the same in both. */
  same: number;
  /** The resources of other providers, which are not compared. */
  unchecked: ResourceName[];
  warnings: string[];
}

export interface HistorySettings {
  /** The agent's stem, address, name or id. Without it, every agent that is not archived. */
  agent?: string;
  /** Leaves out the versions from before this time. */
  since?: Date;
  /** Adds a diff of each text that changed. Secrets are masked, and a field that the stack keeps secret gets none. */
  diff?: boolean;
}

export interface HistoryReport {
  format: 1;
  report: "history";
  agents: AgentHistory[];
}
