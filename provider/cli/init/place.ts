// GitHub reads workflows only at the top of a repository, so they must know the way from there to the project.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { UserError } from "../../core/errors";
import { printable } from "../../core/text";

/** The package is not published, so `npx` could fetch another one of this name. */
const COMMAND = "node_modules/.bin/pulumi-qoder";

/** Where a project is in its Git repository. Relative paths have forward slashes, and "" is the top. */
export interface Place {
  /** The top of the repository, or the project's folder if it is in none. */
  top: string;
  /** The project's folder, from the top. */
  folder: string;
  /** The folder in which `npm ci` runs, from the top. */
  lockFolder: string;
  /** The installed command, from the project's folder. */
  command: string;
  /** What the name of each file in `.github/` starts with, so that it takes no other workflow's name. */
  prefix: string;
  /** The branches of which one is the default. The workflow checks which when it runs. */
  branches: string[];
  /** The lock file of another package manager, if npm has none. */
  otherLock?: string;
}

/** `githubFiles` are the paths that `init` writes in `.github/`, with no prefix. */
export function findPlace(project: string, githubFiles: readonly string[]): Place {
  const above = foldersUpFrom(project);
  const top = above.find((each) => existsSync(join(each, ".git"))) ?? project;
  const inRepository = above.slice(0, above.indexOf(top) + 1);
  const nearest = (path: string): string | undefined => inRepository.find((each) => existsSync(join(each, path)));
  const way = (from: string, to: string): string => relative(from, to).replaceAll(sep, "/");

  const folder = way(top, project);
  if (/[^\p{L}\p{M}\p{N} _./@-]/u.test(folder)) {
    throw new UserError(
      printable(
        `A workflow cannot name the folder ${folder}. Use only letters, digits, spaces and "_.@-" in its path.`,
      ),
    );
  }
  const npmFolder = nearest("package-lock.json");
  return {
    top,
    folder,
    lockFolder: way(top, npmFolder ?? project),
    command: way(project, join(nearest(COMMAND) ?? project, COMMAND)),
    prefix: prefixFor(
      folder,
      githubFiles.map((path) => join(top, path)),
    ),
    branches: likelyDefaultBranches(top),
    otherLock: npmFolder ? undefined : ["pnpm-lock.yaml", "yarn.lock", "bun.lock"].find(nearest),
  };
}

const foldersUpFrom = (folder: string): string[] =>
  folder === dirname(folder) ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];

function prefixFor(folder: string, githubFiles: string[]): string {
  if (folder) return `${(folder.match(/[\p{L}\p{N}]+/gu) ?? ["qoder"]).join("-")}-`;
  const isAnothers = (path: string): boolean =>
    existsSync(path) && !/qoder|Installs Node, Pulumi/i.test(readFileSync(path, "utf8"));
  return githubFiles.some(isAnothers) ? "qoder-" : "";
}

function likelyDefaultBranches(top: string): string[] {
  const branchOf = (ref: string): string | undefined => {
    const { status, stdout } = spawnSync("git", ["symbolic-ref", ref], { cwd: top, encoding: "utf8" });
    return status === 0 ? stdout.trim().replace(/^refs\/(heads|remotes\/origin)\//, "") : undefined;
  };
  // In a filter, some characters have a meaning. A name with any of those is matched by a wildcard.
  const asFilter = (name: string): string => (/^[\w./-]+$/.test(name) ? name : "**");
  const ofRemote = branchOf("refs/remotes/origin/HEAD");
  return [...new Set((ofRemote ? [ofRemote] : ["main", "master", branchOf("HEAD") ?? "main"]).map(asFilter))];
}
