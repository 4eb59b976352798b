// These functions say what a change to a resource means. The provider's messages and the reports both use them.
import { reportedPath, type Review, reviewChange, type ReviewContext } from "../access/review";
import { applyChanges, type Change, changePath, declaredPaths, diffSpecs } from "../core/changes";
import type { Spec } from "../core/fields";
import type { Kind } from "../kinds/kind";
import { type PriorRecord, type ResourceRecord, secretFields } from "./record";

/** What a caller knows beyond the records. */
export interface ReviewOptions {
  /** More fields to treat as secret, such as those that `additionalSecretOutputs` names. */
  secretFields?: readonly string[];
  /** Replaces the record's own list of the agents that its pins follow. */
  followedIds?: readonly string[];
  nameOf?: ReviewContext["nameOf"];
}

/** Gives the scope and the secrets with which to compare the desired spec with an object. */
export function reviewContext(
  kind: Kind,
  { spec, header }: ResourceRecord,
  prior?: PriorRecord,
  options: ReviewOptions = {},
): ReviewContext {
  const old = prior?.header;
  return {
    declared: [...declaredPaths(kind.fields, spec), ...(old?.declared ?? [])],
    ignored: header.ignore ?? [],
    nameOf: options.nameOf,
    secret: [...secretFields(header), ...secretFields(old ?? {}), ...(options.secretFields ?? [])],
    // A pin that only now begins to follow may jump over versions that nobody reviews.
    follows: (options.followedIds ?? header.follows ?? []).filter((id) => !old || old.follows?.includes(id)),
  };
}

/**
 * Says what applying the desired record does. It is compared with the old outputs and not the old inputs, so that
 * granting again what someone revoked in the console shows too. Without a prior record, the object is new.
 */
export function reviewApply(kind: Kind, desired: ResourceRecord, prior?: PriorRecord, options?: ReviewOptions): Review {
  const context = reviewContext(kind, desired, prior, options);
  if (prior) return reviewChange(kind, prior.spec, desired.spec, context);
  // A create ignores nothing, and its ordinary fields need no mention.
  return { ...reviewChange(kind, {}, desired.spec, { ...context, ignored: [], isNew: true }), rotated: [], other: [] };
}

/** Says what applying the desired record does to an adopted object. Write-only secrets are not among the changes. */
export function reviewAdoption(
  kind: Kind,
  desired: ResourceRecord,
  live: Spec,
  options?: ReviewOptions,
): Review & { overwritesSecret: boolean } {
  const context = reviewContext(kind, desired, undefined, options);
  const secrets = diffSpecs(kind.fields, live, desired.spec, context).filter((c) => kind.remote.writesSecret?.(c));
  const ignored = [...context.ignored, ...secrets.map(changePath)];
  return { ...reviewChange(kind, live, desired.spec, { ...context, ignored }), overwritesSecret: secrets.length > 0 };
}

/** Says what others did to an object since a record was applied to it. */
export function reviewDrift(kind: Kind, applied: ResourceRecord, live: Spec, options?: ReviewOptions): Review {
  const context = reviewContext(kind, applied, undefined, { ...options, followedIds: [] });
  return reviewChange(kind, withoutDrift(kind, applied, live), live, context);
}

/** The live spec as it would be if nobody had edited it. What the program leaves open stays, since it is no drift. */
export function withoutDrift(kind: Kind, applied: ResourceRecord, live: Spec): Spec {
  const repairs = diffSpecs(kind.fields, live, applied.spec, reviewContext(kind, applied));
  return applyChanges(kind.fields, live, repairs, [applied.spec]);
}

/** Gives the paths of some changes as a message may show them. */
export function reportedPaths(kind: Kind, changes: Change[], { secret }: Pick<ReviewContext, "secret">): string[] {
  return [...new Set(changes.map((change) => reportedPath(kind.fields, change, secret)))];
}

export const OVERWRITES_SECRET = "overwrites the live secret";
export const ADOPTS_UNKNOWN = "adopts an object that is not known until the apply";

/** Joins the parts of a summary, leaving out the empty ones. */
export const joinClauses = (...parts: string[]): string => parts.filter(Boolean).join("; ");

/** The first key of the leaves that list the secret variables in a field. */
export const SECRET_VARIABLES = "secretVariables";

/** By argument, the names of the secret config keys in it. */
type SecretVariables = Partial<Record<string, string[]>>;

/** A file may name any secret of the stack's config. Putting one into a prompt or a URL hands it over, so that widens. */
export function secretVariableGains(
  before: SecretVariables = {},
  after: SecretVariables = {},
): { field: string; summary: string }[] {
  return Object.entries(after).flatMap(([field, names = []]) =>
    names
      .filter((name) => !before[field]?.includes(name))
      .map((name) => ({ field, summary: `gains the secret variable ${name} in ${field}` })),
  );
}

/** Says in a preview's line which secret variables a resource newly has. */
export const describeSecretVariables = (desired: ResourceRecord, prior?: ResourceRecord): string =>
  joinClauses(
    ...secretVariableGains(prior?.header.secretVariables, desired.header.secretVariables).map((it) => it.summary),
  );
