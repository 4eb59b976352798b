import type { Spec } from "../model/fields";

/** What a run knows of one of the stack's agents. */
interface KnownAgent {
  name: string;
  owner: string;
  /** Its version before this run. */
  priorVersion?: number;
  /** The run does not write it, so it stays at `priorVersion`. */
  isUnwritten?: boolean;
  /** The agent as the preview says that the update leaves it. */
  approved: () => Promise<Spec>;
  /** What the run is about to write, until it is written. */
  pending?: Spec;
}

/** The agents that one run has seen, and the pins that it has kept from moving. */
export class PinRecords {
  /** By id. */
  readonly agents = new Map<string, KnownAgent>();
  /** By owner and then by id, the agents whose pins stay where they are, each as the preview approved it. */
  readonly held = new Map<string, Map<string, Spec>>();
}
