import { stableJson } from "../../core/json";
import type { Kind } from "../../kinds/kind";
import type { FileFault } from "../yaml/faults";
import type { DeclaredFile } from "./declaration";
import { fileStem } from "./entries";
import { addressOf, foldCase, holdsFolders, stemOf } from "./layout";
import { locate } from "./locate";

/** What a `$ref` may name in one stack. */
interface Targets {
  stack: string;
  present: ReadonlySet<string>;
  /** The addresses that `only_in` keeps out of the stack. */
  absent: ReadonlySet<string>;
  ownKindOnly: boolean;
}

/** Checks each `$ref` of a file against the addresses that exist. */
export function targetFaults(file: DeclaredFile, { stack, present, absent, ownKindOnly }: Targets): FileFault[] {
  const seen = new Set<string>();
  return file.references.flatMap(({ kind, address, name, path, pin }) => {
    const fault = (message: string): FileFault[] => [locate(file.source, { path, message })];
    if (!kind) return [];
    if (address === file.address) return fault("names this file itself. Write { type: self }.");
    const entry = stableJson([path.slice(0, -1), address]);
    if (pin && seen.has(entry)) return fault("repeats an earlier entry. List each one once.");
    seen.add(entry);
    if (present.has(address)) return [];
    if (absent.has(address)) {
      const remedy = `Add ${stack} there, or give this file an only_in or a patch for ${stack}.`;
      return fault(`names ${address}, whose only_in leaves that stack out. ${remedy}`).map((it) => ({ ...it, stack }));
    }
    return ownKindOnly && kind !== file.kind
      ? fault("names a file of another kind, and only agents are read. Use fromDirectory, or a $var.")
      : fault(describeMissing(name, kind, [...present], kind === file.kind));
  });
}

const MAX_CHOICES = 20;

function describeMissing(name: string, kind: Kind, targets: string[], isSameKind: boolean): string {
  const stems = targets.filter((address) => address.startsWith(addressOf(kind, ""))).map(stemOf);
  const meant = stems.find((stem) => [name, fileStem(name)].map(foldCase).includes(foldCase(stem)));
  // `$agent` takes a bare stem.
  const show = (stem: string): string => JSON.stringify(isSameKind ? stem : addressOf(kind, stem));
  const add = `Add ${addressOf(kind, name)}${holdsFolders(kind) ? "/" : ".yaml"}`;
  const choices = stems.length > 0 && stems.length <= MAX_CHOICES ? `, or use one of: ${stems.join(", ")}` : "";
  const remedy = meant ? `Write it as ${show(meant)}.` : `${add}${choices}.`;
  return `names ${show(name)}, but the folder has no such ${kind.noun.replace(/(?<!file)$/, " file")}. ${remedy}`;
}

/** Puts each file after those that it names, and adds a fault for each cycle. */
export function dependenciesFirst(files: DeclaredFile[], faults: FileFault[]): DeclaredFile[] {
  const byAddress = new Map(files.map((file) => [file.address, file]));
  const done = new Set<DeclaredFile>();
  const trail: DeclaredFile[] = [];
  const place = (file: DeclaredFile): void => {
    if (done.has(file)) return;
    trail.push(file);
    for (const { address, path } of file.references) {
      const target = byAddress.get(address);
      if (!target || address === file.address) continue;
      if (!trail.includes(target)) place(target);
      else {
        const cycle = [...trail.slice(trail.indexOf(target)), target].map(({ stem }) => stem).join(" -> ");
        const message = `closes a cycle (${cycle}), so none of them can be created first. Remove one of the references.`;
        faults.push(locate(file.source, { path, message }));
      }
    }
    trail.pop();
    done.add(file);
  };
  files.forEach(place);
  return [...done];
}
