// A long text may be written as a list of parts, so that several files can share one of them.
import { UNKNOWN } from "../../core/json";

/** Each part is a text, or a `Reference` to one. */
export class TextParts {
  constructor(readonly parts: unknown[]) {}
}

/** Gives the text for parts of which some are not plain texts. Only a program can wait for an `Output`. */
export type JoinLater = (parts: unknown[], join: (known: unknown[]) => string) => unknown;

/** Drops the blank lines before a text and the white space after it, which editors add and remove. */
export const trimPart = (text: string): string => text.replace(/^\s*\n/, "").trimEnd();

/** Puts exactly one blank line between the parts. The start of the first and the end of the last stay as they are. */
export function joinParts(known: unknown[]): string {
  const texts = known.map(String).filter((text) => text.trim() !== "");
  if (texts.includes(UNKNOWN)) return UNKNOWN;
  return texts
    .map((text, index) => (index > 0 ? text.replace(/^\s*\n/, "") : text))
    .map((text, index) => (index < texts.length - 1 ? text.trimEnd() : text))
    .join("\n\n");
}
