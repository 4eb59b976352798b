import type { AccessChange } from "../../access";
import { movesToFixedVersion } from "../../access/gains";
import type { GrantChange } from "../../access/grants";
import { knownCapabilities, summarize, widens } from "../../access/review";
import type { Tense } from "../../access/sentences";
import type { Capabilities } from "../../access/tools/capabilities";
import { asObject } from "../../core/json";
import { maskWholeSecrets } from "../../core/secret-texts";
import type { Observed } from "../../kinds/kind";
import { describeOwner } from "../../state/ownership";
import { expectedMarker } from "../../state/record";
import { joinClauses, reviewDrift } from "../../state/review";
import type { ManagedResource, StackResources } from "../engine/state";
import { groupGains } from "../plan/grants";
import { noDetails, textDiffs } from "../report/difference";
import type { DriftedResource } from "../types";
import type { DriftReach } from "./reach";

/**
 * Says how a live object differs from the inputs that were last applied to it, if it does.
 * `throughPins` is what it gained and lost by the pins that were moved.
 */
export function describeDrift(
  { resource, kind, stored, applied, prior, secretFields }: ManagedResource,
  live: Observed | undefined,
  secrets: string[],
  throughPins: AccessChange[] = [],
  reach?: DriftReach,
): DriftedResource | undefined {
  const named = { ...resource, id: prior.id };
  if (!live || live.archived) {
    const status = live ? "archived" : "deleted";
    const loss = kind.removal.loses ? `, with ${kind.removal.loses}` : "";
    return { ...named, ...noDetails(), status, summary: `was ${status}${loss}` };
  }
  const review = reviewDrift(kind, applied, live.spec, { secretFields, nameOf: reach?.nameOf });
  const otherMarker = live.marker === expectedMarker(prior.header) ? undefined : live.marker;
  if (review.changes.length === 0 && !otherMarker) return undefined;

  const reaches = reach?.reaches.get(prior.id) ?? [];
  const takeover = otherMarker ? `now belongs to ${describeOwner(otherMarker, prior.header.owner)}` : "";
  const after = knownCapabilities(kind, live.spec);
  // If the tools are in `ignoreChanges`, the applied capabilities may differ although the review finds no change.
  const before = review.capabilities.length > 0 ? (asObject(stored.inputs.capabilities) as Capabilities) : after;
  const own = review.grants.filter((change) => !movesToFixedVersion(change));
  // A pinned version is read from the service, where the values that the program keeps secret are plain.
  const describeInherited = (grants: GrantChange[], tense: Tense): string =>
    maskWholeSecrets(summarize({ grants }, tense), secrets);
  return {
    ...named,
    status: "changed",
    summary: joinClauses(summarize(review, "past"), describeInherited(throughPins, "past"), takeover),
    widens: widens({ ...review, grants: [...own, ...throughPins] }),
    capabilities: { before, after, changes: review.capabilities },
    grants: [
      ...groupGains(own).map(({ field, gains }) => ({ field, summary: summarize({ grants: gains }) })),
      ...groupGains(throughPins).map(({ field, gains }) => ({ field, summary: describeInherited(gains, "present") })),
    ],
    texts: textDiffs(kind, review.changes, secretFields, secrets, reach?.nameOf),
    ...(reaches.length > 0 && { reaches }),
  };
}

const UNFINISHED = {
  delete: "was replaced, but its old copy is still to be deleted. Apply again to finish",
  create: "was deleted for a replacement that has not been made. Apply again to finish",
};

export function describeUnfinished({ resource, id, remaining }: StackResources["unfinished"][number]): DriftedResource {
  return { ...resource, ...noDetails(), id, status: "replacing", summary: UNFINISHED[remaining] };
}
