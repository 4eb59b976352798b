// An adopted object may keep a value that the program does not give. Two placeholders mark such a value. Each
// contains a `;`, which Qoder forbids in a variable's value, so no real value can be mistaken for one.
const PREFIX = "unsupplied; $var ";

/** Gives the placeholder for a `$var` that has no value. The provider never sends or stores it. */
export const unsupplied = (name: string): string => PREFIX + name;

/** Gives the name of the variable, if the value is such a placeholder. */
export const unsuppliedName = (value: unknown): string | undefined =>
  typeof value === "string" && value.startsWith(PREFIX) ? value.slice(PREFIX.length) : undefined;

/** Gives the value, unless it is such a placeholder. */
export const supplied = (value: unknown): unknown => (unsuppliedName(value) === undefined ? value : undefined);

/** The placeholder in a spec, the state and reports for a value that the live object keeps. */
export const LIVE_VALUE = "(not managed; Qoder keeps its value)";
