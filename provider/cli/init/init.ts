import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join, relative, resolve } from "node:path";
import { UserError } from "../../core/errors";
import { printable } from "../../core/text";
import { findProjectFile, readProjectName } from "../../files/project";
import { FOLDER, openStack } from "../context";
import { askYesOrNo, EXIT, print, printNote, printWarning } from "../output";
import { parseStacks, projectNameFor } from "./names";
import { nextSteps } from "./next-steps";
import { findPlace } from "./place";
import {
  hasSettings,
  isForGitHub,
  isTaken,
  listTemplates,
  PROGRAM_FILE,
  PROJECT_FILE,
  renderRepository,
  type RepositorySettings,
  writeNew,
} from "./repository";

export interface InitOptions {
  import?: boolean;
  stack?: string[];
  cwd?: string;
  yes?: boolean;
}

export async function runInit(options: InitOptions): Promise<void> {
  const { cwd = "" } = options;
  const stacks = parseStacks(options.stack ?? ["dev"]);
  if (!existsSync(resolve(cwd))) throw new UserError(`--cwd names ${cwd}, which does not exist.`);
  const root = realpathSync(resolve(cwd));
  checkInstalled(root);
  const place = findPlace(root, [...listTemplates().keys()].filter(isForGitHub));
  const asks = !options.yes && process.stdin.isTTY && process.stderr.isTTY;
  if (asks && !(await askYesOrNo(`Write a deployment repository in ${printable(root)}? No file is overwritten.`))) {
    printNote("Declined. Nothing was written.");
    process.exitCode = EXIT.stopped;
    return;
  }

  const hasProject = findProjectFile(root) !== undefined;
  const project = hasProject ? await readProjectName(root) : projectNameFor(basename(root));
  const settings = { project, stacks, place };
  const hadFolder = isTaken(join(root, FOLDER));
  // The import comes first, so that a wrong credential leaves the folder as it was.
  const imported = options.import ? await importForLastStack(root, settings) : undefined;

  const written: string[] = [];
  for (const [path, text] of renderRepository(settings)) {
    if ((hadFolder || imported) && path.startsWith(`${FOLDER}/`)) continue;
    // A project that exists has a program of its own, which a second one could hide.
    if (hasProject && [PROJECT_FILE, PROGRAM_FILE].includes(path) && !isTaken(join(root, path))) continue;
    const file = join(isForGitHub(path) ? place.top : root, path);
    const isNew = writeNew(file, text);
    if (isNew) written.push(path);
    print(printable(`${isNew ? "wrote" : "kept "} ${relative(root, file)}`));
  }
  for (const warning of whatIsLeft(root, settings, written)) printWarning(printable(warning));
  print(`\n${nextSteps(place.command, stacks, imported)}`);
}

/** Gives the names of the variables that the import wrote, or nothing if the account is empty. */
async function importForLastStack(
  root: string,
  { project, stacks }: RepositorySettings,
): Promise<string[] | undefined> {
  const last = stacks.at(-1)!;
  // The stack usually does not exist yet, and then only the environment has settings.
  const engine = hasSettings(root, last) ? openStack({ cwd: root, stack: last.stack }) : undefined;
  const { importInto } = await import("../import.js");
  const { counts, variables } = await importInto(join(root, FOLDER), { project, stack: last.name }, engine);
  return counts.written + counts.kept > 0 ? [...variables] : undefined;
}

/** Says what the user must still do, since `init` changes no file that exists. */
function whatIsLeft(root: string, { stacks, place }: RepositorySettings, written: string[]): string[] {
  const textOf = (file: string): string => (existsSync(file) ? readFileSync(file, "utf8") : "");
  const deploy = `.github/workflows/${place.prefix}deploy.yml`;
  const missing = stacks.filter(({ stack }) => !textOf(join(place.top, deploy)).includes(`stack: "${stack}"`));
  return [
    written.length > 0 &&
      !textOf(join(root, PROGRAM_FILE)).includes(`fromDirectory("${FOLDER}")`) &&
      `The program was left as it is. Check that it calls qoder.fromDirectory("${FOLDER}"), with no vars.`,
    missing.length > 0 &&
      `${deploy} was kept, and does not deploy ${missing.map(({ stack }) => stack).join(", ")}. ` +
        "Delete the workflows that were kept, and run init again.",
    place.otherLock !== undefined &&
      `The workflows run npm ci, but this project has ${place.otherLock}. ` +
        `Put your package manager in .github/actions/${place.prefix}setup/action.yml.`,
  ].filter((line) => line !== false);
}

/** The program and the provider both load the package from the project's folder. */
function checkInstalled(root: string): void {
  const resolveFromProject = createRequire(join(root, PROGRAM_FILE)).resolve;
  for (const name of ["pulumi-qoder", "@pulumi/pulumi"]) {
    try {
      resolveFromProject(name);
    } catch {
      throw new UserError(
        `${name} is not installed in ${root}, so nothing was written. ` +
          "Run `npm install @pulumi/pulumi` there, followed by the tarball or the git URL of pulumi-qoder.",
      );
    }
  }
}
