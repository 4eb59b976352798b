// The one comparison of access. A preview's line, a plan, the pin guard, `drift`, `revoke`, `history` and `audit` use it.

import { type Access, combined, type Source } from "./access";
import { changeKey, coverageOf, diffGrants, type Grant, type GrantChange, NO_GRANTS } from "./grants";
import type { Node } from "./nodes";
import { ownGrants } from "./own-grants";

/** A gain or a loss in one source of a subject's access, such as one member of its roster. */
export interface SourceChange extends GrantChange {
  source: Source;
  /**
   * The subject can do the same as before, because another source grants it too. For example, a new member has Read, which
   * the coordinator had already. A gain in a source that the subject already had is never redundant: Bash is new to a
   * coordinator even if one of its members had it.
   */
  redundant: boolean;
}

/** Identifies a source among those of one subject. */
export const sourceKey = ({ role, path }: Pick<Source, "role" | "path">): string => JSON.stringify([role, ...path]);

/** Lists every gain and loss from `before` to `after`, source by source. `include` limits the sources that are compared. */
export function compareAccess(before: Access, after: Access, include = (_source: Source) => true): SourceChange[] {
  const index = ({ sources }: Access): Map<string, Source> =>
    new Map(sources.filter(include).map((source) => [sourceKey(source), source]));
  const [had, has] = [index(before), index(after)];
  let overall: Set<string> | undefined;
  const changesOverall = (change: GrantChange): boolean => {
    overall ??= new Set(diffGrants(combined(before), combined(after)).map(changeKey));
    return overall.has(changeKey(change));
  };
  return [...new Map([...had, ...has])].flatMap(([key, source]) =>
    diffGrants(had.get(key) ?? NO_GRANTS, has.get(key) ?? NO_GRANTS).map((change) => ({
      ...change,
      source,
      redundant: !(change.direction === "gain" && had.has(key)) && !changesOverall(change),
    })),
  );
}

/**
 * Whether a change only says that a pin moves to another fixed version. What that version grants is a change of its own.
 * A move to `latest` is more than that, since it also grants whatever a later version will.
 */
export const movesToFixedVersion = ({ grant }: GrantChange): boolean =>
  grant.code === "pin" && grant.value !== "latest";

/** Whether a change lets a subject do more. */
export const addsAccess = (change: GrantChange): boolean => change.direction === "gain" && !movesToFixedVersion(change);

/** Lists what a subject may newly do, or may no longer do. A version that was not read counts as granting anything. */
export const effectiveChanges = (before: Access, after: Access): SourceChange[] =>
  compareAccess(before, after).filter((change) => !change.redundant && !movesToFixedVersion(change));

/** Lists what a subject may newly do. */
export const gains = (before: Access, after: Access): SourceChange[] =>
  effectiveChanges(before, after).filter(addsAccess);

const runsByItself = (node: Node): boolean => node.kind === "deployment" && node.schedule !== undefined && !node.paused;

/** Names the fields in which a merge of two versions of an object grants what neither does, capabilities aside. */
export function grantedOnlyTogether(merged: Node, sides: Node[]): string[] {
  if (runsByItself(merged) && !sides.some(runsByItself)) return ["schedule", "paused"];
  const grantsOf = (node: Node): Grant[] => ownGrants({ nameOf: (key) => key }, node).grants;
  const isCovered = coverageOf(sides.flatMap(grantsOf));
  // One side's expression in the other's time zone runs no more often than that expression does.
  const excess = grantsOf(merged).filter((grant) => grant.code !== "schedule" && !isCovered(grant));
  return [...new Set(excess.map(({ field }) => field))];
}
