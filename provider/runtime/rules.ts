// The provider's part in the rules. Under plain `pulumi` it judges each resource by itself. Under `plan` and `apply` the
// command judges the whole account, and the provider passes on what its redacted records lack.
import type { Subject } from "../access";
import { hostOfUrl } from "../access/hosts";
import { scopeOf } from "../access/rules/exceptions";
import { ownViolations } from "../access/rules/judge";
import { blocks, describeRemedy, describeViolations } from "../access/rules/wording";
import { readServers } from "../access/tools/toolbox";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import { asObject, hasUnknown, isEmpty, omit, withoutEmpty } from "../core/json";
import { desiredNode } from "../kinds/node";
import { markerStack } from "../kinds/observe";
import { hasToken } from "../records/redact";
import type { StepRecord } from "../records/types";
import type { HiddenInput } from "../state/hidden-input";
import { type Job, warn } from "./run";

interface Change {
  /** The object's id, if it exists. */
  id?: string;
  before?: Spec;
  after: Spec;
}

/** Throws if the change adds or worsens a violation that no exception covers. */
export async function refuseViolations(job: Job, { owner }: HiddenInput, { id, before, after }: Change): Promise<void> {
  const { kind, run, name } = job;
  if (run.gate || !["agent", "deployment"].includes(kind.node.kind)) return;
  const ruleSet = await run.rules();
  if (!ruleSet) return;

  const key = id ?? owner;
  const nodeOf = (spec: Spec): Subject => desiredNode(kind, { key, name }, spec) as Subject;
  const scope = scopeOf(markerStack(owner), [[key, `${kind.node.kind}s/${name}`]]);
  // The engine asks again in the update, with the values that a preview does not know.
  const violations = ownViolations(
    ruleSet,
    { before: before && nodeOf(before), after: nodeOf(after) },
    scope,
    hasUnknown(after),
  );
  const sentences = (some: typeof violations): string[] =>
    describeViolations(some, ruleSet.file).map(({ lines: [rule, ...how] }) => `It ${rule}: ${how.join("; ")}.`);
  warn(job, ...sentences(violations.filter(({ excepted }) => excepted)));

  const refused = violations.filter(blocks);
  if (refused.length === 0) return;
  const { sentence, entries } = describeRemedy(refused, ruleSet.file);
  throw new UserError(
    [...sentences(refused), `Change the ${kind.noun}.`, sentence, ...entries.map((it) => it.trim())].join(" "),
  );
}

/** Rules read these fields, besides those that bear on access. */
export const FIELDS_FOR_RULES = ["model", "metadata", "displayName"];

/** `plain` has the specs of `record` before they were redacted, and `liveMetadata` all the keys of the live object. */
export function factsForRules(
  record: StepRecord,
  plain: Pick<StepRecord, "before" | "after">,
  liveMetadata: unknown,
): Pick<StepRecord, "otherLabels" | "secretHosts"> {
  const hostsIn = (spec?: Spec): Record<string, string> =>
    Object.fromEntries(readServers(spec?.mcpServers).map(({ name, url }) => [name, hostOfUrl(url)]));
  const hasSecretUrl = hasToken([record.before?.mcpServers, record.after?.mcpServers]);
  const others = omit(asObject(liveMetadata), Object.keys(asObject(plain.before?.metadata)));
  return withoutEmpty({
    otherLabels: isEmpty(others) ? undefined : others,
    secretHosts: hasSecretUrl ? { before: hostsIn(plain.before), after: hostsIn(plain.after) } : undefined,
  });
}
