import { serverKey, toolKey } from "../../kinds/agent/entries";
import { asText, isEmpty, isObject, type JsonObject, jsonEqual, omit, ownValue } from "../../model/json";
import { trimBody } from "../load/agent-forms";
import { expandShortForm, keepShortForm } from "../load/tool-names";
import { type Edit, editSource, matchEntries } from "../yaml/edit";
import type { Source } from "../yaml/source";

function entryKey(entry: unknown): unknown {
  if (!isObject(entry)) return entry;
  const id = entry.id ?? entry.skill_id ?? entry.file_id ?? entry.memory_store_id;
  const { $ref, $agent } = isObject(id) ? id : entry;
  const named = asText($ref ?? ($agent === undefined ? id : `agents/${asText($agent)}`));
  return named || ("url" in entry ? serverKey(entry) || asText(entry.url) : toolKey(entry));
}

/** Offers the new text of a `{ $file: name }`. True means that the text goes there, and the reference stays. */
type KeepsFile = (name: string, text: string) => boolean;

const staysInFile = (written: unknown, text: unknown, keepsFile: KeepsFile): boolean =>
  isObject(written) && typeof written.$file === "string" && typeof text === "string" && keepsFile(written.$file, text);

/** Gives the text of a file with the change from `before` to `after`, which are spelled as import writes them. */
export function rewriteFile(source: Source, before: JsonObject, after: JsonObject, keepsFile: KeepsFile): string {
  const patched = patch(
    expandShortForm(source.data),
    omit(before, ["system"]),
    omit(after, ["system"]),
    keepsFile,
  ) as JsonObject;
  // A Markdown file without the key gets the warning for subagent files.
  if ("tools" in source.data && source.format === "markdown") patched.tools ??= [];
  const data = keepShortForm(source.data.tools, patched);
  const keepsPrompt = before.system === after.system || staysInFile(data.system, after.system, keepsFile);
  const edit = keepsPrompt ? { data } : withPrompt(source, data, asText(after.system));
  return editSource(source, edit, entryKey);
}

/** Changes in `written` only what differs between `before` and `after`, so the rest keeps the user's spelling. */
function patch(written: unknown, before: unknown, after: unknown, keepsFile: KeepsFile): unknown {
  if (Array.isArray(written) && Array.isArray(before) && Array.isArray(after) && !jsonEqual(before, after)) {
    const [from, to] = [matchEntries(written, before, entryKey), matchEntries(written, after, entryKey)];
    const kept = written.map((entry, i) => patch(entry, before[from[i] ?? -1], after[to[i] ?? -1], keepsFile));
    return [
      ...kept.filter((entry) => entry !== undefined),
      ...(after as unknown[]).filter((_entry, i) => !to.includes(i)),
    ];
  }
  if (isObject(written) && isObject(before) && isObject(after)) {
    const entries = Object.keys({ ...written, ...after }).map((key) => [
      key,
      patch(ownValue(written, key), ownValue(before, key), ownValue(after, key), keepsFile),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  return jsonEqual(before, after) || staysInFile(written, after, keepsFile) ? written : after;
}

/** Puts a new prompt where the file had the old one. */
function withPrompt({ format, parts }: Source, data: JsonObject, prompt: string): Edit {
  const keys = ["system", "instructions"].filter((key) => !isEmpty(data[key]));
  // A body cannot hold a carriage return, or white space at its edges. Front matter can.
  const fitsBody = trimBody(prompt) === prompt && !/(?![\n\t])[\p{Cc}\p{Cs}]/u.test(prompt);
  if (format === "markdown" && keys.length === 0 && fitsBody) {
    return { data, body: prompt && `${/^\s*\n/.exec(parts.body)?.[0] ?? ""}${prompt}\n` };
  }
  const prompts = Object.fromEntries((keys.length > 0 ? keys : ["system"]).map((key) => [key, prompt]));
  return { data: prompt ? { ...data, ...prompts } : omit(data, keys), body: format === "markdown" ? "" : undefined };
}
