// Divides an edit to one stack's reading of a file between that stack's patch and what all stacks share.
import { serverNames } from "../../access/tools/toolbox";
import { asObject, asText, isEmpty, jsonEqual, type JsonObject, omit, ownValue } from "../../core/json";
import type { Kind } from "../../kinds/kind";
import { BODY_KEY, isMergedMap, patchFor, readStackKeys, STACK_KEYS } from "../load/patches";
import { trimPart } from "../load/text-parts";
import { applyEdit, type Edit } from "../yaml/edit";
import type { Path } from "../yaml/source";
import { entryKey } from "./rewrite";
import type { PullRequest } from "./sides";

/** A value as the file spells it. A side that does not have the value is undefined. */
interface Layers {
  shared: unknown;
  patch: unknown;
}

/** Turns an edit to the stack's reading of the file into an edit to the file as it is saved. */
export function editWithPatch({ file, stack, intoPatch }: PullRequest, edit: Edit): Edit {
  const { kind, saved, source } = file;
  const withBody = (data: JsonObject, body: string): JsonObject => ({
    ...data,
    [BODY_KEY]: trimPart(body) || undefined,
  });
  const written = { shared: withBody(omit(saved.data, STACK_KEYS), saved.parts.body), patch: patchFor(saved, stack) };
  const before = withBody(source.data, source.parts.body);
  const after = withBody(applyEdit(source.data, edit), edit.body ?? source.parts.body);
  // With no `tools` an agent has every tool of its servers. In a patch, removing `tools` grants none.
  if ("tools" in written.shared && after.tools === undefined && (intoPatch || "tools" in written.patch)) {
    const allow = serverNames(after.mcp_servers).map((name) => `mcp__${name}`);
    after.tools = allow.length > 0 ? { allow } : [];
  }
  const { shared, patch } = divide({ kind, intoPatch }, written, before, after, []);

  const { stacks: patches = {} } = readStackKeys(saved.data);
  const stacks = isEmpty(patch) ? omit(patches, [stack]) : { ...patches, [stack]: patch };
  const { [BODY_KEY]: body, ...data } = asObject(shared);
  return {
    before: saved.data,
    after: { ...data, only_in: saved.data.only_in, stacks: isEmpty(stacks) ? undefined : stacks },
    body: body === written.shared[BODY_KEY] ? undefined : asText(edit.body),
    entryKey,
  };
}

/** A value that the patch already sets is changed there, since a change to the shared one would have no effect. */
function divide(
  how: { kind: Kind; intoPatch: boolean },
  written: Layers,
  before: unknown,
  after: unknown,
  path: Path,
): Layers {
  const { shared, patch } = written;
  if (jsonEqual(before, after)) return written;
  if (patch === undefined && !how.intoPatch) return { shared: after, patch };
  if (jsonEqual(shared, after)) return { shared, patch: undefined };
  const isMap = (value: unknown): value is JsonObject => isMergedMap(how.kind, value, path);
  if (!isMap(shared) || !isMap(after)) return { shared, patch: after ?? null };

  // If the patch replaced or removed the whole map, it starts again from the shared one.
  const merges = patch === undefined || isMap(patch);
  const [had, own] = merges ? [asObject(before), asObject(patch)] : [shared, {}];
  const entries = Object.keys({ ...shared, ...own, ...after }).map((key) => {
    const inner = { shared: ownValue(shared, key), patch: ownValue(own, key) };
    const intoPatch = how.intoPatch || !merges;
    return [
      key,
      divide({ ...how, intoPatch }, inner, ownValue(had, key), ownValue(after, key), [...path, key]),
    ] as const;
  });
  const side = (name: keyof Layers): JsonObject =>
    Object.fromEntries(entries.flatMap(([key, it]) => (it[name] === undefined ? [] : [[key, it[name]]])));
  return { shared: side("shared"), patch: isEmpty(side("patch")) ? undefined : side("patch") };
}
