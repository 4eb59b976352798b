import { summarize, widens } from "../access/review";
import { UserError } from "../core/errors";
import type { Spec } from "../core/fields";
import {
  asObject,
  asText,
  hasUnknown,
  isEmpty,
  isObject,
  type JsonObject,
  mapChildren,
  mapValues,
  omit,
  ownValue,
  pick,
  UNKNOWN,
  withoutEmpty,
} from "../core/json";
import { engineSeesChange } from "../core/pulumi";
import { formatPath, printable } from "../core/text";
import type { Fault } from "../kinds/kind";
import { MAX_METADATA_KEYS } from "../kinds/observe";
import type * as Rules from "../kinds/rules";
import { FOLLOWS, HIDDEN_INPUT, type HiddenInput } from "../state/hidden-input";
import { findPlainPaths, plainTextsIn } from "../state/plain-values";
import { decodeInputs, encodeInputs, type ResourceRecord, secretFields } from "../state/record";
import { describeSecretVariables, joinClauses, reviewApply } from "../state/review";
import { previewAdoption } from "./adopt";
import { nameClashFaults, warnOfCollision } from "./collisions";
import { readLocalContent } from "./local-content";
import { previewWildcards, refuseMissingTools } from "./lock";
import { omissionFaults } from "./omitted";
import { holdPins, withSettledPins } from "./pins";
import { refuseViolations } from "./rules";
import { type Job, printPreview, warn } from "./run";
import { submitCreate } from "./steps";

/** `inheritedSecrets` are the secret fields whose values are not the program's, so the engine would not mark them. */
export type CheckResult = { inputs: JsonObject; inheritedSecrets: string[] } | { faults: string[] };

/** Validates the arguments and gives their canonical form. It also describes a new resource, which gets no `diff`. */
export async function check(job: Job, olds: JsonObject, news: JsonObject): Promise<CheckResult> {
  const { kind, run, name } = job;
  const [old, { controls, header: sent }] = [decodeInputs(kind, olds), decodeInputs(kind, news)];
  refuseSecondAccount(job, sent);
  const notes = run.notes.resource(sent.owner);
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
  if (local.name) notes.content = { urn: header.urn, resource: name, name: local.name };
  faults.push(...nameClashFaults(job, toValidate, header));
  const omitted = kind.inputs.omittedValues?.(toValidate) ?? [];
  notes.omitted = omitted;
  if (isNew && !controls.adoptId) faults.push(...omissionFaults(job, omitted));
  if (faults.length > 0) {
    return { faults: faults.map(({ path, message }) => printable(`${formatPath(path) || "It"} ${message}`)) };
  }
  const withOldValues = (from: JsonObject): JsonObject =>
    withIgnored(from, ignored, (field, key) => (key ? ownValue(asObject(olds[field]), key) : olds[field]));
  const toRecord = (from: JsonObject, spec: Spec): ResourceRecord => {
    const plain = plainPaths(header, from, spec, pick(old.header.plain ?? {}, ignored));
    return { spec, controls, header: { ...header, plain } };
  };
  const normalized = kind.inputs.normalize(withOldValues(args));
  const spec = await holdPins(job, { spec: normalized, controls, header }, old.spec);
  const record = toRecord(args, spec);
  const inputs = encodeInputs(kind, record);
  run.addPlainTexts(plainTextsIn(kind.fields, record, {}));
  warn(job, ...(local.warnings ?? []));
  warnOfCollision(job, spec, header);
  warn(job, ...(kind.inputs.warnings?.(spec, Object.keys(header.secret), omit(args, ignored)) ?? []));

  const { keepsPrior, retained, isProtected, parentName, seen } = header;
  notes.checked = {
    isNew,
    inputsDiffer: engineSeesChange(olds, inputs),
    keepsPrior,
    retained,
    isProtected,
    parentName,
    seen,
  };
  if (!isNew) notes.applied = old;
  run.gate?.declare(job, header, args, local.content, (linked) =>
    linked === args
      ? record
      : toRecord(linked, withSettledPins(kind, spec, kind.inputs.normalize(withOldValues(linked)))),
  );
  if (isNew) {
    // The engine checks a replacement as a new resource before it deletes the prior object.
    run.notes.release(header.owner);
    if (controls.adoptId) Object.assign(inputs, await previewAdoption(job, record, nameIsDefault));
    else await previewCreate(job, record);
  }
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

async function previewCreate(job: Job, record: ResourceRecord): Promise<void> {
  const { kind, run } = job;
  const { owner, parentName } = record.header;
  // `--replace` calls no `diff`, so only its marker leads to the object that is replaced.
  const replaced = async (): Promise<string | undefined> =>
    run.notes.resource(owner).prior?.id ??
    (await run.listings.markers.existing(kind.remote.collection(record.spec), owner))[0];
  await refuseMissingTools(job, record, replaced);
  if (run.gate) return submitCreate(job, run.gate, owner);
  const { prior, applied } = run.notes.resource(owner);
  await refuseViolations(job, record.header, { id: prior?.id, before: applied?.spec, after: record.spec });
  const review = reviewApply(kind, record);
  const line = joinClauses(widens(review) ? summarize(review) : "", describeSecretVariables(record));
  if (line) printPreview(job, parentName, line);
  else if (kind.access?.capabilities) printPreview(job, parentName, "gains no tools");
  previewWildcards(job, parentName, undefined, record.spec);
}

/** Says where the plain values are in each secret argument. `inherited` has that for the ignored ones. */
function plainPaths(header: HiddenInput, args: JsonObject, spec: Spec, inherited: JsonObject): JsonObject {
  const paths = mapValues(header.secret ?? {}, (_isSecret, field) =>
    // An unknown value may turn out to be a plain one, and may move in its list.
    typeof args[field] === "object" && hasUnknown(spec[field])
      ? UNKNOWN
      : findPlainPaths(field, args, spec, header.secretPaths ?? []),
  );
  return withoutEmpty({ ...paths, ...inherited });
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
