// Judges an access graph, or a change from one graph to another, by a rules file.

import { isMasked } from "../../core/fields";
import { jsonEqual, UNKNOWN } from "../../core/json";
import { groupBy, memo } from "../../core/memo";
import { type Access, accessOf, type Source } from "../access";
import { gains, sourceKey } from "../gains";
import { Graph } from "../graph";
import type { Key, Subject } from "../nodes";
import { type Breach, breachesOf, type Judged, labelOf, partialBreachesOf } from "./checks";
import { exceptionFor, isInForce, namesOf, ownersOf, type RuleScope } from "./exceptions";
import type { Rule, RuleSet, Violation } from "./types";

/** Lists the violations of these subjects, in their order. */
export function violationsIn(
  ruleSet: RuleSet,
  graph: Graph,
  scope: RuleScope,
  subjects: readonly Subject[] = graph.subjects(),
): Violation[] {
  const findBreaches = breachFinder(scope);
  return subjects.flatMap((subject) => {
    const judged = { graph, subject, access: accessOf(graph, subject) };
    return ruleSet.rules.flatMap((rule) => {
      const breaches = findBreaches(rule, judged);
      return breaches.length > 0 ? toViolation(ruleSet, rule, judged, breaches, scope) : [];
    });
  });
}

/** Lists the violations after a change. `isNew` marks those that the change adds or makes worse. */
export function violationsAfter(ruleSet: RuleSet, before: Graph, after: Graph, scope: RuleScope): Violation[] {
  const findBreaches = breachFinder(scope);
  const sessions = new Map<Access, Access>();
  const worse = new Map<Access, Map<Rule, boolean>>();
  return after.subjects().flatMap((subject) => {
    const old = before.live(subject.key) as Subject | undefined;
    let access = accessOf(after, subject);
    if (old && subject.kind === "session") {
      // A session keeps the agent and the environment that it began with. Only its vaults can change under it.
      const kept = accessOf(before, old);
      access = memo(sessions, kept, () => withCredentialsOf(kept, access));
    }
    const has = { graph: after, subject, access };
    return ruleSet.rules.flatMap((rule) => {
      const breaches = findBreaches(rule, has);
      if (breaches.length === 0) return [];
      const had = old && { graph: before, subject: old, access: accessOf(before, old) };
      const earlier = had && !mayBeNewlySelected(rule, old, subject) ? findBreaches(rule, had) : [];
      const known = memo(worse, access, () => new Map<Rule, boolean>());
      const isNew = earlier.length === 0 || memo(known, rule, () => worsens(rule, had!, has, earlier, breaches));
      return { ...toViolation(ruleSet, rule, has, breaches, scope), isNew };
    });
  });
}

/** Whether a label that was secret gets another value. It may have been one that the rule does not select. */
const mayBeNewlySelected = (rule: Rule, before: Subject, after: Subject): boolean =>
  hasLabels(rule, before) === undefined &&
  Object.keys(rule.labels ?? {}).some((key) => labelOf(before, key) !== labelOf(after, key));

/** Judges an object by its own settings. It follows no reference, so it needs no account. */
export function alone(subject: Subject): Judged {
  const graph = new Graph([subject]);
  return { graph, subject, access: { sources: accessOf(graph, subject).sources.slice(0, 1) } };
}

/**
 * Lists what a change to one object newly breaks by itself. With `onlyCertain` it leaves out what rests on a value that
 * is not known yet, for a caller that asks again once the value is known.
 */
export function ownViolations(
  ruleSet: RuleSet,
  change: { before?: Subject; after: Subject },
  scope: RuleScope,
  onlyCertain: boolean,
): Violation[] {
  const [had, has] = [change.before && alone(change.before), { ...alone(change.after), onlyCertain }];
  const findBreaches = breachFinder(scope);
  return ruleSet.rules.flatMap((rule) => {
    const breaches = onlyCertain && !hasLabels(rule, has.subject) ? [] : findBreaches(rule, has);
    if (breaches.length === 0) return [];
    const earlier = had ? findBreaches(rule, had) : [];
    if (earlier.length > 0 && !worsens(rule, had!, has, earlier, breaches)) return [];
    return toViolation(ruleSet, rule, has, breaches, scope);
  });
}

const withCredentialsOf = (own: Access, other: Access): Access => ({
  sources: [
    ...own.sources.filter(({ role }) => role !== "credential"),
    ...other.sources.filter(({ role }) => role === "credential"),
  ],
});

/** Gives a function that judges a subject if the rule selects it. Equal sessions share their access, and are judged once. */
function breachFinder(scope: RuleScope): (rule: Rule, judged: Judged) => Breach[] {
  const ofSessions = new Map<Access, Map<Rule, Breach[]>>();
  return (rule, judged) => {
    if (!selects(rule, judged, scope)) return [];
    if (judged.subject.kind !== "session") return breachesOf(rule, judged);
    const known = memo(ofSessions, judged.access, () => new Map<Rule, Breach[]>());
    return memo(known, rule, () => breachesOf(rule, judged));
  };
}

/** A session has the stack and the labels of its deployment and of its agent. */
function selects(rule: Rule, { graph, subject }: Judged, scope: RuleScope): boolean {
  const { kinds, stacks, labels } = rule;
  if (kinds && !kinds.includes(subject.kind)) return false;
  if (!stacks && !labels) return true;
  const owners = subject.kind === "session" ? ownersOf(subject).flatMap((key) => graph.get(key) ?? []) : [];
  return (owners.length > 0 ? (owners as Subject[]) : [subject]).some((owner) => {
    // An object that no stack marks counts as part of the stack that is being judged.
    const stack = owner.managedBy?.split("/").at(-1) ?? scope.stack;
    return (!stacks || stack === undefined || stacks.includes(stack)) && hasLabels(rule, owner) !== false;
  });
}

/** Gives `undefined` if that depends on a label whose value is not known. */
export function hasLabels({ labels = {} }: Rule, subject: Subject): boolean | undefined {
  const others = Object.entries(labels).flatMap(([key, wanted]) =>
    labelOf(subject, key) === wanted ? [] : labelOf(subject, key),
  );
  if (others.length === 0) return true;
  return others.every((value) => value === UNKNOWN || isMasked(value)) ? undefined : false;
}

/** A violation gets worse if the subject gains something that the rule is about. So a change that only narrows never does. */
function worsens(rule: Rule, had: Judged, has: Judged, earlier: Breach[], breaches: Breach[]): boolean {
  // A model and a metadata key are no grants, so they are compared by name.
  const isByName = ({ check }: Breach): boolean => check === "models" || check === "metadata";
  const isNew = (it: Breach): boolean =>
    !earlier.some(({ check, name, via }) => jsonEqual([check, name, via], [it.check, it.name, it.via]));
  if (breaches.some((it) => isByName(it) && isNew(it))) return true;
  return partialBreachesOf(rule, { ...has, access: gainedPart(had.access, has.access) }).some((it) => !isByName(it));
}

/** Gives the part of `after` that `before` lacks. */
function gainedPart(before: Access, after: Access): Access {
  const gained = gains(before, after);
  const bySource = groupBy(gained, ({ source }) => sourceKey(source));
  const newVaults = new Set<Key | undefined>(
    gained.flatMap(({ grant }) => (grant.code === "vault" ? grant.target : [])),
  );
  const sources = after.sources.flatMap((source): Source | Source[] => {
    const grants = (bySource.get(sourceKey(source)) ?? []).map(({ grant }) => grant);
    if (grants.length === 0 && !(source.role === "vault" && newVaults.has(source.path[0]))) return [];
    // A gained `*` must not cover a tool that either side names, since that tool is a gain only if it is listed as one.
    const old = before.sources.find((it) => sourceKey(it) === sourceKey(source));
    const named = Object.keys({ ...old?.capabilities, ...source.capabilities }).map((key) => [key, "deny"] as const);
    const levels = grants
      .filter(({ code }) => code === "capability")
      .map(({ target, value }) => [target, value] as const);
    return { ...source, capabilities: Object.fromEntries([...named, ...levels]), grants };
  });
  return { sources };
}

function toViolation(ruleSet: RuleSet, rule: Rule, judged: Judged, breaches: Breach[], scope: RuleScope): Violation {
  const { graph, subject } = judged;
  const [first] = breaches as [Breach];
  const reasons = breaches.map(({ text, via }) => text + (via.length > 0 ? `, through ${via.join(" > ")}` : ""));
  const names = namesOf(graph, subject, scope);
  const exception = exceptionFor(ruleSet, rule.name, names.all);
  return {
    ...{ rule: rule.name, line: rule.line, subject: subject.key, kind: subject.kind, name: subject.name },
    path: [subject.name, ...first.via, ...(first.name ? [first.name] : [])],
    reasons: [...new Set(reasons)],
    excepted: isInForce(exception, scope.today),
    ...(exception && { exception }),
    exceptionSubject: names.best,
  };
}
