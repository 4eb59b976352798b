// Refuses the files that must not be uploaded unless `.skillignore` says so. A skill's versions are kept for good.
import { readFile } from "node:fs/promises";
import { relative, sep } from "node:path";
import { UserError } from "../../core/errors";
import { loadTokenFinder } from "../../core/tokens";
import { isLfsPointer, LFS_REMEDY } from "../content";
import { IGNORE_FILE, lineFor } from "./exclusions";
import type { Listing } from "./folder";
import { findGitIgnored, matchIgnoreFiles } from "./git-ignored";
import { MANIFEST } from "./manifest";

const MAX_NAMED = 10;
/** Git takes a file for binary if it has a NUL within this many bytes. */
const BINARY_PROBE = 8000;

export async function screenFiles(listing: Listing): Promise<void> {
  const { files, rules } = listing;
  const findTokens = await loadTokenFinder();
  const pointers: string[] = [];
  const withTokens: string[] = [];
  for (const [path, location] of files) {
    if (rules.vouchesFor(path)) continue;
    const bytes = await readFile(location);
    if (isLfsPointer(bytes)) pointers.push(path);
    else if (!bytes.subarray(0, BINARY_PROBE).includes(0) && findTokens(bytes.toString()).length > 0)
      withTokens.push(path);
  }
  const ignored = (await gitIgnored(listing)).filter((path) => !rules.bringsBack(path) && !withTokens.includes(path));
  const problems = [
    describe(withTokens, "a key or token", "Move each secret to a Credential."),
    describe(pointers, "a Git LFS pointer in place of a file's content", LFS_REMEDY),
    describe(
      ignored,
      "what Git ignores, which a clone would not upload",
      "To keep a file, commit it with `git add --force`.",
    ),
  ].filter(Boolean);
  if (problems.length === 0) return;
  const line = lineFor([...withTokens, ...pointers, ...ignored].find((path) => path !== MANIFEST) ?? MANIFEST);
  const leaveOut = line === lineFor(MANIFEST) ? "" : `"${line}" leaves the file out, and `;
  throw new UserError(
    `${problems.join(" It also ")} Or decide in ${IGNORE_FILE}, beside ${MANIFEST}: the line ${leaveOut}"!${line}" ` +
      "uploads it as it is. Nothing was uploaded.",
  );
}

function describe(paths: string[], what: string, remedy: string): string {
  const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "";
  return paths.length === 0 ? "" : `contains ${what}: ${paths.sort().slice(0, MAX_NAMED).join(", ")}${more}. ${remedy}`;
}

async function gitIgnored({ root, files }: Listing): Promise<string[]> {
  // Git needs a name in the Unicode form that the disk has. A link's location is that of its target.
  const onDisk = new Map(
    [...files].map(([path, location]) => {
      const spelled = relative(root, location).replaceAll(sep, "/");
      return [spelled.normalize() === path ? spelled : path, path];
    }),
  );
  const found = await findGitIgnored(root, [...onDisk.keys()]);
  // Git ignores the whole of a skill that is built or installed, as in node_modules. Only its own rules count then.
  const own = found.includes(MANIFEST) ? await matchIgnoreFiles(root, root, found) : found;
  return own.map((path) => onDisk.get(path) ?? path);
}
