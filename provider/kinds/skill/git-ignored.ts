// A file that Git ignores is on one machine only, so a laptop and a clone would upload different skills.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { text } from "node:stream/consumers";
import ignore, { type Ignore } from "ignore";
import { memo } from "../../core/memo";

/** Gives those of the POSIX `paths` below `folder` that `git add` would leave out. A committed file is never one. */
export async function findGitIgnored(folder: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  return (await askGit(folder, paths)) ?? (await matchIgnoreFiles(projectAbove(folder) ?? folder, folder, paths));
}

/** Gives nothing if Git is not installed, or the folder is in no repository. */
async function askGit(folder: string, paths: string[]): Promise<string[] | undefined> {
  // An imported skill could pose as a bare repository, whose config would name a command for Git to run.
  const safely = ["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"];
  const git = spawn("git", [...safely, "-C", folder, "check-ignore", "--stdin", "-z"], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  // Without "./", Git would read a name that starts with a colon as a command of its own.
  git.stdin.on("error", () => undefined).end(paths.map((path) => `./${path}\0`).join(""));
  const [output, [status]] = await Promise.all([text(git.stdout), once(git, "close") as Promise<number[]>]).catch(
    () => ["", []] as const,
  );
  return status === 0 || status === 1 ? output.split("\0").flatMap((path) => path.slice(2) || []) : undefined;
}

function projectAbove(folder: string): string | undefined {
  if (["yaml", "yml", "json"].some((extension) => existsSync(join(folder, `Pulumi.${extension}`)))) return folder;
  return dirname(folder) === folder ? undefined : projectAbove(dirname(folder));
}

/** Before `git init`, the `.gitignore` files from `top` down already say what a clone will lack. The nearest wins. */
export async function matchIgnoreFiles(top: string, folder: string, paths: string[]): Promise<string[]> {
  const files = new Map<string, Promise<Ignore>>();
  const rulesIn = (directory: string): Promise<Ignore> =>
    memo(files, directory, async () => {
      const rules = await readFile(join(directory, ".gitignore"), "utf8").catch(() => "");
      return ignore({ ignorecase: false, allowRelativePaths: true }).add(rules);
    });
  const found: string[] = [];
  for (const path of paths) {
    const parts = relative(top, join(folder, path)).split(sep);
    let isIgnored = false;
    for (const depth of parts.keys()) {
      const { ignored, unignored } = (await rulesIn(join(top, ...parts.slice(0, depth)))).test(
        parts.slice(depth).join("/"),
      );
      isIgnored = ignored || (isIgnored && !unignored);
    }
    if (isIgnored) found.push(path);
  }
  return found;
}
