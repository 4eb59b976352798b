// Adds the violations of the rules to an audit, and marks the findings that an exception covers.
import type { Graph, Subject } from "../../access";
import { exceptionFor, isInForce, namesOf, type RuleScope } from "../../access/rules/exceptions";
import { violationsIn } from "../../access/rules/judge";
import { reviewRules } from "../../access/rules/review";
import type { RuleException, RuleSet } from "../../access/rules/types";
import { groupBy } from "../../core/memo";
import type { AuditFinding, AuditReport } from "./types";

export function judgeAudit(
  report: AuditReport,
  graphs: readonly Graph[],
  scope: RuleScope,
  { ruleSet, hasUsage }: { ruleSet?: RuleSet; hasUsage: boolean },
): AuditReport {
  const graphOf = (id: string): Graph => graphs.find((graph) => graph.get(id))!;
  const findings = report.findings.map((finding): AuditFinding => {
    const graph = graphOf(finding.subject);
    const { all, best } = namesOf(graph, graph.get(finding.subject) as Subject, scope);
    const exception = ruleSet && exceptionFor(ruleSet, finding.code, all);
    return {
      ...finding,
      ...(isInForce(exception, scope.today) && { excepted: true }),
      ...(exception && { exception }),
      exceptionSubject: best,
    };
  });
  if (!ruleSet) return { ...report, findings };

  const violations = [...groupBy(report.subjects, ({ id }) => graphOf(id))].flatMap(([graph, subjects]) =>
    violationsIn(
      ruleSet,
      graph,
      scope,
      subjects.map(({ id }) => graph.get(id) as Subject),
    ),
  );
  // `drift --account` uses the exceptions for unmanaged objects of the other kinds.
  const couldUse = ({ rule, subject }: RuleException): boolean =>
    rule === "unmanaged" ? /^(agent|dep)/.test(subject) : rule !== "unused" || hasUsage;
  const isWhole = report.unread.length === 0 && report.subjects.length === report.checked;
  const used = [...violations, ...findings].map(({ exception }) => exception);
  const rules = reviewRules(ruleSet, scope, { graphs: isWhole ? graphs : [], used, couldUse });
  return { ...report, findings, violations, rules };
}
