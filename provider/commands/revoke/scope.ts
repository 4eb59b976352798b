// What a revocation covers, and who within it holds a revoked capability.

import { type Access, accessOf, type Graph, matchQuery, type Source, type Subject } from "../../access";
import { unknownSources } from "../../access/access";
import { cached } from "../../core/memo";
import type { RevokeHolder, RevokeSubject } from "./types";

export interface RevokeScope {
  capabilities: readonly string[];
  /** The ids of the agents that lose them. Absent for every agent. */
  agents?: ReadonlySet<string>;
  pause?: boolean;
  archiveSessions?: boolean;
}

export const isTarget = ({ agents }: Pick<RevokeScope, "agents">, id: string): boolean => agents?.has(id) ?? true;

export const subjectOf = ({ kind, key, name }: Subject): RevokeSubject => ({ kind, id: key, name });

/** A revoked capability that a subject has, or may have, and the agent (`source`) from which it comes. */
export interface Holding {
  capability: string;
  source: Source;
  certain: boolean;
}

/**
 * Gives the holdings that come from a target or through one. So a coordinator that only pins a target keeps its own tools,
 * and a coordinator that is a target loses what its members give it. `owner` is the agent whose access this is.
 */
export function holdingsIn(access: Access, scope: RevokeScope, owner?: string): Holding[] {
  const isOwned = owner !== undefined && isTarget(scope, owner);
  return access.sources
    .filter(({ pin, role, path }) =>
      pin ? isOwned || path.some((id) => isTarget(scope, id)) : isOwned && role === "self",
    )
    .flatMap((source) => {
      const alone = { sources: [source] };
      const isUnknown = unknownSources(alone, "capabilities").length > 0;
      // Only the root delegates.
      const possible = scope.capabilities.filter((it) => it !== "delegate" || source.role !== "member");
      return possible.flatMap((capability) => [
        ...(matchQuery(alone, { can: capability })?.[0]?.certain ? [{ capability, source, certain: true }] : []),
        ...(isUnknown ? [{ capability, source, certain: false }] : []),
      ]);
    });
}

/** Equal sessions share one access, which is looked through once. */
const sharedHoldings = cached((scope: RevokeScope) => cached((access: Access) => holdingsIn(access, scope)));

export function holdingsOf(graph: Graph, subject: Subject, scope: RevokeScope): Holding[] {
  const access = accessOf(graph, subject);
  return subject.kind === "agent" ? holdingsIn(access, scope, subject.key) : sharedHoldings(scope)(access);
}

export const capabilitiesIn = (holdings: readonly Holding[]): string[] => [
  ...new Set(holdings.map(({ capability }) => capability)),
];

/** Whether a patch of a session's tools would take this capability away. */
export const isPatchable = ({ capability, source, certain }: Holding): boolean =>
  certain && source.role === "agent" && capability !== "delegate";

/** Lists what can run with a revoked capability. A paused deployment cannot run. */
export function holdersIn(graph: Graph, scope: RevokeScope): RevokeHolder[] {
  return graph.subjects().flatMap((subject): RevokeHolder[] => {
    const holdings = subject.kind === "deployment" && subject.paused ? [] : holdingsOf(graph, subject, scope);
    const fixed = subject.kind === "session" ? holdings.find((it) => it.certain && !isPatchable(it)) : undefined;
    const first = fixed ?? holdings.find(({ certain }) => certain) ?? holdings[0];
    if (!first) return [];
    const cause = fixed ? "fixed-roster" : first.certain ? "granted" : "unknown";
    return [{ ...subjectOf(subject), capabilities: capabilitiesIn(holdings), via: first.source.via, cause }];
  });
}
