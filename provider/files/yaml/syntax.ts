import { type Document, type ErrorCode, isScalar, visit } from "yaml";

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
export function syntaxErrors(document: Document, isJson: boolean): Map<number, string> {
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
