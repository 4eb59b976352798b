import { Document, type Node, Pair, Scalar, Schema, YAMLMap, YAMLSeq } from "yaml";
import { isObject, type JsonObject } from "../../core/json";

/** In the failsafe schema every scalar is text, so a user's `007` is printed as it was written. */
export const AS_TEXT = { schema: "failsafe", uniqueKeys: false } as const;

/** A text that matches one of these needs quotes, for our reader or for an editor that follows YAML 1.1. */
const NOT_TEXT = (["core", "yaml-1.1"] as const)
  .flatMap((schema) => new Schema({ schema }).tags)
  .flatMap((tag) => ("test" in tag && tag.test ? [tag.test] : []));

function scalarStyle(text: string): Scalar.Type {
  // Editors trim the white space at the edges of a block.
  if (text.includes("\n")) return /^\S/.test(text) && /\S\n?$/.test(text) ? "BLOCK_LITERAL" : "QUOTE_DOUBLE";
  return NOT_TEXT.some((pattern) => pattern.test(text)) || text !== text.trim() ? "QUOTE_DOUBLE" : "PLAIN";
}

export function toNode(value: unknown): Node {
  if (Array.isArray(value)) {
    const isNames = value.every((item) => typeof item === "string" && /^[\w-]+$/.test(item));
    return Object.assign(new YAMLSeq(), { items: value.map(toNode), flow: isNames });
  }
  if (isObject(value)) {
    const items = Object.entries(value).map(([key, item]) => new Pair(toNode(key), toNode(item)));
    return Object.assign(new YAMLMap(), { items });
  }
  return typeof value === "string"
    ? Object.assign(new Scalar(value), { type: scalarStyle(value) })
    : Object.assign(new Scalar(JSON.stringify(value)), { type: "PLAIN" });
}

/** Lines are not folded, since that would turn a change of one word into a change of a paragraph. */
export const printYaml = (document: Document): string =>
  document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false });

export const renderYaml = (data: JsonObject): string => printYaml(new Document(toNode(data), AS_TEXT));
