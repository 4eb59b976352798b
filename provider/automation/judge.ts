import { type Capabilities, compareCapabilities } from "../model/capabilities";
import { type Change, leaveIgnored } from "../model/changes";
import type { Spec } from "../model/fields";
import {
  asObject,
  asText,
  isObject,
  type JsonObject,
  omit,
  partsOf,
  pick,
  same,
  stableJson,
  UNKNOWN,
} from "../model/json";
import { type Grant, type Review, widens } from "../model/review";
import { summarize } from "../model/summary";
import type { Kind, Observed } from "../kinds/kind";
import { contextOf, reviewAdoption, reviewApply } from "../runtime/assess";
import { controlsOf, specOf } from "../runtime/state";
import { noDetails, textsOf } from "./difference";
import type { Step } from "./events";
import { kindOf, nameOf } from "./names";
import type { PlannedChange } from "./types";
import { holdsSecret } from "./values";

type Action = PlannedChange["action"];

/** How a grant's target shows a value that only the apply will tell. */
export const UNKNOWN_TARGET = "[unknown]";
export const ADOPTED_AS_IS = "stays as it is";

/** What one step of the engine means. `adopted` is the live object, for a create that takes one over. */
export function judge(step: Step, action: Action, adopted?: Observed, secrets: string[] = []): PlannedChange {
  const kind = kindOf(step.type);
  const id = adopted?.id ?? step.old?.id;
  const change = { ...nameOf(step), ...(id && { id }), action: adopted ? "adopt" : action, unknown: [] };
  const ending = endingOf(step, action, kind);
  if (!kind || !step.new) {
    const keys = step.diffs?.length ? `changes ${step.diffs.join(", ")}` : "";
    return { ...change, ...noDetails(), summary: sentence(keys, ending) || "is another provider's" };
  }
  const details = reviewStep(kind, step, adopted, secrets);
  const plain = adopted ? ADOPTED_AS_IS : !step.old ? `is a new ${kind.noun}` : "changes only Pulumi's record of it";
  return { ...change, ...details, summary: sentence(details.summary, ending) || plain };
}

const sentence = (...clauses: string[]): string => clauses.filter(Boolean).join("; ");

function endingOf({ old }: Step, action: Action, kind: Kind | undefined): string {
  if (action !== "delete" && action !== "replace") return "";
  if (old?.retainOnDelete)
    return `${action === "replace" ? "is replaced" : "leaves the stack"}, and the object is kept`;
  const archived = kind && controlsOf(kind, old?.outputs ?? {}).onDelete === "archive";
  const verb = action === "replace" ? "replaced" : archived ? "archived" : "deleted";
  return `is ${verb}${kind?.holds ? `, and loses ${kind.holds}` : ""}`;
}

type Details = Pick<PlannedChange, "summary" | "widens" | "capabilities" | "grants" | "texts" | "unknown">;

function reviewStep(kind: Kind, step: Step, adopted: Observed | undefined, secrets: string[]): Details {
  const held = adopted ? { ...adopted.spec, capabilities: kind.capabilities?.(adopted.spec) } : step.old?.outputs;
  const { inputs, outputs, hidden } = visibleSides(kind, step.new?.inputs ?? {}, held, step.diffs);
  const seen = adopted ? reviewAdoption(kind, inputs, specOf(kind, outputs ?? {})) : reviewApply(kind, inputs, outputs);

  // A secret that is also unknown shows only as a secret. The capabilities, which are never secret, give it away.
  const unknown = seen.unknown.filter((field) => !hidden.includes(field) || inputs.capabilities === UNKNOWN);
  // With either side hidden, a kind cannot tell how a field moves.
  const masked = seen.changes.filter(
    ({ field }) => hidden.includes(field) && kind.granting?.includes(field) && !unknown.includes(field),
  );
  const isTold = (field: string): boolean => masked.some((change) => change.field === field);
  const before = asObject(held?.capabilities) as Capabilities;
  const after = capabilitiesAfter(kind, inputs, outputs, hidden) ?? before;
  const review: Review = {
    ...seen,
    capabilities: compareCapabilities(before, after),
    grants: [...seen.grants.filter(({ change }) => !isTold(change.field)), ...masked.map(maskedGrant)],
    unknown,
    other: seen.other.filter((path) => !isTold(path)),
  };
  return {
    summary: summarize(review),
    widens: widens(review),
    capabilities: { before, after, changes: review.capabilities },
    grants: review.grants.map((grant) => reported(grant, inputs)),
    texts: held ? textsOf(review.changes, hidden, secrets) : [],
    unknown: review.unknown,
  };
}

/**
 * Events mask secrets, but the engine has compared them, and names the keys that differ. A secret field that it does
 * not name is dropped from both sides. Any other becomes unknown, which never passes for harmless.
 */
function visibleSides(
  kind: Kind,
  inputs: JsonObject,
  outputs: JsonObject | undefined,
  diffs: string[] | undefined,
): { inputs: JsonObject; outputs?: JsonObject; hidden: string[] } {
  // The engine also blanks a config secret inside a plain text, after which two different texts may read the same.
  const blanked = (field: string): boolean =>
    diffs?.includes(field) === true &&
    same(inputs[field], outputs?.[field]) &&
    stableJson([inputs[field]]).includes("[secret]");
  const hidden = Object.keys(kind.fields).filter((f) => holdsSecret([inputs[f], outputs?.[f]]) || blanked(f));
  const changed = hidden.filter((field) => !outputs || !diffs?.length || diffs.includes(field));
  const visible = (side: JsonObject): JsonObject => ({
    ...omit(side, hidden),
    ...Object.fromEntries(changed.map((f) => [f, holdsSecret(side[f]) || blanked(f) ? UNKNOWN : side[f]])),
  });
  return { inputs: visible(inputs), outputs: outputs && visible(outputs), hidden };
}

function capabilitiesAfter(
  kind: Kind,
  inputs: JsonObject,
  outputs: JsonObject | undefined,
  hidden: string[],
): Capabilities | undefined {
  const known = (value: unknown): Capabilities | undefined => (isObject(value) ? (value as Capabilities) : undefined);
  if (hidden.some((field) => kind.granting?.includes(field))) return known(inputs.capabilities);
  const held = specOf(kind, outputs ?? {});
  const spec = outputs ? leaveIgnored(specOf(kind, inputs), held, contextOf(kind, inputs)) : specOf(kind, inputs);
  // One unknown field must not hide what the known ones grant.
  const unknown = Object.keys(spec).filter((field) => spec[field] === UNKNOWN);
  const certain: Spec = { ...omit(spec, unknown), ...pick(held, unknown) };
  return known(kind.capabilities?.(spec)) ?? known(kind.capabilities?.(certain));
}

const maskedGrant = (change: Change): Grant => ({
  change: { ...change, to: change.to === UNKNOWN ? undefined : change.to },
  verb: "changes",
  subject: `${change.field}, which ${change.to === UNKNOWN ? "is" : "was"} secret and may grant anything`,
});

function reported({ change: { field, to }, verb, subject }: Grant, inputs: JsonObject): Details["grants"][number] {
  const grant = { field, summary: `${verb} ${subject}` };
  if (to === undefined) return grant;
  const text = stableJson(to);
  const target = JSON.parse(text.replaceAll(UNKNOWN, UNKNOWN_TARGET)) as unknown;
  // Entries whose ids are unknown all share one leaf, so only a count tells one new member from two.
  const unknowns = partsOf(inputs[field]).filter((part) => asText(part) === UNKNOWN).length;
  return { ...grant, target, ...(text.includes(UNKNOWN) && { unknowns }) };
}
