import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join, resolve } from "node:path";
import { findProjectFile, readProjectName } from "../../files/project";
import { UserError } from "../../model/errors";
import { printable } from "../../model/text";
import { EXIT, print, printNote, printWarning } from "../output";
import { askYesOrNo } from "../question";
import { checkStackName, projectNameFor } from "./names";
import { nextSteps } from "./next-steps";
import { FOLDER, isTaken, PROGRAM_FILE, PROJECT_FILE, renderRepository, writeNew } from "./repository";

export interface InitOptions {
  import?: boolean;
  stack: string;
  cwd?: string;
  yes?: boolean;
}

export async function runInit(options: InitOptions): Promise<void> {
  const { stack, cwd = "" } = options;
  const root = resolve(cwd);
  checkStackName(stack);
  if (!existsSync(root)) throw new UserError(`--cwd names ${cwd}, which does not exist.`);
  checkInstalled(root);
  const asks = !options.yes && process.stdin.isTTY && process.stderr.isTTY;
  if (asks && !(await askYesOrNo(`Write a deployment repository in ${printable(root)}? No file is overwritten.`))) {
    printNote("Declined. Nothing was written.");
    process.exitCode = EXIT.stopped;
    return;
  }

  const hasProject = findProjectFile(root) !== undefined;
  const project = hasProject ? await readProjectName(root) : projectNameFor(basename(root));
  const hadFolder = isTaken(join(root, FOLDER));
  // The import comes first, so that a wrong credential leaves the folder as it was.
  const importer = options.import ? await import("../import.js") : undefined;
  const plan = await importer?.importInto(root, FOLDER, project, stack);
  const imported = plan !== undefined && plan.counts.written + plan.counts.kept > 0;
  const variables = plan?.variables ?? [];

  const written: string[] = [];
  for (const [path, text] of renderRepository({ project, stack, variables })) {
    if ((hadFolder || imported) && path.startsWith(`${FOLDER}/`)) continue;
    // A project that exists has a program of its own, which a second one could hide.
    if (hasProject && [PROJECT_FILE, PROGRAM_FILE].includes(path) && !isTaken(join(root, path))) continue;
    const isNew = writeNew(join(root, path), text);
    if (isNew) written.push(path);
    print(`${isNew ? "wrote" : "kept "} ${path}`);
  }
  if (!written.includes(PROGRAM_FILE) && (variables.length > 0 || written.length > 0)) {
    const needs = variables.length > 0 ? `, with these in its vars: ${variables.join(", ")}` : "";
    printWarning(
      printable(`The program was left as it is. Check that it calls qoder.fromDirectory("${FOLDER}")${needs}.`),
    );
  }
  print(`\n${nextSteps(stack, imported)}`);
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
