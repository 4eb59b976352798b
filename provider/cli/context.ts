import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { QoderClient } from "../api/client";
import { preloadTransport } from "../api/pool";
import { cliEngine } from "../automation/engine/cli-engine";
import type { Engine } from "../automation/engine/engine";
import { findProject } from "../files/project";
import { UserError } from "../model/errors";

export interface StackOptions {
  cwd?: string;
  stack?: string;
}

export function addStackOptions(command: Command): Command {
  return command
    .option("-C, --cwd <dir>", "the folder of the Pulumi project (default: the current folder)")
    .option("-s, --stack <name>", "the stack (default: the selected one)");
}

/** Connects with the stack's settings, or with the environment's alone if there is no project and no `--stack`. */
export async function connect(options: StackOptions): Promise<QoderClient> {
  const hasStack = options.stack !== undefined || findProjectFolder(options) !== undefined;
  const engine = hasStack ? openStack(options) : undefined;
  // The engine reads the config while this process loads the client.
  preloadTransport();
  const [{ createClient }] = await Promise.all([import("../automation/engine/client.js"), engine?.config()]);
  return createClient(engine);
}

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

function findProjectFolder({ cwd = "" }: StackOptions): string | undefined {
  if (!existsSync(resolve(cwd))) throw new UserError(`--cwd names ${cwd}, which does not exist.`);
  return findProject(cwd);
}
