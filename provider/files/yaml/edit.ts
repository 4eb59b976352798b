import { applyPatch, structuredPatch } from "diff";
import { type Document, isMap, isNode, isScalar, isSeq, type Node, Pair, parseDocument, visit } from "yaml";
import { isObject, type JsonObject, jsonEqual } from "../../model/json";
import { collectFaults, fail } from "./faults";
import { AS_TEXT, printYaml, toNode } from "./render";
import { parseSource, type Source } from "./source";

export interface Edit {
  data: JsonObject;
  /** The new body of a Markdown file. */
  body?: string;
}

/** Identifies an entry of a list, so that it keeps its comments when its neighbours change. */
type EntryKey = (entry: unknown) => unknown;

/** Gives the text of the file after the edit. Comments, key order, line ends and the BOM stay. */
export function editSource(source: Source, edit: Edit, entryKey: EntryKey = String): string {
  const { file, saved, isTyped, parts } = source;
  const [unedited, edited] = printBeforeAndAfter(source, edit.data, entryKey);
  // Printing reformats the whole file, so the change is first tried as a patch on the user's own lines.
  const patched = applyPatch(parts.yaml, structuredPatch(file, file, unedited, edited, "", "", { context: 1 }), {
    compareLine: (_number, line = "", _operation, printed) => line.replace(/\s/g, "") === printed.replace(/\s/g, ""),
  });
  const rest = edit.body === undefined ? parts.after + parts.body : parts.after.replace(/\n?$/, "\n") + edit.body;
  const text =
    [patched || edited, edited]
      .map((yaml) => parts.before + yaml + rest)
      .find((candidate) =>
        jsonEqual(collectFaults([], () => parseSource(file, candidate, isTyped))?.data, edit.data),
      ) ?? fail(file, "It cannot be edited without changing what else it says. Make the change in an editor.");
  return (saved.startsWith("\uFEFF") ? "\uFEFF" : "") + (saved.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
}

function printBeforeAndAfter(
  { format, parts, data }: Source,
  wanted: JsonObject,
  entryKey: EntryKey,
): [string, string] {
  if (format === "json") {
    const print = (value: JsonObject): string =>
      `${JSON.stringify(value, null, /^[ \t]+/m.exec(parts.yaml)?.[0] ?? 2)}\n`;
    return [print(data), print(wanted)];
  }
  const document: Document = parseDocument(parts.yaml, AS_TEXT);
  const unedited = printYaml(document);

  /** Reuses `node` as far as possible, since it holds the comments. */
  const update = (node: unknown, from: unknown, to: unknown): Node => {
    if (isNode(node) && jsonEqual(from, to)) return node;
    if (isNode(node)) expandAliases(document, node);

    if (isSeq(node) && Array.isArray(from) && Array.isArray(to)) {
      const { items } = node;
      const matches = matchEntries(to, from, entryKey);
      items.forEach((item, index) => matches.includes(index) || expandAliasesWithin(document, item));
      node.items = matches.map((index, i) => update(items[index], from[index], to[i]));
      if (from.length === 0) node.flow = false;
      return node;
    }
    const dropsKey = isObject(from) && isObject(to) && Object.keys(from).some((key) => !Object.hasOwn(to, key));
    // A key that comes from a merge (<<) can be overridden, but not removed.
    if (isMap(node) && isObject(from) && isObject(to) && !(dropsKey && node.has("<<"))) {
      for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
        if (jsonEqual(from[key], to[key])) continue;
        const pair = node.items.find((item) => isScalar(item.key) && item.key.value === key);
        if (!Object.hasOwn(to, key)) {
          expandAliasesWithin(document, pair?.value);
          node.delete(key);
        } else if (pair) pair.value = update(pair.value, from[key], to[key]);
        else node.items.push(new Pair(toNode(key), toNode(to[key])));
      }
      return node;
    }
    expandAliasesWithin(document, node);
    const { comment, commentBefore, spaceBefore } = isNode(node) ? node : ({} as Node);
    return Object.assign(toNode(to), { comment, commentBefore, spaceBefore });
  };
  document.contents = update(document.contents, data, wanted);
  return [unedited, printYaml(document)];
}

/** Gives, for each of `entries`, the index of the entry of `others` with the same key, or -1. No index is used twice. */
export function matchEntries(entries: unknown[], others: unknown[], entryKey: EntryKey): number[] {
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
