// An exception covers its own subject and that subject's sessions, and nothing else that reaches it.

import { cached, groupBy } from "../../core/memo";
import type { Graph } from "../graph";
import type { Key, SessionNode, Subject } from "../nodes";
import type { RuleException, RuleSet } from "./types";

/** For which stack, and on which day, subjects are judged. */
export interface RuleScope {
  project?: string;
  /** Without it, a rule for any stack applies to the objects that no stack marks. */
  stack?: string;
  /** The addresses of the stack's own objects, by key. */
  addresses: ReadonlyMap<Key, string>;
  /** As in `2027-03-31`. */
  today: string;
}

export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export const isInForce = (exception: RuleException | undefined, today: string): boolean =>
  exception !== undefined && today < exception.expires;

/** `stack` is `<project>/<stack>`. */
export function scopeOf(stack: string | undefined, addresses: Iterable<readonly [Key, string]>): RuleScope {
  const [project, name] = stack?.split("/") ?? [];
  const normalized = [...addresses].map(([key, address]) => [key, address.normalize("NFC")] as const);
  return { project, stack: name, addresses: new Map(normalized), today: dayOf(Date.now()) };
}

/** Gives the deployment that started a session, if one did, and then its agent. */
export const ownersOf = ({ deployment, setup }: SessionNode): Key[] => [
  ...(deployment ? [deployment] : []),
  setup.agent.agent,
];

/**
 * Gives all that an exception may name to cover a subject, and the best of those. Another stack's state is not read, so
 * an object of another stack of the project has its name in its address.
 */
export function namesOf(graph: Graph, subject: Subject, scope: RuleScope): { all: string[]; best: string } {
  const addressOf = (key: Key): string | undefined => {
    const { kind, name, managedBy } = graph.get(key) ?? {};
    const { project, stack } = scope;
    const isOfOtherStack = managedBy?.startsWith(project ? `${project}/` : "") && managedBy !== `${project}/${stack}`;
    return scope.addresses.get(key) ?? (isOfOtherStack ? `${kind}s/${name}` : undefined);
  };
  const owners = subject.kind === "session" ? ownersOf(subject) : [subject.key];
  const all = owners.flatMap((key) => [addressOf(key) ?? key, key]);
  return { all: [...all, subject.key], best: all[0]! };
}

const indexOf = cached(({ exceptions }: RuleSet) => groupBy(exceptions, ({ rule, subject }) => `${rule} ${subject}`));

/** Gives the exception that ends last among those for a rule, or a finding's code, and any of the names. It may have expired. */
export function exceptionFor(ruleSet: RuleSet, rule: string, names: readonly string[]): RuleException | undefined {
  const found = names.flatMap((name) => indexOf(ruleSet).get(`${rule} ${name}`) ?? []);
  return found.find(({ expires }) => found.every((other) => other.expires <= expires));
}
