import { jsonEqual, type JsonObject } from "../../core/json";
import { describeSeen } from "../../state/imported";
import { kindOfId, type LiveObject, localName } from "../from-live/folder";
import { loadSecretFinder } from "../from-live/secrets";
import { holdsFolders } from "../load/layout";
import { existsIn } from "../load/patches";
import { projectStacks } from "../load/stack-files";
import { pullContent } from "../pull/content";
import { pull } from "../pull/pull";
import { collectFaults, type FileFault, formatFault, throwIfAny } from "../yaml/faults";
import type { ImportRequest, Planning } from "./plan";

/** Adds to the plan a pull for each object that had a file before this import. It gives the data of the new texts. */
export async function planUpdates(objects: LiveObject[], planning: Planning): Promise<JsonObject[]> {
  const { folder, stack, addresses, older, looksSecret } = planning;
  const { writes, lines, warnings, counts } = planning.plan;
  const idsByAddress = new Map([
    ...[...folder.adoptions].map(([address, { id }]) => [address, id] as const),
    ...[...addresses].map(([id, address]) => [address, id] as const),
  ]);
  const stacks = projectStacks(folder.directory);
  const shared = {
    folder,
    stack,
    older,
    idsByAddress,
    looksSecret,
    containsSecret: await loadSecretFinder(planning, folder, older),
  };
  const adoptionsById = new Map([...folder.adoptions.values()].map((adoption) => [adoption.id, adoption]));
  const faults: FileFault[] = [];
  const undecided: string[] = [];
  const updated: JsonObject[] = [];

  const update = async (live: LiveObject, address: string): Promise<keyof typeof counts> => {
    const [path, file] = [folder.paths.get(address), folder.files.get(address)];
    if (!file) {
      faults.push(...folder.faults.filter((fault) => fault.file === path));
      return "skipped";
    }
    const deployed = planning.deployed.find(({ id }) => id === live.id);
    const { pins: oldPins = {}, seen: oldSeen } = adoptionsById.get(live.id) ?? {};
    const otherStacks = stacks.filter((other) => other !== stack && existsIn(file.saved, other));
    const intoPatch = otherStacks.length > 0 && !planning.shared;
    const request = {
      ...shared,
      otherStacks,
      intoPatch,
      file,
      live,
      deployed,
      oldPins,
      seen: deployed ? undefined : oldSeen,
      links: planning.linksOf(live.id),
    };
    // Qoder can change nothing of a skill but its content.
    const pulled = holdsFolders(live.kind) ? await pullContent(request) : pull(request);
    const { changed, pins = oldPins } = pulled;
    if (pulled.mayBeLocalEdit && planning.selection !== "named") {
      if (changed.length > 0) undecided.push(`${localName(folder, address)} (${live.id})`);
      return "kept";
    }
    warnings.push(...pulled.warnings.map((line) => `${path}: ${line}`));
    if (pulled.unrestored?.length) planning.plan.unrestored = pulled.unrestored;
    const rendered = changed.length > 0 ? collectFaults(faults, () => pulled.render()) : [];
    if (!rendered) return "skipped";
    writes.push(...rendered);
    const movesPins = !jsonEqual(pins, oldPins);
    // An edit that was not pulled must stay drift.
    const seen = oldSeen && !deployed && pulled.isComplete ? describeSeen(live.kind, live) : oldSeen;
    if (movesPins || seen !== oldSeen) planning.adoptions.set(address, { id: live.id, pins, external: false, seen });
    if (movesPins) changed.push(`its pins in ${folder.adoptFile}`);
    if (changed.length === 0) return older && pulled.isComplete === false ? "skipped" : "kept";
    updated.push(pulled.data ?? {});
    lines.push(
      `updated ${path}${intoPatch && rendered.length > 0 ? `, for the stack ${stack} only` : ""}: ${changed.join(", ")}`,
    );
    return "updated";
  };
  for (const live of objects) counts[await update(live, addresses.get(live.id) ?? "")]++;

  // One bad file does not stop the others. The import fails only if it has nothing else to write.
  if (lines.length === 0) throwIfAny(faults);
  warnings.push(...faults.map((fault) => `${formatFault(fault)} The file was not updated.`));
  if (undecided.length > 0) {
    warnings.push(
      `These files differ from their objects, and may have edits that are not applied yet, so they ` +
        `were kept. To overwrite one, name its id: ${undecided.join(", ")}.`,
    );
  }
  return updated;
}

/** Warns about files whose object was archived or deleted. */
export function missingObjectWarnings({ objects, others, deployed, folder }: ImportRequest): string[] {
  const live = new Set([...objects, ...others].map(({ id }) => id));
  return [...folder.addresses]
    .filter(([id]) => !live.has(id))
    .map(([id, address]) => {
      const noun = kindOfId(id)?.noun ?? "object";
      const steps = [
        [...folder.adoptions.values()].some((each) => each.id === id) && `remove its line from ${folder.adoptFile}`,
        deployed.some((each) => each.id === id) && "apply with --on-drift revert",
      ];
      return (
        `${folder.paths.get(address)}: its ${noun} ${id} was archived or deleted, so the next apply stops. ` +
        `To accept that, delete the file. To create the ${noun} again, ${steps.filter(Boolean).join(" and ")}.`
      );
    });
}
