// Finds the parts of a rules file that do nothing. Each may be a typing mistake that leaves something unguarded.

import type { Graph } from "../graph";
import { namedCapabilities, namesSecret } from "../queries";
import { vaultsByDisplayName } from "./checks";
import type { RuleScope } from "./exceptions";
import { hasLabels } from "./judge";
import type { Rule, RuleException, RuleSet, RulesReview } from "./types";

export interface Evidence {
  /** The graphs that were judged. With none, only a part was judged, and so nothing is called unused. */
  graphs: readonly Graph[];
  /** The exceptions that were found for a violation or a finding. */
  used: Iterable<RuleException | undefined>;
  /** Whether the command would have seen what the exception is about. */
  couldUse(exception: RuleException): boolean;
}

export function reviewRules(
  ruleSet: RuleSet,
  scope: Pick<RuleScope, "stack" | "today">,
  evidence: Evidence,
): RulesReview {
  const { file, rules, exceptions, knownStacks, unlockedTools } = ruleSet;
  const expired = exceptions.filter(({ expires }) => expires <= scope.today);
  if (evidence.graphs.length === 0) return { file, expired, unused: unlockedTools };

  const elsewhere = rules.filter(({ stacks }) => scope.stack !== undefined && stacks?.includes(scope.stack) === false);
  const used = new Set([...evidence.used, ...expired]);
  const idle = exceptions.filter(
    (it) => !used.has(it) && !elsewhere.some(({ name }) => name === it.rule) && evidence.couldUse(it),
  );
  const absentIn = absenceFinder(evidence.graphs);
  const unused = [
    ...unlockedTools,
    ...rules.flatMap((rule) => {
      const stacks = (rule.stacks ?? []).filter((name) => name !== scope.stack && !knownStacks.includes(name));
      const absent = [
        ...stacks.map((name) => `the stack ${name}, which has no Pulumi.${name}.yaml`),
        ...(elsewhere.includes(rule) ? [] : absentIn(rule)),
      ];
      return absent.map((what) => ({ line: rule.line, message: `The rule ${rule.name} names ${what}.` }));
    }),
    ...idle.map(({ line, rule, subject }) => ({
      line,
      message: `The exception to ${rule} for ${subject} matches nothing.`,
    })),
  ];
  return { file, expired, unused };
}

/** Gives a function that lists the servers, custom tools, secrets and labels which a rule names and no subject has. */
function absenceFinder(graphs: readonly Graph[]): (rule: Rule) => string[] {
  let named: Set<string> | undefined;
  const isNamed = (key: string): boolean =>
    (named ??= new Set(graphs.flatMap((graph) => [...namedCapabilities(graph)]))).has(key);
  const hasSecret = (wanted: string): boolean =>
    graphs.some((graph) => namesSecret(graph, wanted) || vaultsByDisplayName(graph).some(([name]) => name === wanted));
  const subjects = graphs.flatMap((graph) => graph.subjects());

  return (rule) => {
    const { can, holds } = rule.deny ?? {};
    const tools = [...(can ? [can] : []), ...(rule.require?.atMost ?? [])].flatMap((key) => {
      const server = /^mcp:([^/]+)\//.exec(key)?.[1];
      if (server) return isNamed(`mcp:${server}/*`) ? [] : `the MCP server ${server}, which no agent has`;
      return key.includes(":") && !isNamed(key) ? `the tool ${key}, which no agent has` : [];
    });
    const isLabelled = !rule.labels || subjects.some((subject) => hasLabels(rule, subject) !== false);
    return [
      ...new Set(tools),
      ...(holds === undefined || hasSecret(holds) ? [] : [`the secret ${holds}, which nothing has`]),
      ...(isLabelled ? [] : ["labels that no agent or deployment has"]),
    ];
  };
}

/** `plan` and `validate` make no findings, and see no object outside the stack. */
export const isAboutStack =
  ({ rules }: RuleSet, { addresses }: Pick<RuleScope, "addresses">) =>
  ({ rule, subject }: RuleException): boolean =>
    rules.some(({ name }) => name === rule) && (subject.includes("/") || addresses.has(subject));
