import { realpathSync } from "node:fs";
import { diffSpecs, EVERYTHING } from "../../model/changes";
import type { Spec } from "../../model/fields";
import { type JsonObject, jsonEqual } from "../../model/json";
import { toFileData } from "../write/file-data";
import type { Links } from "../write/links";
import type { Folder } from "../write/folder";
import type { Write } from "../write/writes";
import { contentPaths, type DeclaredFile, readDeclaration } from "../load/declaration";
import { isInside } from "../load/project";
import { collectFaults, type FileFault, throwIfAny } from "../yaml/faults";
import { readText } from "../yaml/source";
import { type Rewrite, rewriteFile } from "./rewrite";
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
  throwIfAny(replaced.faults.map(({ file, message }) => ({ file, message: `${invalid} ${message}` })));
  return replaced.writes;
}

/** Whether a second `$file` or an upload has this file too. What a file with a fault uses is not known. */
function mayBeShared(target: string, { files, faults }: Folder): boolean {
  const real = realpathSync(target);
  const users = contentPaths([...files.values()]).filter((path) => isInside(realpathSync(path), real));
  return users.length > 1 || faults.length > 0;
}

/** Gives the writes for a change, and the file as it would read after them. */
function tryRewrite(
  { file, folder }: PullRequest,
  rewrite: Rewrite,
): { writes: Write[]; reread?: DeclaredFile; faults: FileFault[] } {
  const { source, references } = file;
  const texts = new Map<string, string>();
  // A new text goes into its `$file`, unless others read that too, or it would not read back the same.
  const keepsFile = (name: string, text: string): boolean => {
    const target = references.find((each) => each.to === "file" && each.name === name)?.target;
    if (!target || mayBeShared(target, folder) || /^\uFEFF|[\r\0\p{Cs}]/u.test(text)) return false;
    texts.set(target, text);
    return true;
  };
  const text = rewriteFile(source, rewrite, keepsFile);

  const faults: FileFault[] = [];
  const reread = collectFaults(faults, () => readDeclaration(file, "unknown", text));
  for (const reference of reread?.references ?? []) {
    Object.assign(reference, { text: texts.get(reference.target ?? "") ?? reference.text });
  }
  const writes = [...texts].map(([path, content]) => {
    const hasCrlf = readText(path).includes("\r\n");
    return { path, text: hasCrlf ? content.replaceAll("\n", "\r\n") : content, isNew: false };
  });
  return { writes: [{ path: source.file, text, isNew: false }, ...writes], reread, faults };
}
