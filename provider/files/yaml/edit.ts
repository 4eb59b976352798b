import { applyPatch, structuredPatch } from "diff";
import { Document, isMap, isNode, isScalar, isSeq, type Node, Pair, parseDocument, visit } from "yaml";
import { isObject, jsonEqual, type JsonObject, ownValue } from "../../core/json";
import { collectFaults, fail } from "./faults";
import { AS_TEXT, printYaml, toNode } from "./render";
import { parseSource, type Source } from "./source";

/** Identifies an entry of a list, so that it keeps its comments when its neighbours change. */
type EntryKey = (entry: unknown) => unknown;

/**
 * What differs between `before` and `after` is changed in the file, and the rest keeps the user's spelling and order.
 * Where `before` is the file's own value, and not a copy of it, the file gets exactly what `after` has.
 */
export interface Edit {
  before: JsonObject;
  after: JsonObject;
  /** The new body of a Markdown file. */
  body?: string;
  entryKey?: EntryKey;
  /** Gives a new text in the form of the value that the file has written, such as `{ $file: path }` or a list of parts. */
  respell?: (written: unknown, text: string) => unknown;
}

/** Gives the text of the file after the edit. Comments, key order, line ends and the BOM stay. */
export function editSource(source: Source, edit: Edit): string {
  const { file, format, saved, isTyped, parts } = source;
  const document: Document = format === "json" ? new Document() : parseDocument(parts.yaml, AS_TEXT);
  const indent = /^[ \t]+/m.exec(parts.yaml)?.[0] ?? 2;
  const print = (data: unknown): string =>
    format === "json" ? `${JSON.stringify(data, null, indent)}\n` : printYaml(document);
  const unedited = print(source.data);
  const data = applyEdit(source.data, edit, document);
  const edited = print(data);
  // Printing reformats the whole file, so the change is first tried as a patch on the user's own lines.
  const patched = applyPatch(parts.yaml, structuredPatch(file, file, unedited, edited, "", "", { context: 1 }), {
    compareLine: (_number, line = "", _operation, printed) => line.replace(/\s/g, "") === printed.replace(/\s/g, ""),
  });
  const rest = edit.body === undefined ? parts.after + parts.body : parts.after.replace(/\n?$/, "\n") + edit.body;
  const text =
    [patched || edited, edited]
      .map((yaml) => parts.before + yaml + rest)
      .find((candidate) => jsonEqual(collectFaults([], () => parseSource(file, candidate, isTyped))?.data, data)) ??
    fail(file, "It cannot be edited without changing what else it says. Make the change in an editor.");
  return (saved.startsWith("\uFEFF") ? "\uFEFF" : "") + (saved.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
}

/** A value after the edit, with the YAML node that spells it. A value that was removed is undefined. */
interface Patched {
  value: unknown;
  node: unknown;
}

/** Gives the data after the edit. If the data came from a `document`, that is changed to match. */
export function applyEdit(data: JsonObject, edit: Edit, document: Document = new Document()): JsonObject {
  const { entryKey = String, respell } = edit;

  /** Reuses `node` as far as possible, since it has the comments. */
  const patch = (node: unknown, written: unknown, before: unknown, after: unknown): Patched => {
    if (jsonEqual(before, after) || jsonEqual(written, after)) return { node, value: written };
    const respelled = typeof after === "string" && respell ? respell(written, after) : after;
    if (respelled !== after) return patch(node, written, written, respelled);
    if (isNode(node)) expandAliases(document, node);
    if (Array.isArray(written) && Array.isArray(before) && Array.isArray(after))
      return patchList(node, written, before, after);
    if (isObject(written) && isObject(before) && isObject(after)) return patchMap(node, written, before, after);
    return replace(node, after);
  };

  const replace = (node: unknown, value: unknown): Patched => {
    expandAliasesWithin(document, node);
    const { comment, commentBefore, spaceBefore } = isNode(node) ? node : ({} as Node);
    return { value, node: Object.assign(toNode(value), { comment, commentBefore, spaceBefore }) };
  };

  const patchList = (node: unknown, written: unknown[], before: unknown[], after: unknown[]): Patched => {
    const items = isSeq(node) ? node.items : [];
    const [from, to] = [matchEntries(written, before, entryKey), matchEntries(written, after, entryKey)];
    const kept = written.map((entry, i) => patch(items[i], entry, before[from[i] ?? -1], after[to[i] ?? -1]));
    const wanted = after.map((entry, i) => kept[to.indexOf(i)] ?? replace(undefined, entry));
    const entries = (written === before ? wanted : [...new Set([...kept, ...wanted])]).filter(
      (it) => it.value !== undefined,
    );
    const value = entries.map((it) => it.value);
    if (!isSeq(node)) return replace(node, value);
    node.items = entries.map((it) => it.node);
    if (written.length === 0) node.flow = false;
    return { node, value };
  };

  const patchMap = (node: unknown, written: JsonObject, before: JsonObject, after: JsonObject): Patched => {
    const dropsKey = Object.keys(before).some(
      (key) => ownValue(written, key) !== undefined && ownValue(after, key) === undefined,
    );
    // A key that comes from a merge (<<) can be overridden, but not removed.
    const map = isMap(node) && !(dropsKey && node.has("<<")) ? node : undefined;
    const entries = Object.keys({ ...written, ...after }).flatMap((key) => {
      const pair = map?.items.find((item) => isScalar(item.key) && item.key.value === key);
      const { node: inner, value } = patch(
        pair?.value,
        ownValue(written, key),
        ownValue(before, key),
        ownValue(after, key),
      );
      if (value === undefined) map?.delete(key);
      else if (pair) pair.value = inner;
      else if (!jsonEqual(value, ownValue(written, key))) map?.items.push(new Pair(toNode(key), inner));
      return value === undefined ? [] : [[key, value] as const];
    });
    return map ? { node, value: Object.fromEntries(entries) } : replace(node, Object.fromEntries(entries));
  };

  const { node, value } = patch(document.contents, data, edit.before, edit.after);
  document.contents = node as Node | null;
  return value as JsonObject;
}

/** Gives, for each of `entries`, the index of the entry of `others` with the same key, or -1. No index is used twice. */
function matchEntries(entries: unknown[], others: unknown[], entryKey: EntryKey): number[] {
  const unmatched = others.map(entryKey);
  return entries.map((entry) => {
    const index = unmatched.indexOf(entryKey(entry));
    if (index >= 0) unmatched[index] = undefined;
    return index;
  });
}

/** Removing a node removes all the anchors in it. */
function expandAliasesWithin(document: Document, node: unknown): void {
  if (isNode(node)) visit(node, { Node: (_key, inner) => expandAliases(document, inner) });
}

/** Replaces each alias of `node` with a copy, so that a change to `node` changes nothing else. */
function expandAliases(document: Document, node: Node): void {
  if (!node.anchor) return;
  visit(document, {
    Alias(_key, alias) {
      if (alias.resolve(document) !== node) return undefined;
      const copy = Object.assign(node.clone() as Node, { comment: alias.comment, commentBefore: alias.commentBefore });
      visit(copy, { Node: (_at, inner) => void delete inner.anchor });
      return copy;
    },
  });
}
