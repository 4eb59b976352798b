// These functions hold a later plan, or an apply, to the access that a saved plan showed.

import { MASK } from "../fields";
import { sortedBy } from "../json";
import { groupBy } from "../memo";
import { type Capabilities, capabilityLevel } from "../permissions/capabilities";
import { grantsMore, type Level } from "../permissions/table";
import { accessOf, type Source } from "./access";
import type { AccessChange } from "./compare";
import { compareAccess, sourceKey } from "./gains";
import { capabilityChange, coverageOf, type Grant, type GrantChange } from "./grants";
import { type Graph, isUnknownKey } from "./graph";
import { type Key, type Node, type NodeKind, targetsOf } from "./nodes";
import { ownGrants } from "./own-grants";

/** One source of a subject's access in which the plan shows a gain. */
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

/** A gain that the saved plan did not show. */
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
 * Lists the gains from `before` to `after` that `saved` did not show as gains. Access that a subject keeps needs no showing.
 * `standIns` gives, for each object that has been created since, the key that stood for it in the saved plan. With
 * `only`, no other object is judged.
 */
export function accessBeyond(
  saved: SavedAccess,
  before: Graph,
  after: Graph,
  standIns: ReadonlyMap<Key, Key> = new Map(),
  only?: Key,
): Excess[] {
  const bySubject = groupBy(saved.sources, ({ subject }) => subject);

  return growingSources(before, after, only).flatMap(({ node, had, has, gained }) => {
    const { kind, key, name } = node;
    const shown = bySubject.get(standIns.get(key) ?? key) ?? [];
    const plan = findSource(shown, has, standIns) ?? sourceOfCreated(bySubject, shown, has, standIns);
    const wasShown = shownIn(plan?.gains ?? [], standIns);
    // A schedule that was shown paused, or an unpause that was shown with no schedule, allows no run by itself.
    const startsRuns = ({ field }: Grant): boolean =>
      plan?.idle === true && !isIdle(node) && (field === "schedule" || field === "paused");
    const grants = gained.filter(
      ({ grant }) => grant.code !== "capability" && (startsRuns(grant) || !wasShown(withoutSecret(grant, has, after))),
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

function findSource(shown: SavedSource[], has: Place, standIns: ReadonlyMap<Key, Key>): SavedSource | undefined {
  // A credential's own path is its vault, whose id the saved plan may not have known.
  const isSame = (saved: Key, key: Key = ""): boolean =>
    saved === (standIns.get(key) ?? key) || (has.role === "self" && isUnknownKey(saved) && standIns.has(key));
  return shown.find(
    ({ role, path }) =>
      role === has.role && path.length === has.path.length && path.every((key, i) => isSame(key, has.path[i])),
  );
}

/** Where the saved plan showed a reference to an object yet to be created, that object's own row says what it brings. */
function sourceOfCreated(
  bySubject: Map<Key, SavedSource[]>,
  shown: SavedSource[],
  { role, path }: Place,
  standIns: ReadonlyMap<Key, Key>,
): SavedSource | undefined {
  if (!path.some((key) => standIns.has(key)) || !shown.some((it) => it.path.some(isUnknownKey))) return undefined;
  const index = role === "credential" ? path.length - 1 : path.findLastIndex((key) => standIns.has(key));
  const created = bySubject.get(standIns.get(path[index]!) ?? path[index]!) ?? [];
  if (index === path.length - 1) return created.find((it) => it.role === "self");
  return findSource(created, { role, path: path.slice(index + 1) }, standIns);
}

/**
 * Returns a test of whether the plan approved a grant. A grant whose target was unknown in the plan approves one grant of
 * an object that the plan has created: one unknown roster member approves one new member, and not two.
 */
function shownIn(shown: Grant[], standIns: ReadonlyMap<Key, Key>): (grant: Grant) => boolean {
  const covers = coverageOf(shown);
  let open = shown.filter(({ target }) => isUnknownKey(target));
  return (grant) => {
    if (covers({ ...grant, target: standIns.get(grant.target) ?? grant.target })) {
      open = open.filter(({ code, target }) => code !== grant.code || target !== grant.target);
      return true;
    }
    if (!standIns.has(grant.target)) return false;
    const index = open.findIndex(({ code }) => code === grant.code);
    if (index >= 0) return open.splice(index, 1).length > 0;
    return shown.some(({ code, field, value }) => code === "unknown" && field === grant.field && value === "pending");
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
 * and environments, which are therefore held to the plan as if they were subjects.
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
    const gained = compareAccess({ sources: had }, { sources: has }).filter(({ direction }) => direction === "gain");
    return [...groupBy(gained, ({ source }) => source)].map(([source, changes]) => ({
      node,
      had: earlier.get(sourceKey(source)) ?? {},
      has: source,
      gained: changes.map(({ source: _source, redundant: _redundant, ...change }) => change),
    }));
  });
}
