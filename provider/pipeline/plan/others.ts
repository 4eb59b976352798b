// Our provider never sees other providers' resources, resource options or the stack's outputs, so these changes come
// from the engine's events. Events mask every secret.
import { PROVIDER_KEY } from "../../api/settings";
import { MASK } from "../../core/fields";
import { isObject, type JsonObject, mapValues, omit } from "../../core/json";
import { hasWrappedSecret, isWrappedSecret, PROVIDER_TYPE } from "../../core/pulumi";
import { NEW_SECRET, splitLeaf } from "../../records/leaves";
import type { Leaf } from "../../records/types";
import type { EventLog, Step } from "../engine/events";
import { isImplicit, resourceName } from "../engine/names";
import { noDetails } from "../report/difference";
import type { PlannedChange, RevertedEdit } from "../types";

const STACK_TYPE = "pulumi:pulumi:Stack";

const ACTIONS: Partial<Record<Step["op"], PlannedChange["action"]>> = {
  create: "create",
  import: "adopt",
  update: "update",
  replace: "replace",
  delete: "delete",
  // Without a `replace` step, these finish a replacement that an earlier run began.
  "create-replacement": "create",
  "delete-replaced": "delete",
};

/** Gives the row of a component or of another provider's resource, unless it stays as it is. Its lines are added later. */
export function describeOther(step: Step, refresh?: Step): PlannedChange | undefined {
  const { op, old, diffs = [] } = step;
  const options = changedOptions(step);
  const renamed = old && step.new && old.urn !== step.urn ? [{ path: ["urn"], from: old.urn, to: step.urn }] : [];
  const action = ACTIONS[op] ?? (options.length + renamed.length > 0 ? "update" : undefined);
  if (!action) return undefined;
  const changed = step.new && op !== "same" ? changedProperties(old?.inputs, step.new.inputs, diffs) : [];
  const isAccount = step.type === PROVIDER_TYPE && `qoder:${PROVIDER_KEY}` in ((step.new ?? old)?.inputs ?? {});
  const inputs = isAccount ? asProviderArguments(changed) : changed;
  const isComponent = !(step.new ?? old)?.custom;
  const removed = old?.retainOnDelete
    ? "leaves the stack, and the object is kept"
    : isComponent || isAccount
      ? "leaves the stack"
      : "is deleted";
  const summary = {
    create: `is a new ${isAccount ? "qoder.Provider" : isComponent ? "component" : "resource of another provider"}`,
    adopt: "is imported by another provider",
    update: `changes ${[...new Set([...inputs, ...options, ...renamed].map(({ path }) => path[0]))].join(", ") || "by its provider's choice"}`,
    replace: old?.retainOnDelete ? "is replaced, and the object is kept" : "is replaced",
    delete: removed,
  }[action];
  const [parent, reverts] = [parentNameOf(step), revertedEdit(step, refresh)];
  return {
    ...resourceName(step),
    ...(parent && { parent }),
    ...(old?.id && { id: old.id }),
    ...{
      action,
      summary,
      lines: action === "update" ? [] : [summary],
      leaves: [...inputs, ...options, ...renamed],
      unknown: [],
    },
    ...noDetails(),
    ...(reverts && { reverts }),
  };
}

/** The engine has a `qoder.Provider`'s `region` as `qoder:region`, beside a key that only repeats the provider's name. */
const asProviderArguments = (leaves: Leaf[]): Leaf[] =>
  leaves
    .map(({ path: [key = "", ...rest], ...values }) => ({ path: [key.replace(/^qoder:/, ""), ...rest], ...values }))
    .filter(({ path }) => path[0] !== PROVIDER_KEY);

/** `diffs` are the keys that the engine found changed, which is the only sign that a secret has changed. */
function changedProperties(olds: JsonObject = {}, news: JsonObject = {}, diffs: string[] = []): Leaf[] {
  const internal = Object.keys({ ...olds, ...news }).filter((key) => key.startsWith("__"));
  const withMasks = (props: JsonObject, changed: string[]): JsonObject =>
    mapValues(omit(props, internal), (value, key) => maskWrapped(value, changed.includes(key) ? NEW_SECRET : MASK));
  return splitLeaf({ path: [], from: withMasks(olds, []), to: withMasks(news, diffs) });
}

function maskWrapped(value: unknown, mask: string): unknown {
  if (isWrappedSecret(value)) return mask;
  if (!hasWrappedSecret(value)) return value;
  return isObject(value)
    ? mapValues(value, (it) => maskWrapped(it, mask))
    : (value as unknown[]).map((it) => maskWrapped(it, mask));
}

function revertedEdit(step: Step, refresh?: Step): RevertedEdit | undefined {
  if (!refresh || !step.new) return undefined;
  if (!refresh.new) return { summary: "was deleted", revision: refresh.old?.id ?? "", paths: [], capabilities: [] };
  const paths = (refresh.diffs ?? []).filter((key) => !step.diffs?.length || step.diffs.includes(key));
  if (paths.length === 0 || step.op === "same") return undefined;
  const revision = JSON.stringify(paths.map((key) => maskWrapped(refresh.new?.outputs?.[key], MASK)));
  return { summary: `changed ${paths.join(", ")}`, revision, paths, capabilities: [] };
}

const nameInUrn = (urn: string): string => resourceName({ urn, type: "" }).name;

const componentName = (urn = ""): string | undefined =>
  urn && !urn.includes(`::${STACK_TYPE}::`) ? nameInUrn(urn) : undefined;

export const parentNameOf = (step: Step): string | undefined => componentName((step.new ?? step.old)?.parent);

/** Lists the changes to `protect`, `retainOnDelete`, `parent` and `provider`. A new resource lists only the first two. */
export function changedOptions({ old, new: next }: Step): Leaf[] {
  if (!next) return [];
  const optionsOf = ({ protect, retainOnDelete, parent, provider }: Partial<typeof next> = {}): JsonObject => {
    const urn = (provider ?? "").replace(/::[^:]*$/, "");
    const isDefault = !urn || isImplicit({ urn, type: "pulumi:providers:" });
    const placement = old && { parent: componentName(parent), provider: isDefault ? undefined : nameInUrn(urn) };
    return { protect: protect === true, retainOnDelete: retainOnDelete === true, ...placement };
  };
  return splitLeaf({ path: [], from: optionsOf(old), to: optionsOf(next) }).map((leaf) =>
    old ? leaf : { path: leaf.path, to: leaf.to },
  );
}

export function changedOutputs({ finished }: EventLog): Leaf[] {
  const stack = finished.findLast(({ type }) => type === STACK_TYPE);
  return stack?.new ? changedProperties(stack.old?.outputs, stack.new.outputs) : [];
}
