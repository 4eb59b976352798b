// These functions turn a step into its redacted record, and submit that to the gate: a plan keeps it, and an update checks it.
import { reviewChange, specAfter } from "../access/review";
import { type Change, diffSpecs, dropUndeclared, type Scope } from "../core/changes";
import { MASK, recordedOnlyNames, type Spec } from "../core/fields";
import { hasUnknown, isEmpty, jsonEqual, type JsonObject, omit, pick, stableJson, withoutEmpty } from "../core/json";
import type { Kind, Observed } from "../kinds/kind";
import { currentVersion } from "../kinds/references";
import { changedLeaves, splitLeaf } from "../records/leaves";
import { versionPlaceholder } from "../records/placeholders";
import { hasToken, redactor, secrecyOf } from "../records/redact";
import type { Leaf, StepRecord } from "../records/types";
import { hasExpectedMarker, type PriorRecord, readControls, type ResourceRecord, secretFields } from "../state/record";
import { reviewContext, SECRET_VARIABLES } from "../state/review";
import { findClash } from "./collisions";
import type { Gate } from "./gate";
import type { Target } from "./keep-drift";
import { compareFiles } from "./local-content";
import { spelledWildcards } from "./lock";
import { withCaughtUpPins } from "./pins";
import type { Baseline } from "./read";
import { withoutRevertedEdits } from "./reverts";
import { factsForRules, FIELDS_FOR_RULES } from "./rules";
import type { Job } from "./run";

/** A step with its values in plain. */
interface Step extends Pick<StepRecord, "action" | "before" | "after" | "withoutEdits" | "beforeFailure" | "kept"> {
  /** The object that exists, or that the state names. */
  object?: Observed;
  baseline?: Baseline;
}

/** Submits a create, a replacement, or the adoption of an object that is not known yet. */
export async function submitCreate(job: Job, gate: Gate, owner: string): Promise<void> {
  const { record } = gate.declarationOf(owner);
  const baseline = gate.baselineOf(owner);
  const after = record.spec;
  if (!baseline) return submit(job, gate, owner, { action: record.controls.adoptId ? "adopt" : "create", after });
  const { prior, isGone } = baseline;
  if (isGone)
    return submit(job, gate, owner, { action: "create", after, beforeFailure: prior.spec, object: prior, baseline });
  gate.refuseIfEditedSincePlan(job, prior);
  return submit(job, gate, owner, { action: "replace", after, ...historyOf(job, baseline, record) });
}

/** Submits a step that keeps its object, whether or not it changes it. */
export function submitUpdate(
  job: Job,
  gate: Gate,
  baseline: Baseline,
  target: Target,
  changes: Change[],
): Promise<void> {
  const { prior, isGone } = baseline;
  const kept = isGone ? "was archived or deleted" : target.kept;
  const after = changes.length > 0 ? specAfter(job.kind.fields, prior.spec, target.spec, changes) : undefined;
  const history = after ? historyOf(job, baseline, target) : { before: prior.spec, object: prior, baseline };
  return submit(job, gate, target.header.owner, { action: "update", after, kept, ...history });
}

/** What an adoption aims at. `withoutEdits` is the object without the edits since its import that this reverts. */
export type AdoptionTarget = Target & Pick<Step, "withoutEdits">;

export function submitAdoption(job: Job, gate: Gate, live: Observed, target: AdoptionTarget): Promise<void> {
  const { kind } = job;
  const { spec: desired, header, kept } = target;
  const approved = gate.approvedFor(gate.declarationOf(header.owner).urn);
  if (approved?.action === "adopt" && !approved.id) return submitCreate(job, gate, header.owner);
  const scope = reviewContext(kind, target);
  const before = managedPart(kind, live.spec, scope);
  const after = specAfter(kind.fields, before, desired, diffSpecs(kind.fields, before, desired, scope));
  const withoutEdits = target.withoutEdits && managedPart(kind, target.withoutEdits, scope);
  return submit(job, gate, header.owner, { action: "adopt", before, after, withoutEdits, kept, object: live });
}

/** Gives the check that `write` makes before each attempt. After a conflict, the object is not the one that `diff` saw. */
export function writeApproval(
  job: Job,
  owner: string,
  scope: Scope,
): ((current: Spec, next: Spec) => void) | undefined {
  const { kind, run } = job;
  const { gate } = run;
  const approved = gate?.approvedFor(gate.declarationOf(owner).urn);
  // The plan showed no value of an object that it did not know.
  if (!gate || !approved?.id) return undefined;
  return (current, next) => {
    const [before, after] = [current, next].map((spec) => managedPart(kind, spec, scope));
    const action = approved.action === "adopt" ? "adopt" : "update";
    const record = toRecord(job, gate, owner, { action, before, after, baseline: gate.baselineOf(owner) });
    gate.approve(job, { ...record, id: approved.id });
  };
}

/** Leaves out other people's metadata. */
const managedPart = ({ fields }: Kind, spec: Spec, scope: Scope): Spec =>
  dropUndeclared(fields, spec, scope, (field) => !field.filled);

/** Says what the object is now, and how it came to differ from what was last applied. */
function historyOf(job: Job, baseline: Baseline, desired: ResourceRecord): Omit<Step, "action"> {
  const { kind, run } = job;
  const { prior } = baseline;
  const step = { before: prior.spec, object: prior, baseline };
  const applied = run.notes.resource(desired.header.owner).applied?.spec;
  if (!applied) return step;
  const { unfinished } = prior.header;
  return {
    ...step,
    withoutEdits: withoutRevertedEdits(kind, withCaughtUpPins(job, applied, desired, prior.spec), prior, desired),
    beforeFailure: unfinished && { ...omit(prior.spec, unfinished), ...pick(applied, unfinished) },
  };
}

async function submit(job: Job, gate: Gate, owner: string, step: Step): Promise<void> {
  const record = toRecord(job, gate, owner, step);
  if (gate.isPlanning) {
    const facts = factsForRules(record, step, step.baseline?.liveMetadata ?? step.object?.spec.metadata);
    return gate.send({ step: { ...(await withPlanDetails(job, gate, owner, step, record)), ...facts } });
  }
  // Under `replaceOnChanges` the engine turns this update into a replacement, which is checked next. If it does not,
  // `write` refuses the update.
  const planned = gate.approvedFor(record.urn);
  if (record.action === "update" && step.after && planned?.action === "replace" && !planned.uncertain) return;
  gate.approve(job, record);
  const approved = gate.approvedFor(record.urn)!;
  // The state cannot tell what a live secret was when the plan read it, so any edit since then counts as one to the secret.
  const wasRead = approved.isStale === true || record.action === "adopt";
  if (wasRead && !jsonEqual(revisionOf(approved), revisionOf(record)) && overwritesSecret(job.kind, record)) {
    gate.refuse(
      job,
      `overwrites a secret value, and the ${job.kind.noun} was changed after the plan was made`,
      record.urn,
    );
  }
  // The final report needs the record only where a value was unknown, or the step may do less than planned.
  if (approved.action !== "same" && (approved.before || hasUnknown(approved.after))) gate.send({ step: record });
}

const revisionOf = ({ version, updatedAt }: StepRecord): unknown => version ?? updatedAt;

const overwritesSecret = (kind: Kind, record: StepRecord): boolean =>
  changedLeaves(kind, record).some(({ from }) => stableJson([from]).includes(MASK));

function toRecord({ kind, run }: Job, gate: Gate, owner: string, step: Step): StepRecord {
  const { urn, record: declared, references } = gate.declarationOf(owner);
  const { header } = declared;
  const { object, baseline, kept } = step;
  const stored = baseline?.stored;
  const secret = [header, stored?.header ?? {}].flatMap(secretFields);
  const secrecy = secrecyOf(
    kind,
    { declared, applied: run.notes.resource(owner).applied },
    secret,
    header.secretOutputs,
  );
  const redact = redactor(kind, secrecy);
  const shown = (spec?: Spec): Spec | undefined => spec && redact(omit(spec, recordedOnlyNames(kind.fields)));

  const details = withoutEmpty({
    settings: changedSettings(kind, declared, stored, secret),
    secrecy: stored && changedSecrecy(declared, stored),
    renamedFrom: stored && stored.header.owner !== owner ? stored.header.name : undefined,
  });
  const isSame = step.action === "update" && !step.after && isEmpty(details);
  const accessFields = [...(kind.node.fields ?? []), ...FIELDS_FOR_RULES, kind.remote.parent?.field ?? ""];
  // The order matters: `before` must get the same tokens whatever the step writes.
  const before = shown(isSame ? pick(step.before ?? {}, accessFields) : step.before);
  const [after, withoutEdits, beforeFailure] = [step.after, step.withoutEdits, step.beforeFailure].map(shown);
  const { version, updatedAt } = object?.computed ?? {};
  return {
    ...{ urn, type: kind.type, account: run.api.fingerprint(), action: isSame ? "same" : step.action },
    ...{ id: object?.id, before, after, withoutEdits, beforeFailure, version, updatedAt },
    ...details,
    ...withoutEmpty({ kept, references, follows: header.follows }),
    ...(step.action === "adopt" && secret.includes("adoptId") && { hasSecretId: true }),
    ...(baseline?.isStale && { isStale: true, recordedVersion: stored?.computed.version }),
    ...(step.action === "replace" && gate.mayStayTheSame(urn) && { uncertain: true }),
  };
}

/** Lists the changes to the arguments and options that only steer the provider. */
function changedSettings(
  kind: Kind,
  declared: ResourceRecord,
  stored: PriorRecord | undefined,
  secret: string[],
): Leaf[] {
  const settingsOf = ({ controls, header }: ResourceRecord): JsonObject => ({
    ...controls,
    ignoreChanges: header.ignore,
    [SECRET_VARIABLES]: header.secretVariables ?? {},
  });
  // A new resource's row says already that it adopts.
  const from = stored
    ? settingsOf(stored)
    : { ...readControls(kind, pick({ ...declared.controls }, ["adoptId"])), [SECRET_VARIABLES]: {} };
  return splitLeaf({ path: [], from, to: settingsOf(declared) }).map((leaf) =>
    secret.includes(leaf.path[0] ?? "") ? { ...leaf, from: leaf.from && MASK, to: leaf.to && MASK } : leaf,
  );
}

function changedSecrecy({ spec, header }: ResourceRecord, stored: PriorRecord): Record<string, boolean> {
  const [was, is] = [stored.header, header].map(secretFields) as [string[], string[]];
  const isSettled = (field: string): boolean =>
    field in spec && field in stored.spec && !hasUnknown(header.secret?.[field]);
  const changed = [...was, ...is].filter((field) => was.includes(field) !== is.includes(field) && isSettled(field));
  return Object.fromEntries(changed.map((field) => [field, is.includes(field)]));
}

/** Adds what only a report needs, and notes the versions that stay, for the resources that pin them. */
async function withPlanDetails(
  job: Job,
  gate: Gate,
  owner: string,
  step: Step,
  record: StepRecord,
): Promise<StepRecord> {
  const { kind } = job;
  const { action, before, after, object, baseline } = step;
  const { content, record: declared } = gate.declarationOf(owner);
  const writes = after !== undefined && (!before || action === "replace" || !jsonEqual(before, after));
  // Rewriting the ownership marker, as a rename does, adds a version too.
  const keepsMarker =
    kind.fixedMarker === true ||
    (object?.marker ?? owner) === owner ||
    (baseline && !hasExpectedMarker(baseline.prior));
  if (object && !writes && keepsMarker)
    gate.knownValues.set(versionPlaceholder(record.urn), currentVersion(kind, object));
  if (!after || !writes) return record;

  const context = { ...reviewContext(kind, declared, baseline?.prior), declared: "all" as const, ignored: [] };
  const hidden = (field: string): boolean => hasToken([record.before?.[field], record.after?.[field]]);
  const gains =
    before && Object.keys(kind.fields).some(hidden) ? reviewChange(kind, before, after, context).grants : [];
  const secretGains = gains.filter(({ direction, grant }) => direction === "gain" && hidden(grant.field));
  const [files, clash] = await Promise.all([
    content && before?.contentHash !== after.contentHash ? compareFiles(job, content, before && object) : undefined,
    findClash(job, owner, after, before && object),
  ]);
  return {
    ...record,
    ...withoutEmpty({ wildcards: spelledWildcards(job, before, after) }),
    ...withoutEmpty({ files, clash, secretGains: [...new Set(secretGains.map(({ grant }) => grant.field))] }),
  };
}
