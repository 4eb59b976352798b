import type { Fault } from "../kinds/kind";
import { MAX_METADATA_KEYS } from "../kinds/observe";
import type * as Rules from "../kinds/rules";
import { UserError } from "../model/errors";
import {
  asObject,
  asText,
  isEmpty,
  isObject,
  type JsonObject,
  mapChildren,
  omit,
  ownValue,
  UNKNOWN,
} from "../model/json";
import { widens } from "../model/review";
import { engineSeesChange } from "../model/pulumi";
import { summarize } from "../model/summary";
import { formatPath, printable } from "../model/text";
import { FOLLOWS, HIDDEN_INPUT, type HiddenInput } from "../state/hidden-input";
import { outlineInputs } from "../state/outline";
import { decodeInputs, encodeInputs, secretFields } from "../state/record";
import { reviewApply } from "../state/review";
import { KEPT } from "../state/run-variables";
import { previewAdoption } from "./adopt";
import { warnOfCollision } from "./collisions";
import { plannedMerge } from "./keep-drift";
import { readLocalContent } from "./local-content";
import { holdPins } from "./pins";
import { omissionFaults } from "./omitted";
import { type Job, warn } from "./run";

/** `inheritedSecrets` are the secret fields whose values are not the program's, so the engine would not mark them. */
export type CheckResult = { inputs: JsonObject; inheritedSecrets: string[] } | { faults: string[] };

/** Validates the arguments and gives their canonical form. It also describes a new resource, which gets no `diff`. */
export async function check(job: Job, olds: JsonObject, news: JsonObject): Promise<CheckResult> {
  const { kind, run, name } = job;
  const [old, { controls, header: sent }] = [decodeInputs(kind, olds), decodeInputs(kind, news)];
  refuseSecondAccount(job, sent);
  const isNew = isEmpty(olds);
  const follows: string[] = [];
  const given = asObject(takeFollows(omit(news, [HIDDEN_INPUT, "__provider"]), follows));

  const { nameField = "" } = kind.inputs;
  const nameIsDefault = nameField !== "" && given[nameField] == null;
  // A default name that cannot be updated stays as it was, so that renaming the resource replaces nothing.
  const keepsName = nameIsDefault && kind.fields[nameField]?.replaces === true;
  const keptFields = [
    ...(sent.ignore ?? []).map((path) => path.split(".")[0] ?? ""),
    ...(keepsName ? [nameField] : []),
  ];
  const header = { ...sent, follows, secret: secretArguments(sent, old.header, keptFields) };
  const ignored = isNew ? [] : (header.ignore ?? []);
  const local = await readLocalContent(kind, omit(given, ignored), secretFields(header), old.spec);
  const args = { ...given, ...local.fields };
  if (nameIsDefault) args[nameField] ??= (keepsName && old.spec[nameField]) || (local.name ?? name);

  const toValidate = withIgnored(args, ignored, () => UNKNOWN);
  const faults = [...(await findFaults(job, toValidate, olds)), ...(local.faults ?? [])];
  const omitted = kind.inputs.omittedValues?.(toValidate) ?? [];
  run.omitted.set(header.owner, omitted);
  if (isNew && !controls.adoptId) faults.push(...omissionFaults(job, omitted));
  if (faults.length > 0) {
    return { faults: faults.map(({ path, message }) => printable(`${formatPath(path) || "It"} ${message}`)) };
  }
  const normalized = kind.inputs.normalize(
    withIgnored(args, ignored, (field, key) => (key ? ownValue(asObject(olds[field]), key) : olds[field])),
  );
  const declared = await holdPins(job, { spec: normalized, controls, header }, old.spec);
  const { spec, kept } = plannedMerge(job, old.header.owner, { spec: declared, controls, header });
  const inputs = encodeInputs(kind, { spec, controls, header });
  warn(job, ...(local.warnings ?? []));
  warnOfCollision(job, spec, header);
  warn(job, ...(kind.inputs.warnings?.(spec, Object.keys(header.secret), omit(args, ignored)) ?? []));

  const inputsDiffer = engineSeesChange(olds, inputs);
  if (run.options.planning) {
    Object.assign(inputs, outlineInputs(kind, isNew ? undefined : old, { spec, header }, args, local.files));
  }

  if (kept) inputs[KEPT] = kept;

  if (isNew) {
    // The engine checks a replacement as a new resource before it deletes the prior object.
    run.claims.release(header.owner);
    if (controls.adoptId) Object.assign(inputs, await previewAdoption(job, inputs, nameIsDefault));
    else previewCreate(job, inputs);
  }
  if (!isNew) run.applied.set(header.owner, old);
  run.checked.set(header.owner, {
    isNew,
    inputsDiffer,
    declared,
    keepsPrior: header.keepsPrior,
    retained: header.retained,
  });
  const inheritedSecrets = secretFields(header).filter((field) => keptFields.includes(field) || news[field] == null);
  return { inputs, inheritedSecrets };
}

/** What a program read from one account must not be written to another. */
function refuseSecondAccount({ run }: Job, { lookupAccounts }: HiddenInput): void {
  if ((lookupAccounts ?? []).every((account) => account === run.api.fingerprint())) return;
  throw new UserError(
    "The program's data sources use another credential or address than its resources. Data sources read the " +
      "program's process.env, which for an inline program lacks the workspace's envVars. Set qoder:token, and " +
      "qoder:region or qoder:baseUrl, in the stack config: both read that first.",
  );
}

/** The rules load on first use, as a refresh needs none. They are kept, since an `import()` costs as much as validating. */
let rules: Promise<typeof Rules> | undefined;

async function findFaults({ kind, run }: Job, args: JsonObject, olds: JsonObject): Promise<Fault[]> {
  rules ??= import("../kinds/rules.js");
  return (await rules).findFaults(kind, args, {
    extraBuiltInTools: run.api.settings.extraBuiltInTools,
    adopted: Boolean(args.adoptId) || Object.keys(asObject(olds.metadata)).length >= MAX_METADATA_KEYS,
  });
}

function previewCreate({ kind, run, name }: Job, inputs: JsonObject): void {
  const review = reviewApply(kind, decodeInputs(kind, inputs));
  if (widens(review)) run.print(`${name}: ${summarize(review)}`);
  else if (kind.access?.capabilities) run.print(`${name}: gains no tools`);
}

/** Puts other values in the ignored places. The engine's own way fails on a key that canonical inputs leave out. */
function withIgnored(args: JsonObject, paths: string[], at: (field: string, key?: string) => unknown): JsonObject {
  const result = { ...args };
  for (const path of paths) {
    const key = path.startsWith("metadata.") ? path.slice("metadata.".length) : undefined;
    if (key === undefined) result[path] = at(path);
    else if (result.metadata !== UNKNOWN)
      result.metadata = { ...asObject(result.metadata), [key]: at("metadata", key) };
  }
  return result;
}

/** A field that keeps its old value stays secret if that value was. */
function secretArguments({ secret = {} }: HiddenInput, old: HiddenInput, keptFields: string[]): JsonObject {
  const inherited = keptFields.filter((field) => old.secret?.[field]).map((field) => [field, true] as const);
  return Object.fromEntries([...Object.entries(secret), ...inherited].filter(([, isSecret]) => isSecret));
}

/** Removes the `FOLLOWS` flags that the class set on references, and adds their ids to `follows`. */
function takeFollows(value: unknown, follows: string[], depth = 0): unknown {
  if (isObject(value) && depth > 3) return value;
  if (isObject(value) && value[FOLLOWS] === true) {
    follows.push(asText(value.id));
    return omit(value, [FOLLOWS]);
  }
  return mapChildren(value, (item) => takeFollows(item, follows, depth + 1));
}
