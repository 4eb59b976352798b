import { completeObject } from "../account/complete";
import { changesThatReplace } from "../kinds/fields";
import type { Kind, Observed } from "../kinds/kind";
import { markerStack } from "../kinds/observe";
import { currentVersion, pinsIn } from "../kinds/references";
import { changePath, diffSpecs } from "../model/changes";
import { UserError } from "../model/errors";
import { MASK, type Spec } from "../model/fields";
import { asText, hasUnknown, type JsonObject, UNKNOWN } from "../model/json";
import { summarize } from "../model/summary";
import { belongsToStack, describeOwner, ownedElsewhere } from "../state/ownership";
import { type ResourceRecord, secretFields, specFromProps } from "../state/record";
import { ADOPTS_UNKNOWN, joinClauses, OVERWRITES_SECRET } from "../state/review";
import { reviewAdoption, reviewApply, reviewContext } from "../state/review";
import { refuseResend } from "./omitted";
import { noteAdoption } from "./pins";
import { requireLive } from "./read";
import { type Job, printPreview, warn } from "./run";
import { submitAdoption, submitCreate, writeApproval } from "./steps";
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
  run.claims.claim(id, owner);
  const found = await run.account.getBatched(kind, { id, spec: record.spec }, markerStack(owner));
  const live = await requireAdoptable(job, record, id, found);
  // If the program gives no name and the name cannot be updated, the object keeps its own.
  const field = kind.inputs.nameField ?? "";
  const keptName = nameIsDefault && kind.fields[field]?.replaces ? { [field]: live.spec[field] } : {};
  const spec = specFromProps(kind, { ...record.spec, ...keptName });
  refuseReplacement(kind, { ...record, spec }, live);
  refuseResend(job, owner, diffSpecs(kind.fields, live.spec, spec, reviewContext(kind, record)), live.spec);
  if (run.gate) {
    await submitAdoption(job, run.gate, owner, live, keptName);
    return keptName;
  }

  const review = reviewAdoption(kind, { ...record, spec: withAdoptedVersions(job, spec) }, live.spec);
  const line = joinClauses(summarize(review), review.overwritesSecret ? OVERWRITES_SECRET : "");
  const shownId = secretFields(record.header).includes("adoptId") ? MASK : id;
  printPreview(job, parentName, line ? `${line} (adopting ${shownId})` : `adopts ${shownId} as it is`);
  const pinnable = currentVersion(kind, live);
  // Rewriting another resource's marker would add a version.
  const keepsMarker = kind.fixedMarker || (live.marker ?? owner) === owner;
  if (!line && pinnable !== undefined && keepsMarker) run.adoptedVersions.set(id, pinnable);
  return keptName;
}

/** Fills in the pins on objects that are adopted without a write. The engine cannot know that their versions stay. */
function withAdoptedVersions({ kind, run }: Job, spec: Spec): Spec {
  const result = structuredClone(spec);
  for (const { pin, id, versionKey } of pinsIn(kind, result)) {
    if (pin[versionKey] === UNKNOWN) pin[versionKey] = run.adoptedVersions.get(id) ?? UNKNOWN;
  }
  return result;
}

export async function adopt(job: Job, record: ResourceRecord, id: string): Promise<WriteResult> {
  const { kind, run } = job;
  const { spec: desired, controls } = record;
  const { owner } = record.header;
  run.claims.claim(id, owner);
  const base = await requireAdoptable(job, record, id, await run.account.get(kind, { id, spec: desired }));
  refuseReplacement(kind, record, base);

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
  const written = write(job, { base, desired, context, onConflict: controls.onConflict, marker, approve });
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
