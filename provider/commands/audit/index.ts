import { Graph, parseHost, parseSecretName } from "../../access";
import { namesSecret } from "../../access/queries";
import { scopeOf } from "../../access/rules/exceptions";
import type { RuleSet } from "../../access/rules/types";
import { GraphReader } from "../../account/graph";
import { matchName, pickByName, suggestName } from "../../account/names";
import type { QoderClient } from "../../api/client";
import { UserError } from "../../core/errors";
import { sortedBy } from "../../core/json";
import { count } from "../../core/render";
import { withMasking } from "../../core/secret-texts";
import { compareWithLock, inAccount, secretsOf, surveyAccounts, type Target, type TargetAccount } from "../coverage";
import { auditExitCode, auditReport } from "./report";
import { judgeAudit } from "./rules";
import type { AuditReport, AuditSettings } from "./types";
import { findUnused } from "./usage";

interface AuditedAccount {
  api: QoderClient;
  reader: GraphReader;
  graph: Graph;
}

/** Reads all of each account, and reports on them. It never writes. */
export function auditAccounts(target: Target, settings: AuditSettings = {}, ruleSet?: RuleSet): Promise<AuditReport> {
  return withMasking(secretsOf(target), () => readReport(target, settings, ruleSet));
}

async function readReport(target: Target, settings: AuditSettings, ruleSet?: RuleSet): Promise<AuditReport> {
  const { can, unasked, reaches, failOn, usage, onProgress } = settings;
  // A host or a secret's name of the wrong form is refused before anything is read.
  if (reaches !== undefined) parseHost(reaches);
  let holds = settings.holds === undefined ? undefined : parseSecretName(settings.holds);

  const read = async (account: TargetAccount): Promise<AuditedAccount> => {
    const { api } = account;
    const reader = new GraphReader(api, (read) => onProgress?.(`Reading the account: ${count(read, "object")}`), {
      skipScratch: true,
    });
    return { api, reader, graph: withStackObjects(await reader.readAccount(), account, target.stack) };
  };
  const survey = await surveyAccounts(target, settings, read);
  const { readings } = survey;
  // A secret in a vault that nothing mounts is no typo, though nobody holds it.
  const isKnown = (name: string): boolean => readings.some(({ graph }) => namesSecret(graph, name));
  if (holds !== undefined && !isKnown(holds)) {
    for (const reading of readings) reading.graph = await reading.reader.withEveryCredential(reading.graph);
    if (!isKnown(holds)) holds = idInStack(holds, target);
  }

  const coverage = await survey.coverage();
  const unread = readings.flatMap(({ account, reader }) => inAccount(account, reader.unread));
  coverage.unread.push(...sortedBy(unread, ({ part }) => part));
  const report = auditReport(readings, { can, unasked, reaches, holds }, coverage);
  for (const { api, graph, account } of usage === undefined ? [] : readings) {
    const subjects = report.subjects.filter((subject) => subject.account === account);
    const unused = await findUnused(api, graph, subjects, usage!, onProgress);
    report.findings = report.findings.concat(unused.findings);
    report.unread.push(...inAccount(account, unused.unread));
  }
  const addresses = target.accounts.flatMap(({ objects }) => objects.map(({ id, address }) => [id, address] as const));
  const graphs = readings.map(({ graph }) => graph);
  const judged = judgeAudit(report, graphs, scopeOf(target.stack, addresses), {
    ruleSet,
    hasUsage: usage !== undefined,
  });
  const { warnings } = compareWithLock(target, report.query.can === undefined ? [] : [report.query.can]);
  return { ...judged, ...(warnings.length > 0 && { warnings }), passed: auditExitCode(judged, failOn) === 0 };
}

/** Gives the id of the stack's vault or credential with this stem or address. Any other name is refused later, with the choices. */
function idInStack(given: string, { accounts }: Target): string {
  const own = accounts
    .flatMap(({ objects }) => objects)
    .filter(({ kind }) => ["vault", "credential"].includes(kind.node.kind));
  if (matchName(given, own).length > 0) return pickByName(given, own, { noun: "object" }).id;
  const suggestion = suggestName(given, own);
  if (suggestion) throw new UserError(`No secret, vault or credential has that name or id. ${suggestion}`);
  return given;
}

/** An adoption writes no marker, so only the state says that such an object is the stack's. */
function withStackObjects(graph: Graph, { objects }: TargetAccount, stack: string | undefined): Graph {
  const unmarked = new Set(objects.map(({ id }) => id).filter((id) => !graph.get(id)?.managedBy));
  if (unmarked.size === 0) return graph;
  const nodes = graph.all.map((node) => (unmarked.has(node.key) ? { ...node, managedBy: stack } : node));
  return new Graph(nodes, graph.listed);
}
