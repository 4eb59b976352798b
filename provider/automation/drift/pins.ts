import type { Observed } from "../../kinds/kind";
import { findPins } from "../../kinds/references";
import type { ManagedResource } from "../engine/state";
import type { LaggingPin } from "../types";

/** A live object's reference to one version of an agent. */
export interface LivePin {
  owner: ManagedResource;
  field: string;
  id: string;
  version: number;
}

export function livePins(owner: ManagedResource, live: Observed): LivePin[] {
  return findPins(owner.kind, live.spec).flatMap(({ field, id, entry: { version } }) =>
    typeof version === "number" ? [{ owner, field, id, version }] : [],
  );
}

/** `agents` has the live agents by id, and `names` the names of the stack's resources by id. */
export function findLaggingPins(
  pins: LivePin[],
  agents: Map<string, Observed>,
  names: Map<string, string>,
): LaggingPin[] {
  return pins.flatMap(({ owner: { resource, kind, applied, secretFields }, field, id, version }) => {
    const latest = agents.get(id)?.computed.version ?? version;
    const declared = findPins(kind, applied.spec).find((pin) => pin.field === field && pin.id === id)?.entry.version;
    // The service may show `latest` as the number that it once resolved to.
    if (latest <= version || declared === "latest") return [];
    const deliberate = declared === version && !applied.header.follows?.includes(id);
    const name = secretFields.includes(field) ? "[secret]" : (names.get(id) ?? id);
    return [{ ...resource, agent: name, pinned: version, latest, deliberate }];
  });
}
