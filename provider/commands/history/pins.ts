// What a version of a coordinator gained or lost by adding a roster member or moving its pin.

import { type Access, accessAt, describeChanges, effectiveChanges, Graph, type Pin } from "../../access";
import { compareCapabilities } from "../../access/tools/capabilities";
import { agentNodeOf } from "../../account/versions";
import { asText } from "../../core/json";
import type { Observed } from "../../kinds/kind";
import type { PinChange } from "./types";

const rosterOf = (coordinator?: Observed): Pin[] => (coordinator ? agentNodeOf(coordinator).setup.members : []);

/** `versionsOf` gives a member's versions, oldest first, and none if it was deleted. */
export function pinChanges(
  coordinator: Observed,
  before: Observed | undefined,
  versionsOf: (id: string) => Promise<Observed[]>,
): Promise<PinChange[]> {
  const earlier = new Map(rosterOf(before).map((pin) => [pin.agent, pin]));
  const writtenAt = Date.parse(coordinator.computed.updatedAt ?? "");
  const moved = rosterOf(coordinator).filter(({ agent, version }) => earlier.get(agent)?.version !== version);
  const changes = moved.map(async (pin): Promise<PinChange> => {
    const versions = await versionsOf(pin.agent);
    const version = typeof pin.version === "number" ? pin.version : "latest";
    const member = { agent: pin.agent, name: asText(versions.at(-1)?.spec.name) || pin.agent, version } as const;
    const label =
      version === "latest" ? `the latest version of ${member.name}` : `version ${version} of ${member.name}`;
    // `latest` means the version that was the newest when the coordinator was written.
    const isLater = (each: Observed): boolean => Date.parse(each.computed.updatedAt ?? "") > writtenAt;
    const graph = new Graph(versions.map((each) => ({ ...agentNodeOf(each), superseded: isLater(each) })));
    if (!graph.agentAt(pin))
      return { ...member, capabilities: null, summary: `pinned ${label}, which no longer exists` };

    const accessOf = (at?: Pin): Access => (at && graph.agentAt(at) ? accessAt(graph, at, "member") : { sources: [] });
    const [had, has] = [accessOf(earlier.get(pin.agent)), accessOf(pin)];
    const clauses = describeChanges(effectiveChanges(had, has), "past");
    return {
      ...member,
      capabilities: compareCapabilities(had.sources[0]?.capabilities ?? {}, has.sources[0]?.capabilities ?? {}),
      summary: clauses.map((clause) => `${clause} through ${label}`).join("; "),
    };
  });
  return Promise.all(changes);
}
