import { specAfter, summarize } from "../access/review";
import { completeObject } from "../account/complete";
import { applyChanges, changePath, diffSpecs } from "../core/changes";
import { UserError } from "../core/errors";
import { MASK, type Spec } from "../core/fields";
import { asText, hasUnknown, type JsonObject, UNKNOWN, withoutEmpty } from "../core/json";
import { changesThatReplace } from "../kinds/fields";
import type { Kind, Observed } from "../kinds/kind";
import { markerStack, parseObject } from "../kinds/observe";
import { currentVersion, pinsIn } from "../kinds/references";
import { editsSinceImport, seenVersion } from "../state/imported";
import { belongsToStack, describeOwner, ownedElsewhere } from "../state/ownership";
import { type ResourceRecord, secretFields, specFromProps } from "../state/record";
import {
  ADOPTS_UNKNOWN,
  joinClauses,
  OVERWRITES_SECRET,
  reportedPaths,
  reviewAdoption,
  reviewApply,
  reviewContext,
} from "../state/review";
import { updateTarget } from "./keep-drift";
import { previewWildcards, refuseMissingTools } from "./lock";
import { refuseResend } from "./omitted";
import { noteAdoption } from "./pins";
import { requireLive } from "./read";
import { refuseRegrant } from "./regrants";
import { withoutRevertedEdits } from "./reverts";
import { refuseViolations } from "./rules";
import { type Job, printPreview, warn } from "./run";
import { type AdoptionTarget, submitAdoption, submitCreate, writeApproval } from "./steps";
import { toWriteResult, type WriteResult } from "./update";
import { write } from "./write";

/** Prints how the program differs from the object that it will adopt. It gives the inputs to add to the checked ones. */
export async function previewAdoption(job: Job, record: ResourceRecord, nameIsDefault: boolean): Promise<JsonObject> {
  const { kind, run } = job;
  const { owner, parentName } = record.header;
  const id = asText(record.controls.adoptId);
  if (id === UNKNOWN || kind.remote.collection(record.spec).includes(UNKNOWN)) {
    printPreview(job, parentName, joinClauses(ADOPTS_UNKNOWN, summarize(reviewApply(kind, record))));
    if (run.gate) await submitCreate(job, run.gate, owner);
    return {};
  }
  run.notes.claim(id, owner);
  const found = await run.account.getBatched(kind, { id, spec: record.spec }, markerStack(owner));
  const live = await requireAdoptable(job, record, id, found);
  // If the program gives no name and the name cannot be updated, the object keeps its own.
  const field = kind.inputs.nameField ?? "";
  const keptName = nameIsDefault && kind.fields[field]?.replaces ? { [field]: live.spec[field] } : {};
  const spec = specFromProps(kind, { ...record.spec, ...keptName });
  refuseReplacement(kind, { ...record, spec }, live);
  await refuseMissingTools(job, record, () => id);
  // In a plan, this has a placeholder for each id and version that the engine does not know yet.
  const linked = run.gate && withoutEmpty({ ...run.gate.declarationOf(owner).record.spec, ...keptName });
  const target = await adoptionTarget(job, { ...record, spec: linked ?? withAdoptedVersions(job, spec) }, live);
  refuseResend(job, owner, diffSpecs(kind.fields, live.spec, target.spec, reviewContext(kind, record)), live.spec);
  if (run.gate) {
    await submitAdoption(job, run.gate, live, target);
    return keptName;
  }

  const review = reviewAdoption(kind, target, live.spec);
  const after = specAfter(kind.fields, live.spec, target.spec, review.changes);
  await refuseViolations(job, record.header, { id, before: live.spec, after });
  const line = joinClauses(summarize(review), review.overwritesSecret ? OVERWRITES_SECRET : "");
  const printedId = secretFields(record.header).includes("adoptId") ? MASK : id;
  printPreview(job, parentName, line ? `${line} (adopting ${printedId})` : `adopts ${printedId} as it is`);
  previewWildcards(job, parentName, live.spec, spec);
  const pinnable = currentVersion(kind, live);
  // Rewriting another resource's marker would add a version.
  const keepsMarker = kind.fixedMarker || (live.marker ?? owner) === owner;
  if (!line && pinnable !== undefined && keepsMarker) run.notes.object(id).adoptedVersion = pinnable;
  return keptName;
}

/** Gives what an adoption writes. A change to the object since `import` saw it is drift, which is kept, refused or undone. */
async function adoptionTarget(job: Job, desired: ResourceRecord, live: Observed): Promise<AdoptionTarget> {
  const { kind, run } = job;
  const seen = run.notes.resource(desired.header.owner).checked?.seen;
  if (!seen) return desired;
  const imported = await importedSpec(job, seen, desired, live);
  const prior = { ...live, controls: desired.controls, header: { ...desired.header, ...run.account.identity() } };
  const target = updateTarget(job, prior, desired, { ...desired, spec: imported });
  await refuseRegrant(job, imported, prior, target);
  return { ...target, withoutEdits: withoutRevertedEdits(kind, imported, prior, target) };
}

/** Gives the object as `import` saw it. Where only a hash is left of a value, the program's takes its place. */
async function importedSpec({ kind, run }: Job, seen: string, desired: ResourceRecord, live: Observed): Promise<Spec> {
  const version = seenVersion(seen);
  if (version !== undefined) {
    const found = version === live.computed.version ? live : await run.account.get(kind, live, version);
    if (found) return found.spec;
    throw new UserError(
      `${live.id} has no version ${version}, which the adopt file names under seen. Correct or remove that key.`,
    );
  }
  const context = reviewContext(kind, desired);
  const { overwriting, contested } = editsSinceImport(
    kind,
    seen,
    parseObject(kind, live.reply!),
    desired.spec,
    context,
  );
  if (contested.length > 0 && run.options.keepDrift) {
    throw new UserError(
      `Since the import, ${reportedPaths(kind, contested, context).join(" and ")} was changed both outside Pulumi and in the file. ` +
        "Nothing was written. Undo the file's change, run `pulumi-qoder import --update`, then make the change again.",
    );
  }
  return applyChanges(kind.fields, live.spec, overwriting, [desired.spec]);
}

/** Fills in the pins on objects that are adopted without a write. The engine cannot know that their versions stay. */
function withAdoptedVersions({ kind, run }: Job, spec: Spec): Spec {
  const result = structuredClone(spec);
  for (const { pin, id, versionKey } of pinsIn(kind, result)) {
    if (pin[versionKey] === UNKNOWN) pin[versionKey] = run.notes.object(id).adoptedVersion ?? UNKNOWN;
  }
  return result;
}

export async function adopt(job: Job, record: ResourceRecord, id: string): Promise<WriteResult> {
  const { kind, run } = job;
  const { spec: declared } = record;
  const { onConflict } = record.controls;
  const { owner } = record.header;
  run.notes.claim(id, owner);
  const base = await requireAdoptable(job, record, id, await run.account.get(kind, { id, spec: record.spec }));
  refuseReplacement(kind, record, base);
  const { spec: desired } = await adoptionTarget(job, record, base);

  if (base.marker && !belongsToStack(base.marker, markerStack(owner))) {
    const caveat = kind.fixedMarker
      ? " Its marker cannot be rewritten, so destroying that stack still removes it."
      : "";
    warn(job, `takes ${id} over from ${describeOwner(base.marker, owner)}.${caveat}`);
  }
  noteAdoption(job, record, id);
  const marker = kind.fixedMarker ? (base.marker ?? owner) : owner;
  const context = reviewContext(kind, record);
  const approve = writeApproval(job, owner, context);
  const written = write(job, { base, desired, declared, context, onConflict, marker, approve });
  return toWriteResult(job, record, marker, written);
}

function requireAdoptable({ kind, run }: Job, record: ResourceRecord, id: string, found?: Observed): Promise<Observed> {
  const { spec, controls, header } = record;
  const remedy = `Check adoptId and the credential, or remove adoptId to create a new ${kind.noun}.`;
  const live = requireLive(kind, id, found, remedy);
  if (live.marker && !belongsToStack(live.marker, markerStack(header.owner)) && controls.onConflict !== "overwrite") {
    throw ownedElsewhere(id, live.marker, header.owner);
  }
  return completeObject(kind, run.api, live, { source: "adopted", spec });
}

function refuseReplacement(kind: Kind, record: ResourceRecord, live: Observed): void {
  const { changes } = reviewAdoption(kind, record, live.spec);
  const causes = changesThatReplace(kind, changes).filter(({ to }) => !hasUnknown(to));
  if (causes.length === 0) return;
  throw new UserError(
    `${live.id} differs from the program in ${[...new Set(causes.map(changePath))].join(", ")}, which Qoder ` +
      `cannot update. Declare it as it is, or remove adoptId to create a new ${kind.noun}.`,
  );
}
