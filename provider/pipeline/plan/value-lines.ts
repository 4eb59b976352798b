// A row gives the old and the new value of each leaf, except where one of its gains or losses has said the same.
import { unreadName } from "../../access/graph";
import type { Spec } from "../../core/fields";
import { asText, jsonEqual, textsIn } from "../../core/json";
import type { Kind } from "../../kinds/kind";
import { pinsIn } from "../../kinds/references";
import { CAPABILITIES, NEW_SECRET } from "../../records/leaves";
import { isVersionPlaceholder, nameInPlaceholder } from "../../records/placeholders";
import type { Leaf } from "../../records/types";
import { SECRET_VARIABLES } from "../../state/review";
import { lineDiff } from "../report/difference";
import { describeValues, flatten, type ReportedValue } from "../report/values";
import type { PlannedChange } from "../types";
import { maskValues } from "./masking";
import { leavesOf, type PlannedObject } from "./objects";
import type { RowContext } from "./rows";

/** `rowLeaves` are the row's own, masked. `granting` are the fields for which the row has a gain or a loss. */
export function describeLeaves(
  object: PlannedObject,
  rowLeaves: Leaf[],
  granting: ReadonlySet<string>,
  { nameOf, mask }: RowContext,
): Pick<PlannedChange, "lines" | "texts"> {
  const { kind, name, record } = object;
  // In the object's own `after`, a replaced object and its successor have one id. The successor gets a line of its own.
  const leaves = jsonEqual(object.after, record.after)
    ? rowLeaves
    : maskValues(leavesOf(kind, { ...record, after: object.after }), mask);
  const [kept, had] = [textsIn(object.after), textsIn(record.before)];
  const successors = textsIn(record.after).filter(
    (it) => nameInPlaceholder(it) && !kept.includes(it) && had.length > 0,
  );
  const sentences = [...new Set(successors)].map((urn) => `moves to the replacement of ${nameInPlaceholder(urn)}`);

  const values: ReportedValue[] = [];
  for (const leaf of leaves.filter((it) => !isDescribedByGrant(kind, it, granting))) {
    const field = kind.fields[leaf.path[0] ?? ""];
    const pinned = pinnedBy(object, leaf);
    if (pinned) sentences.push(describePinMove(nameOf(pinned) ?? pinned, leaf));
    // A hash of the content says nothing to a reviewer.
    else if (field?.derivedFrom && field.describe)
      sentences.push(...(leaf.from ? [`changes ${field.describe(leaf.to, "")}`] : []));
    else values.push(...flatten(leaf).filter((part) => saysMore(kind, leaf, part, granting)));
  }
  const isDefaultName = ({ path, from, to }: Leaf): boolean =>
    from === undefined && to === name && path.length === 1 && [kind.inputs.nameField, "name"].includes(path[0]);
  const named = (value: unknown): unknown => (typeof value === "string" && nameOf(value)) || value;
  const { lines, texts } = describeValues(
    values
      .filter((value) => !isDefaultName(value))
      .map((it) => ({
        path: it.path.map((key) => nameOf(key) ?? key),
        from: named(it.from),
        to: named(it.to),
        isProse: isProse(kind, it),
        isEntry: isEntryOfSet(object, it),
      })),
  );
  const files = (record.files ?? []).map(({ path, from = "", to = "" }) => ({
    field: path,
    diff: lineDiff(mask(from).replace(/\n$/, ""), mask(to).replace(/\n$/, "")),
  }));
  return { lines: [...lines, ...sentences], texts: [...texts, ...files.filter(({ diff }) => diff.length > 0)] };
}

const isAddedOrRemoved = ({ from, to }: Omit<Leaf, "path">): boolean => from === undefined || to === undefined;

function isDescribedByGrant({ fields }: Kind, leaf: Leaf, granting: ReadonlySet<string>): boolean {
  const [name = "", key = ""] = leaf.path;
  if (name === CAPABILITIES || (name === SECRET_VARIABLES && leaf.to !== undefined)) return true;
  // "gains unrestricted network access" does not say which limit there was, so a changed part of a group keeps its line.
  return (
    granting.has(name) &&
    fields[name]?.describedByGrant?.(key) === true &&
    (isAddedOrRemoved(leaf) || !fields[name].filled)
  );
}

/** Gives the id of the object whose pinned version a leaf is, if it is one. */
function pinnedBy({ kind, after = {} }: PlannedObject, { path }: Leaf): string | undefined {
  const pins = pinsIn(kind, after).filter(
    (pin) => pin.versionKey === path.at(-1) && pin.path.startsWith(path[0] ?? ""),
  );
  return pins.find(({ id }) => path.length === 2 || id === path[1])?.id;
}

function describePinMove(name: string, { from, to }: Leaf): string {
  const version = (value: unknown): string =>
    value === undefined || value === "latest"
      ? "the latest version"
      : isVersionPlaceholder(value)
        ? "its new version"
        : `version ${unreadName(asText(value) || JSON.stringify(value))}`;
  return `moves its pin on ${name} from ${version(from)} to ${version(to)}`;
}

/** Whether one value inside a leaf adds to what the row says. An entry's id adds nothing to "gains skill review". */
function saysMore(kind: Kind, leaf: Leaf, { path, from, to }: Leaf, granting: ReadonlySet<string>): boolean {
  const [name = "", entry] = leaf.path;
  const last = path.at(-1) ?? "";
  const idKeys = (kind.references ?? []).map((reference) => reference.path.replace(/.*\.|\[\]/g, ""));
  if (idKeys.includes(last) || (idKeys.includes(name) && path.length <= 2)) return !granting.has(name);
  if (to === NEW_SECRET && kind.fields[name]?.secretKeys?.includes(last.replace(/.*\./, ""))) return false;
  if (!isAddedOrRemoved(leaf)) return true;
  // An MCP server's toolset has no value but its tools' levels.
  if (path.length === leaf.path.length) return !(kind.fields[name]?.reported && (from ?? to) === true);
  if (last === "version" && leaf.to === undefined) return !granting.has(name);
  return last !== "type" && !(last === "name" && (from ?? to) === entry) && !isVersionPlaceholder(to);
}

/** Whether a leaf is one name in a list. Without a verb, `packages.pip: black` would read as the whole list. */
function isEntryOfSet({ kind, record }: PlannedObject, { path: [name = "", key = ""], from, to }: Leaf): boolean {
  const isList = (spec?: Spec): boolean =>
    spec?.[name] !== undefined && Array.isArray(kind.fields[name]?.split(spec[name], spec, [spec]).get(key));
  const entry = from ?? to;
  return typeof entry === "string" && isList(from ? record.before : record.after) && isAddedOrRemoved({ from, to });
}

/** A prompt or a script gets a diff however short it is. */
export function isProse({ fields }: Kind, { path: [name = "", key = ""], from, to }: Leaf): boolean {
  const [field, text] = [fields[name], asText(to ?? from)];
  if (!text || nameInPlaceholder(text)) return false;
  return (
    (field?.text?.(key, text) === text && !key.includes(".")) || (field?.affects !== undefined && text.includes(" "))
  );
}
