// These types are public, so this file imports nothing that a program's compiler could not read.

interface CapabilityChange {
  name: string;
  from: "off" | "ask" | "allow";
  to: "off" | "ask" | "allow";
}

export interface PinChange {
  /** The member's id. */
  agent: string;
  name: string;
  version: number | "latest";
  /** How the member's capabilities differ from those of its earlier pin. Null if the pinned version no longer exists. */
  capabilities: CapabilityChange[] | null;
  /** All that the coordinator gained and lost by it, servers and skills included. It is "" if nothing. */
  summary: string;
}

export interface VersionHistory {
  version: number;
  /** RFC 3339. */
  updatedAt: string;
  /** The stack that this version's ownership marker names. */
  managedBy: string | null;
  /** How it differs from the version before, in one line. */
  summary: string;
  /** The agent's own capabilities whose level changed. */
  capabilities: CapabilityChange[];
  pins: PinChange[];
  /** If diffs were asked for, the texts that changed and are not secret, each as the lines of a unified diff. */
  texts?: { field: string; diff: string[] }[];
}

export interface AgentHistory {
  id: string;
  name: string;
  archived: boolean;
  /** Newest first. */
  versions: VersionHistory[];
}
