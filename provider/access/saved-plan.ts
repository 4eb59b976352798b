// These functions check that a later plan, or an apply, grants no more than a saved plan approved.

import { MASK } from "../core/fields";
import { sortedBy } from "../core/json";
import { groupBy } from "../core/memo";
import { accessOf, type Source } from "./access";
import type { AccessChange } from "./compare";
import { addsAccess, compareAccess, sourceKey } from "./gains";
import { capabilityChange, coverageOf, type Grant, type GrantChange } from "./grants";
import { type Graph, isUnknownKey } from "./graph";
import { type Key, type Node, type NodeKind, targetsOf } from "./nodes";
import { ownGrants } from "./own-grants";
import { type Capabilities, capabilityLevel } from "./tools/capabilities";
import { grantsMore, type Level } from "./tools/table";

/** One source of a subject's access in which the plan approves a gain. */
export interface SavedSource {
  subject: Key;
  role: Source["role"];
  path: Key[];
  /** The capabilities before and after the plan. */
  before: Capabilities;
  after: Capabilities;
  /** Its other gains. */
  gains: Grant[];
  /** The subject is a deployment that the plan leaves paused, or with no schedule. */
  idle?: true;
}

/** Plain data, free of secrets, that goes into a saved plan. */
export interface SavedAccess {
  format: 1;
  sources: SavedSource[];
}

/** A gain that the saved plan did not approve. */
export interface Excess {
  kind: NodeKind;
  key: Key;
  name: string;
  change: AccessChange;
  /** The object that grants it, which may be the subject itself. */
  origin: Key;
}

export function saveAccess(before: Graph, after: Graph): SavedAccess {
  const sources = growingSources(before, after).map(({ node, had, has, gained }) => ({
    subject: node.key,
    role: has.role,
    path: has.path,
    before: had,
    after: has.capabilities,
    gains: gained.map(({ grant }) => withoutSecret(grant, has, after)).filter(({ code }) => code !== "capability"),
    ...(has.role === "self" && isIdle(node) && { idle: true as const }),
  }));
  // The order of the engine's steps varies, and the saved file should not.
  return { format: 1, sources: sortedBy(sources, (source) => `${source.subject} ${sourceKey(source)}`) };
}

const isIdle = (node: Node): boolean =>
  node.kind === "deployment" &&
  (node.paused || !(node.schedule ?? targetsOf(node.grants, "unknown").includes("schedule")));

/** A pinned version is read from the service, where a server's URL is plain even if the program keeps it secret. */
function withoutSecret(grant: Grant, { path }: Source, graph: Graph): Grant {
  const origin = graph.get(path.at(-1) ?? "");
  const isSecret = origin?.kind === "agent" && origin.setup.grants.some(({ host }) => host === MASK);
  return grant.code === "server" && isSecret ? { ...grant, value: "", host: undefined } : grant;
}

/**
 * Lists the gains from `before` to `after` that `saved` did not approve. Access that a subject keeps needs no approval.
 * `placeholders` gives, for each object that has been created since, its placeholder in the saved plan. With
 * `only`, no other object is judged.
 */
export function accessBeyond(
  saved: SavedAccess,
  before: Graph,
  after: Graph,
  placeholders: ReadonlyMap<Key, Key> = new Map(),
  only?: Key,
): Excess[] {
  const bySubject = groupBy(saved.sources, ({ subject }) => subject);

  return growingSources(before, after, only).flatMap(({ node, had, has, gained }) => {
    const { kind, key, name } = node;
    const approved = bySubject.get(placeholders.get(key) ?? key) ?? [];
    const plan = findSource(approved, has, placeholders) ?? sourceOfCreated(bySubject, approved, has, placeholders);
    const isApproved = approvalTest(plan?.gains ?? [], placeholders);
    // A plan that approved a schedule on a paused deployment, or an unpause with no schedule, has approved no run.
    const startsRuns = ({ field }: Grant): boolean =>
      plan?.idle === true && !isIdle(node) && (field === "schedule" || field === "paused");
    const grants = gained.filter(
      ({ grant }) =>
        grant.code !== "capability" && (startsRuns(grant) || !isApproved(withoutSecret(grant, has, after))),
    );
    const levels = levelsBeyond(had, has.capabilities, plan?.before ?? {}, plan?.after ?? {});
    return [...levels, ...grants].map((change) => ({
      kind,
      key,
      name,
      change: { ...change, via: has.via },
      origin: has.role === "self" ? key : has.path.at(-1)!,
    }));
  });
}

type Place = Pick<Source, "role" | "path">;

function findSource(approved: SavedSource[], has: Place, placeholders: ReadonlyMap<Key, Key>): SavedSource | undefined {
  // A credential's own path is its vault, whose id the saved plan may not have known.
  const isSame = (saved: Key, key: Key = ""): boolean =>
    saved === (placeholders.get(key) ?? key) || (has.role === "self" && isUnknownKey(saved) && placeholders.has(key));
  return approved.find(
    ({ role, path }) =>
      role === has.role && path.length === has.path.length && path.every((key, i) => isSame(key, has.path[i])),
  );
}

/** Where the saved plan had a reference to an object yet to be created, that object's own row says what it brings. */
function sourceOfCreated(
  bySubject: Map<Key, SavedSource[]>,
  approved: SavedSource[],
  { role, path }: Place,
  placeholders: ReadonlyMap<Key, Key>,
): SavedSource | undefined {
  if (!path.some((key) => placeholders.has(key)) || !approved.some((it) => it.path.some(isUnknownKey)))
    return undefined;
  const index = role === "credential" ? path.length - 1 : path.findLastIndex((key) => placeholders.has(key));
  const created = bySubject.get(placeholders.get(path[index]!) ?? path[index]!) ?? [];
  if (index === path.length - 1) return created.find((it) => it.role === "self");
  return findSource(created, { role, path: path.slice(index + 1) }, placeholders);
}

/**
 * Returns a test of whether the plan approved a grant. A grant whose target was unknown in the plan approves one grant of
 * an object that the plan has created: one unknown roster member approves one new member, and not two.
 */
function approvalTest(approved: Grant[], placeholders: ReadonlyMap<Key, Key>): (grant: Grant) => boolean {
  const covers = coverageOf(approved);
  let open = approved.filter(({ target }) => isUnknownKey(target));
  return (grant) => {
    if (covers({ ...grant, target: placeholders.get(grant.target) ?? grant.target })) {
      open = open.filter(({ code, target }) => code !== grant.code || target !== grant.target);
      return true;
    }
    if (!placeholders.has(grant.target)) return false;
    const index = open.findIndex(({ code }) => code === grant.code);
    if (index >= 0) return open.splice(index, 1).length > 0;
    return approved.some(
      ({ code, field, value }) => code === "unknown" && field === grant.field && value === "pending",
    );
  };
}

/** Levels are compared, and not lists of gains: dropping a `deny` under a newly granted `*` adds nothing to the list. */
function levelsBeyond(
  had: Capabilities,
  has: Capabilities,
  planBefore: Capabilities,
  planAfter: Capabilities,
): GrantChange[] {
  const names = new Set([had, has, planBefore, planAfter].flatMap(Object.keys));
  return [...names].flatMap((name): GrantChange[] => {
    const levelIn = (capabilities: Capabilities): Level => capabilityLevel(capabilities, name);
    const [from, to] = [levelIn(had), levelIn(has)];
    // The second test catches a grant that the plan took for existing, and that someone has revoked since.
    const isUnplanned = grantsMore(levelIn(planAfter), to) || grantsMore(from, levelIn(planBefore));
    return grantsMore(from, to) && isUnplanned ? [capabilityChange({ name, from, to })] : [];
  });
}

/**
 * Sessions come and go between a plan and its apply, so they are left out. A plan reaches them only through credentials
 * and environments, so those are compared with the plan as if they were subjects.
 */
function growingSources(
  before: Graph,
  after: Graph,
  only?: Key,
): { node: Node; had: Capabilities; has: Source; gained: GrantChange[] }[] {
  const sourcesOf = (graph: Graph, node: Node | undefined): readonly Source[] => {
    if (!node || node.kind === "session") return [];
    if (node.kind === "agent" || node.kind === "deployment") return accessOf(graph, node).sources;
    return [{ ...ownGrants(graph, node), role: "self", path: node.kind === "credential" ? [node.vault] : [], via: [] }];
  };
  const nodes = only === undefined ? after.nodes() : [after.get(only) ?? []].flat();
  return nodes.flatMap((node) => {
    const [had, has] = [sourcesOf(before, before.live(node.key)), sourcesOf(after, after.live(node.key))];
    const earlier = new Map(had.map((source) => [sourceKey(source), source.capabilities]));
    const gained = compareAccess({ sources: had }, { sources: has }).filter(addsAccess);
    return [...groupBy(gained, ({ source }) => source)].map(([source, changes]) => ({
      node,
      had: earlier.get(sourceKey(source)) ?? {},
      has: source,
      gained: changes.map(({ source: _source, redundant: _redundant, ...change }) => change),
    }));
  });
}
