/** The parts of a Markdown text. `before + yaml + after + body` is the whole text. */
export interface FrontMatter {
  before: string;
  yaml: string;
  after: string;
  body: string;
}

/** Splits a text with LF line ends at its two lines of `---`. */
export function splitFrontMatter(text: string): FrontMatter | "missing" | "unclosed" {
  const before = /^\s*---[ \t]*\n/.exec(text)?.[0];
  if (before === undefined) return "missing";
  const rest = text.slice(before.length);
  const end = /(?<=^|\n)---[ \t]*(\n|$)/.exec(rest);
  if (!end) return "unclosed";
  return { before, yaml: rest.slice(0, end.index), after: end[0], body: rest.slice(end.index + end[0].length) };
}
