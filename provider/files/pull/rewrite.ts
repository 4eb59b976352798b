import { serverKey, toolKey } from "../../kinds/agent/entries";
import { asText, isEmpty, isObject, type JsonObject, omit, pick } from "../../model/json";
import { trimBody } from "../load/agent-forms";
import { expandShortForm, keepShortForm } from "../load/tool-names";
import { applyEdit, type Edit, editSource } from "../yaml/edit";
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

/** A change to a file. Both sides are spelled as import writes them. */
export interface Rewrite {
  before: JsonObject;
  after: JsonObject;
  /** The keys that get exactly the value in `after`, whatever the file has. */
  replaced: string[];
}

/** Gives the text of a file with the change. */
export function rewriteFile(source: Source, { before, after, replaced }: Rewrite, keepsFile: KeepsFile): string {
  const keeps = (written: unknown, text: unknown): boolean =>
    isObject(written) &&
    typeof written.$file === "string" &&
    typeof text === "string" &&
    keepsFile(written.$file, text);
  const editOf = (data: JsonObject, keys: string[], values: JsonObject): Edit => ({
    before: { ...omit(before, keys), ...pick(data, keys) },
    after: values,
    entryKey,
    keeps,
  });
  // Whether the tools can be written by name depends on all the toolsets and servers after the change.
  const expanded = pick(expandShortForm(source.data), ["tools", "mcp_servers"]);
  const outcome = applyEdit(expanded, editOf(expanded, replaced, pick(after, ["tools", "mcp_servers"])));
  // A Markdown file without the key gets the warning for subagent files.
  const noTools = "tools" in source.data && source.format === "markdown" ? [] : undefined;
  const { tools } = keepShortForm(source.data.tools, { ...outcome, tools: outcome.tools ?? noTools });

  const keepsPrompt = before.system === after.system || keeps(source.data.system, after.system);
  const { prompts, body } = keepsPrompt
    ? { prompts: pick(source.data, PROMPT_KEYS) }
    : placePrompt(source, asText(after.system));
  const values = { ...omit(after, PROMPT_KEYS), tools, ...prompts };
  return editSource(source, { ...editOf(source.data, [...replaced, "tools", ...PROMPT_KEYS], values), body });
}

const PROMPT_KEYS = ["system", "instructions"];

/** Puts a new prompt where the file had the old one. */
function placePrompt({ format, parts, data }: Source, prompt: string): { prompts: JsonObject; body?: string } {
  const written = pick(data, PROMPT_KEYS);
  const keys = PROMPT_KEYS.filter((key) => !isEmpty(data[key]));
  // A body cannot contain a carriage return, or white space at its edges. Front matter can.
  const fitsBody = trimBody(prompt) === prompt && !/(?![\n\t])[\p{Cc}\p{Cs}]/u.test(prompt);
  if (format === "markdown" && keys.length === 0 && fitsBody) {
    return { prompts: written, body: prompt && `${/^\s*\n/.exec(parts.body)?.[0] ?? ""}${prompt}\n` };
  }
  const prompts = Object.fromEntries((keys.length > 0 ? keys : ["system"]).map((key) => [key, prompt]));
  return {
    prompts: prompt ? { ...written, ...prompts } : omit(written, keys),
    body: format === "markdown" ? "" : undefined,
  };
}
