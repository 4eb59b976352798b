// Chooses the stems of new files.
import { asText, sortedBy } from "../../core/json";
import { kinds } from "../../kinds";
import { type Deployed, deployedAddress, type Folder, type LiveObject } from "../from-live/folder";
import { addressesOf } from "../load/declaration";
import { addressOf, foldCase, stemOf, uniqueStem } from "../load/layout";

/** Gives an object's name. For a URL it gives only the host, since the rest may be secret. */
export function nameOf({ kind, spec }: LiveObject): string {
  const { nameField } = kind.inputs;
  if (nameField) return asText(spec[nameField]);
  const value = asText(kind.inputs.uniqueKey?.(spec)?.value);
  return URL.canParse(value) ? new URL(value).hostname : value;
}

/** Gives addresses, by id, to objects that have no file. An object keeps the address that an earlier import gave it. */
export function assignAddresses(
  objects: LiveObject[],
  folder: Folder,
  deployed: readonly Deployed[],
  name: (live: LiveObject) => string,
): Map<string, string> {
  const earlier = new Map([...folder.adoptions].map(([address, { id }]) => [id, stemOf(address)]));
  const withFile = [...folder.paths.keys(), ...[...folder.files.values()].flatMap(addressesOf)];
  const reserved = [...withFile, ...folder.adoptions.keys(), ...deployed.map(deployedAddress)];
  const addresses = new Map<string, string>();
  for (const kind of kinds) {
    const stemsAmong = (all: string[]): Set<string> =>
      new Set(all.filter((it) => it === addressOf(kind, stemOf(it))).map((it) => foldCase(stemOf(it))));
    const [inUse, taken] = [stemsAmong(withFile), stemsAmong(reserved)];
    const noun = kind.noun.replaceAll(" ", "-");
    // Among objects with the same name, the oldest gets the stem without a number.
    const byAge = (live: LiveObject): string => `${Date.parse(live.computed.createdAt ?? "")} ${live.id}`;
    for (const live of sortedBy(objects, byAge).filter((each) => each.kind === kind)) {
      const former = earlier.get(live.id);
      // The adopt file may have been edited, so its stem is used only if an import could have made it.
      const stem = former && former === uniqueStem(former, inUse, noun) ? former : uniqueStem(name(live), taken, noun);
      for (const set of [inUse, taken]) set.add(foldCase(stem));
      addresses.set(live.id, addressOf(kind, stem));
    }
  }
  return addresses;
}
