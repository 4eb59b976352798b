// `--target` and `--replace` take a URN, or an object's stem, address, name or id.
import { ambiguousName, type Candidate, matchName, suggestName } from "../../account/names";
import { UserError } from "../../core/errors";
import { asText } from "../../core/json";
import { TYPE_PREFIX } from "../../core/pulumi";
import { printable } from "../../core/text";
import { addressOf, parseAddress } from "../../files/load/layout";
import type { ExportedState, StateEntry } from "../engine/engine";
import { findKindByType, resourceName } from "../engine/names";

type Resource = { urn: string; type: string };

const isUrn = (given: string): boolean => given.startsWith("urn:pulumi:");

/** A name that is secret is wrapped in the state, and so matches nothing. */
function candidatesIn(entries: StateEntry[]): (Candidate & Resource)[] {
  return entries.flatMap(({ urn, type, id, outputs }) => {
    const resource = { urn, type };
    const kind = findKindByType(resource.type);
    if (!kind) return [];
    const stem = resourceName(resource).name;
    const name = asText(outputs?.[kind.inputs.nameField ?? "name"]) || stem;
    return [{ ...resource, id: id || resource.urn, name, address: addressOf(kind, stem) }];
  });
}

/** `entries` are the resources of a state, or the steps of a preview. Either may have several for one URN. */
function findAmong(option: string, given: string, entries: StateEntry[]): Resource | undefined {
  const byUrn = entries.find(({ urn }) => urn === given);
  if (byUrn) return { urn: given, type: byUrn.type };
  const found = [...new Map(matchName(given, candidatesIn(entries)).map((it) => [it.urn, it])).values()];
  if (found.length <= 1) return found[0];
  if (new Set(found.map(({ address }) => address)).size === found.length) {
    throw ambiguousName(found, { noun: "resource", which: ` (${option} ${given})` });
  }
  const urns = found.map(({ urn }) => urn);
  throw new UserError(
    [`${option} ${given} names ${urns.length} resources. Give one's URN:`, ...urns].map(printable).join("\n"),
  );
}

/** Gives the URN for the engine. That of a resource which does not exist yet is a pattern, since its parent is not known. */
export function resolveTarget(given: string, { resources = [] }: ExportedState): string {
  const [known, address] = [findAmong("--target", given, resources), parseAddress(given)];
  if (known || isUrn(given)) return known?.urn ?? given;
  if (!address && (given === "" || given.includes("*"))) {
    throw new UserError(printable(`--target "${given}" names no resource. A pattern must be a URN or an address.`));
  }
  return `**${TYPE_PREFIX}${address?.kind.type ?? "*"}::${address?.stem ?? given}`;
}

export function resolveReplacement(given: string, { resources = [] }: ExportedState): Resource {
  const known = findAmong("--replace", given, resources);
  if (known) return known;
  const remedy = suggestName(given, candidatesIn(resources)) ?? "`pulumi-qoder status` lists them.";
  throw new UserError(printable(`--replace ${given} names no resource of this stack. ${remedy}`));
}

/** The engine takes a pattern that matches nothing for a target with no changes. */
export function refuseUnmatchedTargets(targets: string[], { resources = [] }: ExportedState, steps: Resource[]): void {
  const [stored, planned] = [resources, steps.map(({ urn, type }) => ({ urn, type }))];
  const unmatched = targets.find(
    (given) => !given.includes("*") && !findAmong("--target", given, stored) && !findAmong("--target", given, planned),
  );
  if (unmatched === undefined) return;
  const remedy = suggestName(unmatched, candidatesIn([...stored, ...planned])) ?? "Check its name.";
  throw new UserError(printable(`--target ${unmatched} names no resource of the program or the state. ${remedy}`));
}
