// Puts a changed text back into the form that the file has: a `$file`, or a list of parts.
import { asObject } from "../../core/json";
import { joinParts, trimPart } from "../load/text-parts";

/** The texts that a file names with `{ $file: name }`. */
export interface TextFiles {
  read(name: string): string;
  /** Offers a new text. True means that the text goes there, and the reference stays. */
  write(name: string, text: string): boolean;
}

const fileOf = (value: unknown): string | undefined => {
  const { $file } = asObject(value);
  return typeof $file === "string" ? $file : undefined;
};

/** Gives the value to write for a text that was `written` in some form. */
export function respellText(written: unknown, text: string, files: TextFiles): unknown {
  const name = fileOf(written);
  if (name !== undefined) return files.write(name, text) ? written : text;
  const isParts = Array.isArray(written) && written.every((part) => typeof part === "string" || fileOf(part));
  return isParts && text.trim() !== "" ? splitIntoParts(written, text, files) : text;
}

/** Gives parts that join to `text`. Each written part that the text still has stays, so a shared one stays shared. */
export function splitIntoParts(written: unknown[], text: string, files: TextFiles): unknown[] {
  const textOf = (part: unknown): string => (typeof part === "string" ? part : files.read(fileOf(part) ?? ""));
  /** `was` has the written parts that a new text takes the place of. */
  const pieces: { part: unknown; was?: unknown[] }[] = [];
  let [rest, missing] = [`\n\n${text}\n\n`, [] as unknown[]];
  const addNew = (between: string): void => {
    if (between.trim() !== "") pieces.push({ part: between, was: missing });
    missing = [];
  };
  for (const part of written) {
    const core = trimPart(textOf(part));
    const at = core ? rest.indexOf(`\n\n${core}\n\n`) : -1;
    if (at < 0) {
      missing.push(part);
      continue;
    }
    addNew(rest.slice(2, Math.max(at, 2)));
    pieces.push({ part });
    rest = rest.slice(at + 2 + core.length);
  }
  addNew(rest.slice(2, -2));

  const joinsBack = (): boolean => joinParts(pieces.map(({ part }) => textOf(part))) === text;
  // The last part keeps its line end, which may be all that differs.
  const last = pieces.at(-1);
  if (last && !last.was && !joinsBack()) {
    Object.assign(last, { was: [last.part], part: trimPart(textOf(last.part)) + text.slice(text.trimEnd().length) });
  }
  if (!joinsBack()) return [text];
  return pieces.map(({ part, was = [] }, index) => {
    const name = was.length === 1 ? fileOf(was[0]) : undefined;
    const saved = index < pieces.length - 1 ? `${textOf(part)}\n` : textOf(part);
    return name !== undefined && files.write(name, saved) ? was[0] : part;
  });
}
