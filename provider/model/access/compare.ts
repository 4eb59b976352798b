// This file finds what changes between two graphs of one account, which resource makes each change, and whom it reaches.

import { cached, memo } from "../memo";
import { type Access, accessOf, combined, type Source } from "./access";
import { changeKey, diffGrants, type GrantChange, isDefaultNetwork, NO_GRANTS } from "./grants";
import type { Graph } from "./graph";
import type { Key, Node, Subject } from "./nodes";
import { ownGrants } from "./own-grants";

export interface AccessChange extends GrantChange {
  /** Where a change comes from that the resource only points at, as a pin does at a version. Empty for its own. */
  via: string[];
}

/** A subject whose access changes with another resource. */
export interface Reach {
  kind: Subject["kind"];
  key: Key;
  name: string;
  /** The names of the objects between the two. */
  via: string[];
  widens: boolean;
}

/** All that one resource does to access. */
export interface ResourceAccess {
  name: string;
  widens: boolean;
  changes: AccessChange[];
  reaches: Reach[];
}

/** Gives the resources that change access, by key. Each gain and loss is on the resource that makes it, and on no other. */
export function compareGraphs(before: Graph, after: Graph): Map<Key, ResourceAccess> {
  const found = new Map<Key, ResourceAccess>();
  // Each resource makes the changes in its own settings, and those that come from pointing at another object.
  const made = new Map<Key, Set<string>>();
  const record = ({ key, name }: Node, change: AccessChange, origin: Key): void => {
    memo(found, key, () => ({ name, widens: false, changes: [], reaches: [] })).changes.push(change);
    memo(made, key, () => new Set()).add(`${changeKey(change)} ${origin}`);
  };

  const nodes = new Map([...before.nodes(), ...after.nodes()].map((node) => [node.key, node]));
  for (const [key, node] of nodes) {
    const [old, now] = [before.live(key), after.live(key)];
    if (node.kind === "session" || old === now) continue;
    const changes = diffGrants(old ? ownGrants(before, old) : NO_GRANTS, now ? ownGrants(after, now) : NO_GRANTS);
    for (const change of changes) record(node, { ...change, via: [] }, key);
  }

  // Agents come first, so a deployment finds on its coordinator what that one gained through its roster.
  for (const subject of after.subjects()) {
    const reached = new Map<Key, Reach>();
    for (const { source, change, isWorthTelling } of inheritedChanges(before, after, subject)) {
      const origin = source.path.at(-1) ?? "";
      const index = source.path.findLastIndex((key) => made.get(key)?.has(`${changeKey(change)} ${origin}`));
      const maker = source.path[index];
      if (maker === undefined || maker === subject.key) {
        if (isWorthTelling && subject.kind !== "session") record(subject, { ...change, via: source.via }, origin);
        continue;
      }
      const { kind, key, name } = subject;
      const reach = memo(reached, maker, () => ({ kind, key, name, via: source.via.slice(0, index), widens: false }));
      reach.widens ||= change.direction === "gain";
    }
    for (const [maker, reach] of reached) found.get(maker)?.reaches.push(reach);
  }

  for (const [key, resource] of found) resource.widens = widens(key, resource, before, after);
  return found;
}

/**
 * Any gain widens, whether or not a known subject has it, since an application can start a session with any agent,
 * environment and vault. But nobody can be using a new vault, and an environment with Qoder's default opens nothing.
 */
function widens(key: Key, { changes, reaches }: ResourceAccess, before: Graph, after: Graph): boolean {
  if (reaches.some((reach) => reach.widens)) return true;
  const node = after.get(key);
  if (node?.kind === "credential" && after.get(node.vault) && !before.get(node.vault)) return false;
  const isNew = !before.live(key);
  return changes.some((change) => change.direction === "gain" && !(isNew && isDefaultNetwork(change)));
}

interface Inherited {
  source: Source;
  change: GrantChange;
  /** Whether the subject's own row shows the change, if no other resource makes it. */
  isWorthTelling: boolean;
}

const NO_ACCESS: Access = { sources: [] };

function inheritedChanges(before: Graph, after: Graph, subject: Subject): Inherited[] {
  const old = before.live(subject.key) as Subject | undefined;
  const [had, has] = [old ? accessOf(before, old) : NO_ACCESS, accessOf(after, subject)];
  if (subject.kind !== "session") return diffSources(had, has, ({ role }) => role !== "self");
  // A session keeps the agent and the environment that it began with. Only its vaults can change under it.
  const compute = (): Inherited[] => diffSources(had, has, ({ role }) => role === "credential");
  return old ? memo(sessionChanges(has), had, compute) : [];
}

const sessionChanges = cached((_after: Access) => new Map<Access, Inherited[]>());

/** Tells apart the sources of one subject. */
export const sourceKey = ({ role, path }: Pick<Source, "role" | "path">): string => JSON.stringify([role, ...path]);

/**
 * Compares source by source, so that a pin that moves onto a gain widens even if the subject had as much from elsewhere.
 * What a whole source brings or takes with it is worth telling only if the subject's access changes by it.
 */
function diffSources(before: Access, after: Access, counts: (source: Source) => boolean): Inherited[] {
  const index = ({ sources }: Access): Map<string, Source> =>
    new Map(sources.filter(counts).map((source) => [sourceKey(source), source]));
  const [had, has] = [index(before), index(after)];
  let overall: Set<string> | undefined;
  const isOverall = (change: GrantChange): boolean => {
    overall ??= new Set(diffGrants(combined(before), combined(after)).map(changeKey));
    return overall.has(changeKey(change));
  };
  return [...new Map([...had, ...has])].flatMap(([key, source]) =>
    diffGrants(had.get(key) ?? NO_GRANTS, has.get(key) ?? NO_GRANTS).map((change) => ({
      source,
      change,
      isWorthTelling: (change.direction === "gain" && had.has(key)) || isOverall(change),
    })),
  );
}
