import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { diffSpecs, EVERYTHING } from "../../core/changes";
import type { Spec } from "../../core/fields";
import { asObject, jsonEqual, type JsonObject, someNested } from "../../core/json";
import { cached } from "../../core/memo";
import { toFileData } from "../from-live/file-data";
import type { Folder } from "../from-live/folder";
import type { Links } from "../from-live/links";
import type { Write } from "../from-live/writes";
import { type DeclaredFile, readDeclaration } from "../load/declaration";
import { namedPaths } from "../load/entries";
import { holdsFolders, parseAddress } from "../load/layout";
import { patchFor } from "../load/patches";
import { isInside } from "../load/project";
import type { Reference } from "../load/reference";
import { editSource } from "../yaml/edit";
import { collectFaults, type FileFault, throwIfAny } from "../yaml/faults";
import { readText } from "../yaml/source";
import { editWithPatch } from "./patch";
import { planEdit, type Rewrite } from "./rewrite";
import { declaredBy, type PullRequest } from "./sides";

/** A change to a file. `before` and `after` are spelled as import writes them, and `spec` is what `after` means. */
interface FileChange {
  before: JsonObject;
  after: JsonObject;
  changed: string[];
  spec: Spec;
  links: Links;
  prefix: string;
}

/** The file may spell a value so that a small patch changes its meaning. Then the changed keys are replaced whole. */
export function renderFile(request: PullRequest, change: FileChange): Write[] {
  const { before, after, changed, spec, links, prefix } = change;
  const { kind } = request.file;
  const meansAfter = (file: DeclaredFile): boolean => {
    const declared = declaredBy(file, request);
    const isSameText = jsonEqual(toFileData(kind, declared, links, prefix), after);
    // A patch keeps the file's own order in lists where order means nothing.
    return isSameText || diffSpecs(kind.fields, declared, spec, EVERYTHING).length === 0;
  };
  const patched = tryRewrite(request, { before, after, replaced: [] });
  if (patched.reread && meansAfter(patched.reread)) return patched.writes;
  const replaced = tryRewrite(request, { before, after, replaced: changed });
  const invalid = "After the update it would not be valid:";
  throwIfAny(
    replaced.faults.map(({ file, stack, message }) => ({
      file,
      message: `${invalid} ${stack ? `in the stack ${stack}, ` : ""}${message}`,
    })),
  );
  return replaced.writes;
}

/** Lists each path as often as a file names it, for any stack. A skill's folder is named by being there. */
const usedPaths = cached(({ paths }: Folder): string[] =>
  [...paths].flatMap(([address, path]) => {
    const { kind, stem } = parseAddress(address)!;
    const own = holdsFolders(kind) ? [join(path, "..", stem)] : [];
    return [...own, ...namedPaths({ kind, path })].filter((it) => existsSync(it)).map((it) => realpathSync(it));
  }),
);

/** Whether a second `$file`, an upload or another stack has this file too. What a file with a fault uses is not known. */
function mayBeShared(name: string, target: string, { folder, file, stack, intoPatch }: PullRequest): boolean {
  const isOwn = someNested(patchFor(file.saved, stack), (value) => asObject(value).$file === name);
  const real = realpathSync(target);
  const users = usedPaths(folder).filter((path) => isInside(path, real));
  return users.length > 1 || folder.faults.length > 0 || (intoPatch && !isOwn);
}

/** Gives the writes for a change, and the file as it would read after them. */
function tryRewrite(
  request: PullRequest,
  rewrite: Rewrite,
): { writes: Write[]; reread?: DeclaredFile; faults: FileFault[] } {
  const { file, stack, otherStacks, intoPatch } = request;
  const { source, references } = file;
  const texts = new Map<string, string>();
  const referenceTo = (name: string): Reference | undefined =>
    references.find((each) => each.to === "file" && each.name === name);
  const edit = planEdit(source, rewrite, {
    read: (name) => referenceTo(name)?.text ?? "",
    // A new text goes into its `$file`, unless others read that too, or it would not read back the same.
    write(name, text) {
      const target = referenceTo(name)?.target;
      if (!target || mayBeShared(name, target, request) || /^\uFEFF|[\r\0\p{Cs}]/u.test(text)) return false;
      texts.set(target, text);
      return true;
    },
  });
  const text = editSource(file.saved, intoPatch || source.stack ? editWithPatch(request, edit) : edit);

  const faults: FileFault[] = [];
  const readAs = (name: string): DeclaredFile | undefined =>
    collectFaults(faults, () => readDeclaration(file, "unknown", text, name));
  // A change to what the stacks share must suit their patches too.
  const suitsOthers = intoPatch || otherStacks.every(readAs);
  const reread = suitsOthers ? readAs(stack) : undefined;
  for (const reference of reread?.references ?? []) {
    Object.assign(reference, { text: texts.get(reference.target ?? "") ?? reference.text });
  }
  const writes = [...texts].map(([path, content]) => {
    const hasCrlf = readText(path).includes("\r\n");
    return { path, text: hasCrlf ? content.replaceAll("\n", "\r\n") : content, isNew: false };
  });
  return { writes: [{ path: source.file, text, isNew: false }, ...writes], reread, faults };
}
