// Judges a plan by the rules file.
import type { Graph, Key, Node, ResourceAccess } from "../../access";
import { scopeOf } from "../../access/rules/exceptions";
import { violationsAfter } from "../../access/rules/judge";
import { isAboutStack, reviewRules } from "../../access/rules/review";
import type { RuleSet } from "../../access/rules/types";
import type { GraphReader } from "../../account/graph";
import { UserError } from "../../core/errors";
import { jsonEqual } from "../../core/json";
import { printable } from "../../core/text";
import { addressOf } from "../../files/load/layout";
import { substitute } from "../../records/placeholders";
import type { Engine, ExportedState } from "../engine/engine";
import { findKindByType, resourceName } from "../engine/names";
import type { PlanReport } from "../types";
import { type AccessGraphs, type Footprint, graphsOf } from "./graphs";
import type { PlannedObject } from "./objects";

export interface PlanRules {
  ruleSet: RuleSet;
  /** As `<project>/<stack>`. */
  stack: string;
  /** By id, the addresses in the state. A plan with targets has no record of the other resources. */
  addresses: [Key, string][];
}

export async function rulesOfStack(engine: Engine, ruleSet: RuleSet): Promise<PlanRules> {
  const [project, stack, state] = await Promise.all([engine.projectName(), engine.stackName(), engine.exportState()]);
  return { ruleSet, stack: `${project}/${stack}`, addresses: addressesIn(state) };
}

function addressesIn({ resources = [] }: ExportedState): [Key, string][] {
  return resources.flatMap(({ urn, id = "", type, external }): [Key, string][] => {
    const kind = external ? undefined : findKindByType(type);
    return kind ? [[id, addressOf(kind, resourceName({ urn, type: "" }).name)]] : [];
  });
}

/** Another model or label changes no access, but may make a subject outside the stack break a rule. */
export function changesModelOrLabels({ objects }: Footprint): boolean {
  const read = (node: Node): unknown[] => ["labels" in node && node.labels, node.kind === "agent" && node.setup.models];
  return objects.some(({ live, written }) => live && written && !jsonEqual(read(live), read(written)));
}

/** Adds what the stack's own subjects refer to, for a plan that reads nothing else. Lone agents need no request. */
export const readReferences = (footprint: Footprint, reader: GraphReader, known?: Graph): Promise<Graph> =>
  reader.complete(graphsOf(footprint, known).before, ["agent", "environment", "vault"]);

/** A subject that could not be listed may break a rule by what an object that it uses gains. Nobody uses a new object yet. */
export function refuseUnseenViolations(
  { ruleSet }: PlanRules,
  objects: PlannedObject[],
  comparison: ReadonlyMap<Key, ResourceAccess>,
  warnings: string[],
): void {
  const isInUse = ({ live, kind }: PlannedObject): boolean => live !== undefined || kind.node.kind === "credential";
  const widening = objects.filter((it) => isInUse(it) && comparison.get(it.key)?.widens);
  if (widening.length === 0 && !changesModelOrLabels({ objects, ended: [] })) return;
  const problem = `The plan cannot be judged by ${ruleSet.file}, since it may reach what could not be listed.`;
  throw new UserError(
    [...warnings, `${problem} Plan again. A change that only narrows is not held up.`].map(printable).join("\n"),
  );
}

/** Gives the violations of the stack's own subjects, and those that the plan adds to any other. It is not masked. */
export function judgePlan(
  { ruleSet, stack, addresses }: PlanRules,
  objects: PlannedObject[],
  { before, after }: AccessGraphs,
  isPartial: boolean,
): Pick<PlanReport, "violations" | "rules"> {
  const planned = objects.map(({ key, kind, name }) => [key, addressOf(kind, name)] as const);
  const scope = scopeOf(stack, [...addresses, ...planned]);
  const found = violationsAfter(ruleSet, before, after, scope);
  const own = new Set(objects.map(({ key }) => key));
  const secretIds = objects
    .filter(({ record }) => record.hasSecretId)
    .map(({ key, record }) => [key, record.urn] as const);
  const evidence = {
    graphs: isPartial ? [] : [after],
    used: found.map(({ exception }) => exception),
    couldUse: isAboutStack(ruleSet, scope),
  };
  return {
    violations: substitute(
      found.filter(({ isNew, subject }) => isNew === true || own.has(subject)),
      Object.fromEntries(secretIds),
    ),
    rules: reviewRules(ruleSet, scope, evidence),
  };
}
