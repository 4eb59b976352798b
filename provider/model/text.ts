/** Makes a user's text safe for one line of a terminal: controls and direction overrides become visible escapes. */
export function printable(text: string): string {
  return (
    text
      .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)
      // The engine turns `<{%fg 1%}>` and its like into terminal escapes.
      .replaceAll("<{%", "<\\u007b%")
  );
}

/** A path as a program would write it: `tools[1].enabledTools`, `metadata["a.b"]`. */
export function formatPath(path: readonly PropertyKey[]): string {
  const step = (key: PropertyKey, index: number): string => {
    if (typeof key !== "string") return `[${String(key)}]`;
    return /^[\w$-]+$/.test(key) ? `${index === 0 ? "" : "."}${key}` : `[${JSON.stringify(key)}]`;
  };
  return path.map(step).join("");
}

export const camelCase = (key: string): string => key.replace(/[_-]([a-z])/g, (_all, c: string) => c.toUpperCase());
export const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`);
