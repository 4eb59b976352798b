// The files of a new deployment repository. They come from the package's templates/ folder, which is in Mustache with
// the tags <% and %>, since GitHub's own expressions use braces.
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import Mustache from "mustache";
import { errorMessage, UserError } from "../../core/errors";
import type { StackName } from "./names";
import type { Place } from "./place";

const TEMPLATES = join(__dirname, "../../../templates");

export const PROJECT_FILE = "Pulumi.yaml";
export const PROGRAM_FILE = "index.mjs";

/** `stacks` and `only_in` may name a stack only if it has such a file. */
const STACK_SETTINGS = "# This stack's values for `$var`. Set one with `pulumi config set`.\nconfig: {}\n";

export interface RepositorySettings {
  project: string;
  /** In the order in which they are deployed. */
  stacks: readonly StackName[];
  place: Place;
}

/** Gives each template's file by the path that it is written to. */
export const listTemplates = (): Map<string, string> =>
  new Map(
    readdirSync(TEMPLATES, { recursive: true, encoding: "utf8" })
      .filter((path) => statSync(join(TEMPLATES, path)).isFile())
      .sort()
      // npm leaves some names that start with a dot out of a package.
      .map((path) => [path.replaceAll(sep, "/").replace(/^dot-/, "."), join(TEMPLATES, path)]),
  );

export const isForGitHub = (path: string): boolean => path.startsWith(".github/");

/** Gives each file's text by its path. A path in `.github/` starts at the repository's top, and others at the project. */
export function renderRepository({ project, stacks, place }: RepositorySettings): Map<string, string> {
  const jobOf = ({ name }: StackName): string => `deploy-${name.replaceAll(".", "_")}`;
  const view = {
    ...place,
    project,
    schemaFolder: place.command.replace(".bin/pulumi-qoder", "pulumi-qoder/dist"),
    title: place.prefix && ` (${place.folder || "Qoder"})`,
    branches: place.branches.map((name) => `"${name}"`).join(", "),
    order: stacks.map(({ name }) => `\`${name}\``).join(", then "),
    stacks: stacks.map((it, index) => ({ ...it, job: jobOf(it), needs: index ? jobOf(stacks[index - 1]!) : "queue" })),
  };
  const files = [...listTemplates()].map(([path, file]): [string, string] => [
    path.replace(/^\.github\/\w+\//, (start) => start + place.prefix),
    Mustache.render(readFileSync(file, "utf8"), view, {}, { tags: ["<%", "%>"], escape: String }),
  ]);
  return new Map([...files, ...stacks.map(({ name }): [string, string] => [`Pulumi.${name}.yaml`, STACK_SETTINGS])]);
}

/** Whether a stack has settings of its own. The file that `init` writes does not show that the stack exists. */
export function hasSettings(project: string, { name }: StackName): boolean {
  const file = join(project, `Pulumi.${name}.yaml`);
  return existsSync(file) && readFileSync(file, "utf8").replaceAll("\r", "") !== STACK_SETTINGS;
}

/** A link counts even if its target is missing. */
export const isTaken = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Writes a file unless something has its name, and returns whether it did. */
export function writeNew(path: string, text: string): boolean {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: "wx" });
    return true;
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") return false;
    throw new UserError(`${path} could not be written: ${errorMessage(error)}. Correct that, and run init again.`);
  }
}
