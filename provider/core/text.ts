/** Each of these matches one character, and escaping that character breaks the whole sequence. */
const UNPRINTABLE = new RegExp(
  [
    /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/u,
    // The engine turns `<{%fg 1%}>` and its like into terminal escapes.
    /(?<=<)\{(?=%)/u,
    // CI runners obey `##[`, `##vso[` and `##teamcity[` anywhere in a line.
    /(?<=#)#(?=(?:vso|teamcity)?\[)/u,
    // GitHub Actions obeys `::name::` at the start of a line, after any space.
    /:(?=:)(?<=^\s*:)/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "giu",
);

/**
 * Makes a user's text safe for one line of a terminal or a CI log. Controls, direction overrides and the commands of CI
 * runners become visible `\uXXXX` escapes, which inside a JSON string read back as the same text.
 */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Replaces each run of spaces, line breaks and invisible characters with one space. */
export const oneLine = (text: string): string => text.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").trim();

/** Formats a path as a program would write it: `tools[1].enabledTools`, `metadata["a.b"]`. */
export function formatPath(path: readonly PropertyKey[]): string {
  const step = (key: PropertyKey, index: number): string => {
    if (typeof key !== "string") return `[${String(key)}]`;
    return /^[\w$-]+$/.test(key) ? `${index === 0 ? "" : "."}${key}` : `[${JSON.stringify(key)}]`;
  };
  return path.map(step).join("");
}

export const camelCase = (key: string): string => key.replace(/[_-]([a-z])/g, (_all, c: string) => c.toUpperCase());
export const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`);

/** Quotes a text for a command that its reader will paste into a shell. */
export const shellQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Quotes a name only if a shell needs that: `github` stays, and `my server` becomes `'my server'`. */
export const shellWord = (text: string): string => (/^\w[\w.-]*$/.test(text) ? text : shellQuoted(text));
