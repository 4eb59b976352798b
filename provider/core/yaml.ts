import { Composer, type CST, type Document, isAlias, isCollection, isNode, isPair, isScalar } from "yaml";
import { Lexer, type Node, type parseDocument, Parser, YAMLParseError } from "yaml";

// This reads all the YAML and JSON that users write. The library's own limits are not enough: `maxAliasCount` lets
// through aliases of an empty list that expand to billions of values, and a megabyte of brackets or commas fills the heap.

/** This leaves room for a tool's schema of 100 levels, and the keys above it. */
const MAX_DEPTH = 110;
/** The parser keeps an object for each value, bracket, comma, run of spaces and line, and for each wrong escape. */
const MAX_TOKENS = 600_000;
/** Values are counted with aliases expanded. A long text counts as one value for each `CHARACTERS_PER_VALUE`. */
const MAX_VALUES = 300_000;
const CHARACTERS_PER_VALUE = 32;

const TOO_DEEP = `It is nested deeper than the limit of ${MAX_DEPTH} levels. Flatten it.`;

/** A text that is past a limit, or whose aliases cannot be written out. The message never quotes the text. */
export class YamlRefusal extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

type Options = NonNullable<Parameters<typeof parseDocument>[1]>;

/**
 * Parses one document, and replaces each alias with the node that it names. Syntax errors are in the document's
 * `errors`. Repeated keys are not among them, because the library's check takes quadratic time.
 */
export function parseYaml(text: string, options: Options = {}): Document {
  const [document, second] = compose(text, options);
  if (!document) throw new Error("The composer gave no document.");
  if (second) {
    const [start, end] = second.range ?? [0, 0];
    document.errors.push(new YAMLParseError([start, end], "MULTIPLE_DOCS", "A second document begins here"));
  }
  if (document.errors.length === 0) inlineAliases(document);
  return document;
}

/** The library makes an `Error` for each wrong character and cannot stop early. Their stack traces would fill the heap. */
function compose(text: string, options: Options): (Document | undefined)[] {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    const composer = new Composer({ ...options, uniqueKeys: false });
    const [first, second] = composer.compose(readTokens(text, options), true, text.length);
    return [first, second];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function* readTokens(text: string, { lineCounter }: Options): Generator<CST.Token> {
  const parser = new Parser(lineCounter?.addNewLine);
  lineCounter?.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // The lexer announces a scalar with a control character, which is no token.
    if (lexeme !== "\x1f") count += lexeme.length > 1 ? lexeme.split(/[\n\\]/, MAX_TOKENS + 1).length : 1;
    if (count > MAX_TOKENS) {
      const message = `It has more than the limit of ${MAX_TOKENS} values, symbols and lines. Shorten it.`;
      throw new YamlRefusal(message, parser.offset);
    }
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return yield* parser.end();
    }
    // The stack also contains the document and the current scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw new YamlRefusal(TOO_DEEP, parser.offset);
  }
  yield* parser.end();
}

/** A node, and its size with aliases written out. */
interface Measured {
  node: unknown;
  values: number;
  depth: number;
}

function inlineAliases(document: Document): void {
  /** An anchor is "open" while the inside of its node is read. */
  const anchors = new Map<string, Measured | "open">();
  const refusal = (node: Node, message: string): YamlRefusal => new YamlRefusal(message, node.range?.[0] ?? 0);

  const measure = (node: unknown): Measured => {
    if (!isNode(node)) return { node, values: 0, depth: 0 };
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (target === "open") throw refusal(node, "An alias holds itself. Write its value out.");
      if (target) return target;
      throw refusal(node, "A value begins with *, but no anchor above has that name. Quote it if it is text.");
    }
    const length = isScalar(node) ? (node.source?.length ?? 0) : 0;
    const result = { node, values: 1 + length / CHARACTERS_PER_VALUE, depth: Number(isCollection(node)) };
    const add = (child: unknown): unknown => {
      const inner = measure(child);
      result.values += inner.values;
      result.depth = Math.max(result.depth, inner.depth + 1);
      return inner.node;
    };
    if (node.anchor) anchors.set(node.anchor, "open");
    if (isCollection(node)) {
      node.items = node.items.map((item) =>
        isPair(item) ? Object.assign(item, { key: add(item.key), value: add(item.value) }) : add(item),
      );
    }
    if (result.depth > MAX_DEPTH) throw refusal(node, TOO_DEEP);
    if (result.values > MAX_VALUES) {
      const cause = anchors.size > 0 ? "Its aliases expand to too much:" : "It holds";
      throw refusal(node, `${cause} more than the limit of ${MAX_VALUES} values. Shorten it.`);
    }
    // A node inside this one may have taken the anchor's name.
    if (node.anchor && anchors.get(node.anchor) === "open") anchors.set(node.anchor, result);
    return result;
  };
  measure(document.contents);
}
