// What an import knows before it plans: the folder, the stack's state, and which file declares which object.
import { existsSync } from "node:fs";
import type { Spec } from "../../core/fields";
import { groupBy } from "../../core/memo";
import { kinds } from "../../kinds";
import { agent } from "../../kinds/agent";
import type { Kind, Observed } from "../../kinds/kind";
import { adoptFilePath, type Adoption, readStackAdoptions } from "../load/adoptions";
import { addressesOf, type DeclaredFile, declareIn, readSaved } from "../load/declaration";
import { listEntries } from "../load/entries";
import { addressOf, type Layout, stemOf } from "../load/layout";
import { existsIn } from "../load/patches";
import { catalogFaults } from "../load/tool-catalog";
import { collectFaults, type FileFault } from "../yaml/faults";
import type { Downloaded } from "./content";

export interface LiveObject extends Observed {
  kind: Kind;
  /** A skill's files if the import needs them, or the reason why they could not be downloaded. */
  content?: Downloaded | string;
  /** An agent's spec as an earlier import saw it, if the stack has not deployed the agent since. */
  imported?: Spec;
}

/** What a stack's state records about one of its objects. */
export interface Deployed {
  /** The resource's name. */
  name: string;
  id: string;
  /** The spec that was last applied. */
  spec: Spec;
  /** The fields that are secret. */
  secret: readonly string[];
  /** The paths in `ignoreChanges`. */
  ignored: readonly string[];
}

export interface StackSnapshot {
  project: string;
  stack: string;
  deployed: readonly Deployed[];
  /** The secret texts of the stack's config and state. Those of `deployed` may be left out. */
  secrets?: readonly string[];
  /** The stack was not opened, so what it manages and what is secret in it are not known. */
  stateIsUnread?: boolean;
}

export interface Folder extends Layout {
  /** The path of every declaration, by address. A file with faults keeps its address, and only cannot be updated. */
  paths: ReadonlyMap<string, string>;
  /** The valid files that the stack has, by address, as that stack reads them. */
  files: ReadonlyMap<string, DeclaredFile>;
  faults: FileFault[];
  adoptFile: string;
  adoptions: ReadonlyMap<string, Adoption>;
  /** The address of each object that has a file, by id. */
  addresses: ReadonlyMap<string, string>;
}

export const kindOfId = (id: string): Kind | undefined => kinds.find(({ idPrefix }) => id.startsWith(idPrefix));

export const deployedAddress = ({ id, name }: Deployed): string => addressOf(kindOfId(id) ?? agent, name);

/** Spells an address as the folder does. A folder of agent files has no subfolders, so it uses bare stems. */
export const localName = ({ kind }: Layout, address: string): string => (kind ? stemOf(address) : address);

/** Gives the start of the names of a file's variables, such as `credentials.github`. */
export const variablePrefix = (folder: Folder, address: string): string => localName(folder, address).replace("/", ".");

/** Reads a folder, if it exists, and matches its files to objects through the state or else the adopt file. */
export function scanFolder(layout: Layout, { stack, deployed }: StackSnapshot): Folder {
  const { directory, kind } = layout;
  const exists = existsSync(directory);
  const adoptions = exists ? readStackAdoptions(layout, stack) : new Map<string, Adoption>();
  const inState = groupBy(deployed, deployedAddress);
  // Two resources under different parents may have the same name, which then identifies neither.
  const deployedId = (address: string): string | undefined =>
    inState.get(address)?.length === 1 ? inState.get(address)?.[0]?.id : undefined;

  const [paths, addresses] = [new Map<string, string>(), new Map<string, string>()];
  const files = new Map<string, DeclaredFile>();
  const faults: FileFault[] = [];
  for (const entry of exists ? listEntries(layout) : []) {
    const saved = collectFaults(faults, () => readSaved(entry));
    paths.set(entry.address, entry.path);
    if (saved && !existsIn(saved.saved, stack)) continue;
    const file = saved && collectFaults(faults, () => declareIn(saved, "unknown", stack));
    const names = file ? addressesOf(file) : [entry.address];
    const id = [...names.map(deployedId), ...names.map((name) => adoptions.get(name)?.id)].find(Boolean);
    const unlocked = file ? catalogFaults(file.source) : [];
    faults.push(...unlocked);
    if (file && unlocked.length === 0) files.set(entry.address, file);
    if (id) addresses.set(id, entry.address);
  }
  const adoptFile = adoptFilePath(directory, stack);
  return { directory, kind, paths, files, faults, adoptFile, adoptions, addresses };
}
