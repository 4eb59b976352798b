// The engine calls the provider once for each step of each resource, and passes nothing from one call to the next. So a
// run keeps one record for each resource of the program, and one for each object in Qoder that it meets.
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { memo } from "../core/memo";
import type { OmittedValue } from "../kinds/kind";
import type { ResourceRecord } from "../state/record";

/** The engine calls `check` first, then `diff` if the state has the resource, and then `create` or `update`. */
export interface ResourceNotes {
  // `check` sets these.

  /** `diff` takes this away, since a `diff` with no `check` before it asks another question. */
  checked?: Checked;
  /** The inputs that were last applied. Only `check` is given them. */
  applied?: ResourceRecord;
  /** The values that the program leaves to the live object. */
  omitted?: OmittedValue[];
  /** Set if its content has a name of its own, as a skill's does. */
  content?: { urn?: string; resource: string; name: string };
  /** By id, the agents whose pins stay where they are, each as the preview approved it. */
  keptPins?: Map<string, Spec>;

  // `diff` and `create` set these.

  /** The object that `diff` saw in the state. A `create` after that is a replacement. */
  prior?: { id: string; createdAt?: string };
  /** The object that it manages once the run is over. */
  claimedId?: string;
  createdId?: string;
}

export interface Checked {
  /** The engine gave no old inputs: the resource is new, or `--replace` names it. */
  isNew: boolean;
  inputsDiffer: boolean;
  keepsPrior?: boolean;
  retained?: boolean;
  isProtected?: boolean;
  parentName?: string;
  seen?: string;
}

/** An object has a record of its own, since it can pass from one resource to another, and `delete` names no resource. */
export interface ObjectNotes {
  /** A refresh has just read it. Its next `diff` has its sides swapped. */
  justRead?: boolean;
  /** What a refresh found, or nothing if its read failed. The refreshes of a vault's credentials ask for this. */
  isLive?: Promise<boolean | undefined>;
  /** The owner of the resource that manages it once the run is over. No delete may touch it then. */
  claimedBy?: string;
  /** Its version, if it is adopted without a write. */
  adoptedVersion?: number | string;
  /** Set for an agent of the stack. The pins on it follow from this. */
  agent?: KnownAgent;
  /** The run has archived or deleted it, or is about to. */
  isRemoved?: boolean;
}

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

export class Notes {
  private readonly byOwner = new Map<string, ResourceNotes>();
  private readonly byId = new Map<string, ObjectNotes>();

  /** `owner` is the resource's ownership marker. */
  resource(owner: string): ResourceNotes {
    return memo(this.byOwner, owner, () => ({}));
  }

  object(id: string): ObjectNotes {
    return memo(this.byId, id, () => ({}));
  }

  resources(): ResourceNotes[] {
    return [...this.byOwner.values()];
  }

  isRemoved(id: string): boolean {
    return this.object(id).isRemoved === true;
  }

  isClaimed(id: string): boolean {
    return this.object(id).claimedBy !== undefined;
  }

  isAvailableTo(id: string, owner: string): boolean {
    return (this.object(id).claimedBy ?? owner) === owner;
  }

  /** Records that a resource manages an object. The object's marker cannot say that, as it may be absent or fixed. */
  claim(id: string, owner: string): void {
    if (!this.isAvailableTo(id, owner)) {
      throw new UserError(
        `Another resource of this program manages ${id} too. Keep one of the two: removing the other leaves it in place.`,
      );
    }
    this.object(id).claimedBy = owner;
    this.resource(owner).claimedId = id;
  }

  /** Drops the claim of a resource that is being replaced. */
  release(owner: string): void {
    const resource = this.resource(owner);
    if (resource.claimedId !== undefined) this.object(resource.claimedId).claimedBy = undefined;
    resource.claimedId = undefined;
  }
}
