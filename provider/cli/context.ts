import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Stack, Workspace } from "@pulumi/pulumi/automation";
import type { Command } from "commander";
import type { QoderClient } from "../api/client";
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

export interface Connection {
  client: QoderClient;
  /** The stack's name as its program sees it, with no organization or project. Absent outside a Pulumi project. */
  stackName?: string;
}

/** Reaches Qoder as the stack does. Outside a Pulumi project, and with no `--stack`, the environment alone decides. */
export async function connect(options: StackOptions): Promise<Connection> {
  if (options.stack === undefined && projectFolder(options) === undefined) {
    const [{ QoderClient }, { resolveSettings }] = await Promise.all([
      import("../api/client.js"),
      import("../api/settings.js"),
    ]);
    return { client: new QoderClient(resolveSettings(() => undefined, process.env)) };
  }
  const [stack, { clientOf }] = await Promise.all([openStack(options), import("../automation/engine.js")]);
  return { client: await clientOf(stack), stackName: stack.name.split("/").at(-1) };
}

export async function openStack(options: StackOptions): Promise<Stack> {
  const workDir = projectFolder(options);
  if (workDir === undefined) {
    throw new UserError(
      `There is no Pulumi.yaml in ${resolve(options.cwd ?? "")} or above it. Name its folder with --cwd.`,
    );
  }
  const [{ LocalWorkspace, Stack }, { explained, overriding }] = await Promise.all([
    import("@pulumi/pulumi/automation/index.js"),
    import("../automation/engine.js"),
  ]);
  const workspace: Workspace = await explained(LocalWorkspace.create({ workDir }));
  const name = options.stack ?? (process.env.PULUMI_STACK || (await explained(workspace.stack()))?.name);
  if (!name) throw new UserError("No stack is selected. Name one with --stack.");
  // Selecting would take a call, and would change which stack the user's next `pulumi destroy` means.
  return Stack.select(name, overriding(workspace, { selectStack: () => Promise.resolve() }));
}

/** The nearest folder with a project file, as Pulumi looks for it. */
function projectFolder({ cwd = "" }: StackOptions): string | undefined {
  if (!existsSync(resolve(cwd))) throw new UserError(`--cwd names ${cwd}, which does not exist.`);
  for (let folder = resolve(cwd); ; folder = dirname(folder)) {
    if (["yaml", "yml", "json"].some((extension) => existsSync(join(folder, `Pulumi.${extension}`)))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}
