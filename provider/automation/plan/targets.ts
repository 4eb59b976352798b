// `--target` and `--replace` take a URN, or an address such as `agents/reviewer`.
import { addressOf, parseAddress, subfolderNames } from "../../files/load/layout";
import { UserError } from "../../model/errors";
import { asObjects, asText, type JsonObject } from "../../model/json";
import { TYPE_PREFIX } from "../../model/pulumi";
import { printable } from "../../model/text";
import { findKindByType, resourceName } from "../engine/names";

type Resource = { urn: string; type: string };

function isNamedBy(given: string, resource: Resource): boolean {
  const kind = findKindByType(resource.type);
  return given === resource.urn || (kind !== undefined && given === addressOf(kind, resourceName(resource).name));
}

function findInState(option: string, given: string, state: JsonObject): Resource | undefined {
  const all = asObjects(state.resources).map(({ urn, type }) => ({ urn: asText(urn), type: asText(type) }));
  const found = all.filter((resource) => isNamedBy(given, resource));
  const urns = [...new Set(found.map(({ urn }) => urn))];
  if (urns.length <= 1) return found[0];
  throw new UserError(
    [`${option} ${given} names ${urns.length} resources. Give one's URN:`, ...urns].map(printable).join("\n"),
  );
}

/** Gives the URN for the engine. That of a resource which does not exist yet is a pattern, since its parent is not known. */
export function resolveTarget(given: string, state: JsonObject): string {
  const [known, address] = [findInState("--target", given, state), parseAddress(given)];
  if (known || given.startsWith("urn:pulumi:")) return known?.urn ?? given;
  if (address) return `**${TYPE_PREFIX}${address.kind.type}::${address.stem}`;
  throw new UserError(
    printable(
      `--target ${given} is neither a URN nor an address. An address is one of ${subfolderNames()}, then "/" and a name.`,
    ),
  );
}

export function resolveReplacement(given: string, state: JsonObject): Resource {
  const known = findInState("--replace", given, state);
  if (known) return known;
  throw new UserError(
    printable(`--replace ${given} names no resource of this stack. \`pulumi stack --show-urns\` lists them.`),
  );
}

/** The engine takes a pattern that matches nothing for a target with no changes. */
export function refuseUnmatchedTargets(targets: string[], steps: Resource[]): void {
  const unmatched = targets.find((given) => !given.includes("*") && !steps.some((step) => isNamedBy(given, step)));
  if (unmatched)
    throw new UserError(
      printable(`--target ${unmatched} names no resource of the program or the state. Check its name.`),
    );
}
