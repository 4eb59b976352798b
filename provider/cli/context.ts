import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { type Command, Option } from "commander";
import type { QoderClient } from "../api/client";
import { preloadTransport } from "../api/pool";
import type { Target } from "../commands/coverage";
import { UserError } from "../core/errors";
import { findProject } from "../files/project";
import { cliEngine } from "../pipeline/engine/cli-engine";
import type { Engine } from "../pipeline/engine/engine";

export interface StackOptions {
  cwd?: string;
  stack?: string;
}

export function addStackOptions(command: Command): Command {
  return command
    .option("-C, --cwd <dir>", "the folder of the Pulumi project (default: the current folder)")
    .option("-s, --stack <name>", "the stack (default: the selected one)");
}

/**
 * Runs `work` with the stack's settings, or with the environment's alone if there is no project and no `--stack`. It
 * masks the report that `work` gives, and any error.
 */
export async function withClient<T>(options: StackOptions, work: (client: QoderClient) => Promise<T>): Promise<T> {
  const engine = openStackIfAny(options);
  // The engine's reads run while this process loads the client.
  void Promise.allSettled([engine?.config(), engine?.exportState()]);
  preloadTransport();
  const [{ createClient }, { reportSecrets }, { withMasking }] = await Promise.all([
    import("../pipeline/engine/client.js"),
    import("../pipeline/engine/secrets.js"),
    import("../core/secret-texts.js"),
  ]);
  const client = await createClient(engine);
  return withMasking(await reportSecrets(engine), () => work(client));
}

/** Runs `work` on every account of the stack, or on the environment's if there is no project and no `--stack`. */
export async function withEveryAccount<T>(
  options: StackOptions,
  work: (target: Target, engine?: Engine) => Promise<T>,
): Promise<T> {
  const engine = openStackIfAny(options);
  // The engine's reads run while this process loads the client. `withTarget` gets their results, or their errors.
  void Promise.allSettled([engine?.config(), engine?.exportState()]);
  preloadTransport();
  const { withTarget } = await import("../pipeline/engine/target.js");
  return withTarget(engine, undefined, (target) => work(target, engine));
}

export const rulesOption = (): Option =>
  new Option("--rules <file>", "the rules file (default: qoder.rules.yaml beside Pulumi.yaml)");

export const skipForwardOption = (): Option =>
  new Option("--skip-forward", "do not ask whether Forward, which this command cannot read, has a template");

export const openStackIfAny = (options: StackOptions): Engine | undefined =>
  options.stack !== undefined || findProjectFolder(options) !== undefined ? openStack(options) : undefined;

export function openStack(options: StackOptions): Engine {
  const workDir = findProjectFolder(options);
  if (workDir === undefined) {
    throw new UserError(
      `There is no Pulumi.yaml in ${resolve(options.cwd ?? "")} or above it. Name its folder with --cwd.`,
    );
  }
  // An unset variable in a pipeline must not fall back to whichever stack is selected.
  if (options.stack === "") throw new UserError("--stack is empty. Name a stack, or leave the option out.");
  return cliEngine(
    { command: "pulumi", workDir, env: process.env },
    options.stack ?? (process.env.PULUMI_STACK || undefined),
  );
}

/** The folder of declarations that `init` writes, beside Pulumi.yaml. */
export const FOLDER = "qoder";

export const defaultFolder = (options: StackOptions): string =>
  relative("", join(findProjectFolder(options) ?? options.cwd ?? "", FOLDER)) || ".";

function findProjectFolder({ cwd = "" }: StackOptions): string | undefined {
  if (!existsSync(resolve(cwd))) throw new UserError(`--cwd names ${cwd}, which does not exist.`);
  return findProject(cwd);
}
