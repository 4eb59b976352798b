import { asText, UNKNOWN } from "../core/json";

// Helpers for warnings about declarations that Qoder accepts, but that are unlikely to work in a session.

/** A path that starts with a dot, or that ends in the extension of a text or a script. A URL is neither. */
const FILE_PATH = /^(?!\w+:\/\/)(\.\.?[/\\]\S+|\S+\.(md|markdown|txt|prompt|sh|bash))$/i;
/** A text with a space counts as a path only if it both starts and ends like one. */
const SPACED_FILE_PATH = /^\.\.?[/\\].+\.\w{2,8}$/;

/** Whether a text is nothing but the path of a file. */
export function isOnlyAPath(value: unknown): boolean {
  const text = asText(value).trim();
  return text.length < 256 && (FILE_PATH.test(text) || SPACED_FILE_PATH.test(text));
}

/** Warns if the text at `field` is nothing but the path of a file, whose content the user probably meant. */
export function warnIfOnlyAPath(field: string, value: unknown): string[] {
  if (!isOnlyAPath(value)) return [];
  return [
    `${field} is only the path of a file. Qoder gets that path as text, and not the file. To send the file's ` +
      'content, pass fs.readFileSync(path, "utf8"), or in a YAML or JSON file write { $file: path }.',
  ];
}

/** Gives the positions of each key that repeats an earlier one. Empty and unknown keys are skipped. */
export function findDuplicates(keys: readonly string[]): [first: number, later: number][] {
  const seen = new Map<string, number>();
  return keys.flatMap((key, index): [number, number][] => {
    if (key === "" || key.includes(UNKNOWN)) return [];
    const first = seen.get(key) ?? index;
    seen.set(key, first);
    return first === index ? [] : [[first, index]];
  });
}
