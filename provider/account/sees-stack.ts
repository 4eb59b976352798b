// Another account's ids answer 404, so with the wrong credential a stack looks as if all its objects were deleted.

import type { QoderClient } from "../api/client";
import { asUserError, type UserError } from "../core/errors";
import { groupBy } from "../core/memo";
import type { Kind } from "../kinds/kind";
import { isNotFound, withArchived } from "./account";

/** An object in a stack's state. */
export interface StackObject {
  kind: Kind;
  id: string;
  /** As in `agents/researcher`. */
  address: string;
  /** Its name in Qoder when the stack last saw it. */
  name: string;
  /** It has the id of the parent, if the kind has one. */
  spec: Record<string, unknown>;
  /** The fingerprint of the address and the credential that last saw it. */
  lastSeenBy: string;
}

/**
 * Whether this is an account in which the stack deployed. That is so if the credential is the one in the state, which
 * takes no request, or if it lists any of the objects, archived or not. A stack with no objects fits every account.
 */
export async function seesStack(api: QoderClient, objects: readonly StackObject[]): Promise<boolean> {
  if (objects.length === 0 || objects.some(({ lastSeenBy }) => lastSeenBy === api.fingerprint())) return true;
  const ids = new Set<unknown>(objects.map(({ id }) => id));
  const collections = groupBy(objects, ({ kind, spec }) => kind.remote.collection(spec));
  const failures: UserError[] = [];
  for (const [collection, [first]] of collections) {
    try {
      for await (const { items } of api.pages(collection, withArchived(first!.kind))) {
        if (items.some(({ id }) => ids.has(id))) return true;
      }
    } catch (error) {
      // A 404 is the answer for the collection inside another account's vault or store.
      if (!isNotFound(error)) failures.push(asUserError(error));
    }
  }
  // A collection that could not be listed may contain the objects.
  if (failures[0]) throw failures[0];
  return false;
}
