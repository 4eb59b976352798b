import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { extname } from "node:path";
import { type Document, type ErrorCode, isMap, isNode, isScalar, isSeq, LineCounter, visit, type YAMLMap } from "yaml";
import { type FrontMatter, splitFrontMatter } from "../../core/front-matter";
import { isObject, type JsonObject, mapChildren } from "../../core/json";
import { cached } from "../../core/memo";
import { parseYaml, YamlRefusal } from "../../core/yaml";
import { fail, throwIfAny, withFileErrors } from "./faults";

type Format = "yaml" | "json" | "markdown";
const FORMATS: Record<string, Format> = { ".yaml": "yaml", ".yml": "yaml", ".json": "json", ".md": "markdown" };
export const fileFormat = (path: string): Format | undefined => FORMATS[extname(path).toLowerCase()];

const MAX_FILE_MB = 4;

export type Path = PropertyKey[];

/** Whether a bare `1.10` or `true` at this place is a number or a boolean. Anywhere else it is the text as written. */
export type IsTyped = (path: Path, root: JsonObject) => boolean;

export interface Source {
  file: string;
  format: Format;
  /** The text as it was saved, with its BOM and line ends. */
  saved: string;
  /** The text with LF line ends. Only Markdown has parts other than `yaml`. */
  parts: FrontMatter;
  isTyped: IsTyped;
  data: JsonObject;
  /** The stack whose patch `data` includes, if it includes one. */
  stack?: string;
  /** The line at which the body of a Markdown file starts. */
  bodyLine: number;
  /** Gives the line of a path, or of its nearest ancestor that the file has. */
  findLine(path: Path): number;
}

export function readText(file: string): string {
  const stats = withFileErrors(file, () => statSync(file));
  if (!stats.isFile()) fail(file, "It is not a file. Give the path of one file.");
  if (stats.size > MAX_FILE_MB * 2 ** 20) fail(file, `It is larger than the limit of ${MAX_FILE_MB} MB. Shorten it.`);
  const bytes = withFileErrors(file, () => readFileSync(file));
  if (!isUtf8(bytes) || bytes.includes(0)) fail(file, "It is not UTF-8 text. Save it with the encoding UTF-8.");
  return bytes.toString();
}

/** Gives a text without its BOM, and with LF line ends. */
export const plainText = (saved: string): string => saved.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");

export function parseSource(file: string, saved: string, isTyped: IsTyped = () => false): Source {
  const format = fileFormat(file) ?? fail(file, "It is not an agent file. Name it .yaml, .yml, .json or .md.");
  const parts = split(file, format, plainText(saved));
  const lineCounter = new LineCounter();
  const linesBefore = parts.before.split("\n").length - 1;
  const lineAt = (offset: number): number => linesBefore + Math.max(1, lineCounter.linePos(offset).line);
  let document: Document;
  try {
    document = parseYaml(parts.yaml, {
      schema: format === "json" ? "json" : "core",
      merge: format !== "json",
      stringKeys: true,
      resolveKnownTags: false,
      lineCounter,
    });
  } catch (error) {
    if (error instanceof YamlRefusal) fail(file, error.message, lineAt(error.offset));
    throw error;
  }
  const errors = [...syntaxErrors(document, format === "json")];
  throwIfAny(errors.map(([offset, message]) => ({ file, line: lineAt(offset), message })));
  const data = readData(file, document, isTyped);
  const bodyLine = (parts.before + parts.yaml).split("\n").length + 1;
  return {
    file,
    format,
    saved,
    parts,
    isTyped,
    data,
    bodyLine,
    findLine: (path) => lineAt(findOffset(document, path)),
  };
}

const FRONT_MATTER_ERRORS = {
  missing: "It has no front matter. Put its fields between two lines of ---, or begin its name with _ to ignore it.",
  unclosed: "Its front matter never ends. Put a line of --- before the prompt.",
};

function split(file: string, format: Format, text: string): FrontMatter {
  const parts = format === "markdown" ? splitFrontMatter(text) : { before: "", yaml: text, after: "", body: "" };
  return typeof parts === "string" ? fail(file, FRONT_MATTER_ERRORS[parts], 1) : parts;
}

/** Reads the document twice, with types and as text, and takes each value from the reading that its path needs. */
function readData(file: string, document: Document, isTyped: IsTyped): JsonObject {
  const root = expand(file, document) ?? {};
  if (!isObject(root)) fail(file, "It does not hold keys and values. Write one object, such as `name: main`.", 1);
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === "number" || typeof node.value === "boolean") node.value = node.source;
    },
  });
  const choose = (typed: unknown, text: unknown, path: Path): unknown => {
    if (typed === text) return typed;
    if (typeof typed !== "object") return isTyped(path, root) ? typed : text;
    return mapChildren(typed, (item, key) => choose(item, (text as JsonObject)[key], [...path, key]));
  };
  return choose(root, expand(file, document), []) as JsonObject;
}

function expand(file: string, document: Document): unknown {
  try {
    return document.toJS();
  } catch {
    return fail(file, "A merge key (<<) is not given a map. Give it one, or quote the key.");
  }
}

/** The keys of each map are cached, so that many faults in a large map do not take quadratic time. */
const indexPairs = cached(
  (map: YAMLMap) => new Map(map.items.map((pair) => [isScalar(pair.key) && pair.key.value, pair])),
);

function findOffset(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? indexPairs(node).get(step) : undefined;
    const place = isSeq(node) && typeof step === "number" ? node.items[step] : pair?.key;
    if (!isNode(place)) break;
    offset = place.range?.[0] ?? offset;
    node = pair ? pair.value : place;
  }
  return offset;
}

/** The parser's own messages quote the file, which may contain a secret, so these replace them. */
const YAML_ERRORS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: "A backslash in double quotes begins no known escape. Write it twice.",
  BAD_INDENT: "The indentation is uneven, or a bracket is still open. Line the entries up.",
  BLOCK_AS_IMPLICIT_KEY: 'A value holds ": ", or the next line is indented too far. Quote the value, or line them up.',
  MULTIPLE_DOCS: "A second document begins here. Give each agent a file of its own, or remove the ---.",
  NON_STRING_KEY: "A key is not text. Files are never templated: quote the value, or write { $var: name }.",
  TAB_AS_INDENT: "YAML does not indent with tabs. Use spaces.",
  TAG_RESOLVE_FAILED: "A value begins with a tag, which agent files do not have. Quote it, or write { $var: name }.",
};
const OTHER_YAML_ERROR =
  "This is not valid YAML. Check the indentation, quote text that has symbols, and remove any code fence or " +
  "no-break space.";
const JSON_ERROR = "This is not valid JSON. Check the quotes, commas and brackets, and remove any comment.";

/** Gives messages by offset: the first syntax error, since later ones mostly follow from it, or each repeated key. */
function syntaxErrors(document: Document, isJson: boolean): Map<number, string> {
  const first = document.errors[0] ?? document.warnings[0];
  if (first) return new Map([[first.pos[0], isJson ? JSON_ERROR : (YAML_ERRORS[first.code] ?? OTHER_YAML_ERROR)]]);
  const repeated = new Map<number, string>();
  visit(document, {
    Map(_key, { items }) {
      const names = new Set<unknown>();
      for (const { value, range } of items.map((pair) => pair.key).filter(isScalar)) {
        if (names.has(value))
          repeated.set(range?.[0] ?? 0, `The key ${JSON.stringify(value)} is given twice. Keep one.`);
        names.add(value);
      }
    },
  });
  return repeated;
}
