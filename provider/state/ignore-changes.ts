import { UserError } from "../core/errors";

const METADATA_KEY = /^metadata(?:\.([^[\]]+)|\["((?:[^"\\]|\\.)+)"\])$/;

/**
 * Gives the paths of `ignoreChanges`, as `<field>` or `metadata.<key>`. Any other is refused: lists are stored sorted, so a
 * position means nothing, and ignoring `tools[1].enabledTools` could open a toolset to everything.
 */
export function ignoredPaths(given: readonly string[], fields: readonly string[]): string[] | undefined {
  const paths = given.flatMap((path) => {
    if (path === "*") return fields;
    if (fields.includes(path)) return path;
    const [, plain, quoted] = METADATA_KEY.exec(path) ?? [];
    const key = plain ?? quoted?.replace(/\\(.)/g, "$1");
    if (key !== undefined) return key === "*" ? "metadata" : `metadata.${key}`;
    throw new UserError(
      `ignoreChanges cannot hold ${JSON.stringify(path)}. Name a whole field (${fields.join(", ")}), or metadata.<key>.`,
    );
  });
  return paths.length > 0 ? [...new Set(paths)].sort() : undefined;
}
