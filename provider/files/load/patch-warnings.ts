// A reviewer who reads the top of a file may miss what a patch further down does to one stack.
import { reviewChange, summarize } from "../../access/review";
import { isGain } from "../../access/tools/capabilities";
import { EVERYTHING } from "../../core/changes";
import type { Spec } from "../../core/fields";
import { isEmpty, type JsonObject, ownValue, UNKNOWN } from "../../core/json";
import { camelCase, formatPath } from "../../core/text";
import { formatFault } from "../yaml/faults";
import type { Path } from "../yaml/source";
import type { DeclaredFile } from "./declaration";
import { BODY_KEY, isMergedMap, patchFor, viewFor } from "./patches";
import { isProse } from "./shape";
import { resolveReferences, toTemplate } from "./template";

/** Names what a file's patch grants beyond the shared file, and the shared lists and prompts that it replaces. */
export function patchWarnings(file: DeclaredFile): string[] {
  const { saved, source } = file;
  if (source.stack === undefined) return [];
  const place = ["stacks", source.stack];
  const [gains, hidden] = [describeGains(file), replacedPaths(file, source.stack).map(formatPath).join(", ")];
  const messages = [
    gains && `grants more than the shared file: there the ${file.kind.noun} ${gains}.`,
    hidden && `replaces the shared ${hidden}, so a change to that does not reach this stack.`,
  ];
  const line = saved.findLine(place);
  return messages
    .filter(Boolean)
    .map((it) => formatFault({ file: saved.file, line, message: `${formatPath(place)} ${it}` }));
}

function describeGains({ kind, saved, folder, args }: DeclaredFile): string {
  const addresses = new Map<string, string>();
  const specOf = (written: JsonObject): Spec =>
    kind.inputs.normalize(
      resolveReferences(written, ({ kind: target, name, address, types, pin, latest }) => {
        if (!target) return types.includes("string") ? `{ $var: ${name} }` : UNKNOWN;
        const id = target.idPrefix + Buffer.from(name).toString("hex");
        addresses.set(id, address);
        return pin ? pin(id, latest ? "latest" : 1) : id;
      }),
    );
  const [before, after] = [toTemplate(kind, viewFor(kind, saved, ""), folder).args, args].map(specOf) as [Spec, Spec];
  const nameOf = (id: string): string => addresses.get(id) ?? id;
  const review = reviewChange(kind, before, after, { ...EVERYTHING, secret: [], follows: [], nameOf });
  return summarize({
    capabilities: review.capabilities.filter(isGain),
    grants: review.grants.filter(({ direction }) => direction === "gain"),
    unknown: review.unknown.filter((field) => before[field] !== UNKNOWN),
  });
}

/**
 * Whoever edits a shared list or prompt expects every stack to get the edit. A single value that a patch sets, such as
 * a model, is meant to differ.
 */
function replacedPaths({ kind, saved }: DeclaredFile, stack: string): Path[] {
  const visit = (shared: unknown, patch: unknown, path: Path): Path[] => {
    if (isEmpty(shared)) return [];
    if (isMergedMap(kind, shared, path) && isMergedMap(kind, patch, path)) {
      return Object.keys(patch).flatMap((key) => visit(ownValue(shared, key), patch[key], [...path, key]));
    }
    const isPrompt = path[0] === BODY_KEY || (isProse(kind, path) && kind.fields[camelCase(String(path[0]))]?.affects);
    return Array.isArray(shared) || isPrompt || path[0] === "tools" ? [path] : [];
  };
  return visit({ ...saved.data, [BODY_KEY]: saved.parts.body.trim() }, patchFor(saved, stack), []);
}
