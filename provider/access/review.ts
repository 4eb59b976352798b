// A review says what a change to one object means, without following its references.
// The access model decides what widens.
import { applyChanges, type Change, changePath, diffSpecs, keepIgnoredFields, type Scope } from "../core/changes";
import { type Fields, known, MASK, type Spec } from "../core/fields";
import { UNKNOWN, type Unknown } from "../core/json";
import { capabilityChange, changeKey, diffGrants, isDefaultNetwork, NO_GRANTS, unknownGrant } from "./grants";
import type { Grant, GrantChange, GrantSet } from "./grants";
import { unreadName } from "./graph";
import type { Key, Node, NodeFacts } from "./nodes";
import { ownGrants } from "./own-grants";
import { describeChanges, type Tense } from "./sentences";
import { type Capabilities, type CapabilityChange, compareCapabilities, isGain } from "./tools/capabilities";

export interface ReviewContext extends Scope {
  /** The fields that contain a secret. */
  secret: readonly string[];
  /** The ids of this stack's agents that pins follow. Those agents' own changes are reviewed instead of the pins. */
  follows: readonly string[];
  /** The object does not exist yet. */
  isNew?: boolean;
  /** Gives the name of an object that the spec refers to. Without it, objects go by their ids. */
  nameOf?: (key: Key) => string;
}

/** The part of a kind that says what a change means. */
export interface Reviewable {
  fields: Fields;
  node: { fields?: readonly string[]; build(facts: NodeFacts, spec: Spec): Node };
  access?: { capabilities?: (spec: Spec) => Capabilities | Unknown };
}

/** A gain or a loss that is not a capability's level, with the leaf that makes it, if one does by itself. */
export interface ReviewedGrant extends GrantChange {
  change?: Change;
}

export interface Review {
  /** Every leaf that differs. Its values may be secret. */
  changes: Change[];
  capabilities: CapabilityChange[];
  grants: ReviewedGrant[];
  /** The fields that bear on access and are not known yet. */
  unknown: string[];
  /** The secrets that get a new value, as in "its secret". */
  rotated: string[];
  /** The remaining changes, mostly as paths. */
  other: string[];
}

export const widens = ({ capabilities, grants, unknown }: Review): boolean =>
  capabilities.some(isGain) || grants.some(({ direction }) => direction === "gain") || unknown.length > 0;

/** Gives what an object may do, which is nothing for a kind with no tools, and while its tools are unknown. */
export const knownCapabilities = ({ access }: Reviewable, spec: Spec): Capabilities =>
  known(access?.capabilities?.(spec)) ?? {};

/** Reviews the change from `before` to `desired`. A new object is reviewed against `{}`. */
export function reviewChange(kind: Reviewable, before: Spec, desired: Spec, context: ReviewContext): Review {
  const target = keepIgnoredFields(desired, before, context);
  const changes = diffSpecs(kind.fields, before, target, context);
  const result: Review = { changes, capabilities: [], grants: [], unknown: [], rotated: [], other: [] };
  if (changes.length === 0) return result;

  const [had = {}, has = {}] = [before, target].map((spec) => kind.access?.capabilities?.(spec));
  // Prior capabilities are unknown only when they are secret. They count as empty, so every new one is a gain.
  if (has !== UNKNOWN) result.capabilities = compareCapabilities(had === UNKNOWN ? {} : had, has);

  const accessChanges = changes.filter(({ field }) => kind.node.fields?.includes(field));
  result.unknown = accessChanges.filter(({ leaf, to }) => leaf === "" && to === UNKNOWN).map(({ field }) => field);
  const { grants, explained } = compareGrants(kind, before, target, accessChanges, context);
  result.grants = grants
    .filter(({ grant }) => !result.unknown.includes(grant.field))
    .map((each) => concealSecrets(kind.fields, each, context.secret));

  for (const change of changes) {
    if (explained.has(change) || result.unknown.includes(change.field)) continue;
    const field = kind.fields[change.field];
    if (change.leaf !== "" && field?.showsAsCapability?.(change.from, change.to, result.capabilities)) continue;
    const rotated = field?.rotates?.(change);
    if (rotated) result.rotated.push(rotated);
    else result.other.push(describeLeaf(kind.fields, change, context));
  }
  return { ...result, rotated: [...new Set(result.rotated)], other: [...new Set(result.other)] };
}

/** Gives the spec after the changes. What they leave alone stays as it is: an ignored field, or a pin that the service set. */
export function specAfter(fields: Fields, before: Spec, desired: Spec, changes: readonly Change[]): Spec {
  // Entries whose ids are unknown share one leaf, so such a field is taken whole.
  const isWhole = ({ leaf, from, to }: Change): boolean =>
    leaf.includes(UNKNOWN) || (leaf === "" && (from === UNKNOWN || to === UNKNOWN));
  const whole = new Set(changes.filter(isWhole).map(({ field }) => field));
  const byLeaf = changes.filter(({ field }) => !whole.has(field));
  const base = { ...before, ...Object.fromEntries([...whole].map((field) => [field, desired[field]])) };
  return applyChanges(fields, base, byLeaf, [before, desired]);
}

/** Asks the model what all the changes grant, and then which of them each leaf makes. */
function compareGrants(
  kind: Reviewable,
  before: Spec,
  desired: Spec,
  changes: Change[],
  { follows, isNew, nameOf = unreadName }: ReviewContext,
): { grants: ReviewedGrant[]; explained: Set<Change> } {
  const explained = new Set<Change>();
  if (changes.length === 0) return { grants: [], explained };
  const grantsAfter = (some: Change[]): GrantSet => {
    const node = kind.node.build({ key: "", name: "", follows }, specAfter(kind.fields, before, desired, some));
    return { ...NO_GRANTS, grants: ownGrants({ nameOf }, node).grants };
  };
  let had = isNew ? undefined : grantsAfter([]);
  const grants: ReviewedGrant[] = diffGrants(had ?? NO_GRANTS, grantsAfter(changes)).filter(
    (each) => !(isNew && isDefaultNetwork(each)),
  );
  for (const change of grants.length > 0 ? changes : []) {
    const own = new Set(diffGrants((had ??= grantsAfter([])), grantsAfter([change])).map(changeKey));
    if (own.size > 0) explained.add(change);
    for (const each of grants) if (own.has(changeKey(each))) each.change ??= change;
  }
  return { grants, explained };
}

/** Hides the names and values that a grant takes from a secret field. */
function concealSecrets<T extends GrantChange>(fields: Fields, change: T, secret: readonly string[]): T {
  const { field } = change.grant;
  if (!secret.includes(field) || fields[field]?.mask || change.grant.code === "unknown") return change;
  const conceal = (grant: Grant): Grant =>
    fields[field]?.publicNames && grant.code !== "host"
      ? grant
      : { ...grant, name: MASK, value: ["", "*", "Infinity", "latest"].includes(grant.value) ? grant.value : MASK };
  const { grant, counterpart } = change;
  return { ...change, grant: conceal(grant), counterpart: counterpart && conceal(counterpart) };
}

/** Many leaves are named after the id of an object. This puts its name there. */
export const withNamedLeaf = (change: Change, nameOf = unreadName): Change => ({
  ...change,
  leaf: change.leaf.replace(/^[a-z]+_\w+/, (id) => nameOf(id)),
});

function describeLeaf(fields: Fields, change: Change, { secret, nameOf }: ReviewContext): string {
  const named = withNamedLeaf(change, nameOf);
  const name = mayShowLeaf(fields, change, secret) ? ` ${named.leaf}` : "";
  return fields[change.field]?.describe?.(change.to, name) ?? reportedPath(fields, named, secret);
}

/** Inside a secret field, a leaf's name may itself be the secret. */
const mayShowLeaf = (fields: Fields, { field, leaf }: Change, secret: readonly string[]): boolean =>
  leaf !== "" && !leaf.includes(UNKNOWN) && (!secret.includes(field) || fields[field]?.publicNames === true);

/** Gives a change's path as a message may show it. */
export const reportedPath = (fields: Fields, change: Change, secret: readonly string[]): string =>
  mayShowLeaf(fields, change, secret) ? changePath(change) : change.field;

/** Summarizes in one line, widening first: `gains Bash (runs unasked); Write now asks; loses WebFetch; changes system`. */
export function summarize(review: Partial<Review>, tense: Tense = "present"): string {
  const { capabilities = [], grants = [], unknown = [], rotated = [], other = [] } = review;
  const access = [
    ...unknown.map((field) => ({ direction: "gain" as const, grant: unknownGrant(field, "pending") })),
    ...capabilities.map(capabilityChange),
    ...grants,
  ];
  const clause = (present: string, past: string, objects: string[]): string[] =>
    objects.length > 0 ? [`${tense === "present" ? present : past} ${objects.join(", ")}`] : [];
  return [
    ...describeChanges(access, tense),
    ...clause("rotates", "rotated", rotated),
    ...clause("changes", "changed", other),
  ].join("; ");
}
