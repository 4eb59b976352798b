// Reports use these functions. Whatever a user's text contains, it stays text in what they return.
import { printable } from "./text";

/** These limits keep one resource from crowding the others out of a comment. */
const MAX_SPAN = 4000;
const MAX_BLOCK = 8000;

/** Gives a number with the words that agree with it: "1 row", "2 rows". */
export const count = (n: number, one: string, many = `${one}s`): string => `${n} ${n === 1 ? one : many}`;

/** Cuts a list to its first `most` entries, and ends it with one like "and 3 more" if any are left out. */
export const firstFew = (entries: readonly string[], most: number): string[] =>
  entries.length > most ? [...entries.slice(0, most), `and ${entries.length - most} more`] : [...entries];

/**
 * Gives a function that renders items in order while they fit in `room` characters, which all its calls share. After
 * one item does not fit, no later one is rendered, so that none takes the place of a more important one.
 */
export function lengthBudget(room: number): <T>(items: readonly T[], render: (item: T) => string) => string[] {
  return (items, render) =>
    items.flatMap((item) => {
      const part = room < 0 ? "" : render(item);
      // Parts are joined by one or two line breaks.
      return (room -= part.length + 2) < 0 ? [] : [part];
    });
}

/** GitHub ignores Markdown, HTML, links, mentions and references to issues only inside code. */
export function codeSpan(text: string): string {
  const shown = truncate(printable(text), MAX_SPAN);
  const fence = fenceFor(shown, 1);
  const space = /^[` ]|[` ]$|^$/.test(shown) ? " " : "";
  return `${fence}${space}${shown}${space}${fence}`;
}

/** A table splits at a pipe even inside code, and renderers disagree about a pipe that follows a backslash. */
export const codeCell = (text: string): string =>
  codeSpan(text).replace(/\\?\|/g, (pipe) => (pipe === "|" ? "\\|" : "\\\\u007c"));

export function codeBlock(language: string, lines: string[]): string {
  const body = truncate(lines.map(printable).join("\n"), MAX_BLOCK);
  const fence = fenceFor(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

/** Gives code for use inside an HTML element, where Markdown is not rendered. */
export const htmlCode = (text: string): string =>
  `<code>${printable(text).replace(/[&<>"'`@]/g, (c) => `&#${c.charCodeAt(0)};`)}</code>`;

/** JSON leaves some terminal controls unescaped. Their escapes parse back to the same text. */
export const printableJson = (value: unknown): string =>
  `${JSON.stringify(value, null, 2).split("\n").map(printable).join("\n")}\n`;

function fenceFor(text: string, minLength: number): string {
  return "`".repeat(Math.max(minLength, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

function truncate(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const kept = text.slice(0, maxLength).replace(/\p{Surrogate}$/u, "");
  return `${kept}... (${text.length - kept.length} more characters left out)`;
}
