import type { QoderClient } from "../../api/client";
import { ApiError } from "../../api/errors";
import { UserError } from "../../core/errors";
import type { Inventory } from "./inventory";
import type { RevokeScope } from "./scope";
import type { RevokeAction, RevokeReport } from "./types";

/** What the writes of one revocation share. */
export interface RevokeRun {
  api: QoderClient;
  inventory: Inventory;
  scope: RevokeScope;
  signal?: AbortSignal;
  done: RevokeAction[];
  failures: RevokeReport["failures"];
  warnings: Set<string>;
  /** The ids of the objects that this run gave up on. */
  abandoned: Set<string>;
  /** Each session that this run worked on, and whether that ended well. */
  handled: Map<string, boolean>;
}

export interface Write {
  actions: RevokeAction[];
  send(): Promise<unknown>;
}

export class NotKeptError extends UserError {}

const MAX_WRITES = 9;
/** If the service accepts a write and drops it, one more is sent, which may say the same in another way. */
const MAX_ACCEPTED = 2;

/**
 * Writes until a read shows that nothing is left to do. `next` reads the object and gives the write that it needs now,
 * so no request is ever sent twice, and a conflict or a lost reply costs only another read.
 */
export async function converge(run: RevokeRun, next: (accepted: number) => Promise<Write | undefined>): Promise<void> {
  let [accepted, landed] = [0, [] as RevokeAction[]];
  for (let writes = 1; ; writes++) {
    const write = await next(accepted);
    if (!write) return void run.done.push(...landed);
    if (accepted >= MAX_ACCEPTED) {
      throw new NotKeptError("Qoder accepted the change, but reading it back shows that it was not kept.");
    }
    try {
      await write.send();
      accepted++;
      landed = write.actions;
    } catch (error) {
      if (!(error instanceof ApiError) || !(error.ambiguous || error.status === 409) || writes >= MAX_WRITES)
        throw error;
      if (run.signal?.aborted) throw error;
      if (error.ambiguous) landed = write.actions;
      await run.api.pause(writes);
    }
  }
}
