// Turns records and removals into the rows of a report. Nothing here reads anything.
import type { Kind } from "../../kinds/kind";
import { type AccessChange, describeChanges, type Graph, type ResourceAccess } from "../../model/access";
import { capabilityChange, isDefaultNetwork } from "../../model/access/grants";
import { changePath, EVERYTHING } from "../../model/changes";
import type { Spec } from "../../model/fields";
import { asObject, asText, hasUnknown, jsonEqual, omit, UNKNOWN, withoutEmpty } from "../../model/json";
import type { Capabilities } from "../../model/permissions/capabilities";
import { type Review, reviewChange } from "../../model/review";
import type { Masker } from "../../model/secret-texts";
import { summarize } from "../../model/summary";
import { CAPABILITIES, changedLeaves, NEW_SECRET } from "../../records/leaves";
import { isVersionPlaceholder, urnOfPlaceholder } from "../../records/placeholders";
import type { Leaf } from "../../records/types";
import { ADOPTS_UNKNOWN, joinClauses, OVERWRITES_SECRET } from "../../state/review";
import { resourceName } from "../engine/names";
import { lineDiff, noDetails } from "../report/difference";
import { describeValues, flatten } from "../report/values";
import type { PlannedChange, RevertedEdit } from "../types";
import { affects } from "./effects";
import { grantsOf, reachedSubjects } from "./grants";
import { maskValues } from "./masking";
import type { PlannedObject } from "./objects";
import type { PlannedRecord } from "./preview";
import { describeRemoval, type PlannedRemoval } from "./removals";
import { describeUsers } from "./users";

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

/** Lists all that a record changes: the object's values, and the resource's settings and options. */
export const leavesOf = (
  kind: Kind,
  record: PlannedRecord,
  wholePaths?: Parameters<typeof changedLeaves>[2],
): Leaf[] => [...changedLeaves(kind, record, wholePaths), ...(record.options ?? [])];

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
  const { kind, name, record } = object;
  const { urn, before, uncertain, secretGains = [] } = record;
  if (record.action === "same" && !record.options?.length) return undefined;
  const { access, removal, mask } = context;
  const review = reviewOf(object, before, object.after ?? before ?? {}, context);
  const leaves = maskValues(leavesOf(kind, record), mask);
  const changes = (access?.changes ?? []).filter((change) => before ?? !isDefaultNetwork(change));

  const renamedFrom =
    removal?.fate === "renamed" && removal.cause === "delete" ? removal.resource.name : record.renamedFrom;
  const action =
    record.action === "same" || (renamedFrom !== undefined && record.action === "adopt") ? "update" : record.action;
  const overwritesSecret =
    record.action === "adopt" && before && review.changes.some((it) => kind.remote.writesSecret?.(it));
  const hiddenGains = secretGains.filter(
    (field) => !changes.some(({ direction, grant }) => direction === "gain" && grant.field === field),
  );
  const clauses = [
    ...(renamedFrom !== undefined && renamedFrom !== name ? [`is renamed from ${renamedFrom}`] : []),
    ...(record.action === "adopt" && !before ? [ADOPTS_UNKNOWN] : []),
    ...describeChanges(changes),
    ...hiddenGains.map((field) => `gains more through a secret value in ${field}`),
    ...(overwritesSecret
      ? [OVERWRITES_SECRET]
      : before && review.rotated.length > 0
        ? [`rotates ${review.rotated.join(", ")}`]
        : []),
    ...Object.entries(record.secrecy ?? {}).map(([field, is]) => `${field} ${is ? "becomes" : "stops being"} secret`),
  ];
  const fate = removal?.cause === "replace" && action === "replace" ? [describeRemoval(removal, uncertain)] : [];
  const { lines: values, texts } = describeLeaves(kind, leaves, changes, context);
  const others = [
    ...(before ? review.other : []),
    ...[...(record.settings ?? []), ...(record.options ?? [])].flatMap(({ path }) => (before ? path.slice(0, 1) : [])),
  ];
  // A replaced object and its successor have one key, so the review finds no change in a reference to it.
  const changed =
    others.length + clauses.length > 0 || !before ? others : [...new Set(leaves.map(({ path }) => path[0] ?? ""))];
  const noop = record.action === "adopt" && before !== undefined && jsonEqual(before, record.after);
  const fallback =
    action === "adopt" && noop
      ? "stays as it is"
      : before
        ? "moves to another place in the program"
        : `is a new ${kind.noun}`;
  const summary = joinClauses(...clauses, summarize({ other: changed }), ...fate) || fallback;
  const lines = [...clauses, ...fate, ...values];
  const unmentioned = before ? texts.map(({ field }) => `changes ${field}`) : [];
  const hasFirstLine = before ? lines.length + unmentioned.length > 0 : clauses.length > 0;

  const [had, has] = [before, object.after ?? before].map((spec) => knownCapabilities(kind, spec));
  const files = record.files;
  const pathsOf = (status: string): string[] =>
    (files ?? []).filter((it) => it.status === status).map(({ path }) => path);
  const fileTexts = (files ?? []).map(({ path, from = "", to = "" }) => ({
    field: path,
    diff: lineDiff(mask(from).replace(/\n$/, ""), mask(to).replace(/\n$/, "")),
  }));
  const reverts = revertedEdit(object, context);
  return {
    ...resourceName({ urn, type: "" }),
    type: kind.type,
    ...withoutEmpty({ parent: record.parent, id: record.hasSecretId || action === "create" ? undefined : record.id }),
    ...(before && record.version !== undefined && { version: record.version }),
    action,
    summary,
    lines: [...(hasFirstLine ? [] : [summary]), ...lines, ...unmentioned, ...describeUsers(object, context.after)],
    widens: (access?.widens ?? false) || hiddenGains.length > 0,
    capabilities: { before: had!, after: has!, changes: review.capabilities },
    grants: [
      ...grantsOf(changes),
      ...hiddenGains.map((field) => ({ field, summary: "gains more through a secret value" })),
    ],
    texts: [...texts, ...fileTexts.filter(({ diff }) => diff.length > 0)],
    leaves,
    unknown: unknownFields(kind, record, changes),
    ...(access?.reaches.length && { reaches: reachedSubjects(access, context.after) }),
    ...(affects(object, "code") && { changesCode: true }),
    ...(affects(object, "prompt") && { changesPrompt: true }),
    ...(files && { files: { added: pathsOf("added"), changed: pathsOf("changed"), removed: pathsOf("removed") } }),
    ...(uncertain && { uncertain }),
    ...(noop && { noop }),
    ...(reverts && { reverts }),
  };
}

/** What a resource's own fields do to access, for a step that no graph was built for. */
export function ownAccess(object: PlannedObject, context: RowContext): AccessChange[] {
  const { capabilities, grants } = reviewOf(object, object.record.before, object.after ?? {}, context);
  return [...capabilities.map(capabilityChange), ...grants].map((change) => ({ ...change, via: [] }));
}

function knownCapabilities(kind: Kind, spec: Spec | undefined): Capabilities {
  return asObject(spec && kind.access?.capabilities?.(spec)) as Capabilities;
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

/** Gives the old and new values that the row's gains and losses do not tell already. */
function describeLeaves(
  kind: Kind,
  leaves: Leaf[],
  changes: AccessChange[],
  { nameOf }: RowContext,
): Pick<PlannedChange, "lines" | "texts"> {
  const granting = new Set(changes.filter(({ via }) => via.length === 0).map(({ grant }) => grant.field));
  const idKeys = (kind.references ?? []).map(({ path }) => path.replace(/.*\.|\[\]/g, ""));
  const described: string[] = [];
  const values = leaves.flatMap((leaf): Leaf[] => {
    const [name = "", key = ""] = leaf.path;
    const field = kind.fields[name];
    const isWhole = leaf.from === undefined || leaf.to === undefined;
    if (name === CAPABILITIES || (granting.has(name) && field?.describedByGrant?.(key) && (isWhole || !field.filled)))
      return [];
    // A hash says nothing to a reviewer.
    if (field?.derivedFrom && field.describe) {
      if (leaf.from) described.push(`changes ${field.describe(leaf.to, "")}`);
      return [];
    }
    return flatten(leaf).filter(({ path, from, to }) => {
      const last = path.at(-1) ?? "";
      const isEntryPart = isWhole && path.length > leaf.path.length;
      const isReference = idKeys.includes(last) || (idKeys.includes(name) && path.length <= 2);
      if (isReference) return !granting.has(name);
      // These only restate that an entry comes or goes, or that a secret is rotated.
      if (isWhole && name === "tools" && path.length === 2 && (from ?? to) === true) return false;
      if (to === NEW_SECRET && field?.secretKeys?.includes(last.replace(/.*\./, ""))) return false;
      return !(
        isEntryPart &&
        (last === "type" || (last === "name" && (from ?? to) === key) || isVersionPlaceholder(to))
      );
    });
  });
  const named = (value: unknown): unknown => {
    if (isVersionPlaceholder(value)) return `the new version of ${nameOf(urnOfPlaceholder(value))}`;
    return (typeof value === "string" && nameOf(value)) || value;
  };
  const isProse = ({ path: [name = "", key = ""], from, to }: Leaf): boolean => {
    const [field, text] = [kind.fields[name], asText(to ?? from)];
    return (
      field?.text?.(key, text) === text ||
      (field?.affects !== undefined && text.includes(" ") && nameOf(text) === undefined && !isVersionPlaceholder(text))
    );
  };
  const prose = new Set(values.filter(isProse).map(({ path }) => path));
  const shown = values.map(({ path, from, to }) => ({
    path: path.map((it) => nameOf(it) ?? it),
    from: named(from),
    to: named(to),
    isProse: prose.has(path),
  }));
  const { lines, texts } = describeValues(shown, (change) => (change as (typeof shown)[number]).isProse);
  return { lines: [...described, ...lines], texts };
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
      ? [`${twin.name} is created with the same content. If that is a rename, add ${resource.name} to its aliases`]
      : [];
  // What a parent contains, such as a memory, is read without anything naming it. Removing it has an effect by itself.
  const changesPrompt =
    fate === "removed" && kind.remote.parent && Object.values(kind.fields).some((field) => field.affects?.prompt);
  return {
    ...{
      ...resource,
      ...(parent && { parent }),
      id: prior.id,
      action: "delete",
      summary,
      lines: [summary, ...hint],
      leaves: [],
      unknown: [],
    },
    ...noDetails(),
    ...(access?.reaches.length && { reaches: reachedSubjects(access, after) }),
    ...(changesPrompt && { changesPrompt }),
  };
}
