import { diffChars } from "diff/lib/diff/character.js";
import { builtInTools } from "../../access/tools/built-in-tools";
import { BROWSER_TOOLSET, BUILT_IN_TOOLSET, toolFamily } from "../../access/tools/toolbox";

const onlyLetters = (type: string): string => type.toLowerCase().replace(/[^a-z]/g, "");

const SHORT_NAMES: Record<string, string[]> = {
  [BUILT_IN_TOOLSET]: ["agent", "builtin", "toolset"],
  [BROWSER_TOOLSET]: ["browser"],
  mcp_toolset: ["mcp", "mcpserver"],
  custom: ["customtool", "function"],
};

/** Before toolsets, each built-in was a type of its own, such as `bash_20250124`. */
const RETIRED = [...builtInTools.map(onlyLetters), "texteditor"];
const FIRST_TOOLSET_DATE = BUILT_IN_TOOLSET.slice(-8);

export const isUnknownType = (type: unknown): type is string => typeof type === "string" && toolFamily(type) === "raw";

/** Gives an error if an unknown tool type looks like a typo or a retired type, and not like a newer one. */
export function likelyTypeMistake(type: string): string | undefined {
  const letters = onlyLetters(type.slice(0, 100));
  if (RETIRED.includes(letters) && (/\d{8}$/.exec(type)?.[0] ?? "") < FIRST_TOOLSET_DATE) {
    return `is a type that Qoder has retired. Use ${BUILT_IN_TOOLSET}, and name the tool in enabled_tools.`;
  }
  const meant = Object.entries(SHORT_NAMES).find(
    ([known, short]) => short.includes(letters) || diffChars(onlyLetters(known), letters, { maxEditLength: 2 }),
  );
  return (
    meant &&
    `is not a known tool type. Write it as ${meant[0]}, or, if it is a newer one, as { type: raw, wire: { ... } }.`
  );
}
