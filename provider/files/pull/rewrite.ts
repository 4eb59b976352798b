import { asText, isEmpty, isObject, type JsonObject, omit, pick } from "../../core/json";
import { serverKey, toolKey } from "../../kinds/agent/entries";
import { trimPart } from "../load/text-parts";
import { expandToolForms, withToolForm } from "../load/tool-names";
import { applyEdit, type Edit } from "../yaml/edit";
import type { Source } from "../yaml/source";
import { respellText, splitIntoParts, type TextFiles } from "./texts";

export function entryKey(entry: unknown): unknown {
  if (!isObject(entry)) return entry;
  const id = entry.id ?? entry.skill_id ?? entry.file_id ?? entry.memory_store_id;
  const { $ref, $agent, $file } = isObject(id) ? id : entry;
  const named = asText($file ?? $ref ?? ($agent === undefined ? id : `agents/${asText($agent)}`));
  return named || ("url" in entry ? serverKey(entry) || asText(entry.url) : toolKey({ type: "custom", ...entry }));
}

/** A change to a file. Both sides are spelled as import writes them. */
export interface Rewrite {
  before: JsonObject;
  after: JsonObject;
  /** The keys that get exactly the value in `after`, whatever the file has. */
  replaced: string[];
}

/** Gives the edit that makes the change in a file as one stack reads it. */
export function planEdit(source: Source, { before, after, replaced }: Rewrite, files: TextFiles): Edit {
  const editOf = (data: JsonObject, keys: string[], values: JsonObject): Edit => ({
    before: { ...omit(before, keys), ...pick(data, keys) },
    after: values,
    entryKey,
    respell: (written, text) => respellText(written, text, files),
  });
  // Whether the tools can be written by name depends on all the toolsets and servers after the change.
  const expanded = pick(expandToolForms(source.data, source.file), ["tools", "mcp_servers"]);
  const outcome = applyEdit(expanded, editOf(expanded, replaced, pick(after, ["tools", "mcp_servers"])));
  // A Markdown file without the key gets the warning for subagent files.
  const noTools = "tools" in source.data && source.format === "markdown" ? [] : undefined;
  const { tools } = withToolForm(source.data.tools, { ...outcome, tools: outcome.tools ?? noTools }, source.file);

  const { prompts, body } =
    before.system === after.system
      ? { prompts: pick(source.data, PROMPT_KEYS), body: undefined }
      : placePrompt(source, asText(after.system), files);
  const values = { ...omit(after, PROMPT_KEYS), tools, ...prompts };
  return { ...editOf(source.data, [...replaced, "tools", ...PROMPT_KEYS], values), body };
}

const PROMPT_KEYS = ["system", "instructions"];

/** Puts a new prompt where the file had the old one. */
function placePrompt(
  { format, parts, data }: Source,
  prompt: string,
  files: TextFiles,
): { prompts: JsonObject; body?: string } {
  const written = pick(data, PROMPT_KEYS);
  const keys = PROMPT_KEYS.filter((key) => !isEmpty(data[key]));
  const [front, oldBody] = [data[keys[0] ?? ""], trimPart(parts.body)];
  const withFront = (value: unknown): JsonObject =>
    isEmpty(value)
      ? omit(written, keys)
      : { ...written, ...Object.fromEntries((keys.length > 0 ? keys : ["system"]).map((key) => [key, value])) };
  if (format !== "markdown" || (front !== undefined && !oldBody)) {
    return { prompts: withFront(prompt && respellText(front, prompt, files)) };
  }
  const all = front === undefined ? [prompt] : splitIntoParts([front, oldBody].flat(), prompt, files);
  const last = all.at(-1) ?? "";
  // A body cannot contain a carriage return, or white space at its edges. Front matter can.
  const fitsBody = typeof last === "string" && trimPart(last) === last && !/(?![\n\t])[\p{Cc}\p{Cs}]/u.test(last);
  const rest = fitsBody ? all.slice(0, -1) : all;
  const prompts = withFront(rest.length === 1 && !Array.isArray(front) ? rest[0] : rest);
  if (last === oldBody) return { prompts };
  return { prompts, body: fitsBody && last ? `${/^\s*\n/.exec(parts.body)?.[0] ?? ""}${last}\n` : "" };
}
