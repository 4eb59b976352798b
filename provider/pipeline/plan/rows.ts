// Turns records and removals into the rows of a report. Nothing here reads anything.
import { type AccessChange, describeChanges, type Graph, type ResourceAccess } from "../../access";
import { capabilityChange, isDefaultNetwork } from "../../access/grants";
import { knownCapabilities, type Review, reviewChange, summarize } from "../../access/review";
import { describeSetting } from "../../access/sentences";
import type { Capabilities } from "../../access/tools/capabilities";
import { describeWildcards } from "../../access/tools/lock";
import { changePath, EVERYTHING } from "../../core/changes";
import type { Spec } from "../../core/fields";
import { hasUnknown, jsonEqual, omit, UNKNOWN, withoutEmpty } from "../../core/json";
import * as read from "../../core/readers";
import type { Masker } from "../../core/secret-texts";
import type { Kind } from "../../kinds/kind";
import type { Leaf } from "../../records/types";
import {
  ADOPTS_UNKNOWN,
  joinClauses,
  OVERWRITES_SECRET,
  SECRET_VARIABLES,
  secretVariableGains,
} from "../../state/review";
import { noDetails } from "../report/difference";
import type { PlannedChange, RevertedEdit } from "../types";
import { affects } from "./effects";
import { grantsOf, reachedSubjects } from "./grants";
import { maskValues } from "./masking";
import { leavesOf, type PlannedObject } from "./objects";
import type { PlannedRecord } from "./preview";
import { describeRemoval, type PlannedRemoval } from "./removals";
import { describeUsers } from "./users";
import { describeLeaves } from "./value-lines";

export interface RowContext {
  after: Graph;
  /** Gives the name of the object that an id or a placeholder refers to, if it is one. */
  nameOf: (key: string) => string | undefined;
  mask: Masker;
  /** What the resource does to access in the whole graph. */
  access?: ResourceAccess;
  /** What happens to the object that the resource has now, or had under another name. */
  removal?: PlannedRemoval;
}

const reviewOf = (
  { kind, follows }: PlannedObject,
  before: Spec | undefined,
  after: Spec,
  { after: graph }: RowContext,
): Review =>
  reviewChange(kind, before ?? {}, after, {
    ...EVERYTHING,
    secret: [],
    follows,
    isNew: !before,
    nameOf: (key) => graph.nameOf(key),
  });

/** Gives nothing for a resource that stays as it is. */
export function describeObject(object: PlannedObject, context: RowContext): PlannedChange | undefined {
  const { kind, record } = object;
  const { urn, before, uncertain, files, wildcards } = record;
  if (record.action === "same" && !record.options?.length) return undefined;
  const { access, removal, mask } = context;
  const review = reviewOf(object, before, object.after ?? before ?? {}, context);
  const changes = (access?.changes ?? []).filter((change) => before ?? !isDefaultNetwork(change));
  // The graph has a placeholder for each secret, so only the provider could tell that a secret budget was raised.
  const secretGains = (record.secretGains ?? [])
    .filter((field) => !changes.some(({ direction, grant }) => direction === "gain" && grant.field === field))
    .map((field) => ({ field, summary: `gains more through a secret value in ${field}` }));
  for (const {
    path: [key, field = ""],
    from,
    to,
  } of record.settings ?? []) {
    if (key === SECRET_VARIABLES)
      secretGains.push(...secretVariableGains({ [field]: read.texts(from) }, { [field]: read.texts(to) }));
  }

  // Deleting one resource and adopting its object with another is a rename.
  const isRenamedByAdoption = removal?.fate === "renamed" && removal.cause === "delete";
  const action = record.action === "same" || isRenamedByAdoption ? "update" : record.action;
  const noop = record.action === "adopt" && before !== undefined && jsonEqual(before, record.after);
  const leaves = maskValues(leavesOf(kind, record), mask);
  const wording = describeInWords(object, context, {
    review,
    changes,
    leaves,
    oldName: isRenamedByAdoption ? removal.resource.name : record.renamedFrom,
    secretGains: secretGains.map(({ summary }) => summary),
  });
  const capabilitiesOf = (spec?: Spec): Capabilities => (spec ? knownCapabilities(kind, spec) : {});
  const pathsOf = (status: string): string[] =>
    (files ?? []).filter((it) => it.status === status).map(({ path }) => path);
  const reverts = revertedEdit(object, context);
  return {
    ...{ urn, type: kind.type, name: object.name },
    ...withoutEmpty({ parent: record.parent, id: record.hasSecretId || action === "create" ? undefined : record.id }),
    ...(before && record.version !== undefined && { version: record.version }),
    action,
    ...wording,
    widens: (access?.widens ?? false) || secretGains.length > 0,
    capabilities: {
      before: capabilitiesOf(before),
      after: capabilitiesOf(object.after ?? before),
      changes: review.capabilities,
    },
    grants: [...grantsOf(changes), ...secretGains],
    leaves,
    unknown: unknownFields(kind, record, changes),
    ...(access?.reaches.length && { reaches: reachedSubjects(access, context.after) }),
    ...(affects(object, "code") && { changesCode: true }),
    ...(affects(object, "prompt") && { changesPrompt: true }),
    ...(files && { files: { added: pathsOf("added"), changed: pathsOf("changed"), removed: pathsOf("removed") } }),
    ...(wildcards && { wildcards }),
    ...(uncertain && { uncertain }),
    ...(action === "replace" && record.isStale && { stateIsBehind: true }),
    ...(noop && { noop }),
    ...(reverts && { reverts }),
  };
}

interface Findings {
  review: Review;
  changes: AccessChange[];
  leaves: Leaf[];
  oldName?: string;
  secretGains: string[];
}

/** `summary` names the fields that change, in one line. `lines` and `texts` give their values. */
function describeInWords(
  object: PlannedObject,
  context: RowContext,
  { review, changes, leaves, oldName, secretGains }: Findings,
): Pick<PlannedChange, "summary" | "lines" | "texts"> {
  const { kind, name, key, record } = object;
  const { action, before, settings = [], options = [] } = record;
  const { removal, after } = context;
  const overwritesSecret = action === "adopt" && before && review.changes.some((it) => kind.remote.writesSecret?.(it));
  const rotations = before && review.rotated.length > 0 ? [`rotates ${review.rotated.join(", ")}`] : [];
  const clauses = [
    ...(oldName !== undefined && oldName !== name ? [`is renamed from ${oldName}`] : []),
    ...(action === "adopt" && !before ? [ADOPTS_UNKNOWN] : []),
    ...describeChanges(changes),
    ...secretGains,
    ...(overwritesSecret ? [OVERWRITES_SECRET] : rotations),
    ...Object.entries(record.secrecy ?? {}).map(([field, is]) => `${field} ${is ? "becomes" : "stops being"} secret`),
  ];
  const fate = removal?.cause === "replace" && action === "replace" ? [describeRemoval(removal, record.uncertain)] : [];
  const fieldsOf = (some: Leaf[]): string[] => [...new Set(some.map(({ path }) => path[0] ?? ""))];
  const named = [...review.other, ...fieldsOf([...settings, ...options])].filter((it) => it !== SECRET_VARIABLES);
  // A replaced object and its successor have one key, so the review finds no change in a reference to it.
  const other = !before ? [] : named.length + clauses.length > 0 ? named : fieldsOf(leaves);
  const unchanged = action === "adopt" ? "stays as it is" : "moves to another place in the program";
  const summary =
    joinClauses(...clauses, summarize({ other }), ...fate) || (before ? unchanged : `is a new ${kind.noun}`);

  const granting = new Set(changes.filter(({ via }) => via.length === 0).map(({ grant }) => grant.field));
  const { lines: values, texts } = describeLeaves(object, leaves, granting, context);
  const first = clauses.length + fate.length > 0 || (before && values.length > 0) ? [...clauses, ...fate] : [summary];
  // The other rows do not repeat that they reach a new deployment, so its own row says what it all comes to.
  const setting = before ? [] : describeSetting(after, key);
  const lines = [
    ...new Set([
      ...first,
      ...describeWildcards(record.wildcards),
      ...values,
      ...setting,
      ...describeUsers(object, after),
    ]),
  ];
  return { summary, lines, texts };
}

/** What a resource's own fields do to access, for a step that no graph was built for. */
export function ownAccess(object: PlannedObject, context: RowContext): AccessChange[] {
  const { capabilities, grants } = reviewOf(object, object.record.before, object.after ?? {}, context);
  return [...capabilities.map(capabilityChange), ...grants].map((change) => ({ ...change, via: [] }));
}

/** Lists the fields in which a value that is not known until the apply may grant anything. */
function unknownFields({ references = [] }: Kind, { after = {} }: PlannedRecord, changes: AccessChange[]): string[] {
  const pending = changes.filter(({ direction, grant, via }) => {
    const isUnknown = grant.code === "unknown" ? grant.value === "pending" : grant.target.startsWith(UNKNOWN);
    return direction === "gain" && via.length === 0 && isUnknown;
  });
  const parents = references.map(({ path }) => path).filter((path) => hasUnknown(after[path]));
  return [...new Set([...pending.map(({ grant }) => grant.field), ...parents])];
}

function revertedEdit(object: PlannedObject, context: RowContext): RevertedEdit | undefined {
  const { id, action, before, withoutEdits, version, updatedAt, finishesReplacement } = object.record;
  if (action === "create" && id && !finishesReplacement) {
    return { summary: "was archived or deleted", revision: id, paths: [], capabilities: [] };
  }
  if (!withoutEdits || !before) return undefined;
  const review = reviewOf({ ...object, follows: [] }, withoutEdits, before, context);
  const paths = [...new Set(review.changes.map(changePath))].sort();
  const summary = summarize(review, "past") || `changed ${paths.join(", ")}`;
  return { summary, revision: String(version ?? updatedAt ?? ""), paths, capabilities: review.capabilities };
}

/** `created` are the plan's new objects, one of which may be this one under a new name. */
export function describeDelete(
  removal: PlannedRemoval,
  created: PlannedObject[],
  { access, after }: RowContext,
): PlannedChange {
  const { kind, resource, prior, applied, parent, fate } = removal;
  const summary = describeRemoval(removal);
  const content = (spec: Spec = {}): Spec => omit(spec, [kind.inputs.nameField ?? "", "bytesHash"]);
  const twin = created.find(
    ({ record }) => record.type === kind.type && jsonEqual(content(record.after), content(applied.spec)),
  );
  const hint =
    twin && fate === "removed"
      ? [
          `${twin.name} is created with the same content. If that is a rename, add \`aliases: [${resource.name}]\` to it`,
        ]
      : [];
  // What a parent contains, such as a memory, is read without anything naming it. Removing it has an effect by itself.
  const changesPrompt =
    fate === "removed" && kind.remote.parent && Object.values(kind.fields).some((field) => field.affects?.prompt);
  return {
    ...resource,
    ...(parent && { parent }),
    id: prior.id,
    action: "delete",
    summary,
    lines: [summary, ...hint],
    leaves: [],
    unknown: [],
    ...noDetails(),
    ...(access?.reaches.length && { reaches: reachedSubjects(access, after) }),
    ...(changesPrompt && { changesPrompt }),
  };
}
