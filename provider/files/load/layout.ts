import { diffChars } from "diff/lib/diff/character.js";
import { snakeCase } from "../../core/text";
import { kinds } from "../../kinds";
import type { Kind } from "../../kinds/kind";

/** A folder of declarations. If it has no one `kind`, it is a *tree*, which has a subfolder for each kind. */
export interface Layout {
  directory: string;
  kind?: Kind;
}

/** The subfolder of a tree that has the test cases of its agents. */
export const TESTS_FOLDER = "tests";

/** Gives a kind's name as files spell it, such as `memory_store`. */
export const fileNameOf = ({ type }: Kind): string => snakeCase(type).slice(1);

export const subfolderOf = (kind: Kind): string => `${fileNameOf(kind).replace(/y$/, "ie")}s`;

export const kindOfSubfolder = (name: string): Kind | undefined => kinds.find((kind) => subfolderOf(kind) === name);

export const subfolderNames = (): string => kinds.map(subfolderOf).sort().join(", ");

/** Gives the kind whose subfolder has this name, give or take a typing mistake. */
export function likelyKind(name: string): Kind | undefined {
  const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, "");
  const typed = letters(name.slice(0, 100));
  const within = (maxEditLength: number): Kind | undefined =>
    kinds.find((kind) =>
      [subfolderOf(kind), fileNameOf(kind)].some((each) => diffChars(letters(each), typed, { maxEditLength })),
    );
  return within(1) ?? within(2);
}

/** Whether each folder inside the kind's subfolder is the content of one object. */
export const holdsFolders = (kind: Kind): boolean => kind.inputs.localContent?.isFolder === true;

/** An address, such as `environments/prod`, names one object of a folder. */
export const addressOf = (kind: Kind, stem: string): string => `${subfolderOf(kind)}/${stem}`;

export const stemOf = (address: string): string => address.slice(address.indexOf("/") + 1);

/** macOS and Windows cannot hold two file names that differ only in case. */
export const foldCase = (name: string): string => name.toUpperCase().toLowerCase();

export function parseAddress(address: string): { kind: Kind; stem: string } | undefined {
  const [, subfolder = "", stem] = /^([^/]+)\/([^/]+)$/.exec(address.normalize("NFC")) ?? [];
  const kind = kindOfSubfolder(subfolder);
  return kind && stem ? { kind, stem } : undefined;
}

/** Gives "an agent" or "a vault". */
export const withArticle = ({ noun }: Kind): string => `${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;

const MAX_STEM_LENGTH = 48;
const RESERVED = /^(readme|con|prn|aux|nul|(com|lpt)\d)$/;

/** Turns a name into a stem that every file system accepts. `taken` contains case-folded stems. */
export function uniqueStem(name: string, taken: ReadonlySet<string>, noun = "agent"): string {
  const words = name
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{N}\p{Mc}\p{Mn}]*/gu) ?? [noun];
  const short = [...words.join("-")].slice(0, MAX_STEM_LENGTH).join("").replace(/-$/, "").normalize("NFC");
  const base = RESERVED.test(short) ? `${short}-${noun}` : short;
  let stem = base;
  for (let count = 2; taken.has(foldCase(stem)); count++) stem = `${base}-${count}`;
  return stem;
}
