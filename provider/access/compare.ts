// This file finds what changes between two graphs of one account, which resource makes each change, and whom it reaches.

import { cached, memo } from "../core/memo";
import { type Access, accessOf } from "./access";
import { addsAccess, compareAccess, type SourceChange } from "./gains";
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
    for (const { source, redundant, ...change } of inheritedChanges(before, after, subject)) {
      const origin = source.path.at(-1) ?? "";
      const index = source.path.findLastIndex((key) => made.get(key)?.has(`${changeKey(change)} ${origin}`));
      const maker = source.path[index];
      if (maker === undefined || maker === subject.key) {
        if (!redundant && subject.kind !== "session") record(subject, { ...change, via: source.via }, origin);
        continue;
      }
      const { kind, key, name } = subject;
      const reach = memo(reached, maker, () => ({ kind, key, name, via: source.via.slice(0, index), widens: false }));
      reach.widens ||= addsAccess(change);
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
  return changes.some((change) => addsAccess(change) && !(isNew && isDefaultNetwork(change)));
}

const NO_ACCESS: Access = { sources: [] };

/** Gives the changes that come to a subject through the objects that it names. */
function inheritedChanges(before: Graph, after: Graph, subject: Subject): SourceChange[] {
  const old = before.live(subject.key) as Subject | undefined;
  const [had, has] = [old ? accessOf(before, old) : NO_ACCESS, accessOf(after, subject)];
  if (subject.kind !== "session") return compareAccess(had, has, ({ role }) => role !== "self");
  // A session keeps the agent and the environment that it began with. Only its vaults can change under it.
  const compute = (): SourceChange[] => compareAccess(had, has, ({ role }) => role === "credential");
  return old ? memo(sessionChanges(has), had, compute) : [];
}

const sessionChanges = cached((_after: Access) => new Map<Access, SourceChange[]>());
