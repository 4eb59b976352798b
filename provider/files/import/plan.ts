import { sortedBy } from "../../core/json";
import type { Kind } from "../../kinds/kind";
import { currentVersion } from "../../kinds/references";
import { valuesOf } from "../from-live/file-data";
import type { Folder, LiveObject, StackSnapshot } from "../from-live/folder";
import { idsNamedBy, linkObjects, type Links } from "../from-live/links";
import { loadSecretFinder, secretGuesser, type SecretTests } from "../from-live/secrets";
import type { Write } from "../from-live/writes";
import type { Adoption } from "../load/adoptions";
import { assignAddresses, nameOf } from "./addresses";
import { writeAdoptions } from "./adopt-file";
import { otherOwner, planNewFile, whySkipped } from "./new-files";
import { missingObjectWarnings, planUpdates } from "./updates";

export interface ImportRequest extends StackSnapshot {
  folder: Folder;
  /** The live objects to import. */
  objects: LiveObject[];
  /** The account's other objects. A file may refer to them through the adopt file. */
  others: LiveObject[];
  /** An older version of the one object, to write instead. */
  older?: LiveObject;
  /** The objects were `named` by id, are `all` that there are, or are to be limited to those `inFolder`. */
  selection: "named" | "all" | "inFolder";
  update: boolean;
  shared?: boolean;
}

export interface ImportPlan {
  /** The writes must be made in this order. */
  writes: Write[];
  /** A line for each file that is written or updated. */
  lines: string[];
  warnings: string[];
  /** The objects that got no file. */
  left: { kind: Kind; id: string; name: string; reason: string }[];
  /** The names of the `$var`s in the new files. */
  variables: string[];
  /** The places in the file that a rollback could not restore. */
  unrestored?: string[];
  counts: { written: number; updated: number; kept: number; skipped: number };
}

/** What the steps of one import share. */
export interface Planning extends ImportRequest, SecretTests {
  plan: ImportPlan;
  /** The address of each object, by id. */
  addresses: ReadonlyMap<string, string>;
  linksOf: (id: string) => Links;
  /** The entries that the adopt file needs, by address. */
  adoptions: Map<string, Adoption>;
}

/** Works out an import, and writes nothing. */
export async function planImport(request: ImportRequest): Promise<ImportPlan> {
  const { folder, deployed, objects, older, selection, update } = request;
  const everything = [...objects, ...request.others];
  const counts = { written: 0, updated: 0, kept: 0, skipped: 0 };
  const plan: ImportPlan = { writes: [], lines: [], warnings: [], left: [], variables: [], counts };
  const containsSecret = await loadSecretFinder(request, folder);
  const looksSecret = secretGuesser(everything);
  const printableName = (live: LiveObject): string => (containsSecret(nameOf(live)) ? "" : nameOf(live));

  /** Decides whether an object without a file gets one, and tells the plan if it does not. */
  const admit = (live: LiveObject): boolean => {
    const { kind, id } = live;
    const owner = otherOwner(live, request);
    const owned = `it belongs to the stack ${owner}.`;
    const reason =
      whySkipped(live, request, containsSecret) ??
      (older && whySkipped(older, request, containsSecret)) ??
      (owner && selection === "all" ? `${owned} Name its id to import it anyway.` : undefined);
    if (reason) {
      plan.left.push({ kind, id, name: printableName(live), reason });
      counts.skipped++;
    } else if (owner) {
      plan.warnings.push(`${id}: ${owned} This stack can take it over only with on_conflict: overwrite.`);
    }
    return !reason;
  };
  const withFile = objects.filter(({ id }) => folder.addresses.has(id));
  const toAdd = selection === "inFolder" ? [] : objects.filter(({ id }) => !folder.addresses.has(id)).filter(admit);
  const written = [...toAdd, ...(update ? withFile : [])].map((live) => older ?? live);
  for (const { kind, id, computed } of selection === "all" ? objects : []) {
    const reason = "they are data, which agents write.";
    if (computed.entryCount) plan.left.push({ kind, id, name: "its memories", reason });
  }

  const declared = new Set([...folder.addresses.keys(), ...toAdd.map(({ id }) => id)]);
  const named = new Set(written.flatMap(({ kind, spec }) => idsNamedBy(kind, spec)));
  // In a folder of agents, a member without a file keeps its id, so that `loadAgent` can read its coordinator.
  const external = folder.kind ? [] : everything.filter(({ id }) => named.has(id) && !declared.has(id));
  const assigned = assignAddresses([...toAdd, ...external], folder, deployed, printableName);
  const addresses = new Map([...folder.addresses, ...assigned]);
  const versions = new Map(
    everything.filter(({ id }) => declared.has(id)).map((it) => [it.id, currentVersion(it.kind, it)]),
  );
  const linksOf = linkObjects(written, folder, addresses, versions);
  const planning: Planning = {
    ...request,
    containsSecret,
    looksSecret,
    plan,
    addresses,
    linksOf,
    adoptions: new Map(),
  };

  const data = sortedBy(toAdd, ({ id }) => addresses.get(id) ?? "").map((live) => planNewFile(live, planning));
  if (update) data.push(...(await planUpdates(withFile, planning)));
  else counts.kept = withFile.length;
  if (update && selection !== "named") plan.warnings.push(...missingObjectWarnings(request));

  const referenced = new Set(valuesOf("$ref", data));
  for (const { id } of external) {
    const address = addresses.get(id) ?? "";
    if (referenced.has(address)) planning.adoptions.set(address, { id, pins: {}, external: true });
  }
  // The ids are written first. If an import were interrupted, a file without its id would create a second object.
  plan.writes.unshift(...writeAdoptions(folder, planning.adoptions));
  return plan;
}
