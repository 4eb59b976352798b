import { readFileSync } from "node:fs";
import { compareGraphs, type Key, saveAccess, type SavedAccess } from "../../access";
import { blocks } from "../../access/rules/wording";
import { forcedIdsIn } from "../../account/removals";
import { hasUnknown, withoutEmpty } from "../../core/json";
import { loadMasker, type Masker } from "../../core/secret-texts";
import { loadRules } from "../../files/rules";
import { isVersionPlaceholder, substitute } from "../../records/placeholders";
import { type StackAccounts, withAccounts } from "../engine/accounts";
import type { Engine } from "../engine/engine";
import { readSecrets } from "../engine/secrets";
import { destroys, sortForReview } from "../report/difference";
import { describeValues, flatten } from "../report/values";
import type { PlannedChange, PlanOptions, PlanReport } from "../types";
import { stakesOf } from "./grants";
import { type AccessGraphs, graphsOf } from "./graphs";
import { maskValues } from "./masking";
import { type PlannedObject, plannedObjects } from "./objects";
import { type Preview, runPreview } from "./preview";
import { readForPlan, type Reads } from "./reads";
import { endedNodes, refuseClashes } from "./removals";
import { describeDelete, describeObject, type RowContext } from "./rows";
import { judgePlan, type PlanRules, refuseUnseenViolations, rulesOfStack } from "./rules";

/** A plan applies only under the release that made it. */
export const RELEASE = (
  JSON.parse(readFileSync(require.resolve("../../../package.json"), "utf8")) as { version: string }
).version;

/** A report, with all that it was made from. */
export interface BuiltPlan extends Reads {
  report: PlanReport;
  preview: Preview;
  objects: PlannedObject[];
  access: AccessGraphs;
  context: RowContext;
}

/** What a plan needs of its stack besides the preview. */
export interface PlanSetting extends Pick<PlanOptions, "target" | "replace"> {
  stack: string;
  accounts: Pick<StackAccounts, "open" | "ofStored">;
  /** The ids in `QODER_FORCE_DESTROY`. */
  forcedIds?: string[];
  rules?: PlanRules;
  /** Gives the texts that are secret in the stack's state and config. */
  readSecrets: () => Promise<string[]>;
}

export async function runPlan(engine: Engine, options: PlanOptions = {}): Promise<PlanReport> {
  const ruleSet = await loadRules(options.rules, engine.workDir);
  const { preview } = await runPreview(engine, options);
  const rules = ruleSet && (await rulesOfStack(engine, ruleSet));
  return withSetting(engine, options, async (setting) => (await buildPlan(preview, { ...setting, rules })).report);
}

export function withSetting<T>(
  engine: Engine,
  { target, replace }: PlanOptions,
  work: (setting: PlanSetting) => Promise<T>,
): Promise<T> {
  return withAccounts(engine, async (accounts) =>
    work({
      stack: await engine.stackName(),
      target,
      replace,
      accounts,
      forcedIds: forcedIdsIn(engine.env),
      readSecrets: () => readSecrets(engine),
    }),
  );
}

/** Reads what a preview's changes reach, and makes the report. It writes nothing. */
export async function buildPlan(preview: Preview, setting: PlanSetting): Promise<BuiltPlan> {
  const objects = plannedObjects(preview.records);
  const [reads, mask] = await Promise.all([
    readForPlan(preview, objects, setting),
    // A plan with nothing to print reads no secret, which saves it a run of `pulumi config`.
    isQuiet(preview) ? (text: string) => text : maskerFor(preview, setting),
  ]);
  refuseClashes(objects, reads.removals);
  const access = graphsOf({ objects, ended: endedNodes(reads.removals) }, reads.known);
  const comparison = compareGraphs(access.before, access.after);
  const { rules, target } = setting;
  if (rules && reads.missesSubjects) refuseUnseenViolations(rules, objects, comparison, reads.warnings.map(mask));
  const judged = rules ? judgePlan(rules, objects, access, target !== undefined) : { violations: [] };
  const maskViolations = judged.violations.length > 0 && isQuiet(preview) ? await maskerFor(preview, setting) : mask;
  const context: RowContext = { after: access.after, nameOf: namer(objects, access), mask };

  const keys = new Map<PlannedChange, Key>();
  const removalsById = new Map(reads.removals.map((removal) => [removal.prior.id, removal]));
  const created = objects.filter(({ record }) => record.action === "create");
  for (const object of objects) {
    const removal = removalsById.get(object.record.id ?? "");
    const row = describeObject(object, { ...context, access: comparison.get(object.key), removal });
    if (row) keys.set(row, object.key);
  }
  const unchanged = preview.unchanged + objects.length - keys.size;
  for (const removal of reads.removals.filter(({ cause, fate }) => cause !== "replace" && fate !== "renamed")) {
    keys.set(
      describeDelete(removal, created, { ...context, access: comparison.get(removal.prior.id) }),
      removal.prior.id,
    );
  }
  const rows = [...keys.keys(), ...preview.others.map((row) => withValueLines(row, mask))];
  const stakes = (row: PlannedChange): number =>
    row.widens ? stakesOf(keys.get(row) ?? "", access.after) : onlyFollows(row) ? -1 : 0;
  const changes = sortForReview(rows, (row) => destroys(row) || row.reverts !== undefined, stakes).map((row) =>
    maskRow(row, mask),
  );

  const refusals = reads.removals.flatMap(({ resource, refusal }) =>
    refusal ? `${resource.name}: an apply would stop here. ${refusal}` : [],
  );
  const report: PlanReport = {
    format: 1,
    report: "plan",
    release: RELEASE,
    stack: setting.stack,
    ...withoutEmpty({ target: setting.target, replace: setting.replace }),
    changes,
    // An output is unknown whenever its resource is updated, even if that only brings the state up to date.
    outputs: maskValues(preview.outputs, mask).filter(({ to }) => changes.length > 0 || !hasUnknown(to)),
    unchanged,
    widens: [...changes, ...comparison.values()].some(({ widens }) => widens),
    destroys: changes.some(destroys),
    changesCode: changes.some((change) => change.changesCode),
    changesPrompt: changes.some((change) => change.changesPrompt),
    ...maskValues(judged, maskViolations),
    ...((refusals.length > 0 || judged.violations.some(blocks)) && { blocked: true }),
    warnings: [...preview.warnings, ...refusals, ...reads.warnings].map(mask),
    access: accessToSave(access, objects, mask),
  };
  return { ...reads, report, preview, objects, access, context };
}

/** Whether a row only moves pins along with another row's change, which a reviewer should read first. */
const onlyFollows = ({ leaves }: PlannedChange): boolean =>
  leaves.length > 0 && leaves.every(({ to }) => isVersionPlaceholder(to));

const isQuiet = ({ records, removals, others, outputs, warnings }: Preview): boolean =>
  records.every(({ action, options, kept }) => action === "same" && !options?.length && !kept) &&
  [removals, others, outputs, warnings].every(({ length }) => length === 0);

async function maskerFor({ accounts }: Preview, { readSecrets }: PlanSetting): Promise<Masker> {
  const credentials = [...accounts.values()].flatMap(({ credential }) =>
    credential ? (credential.kind === "token" ? credential.token : credential.key) : [],
  );
  const mask = await loadMasker([...(await readSecrets()), ...credentials]);
  // A large plan repeats most of its short texts many times.
  const masked = new Map<string, string>();
  return (text) => masked.get(text) ?? masked.set(text, mask(text)).get(text)!;
}

function namer(objects: PlannedObject[], { before, after }: AccessGraphs): RowContext["nameOf"] {
  const placeholders = new Map(objects.map(({ name, record }) => [record.urn, name]));
  return (key) => placeholders.get(key) ?? (before.get(key) ?? after.get(key))?.name;
}

function withValueLines(row: PlannedChange, mask: Masker): PlannedChange {
  const leaves = maskValues(row.leaves, mask);
  const { lines, texts } = describeValues(leaves.flatMap(flatten));
  const all = [...row.lines, ...lines];
  return { ...row, leaves, lines: all.length > 0 ? all : [row.summary], texts };
}

/** Values and texts were masked before they were cut or split into lines. */
export function maskRow({ urn, leaves, texts, ...rest }: PlannedChange, mask: Masker): PlannedChange {
  return {
    urn,
    ...maskValues(rest, mask),
    texts: texts.map(({ field, diff }) => ({ field: mask(field), diff })),
    leaves,
  };
}

/** An id that the program keeps secret is replaced by its URN. */
function accessToSave({ before, after }: AccessGraphs, objects: PlannedObject[], mask: Masker): SavedAccess {
  const { format, sources } = saveAccess(before, after);
  const named = sources.map((source) => ({
    ...source,
    gains: source.gains.map((it) => ({ ...it, name: mask(it.name) })),
  }));
  const secretIds = objects
    .filter(({ record }) => record.hasSecretId)
    .map(({ key, record }) => [key, record.urn] as const);
  return { format, sources: secretIds.length > 0 ? substitute(named, Object.fromEntries(secretIds)) : named };
}
