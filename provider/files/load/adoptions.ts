import { lstatSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { asObject, asText, isObject } from "../../core/json";
import type { Kind } from "../../kinds/kind";
import { SEEN_PATTERN } from "../../state/imported";
import { collectFaults, type FileFault, throwIfAny, withFileErrors } from "../yaml/faults";
import { parseSource, readText } from "../yaml/source";
import { kindFolders } from "./entries";
import { addressOf, type Layout, parseAddress, withArticle } from "./layout";
import { locate } from "./locate";

/** One entry of an adopt file: the object that a stack takes over at an address. */
export interface Adoption {
  id: string;
  /** The versions at which the object's references stay, by the address that they name. */
  pins: Record<string, number | string>;
  /** No file has to declare the object, and a `$ref` to it then gives the id. */
  external: boolean;
  /** What `import` saw of the object. A change since then is drift. */
  seen?: string;
}

/** Ids belong to one account, so they are kept in a file that only one stack reads. */
export const adoptFilePath = (folder: string, stack: string): string => join(folder, `_adopt.${stack}.yaml`);

export const isAdoptFile = (path: string): boolean => /^_adopt\..+\.yaml$/.test(basename(path));

const NO_ADDRESS = "is not a subfolder and a stem. Write it like environments/prod.";
const ENTRY_KEYS = ["id", "seen", "pins", "external"];

/** Reads a tree's adopt file, by address. With a `kind` it reads that of the kind's folder, whose keys are stems. */
export function readAdoptFile(file: string, kind?: Kind): Map<string, Adoption> {
  // A dangling link is read, and so refused: without its ids, every object would be created again.
  if (!lstatSync(file, { throwIfNoEntry: false })) return new Map();
  const source = parseSource(file, readText(file), (path) => path[1] === "external");
  const faults: FileFault[] = [];
  const adoptions = new Map<string, Adoption>();
  for (const [key, value] of Object.entries(source.data)) {
    const fault = (message: string, ...below: string[]): void =>
      void faults.push(locate(source, { path: [key, ...below], message }));
    const named = kind ? { kind, stem: key.normalize("NFC") } : parseAddress(key);
    if (named) adoptions.set(addressOf(named.kind, named.stem), readEntry(named.kind, value, fault));
    else fault(NO_ADDRESS);
  }
  throwIfAny(faults);
  return adoptions;
}

function readEntry(kind: Kind, value: unknown, fault: (message: string, ...below: string[]) => void): Adoption {
  const entry = isObject(value) ? value : { id: value };
  const [id, external, written] = [asText(entry.id), entry.external ?? false, entry.pins ?? {}];
  if (!id.startsWith(kind.idPrefix)) {
    fault(`is not given the id of ${withArticle(kind)}. Give one that starts with "${kind.idPrefix}".`);
  }
  for (const key of Object.keys(entry).filter((each) => !ENTRY_KEYS.includes(each))) {
    fault(`is not a known key. Use one of: ${ENTRY_KEYS.join(", ")}.`, key);
  }
  if (typeof external !== "boolean") fault("has the wrong type. Give true or false.", "external");
  if (!isObject(written)) fault("has the wrong type. Give an object, like { agents/reviewer: 3 }.", "pins");
  const pins: Adoption["pins"] = {};
  for (const [address, version] of Object.entries(asObject(written))) {
    const target = parseAddress(address);
    if (!target) fault(NO_ADDRESS, "pins", address);
    else if (!/^[1-9]\d*$/.test(asText(version))) fault("is not a version. Give its number.", "pins", address);
    // A skill's version has too many digits for a number.
    else pins[address.normalize("NFC")] = target.kind.concurrency.by === "version" ? Number(version) : asText(version);
  }
  const seen = entry.seen == null ? undefined : asText(entry.seen);
  if (seen !== undefined && !SEEN_PATTERN.test(seen))
    fault("is not as import wrote it. Restore it, or remove it.", "seen");
  return { id, pins, external: external === true, ...(seen && { seen }) };
}

/** A tree may have adopt files at its top, and in each kind's subfolder. */
const adoptFolders = (layout: Layout): Layout[] => (layout.kind ? [layout] : [layout, ...kindFolders(layout)]);

/** Reads all that a stack adopts. A tree's own file wins over one in a kind's subfolder. */
export function readStackAdoptions(layout: Layout, stack: string): Map<string, Adoption> {
  const faults: FileFault[] = [];
  const entries = adoptFolders(layout)
    .reverse()
    .flatMap(({ directory, kind }) => [
      ...(collectFaults(faults, () => readAdoptFile(adoptFilePath(directory, stack), kind)) ?? []),
    ]);
  throwIfAny(faults);
  return new Map(entries);
}

/** Lists the entries of every stack's adopt files, and adds what is wrong to `faults`. */
export function readEveryStack(layout: Layout, faults: FileFault[]): (Adoption & { address: string; file: string })[] {
  return adoptFolders(layout).flatMap(({ directory, kind }) => {
    const paths = withFileErrors(directory, () => readdirSync(directory)).map((name) => join(directory, name));
    return paths.filter(isAdoptFile).flatMap((file) => {
      const adoptions = collectFaults(faults, () => readAdoptFile(file, kind)) ?? [];
      return [...adoptions].map(([address, adoption]) => ({ ...adoption, address, file }));
    });
  });
}
